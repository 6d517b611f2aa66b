"""Fit orbits to measurements by maximum likelihood, and judge the fit by its residuals."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from k2n.arrays import Array, rms
from k2n.dynamics.laws import LIGHTEST
from k2n.orbits.measurements import Measurements, NormalPoints
from k2n.orbits.model import Orbits, Parts
from k2n.stats.covariance import autocorrelation_time
from k2n.stats.least_squares import ROUND_OFF, least_squares
from k2n.stats.noise import DEGREES_OF_FREEDOM
from k2n.stats.score import DISCREPANCY_SAMPLES, description_length

PRECISION = 1e-7  # No measurement counts as better than this share of the motion's size.
LOST_ABOVE = 0.2  # A residual of this share of the motion's size is beyond a linear correction.
WORST_BARS = 5.0  # Error bars may be too short, but not by more than this.
LINEAR = 0.02
SETTLED = 0.01  # Nats.


@dataclass(frozen=True, eq=False)
class OrbitFit:
    """The `orbits` that fit some measurements best."""

    orbits: Orbits
    data: Measurements
    """The normal points that were fitted."""
    residuals: Array
    loss: float
    """Minus the log likelihood; infinite if the orbits cannot be followed."""
    weights: Array
    """One over each residual's variance, less for an outlier."""
    jacobian: Array
    """(rows, free parameters), as of the last step."""
    first_time: float
    """That of the earliest row behind the normal points."""

    @property
    def priors(self) -> Array:
        assert self.orbits.priors
        return self.orbits.priors.joined()

    @cached_property
    def correlation_times(self) -> Array:
        """For each row, how many in its group count as one independent number."""
        data, times = self.data, np.ones(len(self.data))
        z = self.residuals * np.sqrt(self.weights)
        for group in np.unique(data.groups[np.abs(self.residuals) > PRECISION * data.scales]):
            rows = data.groups == group
            series = [z[rows & (data.series == k)] for k in np.unique(data.series[rows])]
            times[rows] = autocorrelation_time(series)
        return times

    @cached_property
    def root(self) -> Array:
        """(numbers, free parameters) a square root of the `covariance`.

        Each group's variance allows for the parameters that it alone fixes, and for its own
        uncertainty. Error bars that are given are never shrunk.
        """
        data, priors, weights = self.data, self.priors[self.priors > 0], self.weights
        leverages = np.square(_whitened(self.jacobian, weights, priors)[0][: len(data)]).sum(axis=1)
        spare = (np.bincount(data.groups, 1 - leverages) - 2)[data.groups]
        squares = np.bincount(data.groups, weights * self.residuals**2)[data.groups]
        factors = np.maximum(squares / spare.clip(1e-9), 1.0)
        factors[data.has_bars & (spare < 1)] = 1.0
        information = _information(weights * self.residuals**2)
        weights = information * weights / factors / self.correlation_times
        # An error below `PRECISION` goes unseen, and need not average away.
        unseen = (PRECISION * data.scales) ** 2 * np.bincount(data.groups)[data.groups]
        weights /= 1 + weights * unseen / DISCREPANCY_SAMPLES
        root = _whitened(self.jacobian, weights, priors)[1]
        return self.orbits.derivatives(self.priors > 0).joined() @ root

    @cached_property
    def covariance(self) -> Array:
        """Of all the numbers in `Parts.joined`. It is zero for those that are held."""
        return self.root @ self.root.T

    def given(self, numbers: Array, values: Array) -> Orbits:
        """The orbits with some `numbers` set to `values`, and the rest moved to make up for it."""
        vector, root = self.orbits.parts.joined(), self.root
        step = np.linalg.lstsq(root[numbers], values - vector[numbers], rcond=None)[0]
        moved = self.orbits.with_vector(vector + root @ step)
        return replace(moved, masses=moved.masses.clip(LIGHTEST))

    @property
    def sigmas(self) -> Parts:
        """The standard error of each of the orbits' numbers."""
        return self.orbits.split(np.sqrt(np.diag(self.covariance)))

    @property
    def is_noise(self) -> bool:
        """Whether each group's residuals are small, and are more random than smooth."""
        data, z = self.data, self.residuals * np.sqrt(self.weights)
        order = np.argsort(data.series, kind="stable")
        z, groups, is_next = z[order], data.groups[order], np.diff(data.series[order]) == 0
        counts, squares = np.bincount(groups), np.bincount(groups, z**2)
        lagged = np.bincount(groups[1:], z[1:] * z[:-1] * is_next, len(counts))
        # Below `PRECISION`, z is far less than one, and its pattern does not matter.
        is_smooth = lagged > np.maximum(squares, counts / 2) / 2 + np.sqrt(counts)
        is_far = np.bincount(data.groups, is_lost(data, self.residuals)) > counts / 8 + 1
        is_beyond = data.has_bars & (np.abs(self.residuals) > WORST_BARS * data.sigmas)
        is_far |= np.bincount(data.groups, is_beyond) > counts / 2
        return bool(np.isfinite(self.loss) and not np.any(is_smooth | is_far))

    @property
    def relative_error(self) -> float:
        """The RMS residual, as a share of the motion's size."""
        return float(rms(self.residuals / self.data.scales))

    def error_on(self, rows: Measurements) -> float:
        """`relative_error` for other measurements, such as later ones; infinite if it is lost."""
        errors = (rows.values - rows.predict(self.orbits)) / rows.scales
        return float(np.nan_to_num(rms(errors), nan=np.inf, posinf=np.inf))

    def chi_squared(self, rows: Measurements) -> dict[str, float]:
        """`chi2` and `dof` of those `rows` that have error bars; empty if none has."""
        if not len(rows := rows.take(rows.has_bars)):
            return {}
        z = (rows.values - rows.predict(self.orbits)) / rows.sigmas
        return {"chi2": float(z @ z), "dof": len(z) - self.jacobian.shape[1]}

    def score(self, nodes: int = 0, correlation_time: float = 1.0) -> float:
        """The description length in nats, for a law of so many `nodes`."""
        samples, parameters = len(self.data) / correlation_time, self.jacobian.shape[1]
        return description_length(self.loss / correlation_time, parameters, samples, nodes)


def fit_orbits(
    start: Orbits,
    data: Measurements | NormalPoints,
    enough: float = SETTLED,
    most_steps: int = 40,
) -> OrbitFit:
    """Fit every number of `start` that its `priors` do not hold, until a step gains little.

    A finite prior is centred on the start, and has Student's tails: it steadies a fit to few data,
    and gives way if they insist.
    """
    start = start.with_priors()
    assert start.priors
    normal = data if isinstance(data, NormalPoints) else NormalPoints(data)
    points, vector, priors = normal.points, start.parts.joined(), start.priors.joined()
    is_free, count = priors > 0, len(points)
    steadying = np.diag(1 / priors[is_free])[np.isfinite(priors[is_free])]
    jacobian = np.zeros((count, is_free.sum()))
    # The values and the predictions: of the last trial, and where `jacobian` was taken.
    latest: list[Array] = []
    linear: list[Array] = []

    def orbits(values: Array) -> Orbits:
        moved = vector.copy()
        moved[is_free] = values
        return start.with_vector(moved)

    def predict(values: Array) -> Array:
        latest[:] = values, normal.predict(orbits(values)) / points.sigmas
        return np.append(latest[1], steadying @ (values - vector[is_free]))[:, None, None]

    def slopes(values: Array) -> Array:
        # They cost the most, so they are kept for as long as they foretell each step.
        is_latest = latest[0] is values
        if not (is_latest and linear and _foretells(jacobian, linear, latest, points.sigmas)):
            model = orbits(values)
            jacobian[:] = np.nan_to_num(points.jacobian(model, model.derivatives(is_free)))
            linear[:] = latest if is_latest else []
        return np.vstack([jacobian / points.sigmas[:, None], steadying])[:, None, None]

    def padded(rows: Array, value: float = 0.0) -> Array:
        extra = np.full((*rows.shape[:-1], len(steadying)), value)
        return np.concatenate([rows, extra], axis=-1)[..., None]

    lower = start.split(np.full(len(vector), -np.inf))
    lower.masses[:] = LIGHTEST
    estimate = least_squares(
        predict,
        slopes,
        vector[is_free],
        padded(points.values / points.sigmas)[..., None],
        padded(np.hypot(points.has_bars, PRECISION * points.scales / points.sigmas), 1.0),
        lower.joined()[is_free],
        signal=padded(points.groups == np.unique(points.groups)[:, None]),
        enough=enough,
        most_steps=most_steps,
    )
    noise, z = estimate.noise, estimate.residuals
    loss = float(noise.losses(z)[:count].sum()) if np.isfinite(estimate.loss) else np.inf
    residuals, weights = z[:count, 0, 0] * points.sigmas, noise.weights(z)[:count, 0]
    best, first = orbits(estimate.values), float(normal.rows.times.min())
    return OrbitFit(best, points, residuals, loss, weights / points.sigmas**2, jacobian, first)


def is_lost(data: Measurements, residuals: Array) -> Array:
    """Whether each residual is a large share of the motion, and beyond its error bar."""
    return ~(np.abs(residuals) < LOST_ABOVE * data.scales + 3 * data.sigmas * data.has_bars)


def _foretells(jacobian: Array, before: list[Array], after: list[Array], sigmas: Array) -> bool:
    change = after[1] - before[1]
    error = change - jacobian @ (after[0] - before[0]) / sigmas
    return bool(np.linalg.norm(error) < LINEAR * np.linalg.norm(change))


def _information(squares: Array) -> float:
    """The share of Student's weights that is information, from the weighted squared residuals.

    It is less if the errors are not Student's, as Huber's sandwich shows: a sixth less if normal.
    """
    nu = DEGREES_OF_FREEDOM
    weights = (nu + 1 - squares) / nu
    curvature = np.mean(weights * (1 - 2 * squares / (nu + 1)))
    spread = np.mean(weights * squares) * np.mean(weights)
    return min((nu + 1) / (nu + 3), float(curvature**2 / max(spread, ROUND_OFF)))


def _whitened(jacobian: Array, weights: Array, priors: Array) -> tuple[Array, Array]:
    """An orthonormal basis of the weighted rows, and a square root of the covariance."""
    rows = np.vstack([jacobian * np.sqrt(weights)[:, None], np.diag(1 / priors)])
    norms = np.linalg.norm(rows, axis=0) + 1e-140
    left, singular, right = np.linalg.svd(rows / norms, full_matrices=False)
    return left, right.T / np.hypot(singular, ROUND_OFF) / norms[:, None]
