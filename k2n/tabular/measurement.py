"""The last fit of a formula: outliers named, constants with errors, and the lack-of-fit test."""

from itertools import chain, combinations_with_replacement, islice
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from k2n.arrays import Array, rms
from k2n.stats.least_squares import MAX_STEPS, ROUND_OFF, Estimate
from k2n.stats.score import description_length
from k2n.symbolic.constants import Model
from k2n.tabular.rows import Rows
from k2n.tabular.selection import robust_fit, signal

SIGNIFICANCE = 0.003  # Three standard deviations, for outliers and for lack of fit.
MOST_TERMS = 30


class Measurement(NamedTuple):
    """A formula fitted by weighted least squares to the rows that are not outliers."""

    model: Model
    covariance: Array
    is_outlier: Array
    sigma: Array  # Each row's error: as given, or else as fitted.
    loss: str  # Whether that is "absolute", "relative", or "weighted" by error bars.
    chi2: float
    dof: int
    lacks_fit: bool


@np.errstate(all="ignore")
def measure(model: Model, rows: Rows, steps: int = MAX_STEPS) -> Measurement:
    """Reweighted least squares (Rousseeuw & Leroy 1987), from a robust fit, in `steps` at most."""
    model, robust = robust_fit(model, rows)
    count = len(rows.target)
    suspects = ~(robust.noise.z_squared(robust.residuals).ravel() < 3**2)
    if count - suspects.sum() <= len(model.values) + 1:
        suspects[:] = False
    first = _ordinary(model, rows, suspects, steps)
    # A suspect is an outlier if the other rows fail to predict it: Bonferroni's t test.
    slopes = model.jacobian(rows.inputs, first.model.values)
    variance = first.sigma**2 * max(first.chi2 / first.dof, 1)
    variance += np.abs(np.einsum("ri,ij,rj->r", slopes, first.covariance, slopes))
    t = np.abs(rows.target - first.model.predict(rows.inputs)) / np.sqrt(variance)
    outliers = suspects & (2 * count * stdtr(first.dof, -t) < SIGNIFICANCE)
    return (
        first
        if np.array_equal(outliers, suspects)
        else _ordinary(first.model, rows, outliers, steps)
    )


def _ordinary(model: Model, rows: Rows, is_outlier: Array, steps: int) -> Measurement:
    kept = rows.take(~is_outlier)

    def weighted(sigma: Array) -> tuple[Model, Estimate]:
        return model.fit(
            kept.inputs, kept.target, sigma[~is_outlier], robust=False, most_steps=steps
        )

    floor = ROUND_OFF * (np.abs(rows.target) + np.median(np.abs(rows.target))) + 1e-100
    loss, sigma = "weighted", rows.sigma
    if not sigma.any():
        a, b = robust_fit(model, kept)[1].noise.discrepancy
        growing = np.sqrt(a + b * signal(model, rows) ** 2 + floor**2)
        loss, sigma = "absolute", np.full(len(sigma), floor.max() / ROUND_OFF)
        score = description_length(weighted(growing)[1].loss, 1, len(sigma), 0)
        if score < weighted(sigma)[1].loss:  # The term b is worth its parameter.
            loss, sigma = "relative", growing
    model, estimate = weighted(sigma)
    residuals, dof = estimate.residuals.ravel(), max(len(kept.target) - len(model.values), 1)
    chi2 = float(np.sum((residuals / sigma[~is_outlier]) ** 2))
    if loss == "weighted":
        chance = chdtrc(dof, chi2)
        # Given error bars set those of the constants, unless the residuals refute them.
        factor = dof / (chi2 + 1e-100) if chance > SIGNIFICANCE else 1.0
    else:
        sigma, chi2, factor = np.maximum(sigma * np.sqrt(chi2 / dof), floor), dof, 1.0
        is_exact = rms(residuals / floor[~is_outlier]) < 100
        chance = 1.0 if is_exact else _smooth_test(model, kept, sigma[~is_outlier])
    model = model._replace(sigmas=model.sigmas * factor**0.5)
    covariance = estimate.covariance * factor
    lacks_fit = not (chance > SIGNIFICANCE and estimate.loss < np.inf)
    return Measurement(model, covariance, is_outlier, sigma, loss, chi2, dof, lacks_fit)


def _smooth_test(model: Model, rows: Rows, sigma: Array) -> float:
    """The chance that a free curve, added to the formula, would explain so much of mere noise.

    It is the F test, and the curve is a cosine series in the ranks of the inputs.
    """
    count, constants, axes = len(sigma), len(model.values), range(len(rows.inputs))
    terms = min((count - constants) // 3, MOST_TERMS)
    ranks = np.array([np.searchsorted(np.sort(x), x) + 0.5 for x in rows.columns]).T
    design = list(model.jacobian(rows.inputs, model.values).T / sigma)
    orders = chain(*(combinations_with_replacement(axes, n) for n in range(terms)))
    for order in islice(orders, terms):
        design.append(np.cos(np.pi * ranks / count * [*map(order.count, axes)]).prod(axis=1))
    matrix = np.reshape(design, (-1, count)).T
    matrix = np.nan_to_num(matrix / np.linalg.norm(matrix, axis=0))
    z = np.nan_to_num((rows.target - model.predict(rows.inputs)) / sigma)
    solution, _, rank, _ = np.linalg.lstsq(matrix, z, rcond=1e-9)
    gain = max(z @ z / np.sum((z - matrix @ solution) ** 2) - 1, 0)
    added, dof = rank - constants, count - rank
    return float(fdtrc(added, dof, gain * dof / added)) if added > 0 else 1.0
