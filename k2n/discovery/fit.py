"""Fit a law's constants and the masses to the accelerations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
import sympy

from k2n.arrays import Array, rms
from k2n.discovery.frames import Observations
from k2n.discovery.laws import count_nodes, with_one_scale
from k2n.dynamics.forces import M1, M2, FormulaForce
from k2n.dynamics.laws import LIGHTEST, Curve, Formula
from k2n.stats.least_squares import Estimate, least_squares

ROUGH = 0.03  # The relative error allowed at first, so that the start does not matter.
SHARED_AT_MOST = 2e-3
LARGEST_LOG = 300.0
NOISE_UNDERESTIMATE = 2.0  # The known variance is itself only an estimate.
MAX_ROUNDS = 6
SETTLED = 1e-4  # Nats for each residual.
Law = TypeVar("Law", bound=Formula | Curve)


class Model:
    """Accelerations from a vector of parameters: a law's constants, then the masses.

    The mass of the body `reference` is one, and is not among them.
    """

    def __init__(self, law: Formula | Curve, seen: Observations, reference: int) -> None:
        self.law, self.seen, self.reference = law, seen, reference
        self._pulls, self._derivatives = law.on(seen.geometry[0])

    def split(self, values: Array) -> tuple[Array, Array]:
        """The constants, and all the masses."""
        constants, masses = np.split(values, [1 - len(self.seen.data.names)])
        return constants, np.insert(masses, self.reference, 1.0)

    def pulls(self, values: Array) -> Array:
        """(snapshots, i, j) the acceleration of body i toward body j."""
        return self._pulls(*self.split(values))

    def predict(self, values: Array) -> Array:
        return self.seen.summed(self.pulls(values)[..., None])[..., 0]

    def jacobian(self, values: Array) -> Array:
        own, other, by_constant = self._derivatives(*self.split(values))
        directions, bodies = self.seen.geometry[1].swapaxes(2, 3), np.arange(own.shape[-1])
        by_mass = directions * other[:, :, None]
        by_mass[:, bodies, :, bodies] = np.einsum("tidj,tij->itd", directions, own)
        by_mass = self.seen.seen(np.delete(by_mass, self.reference, axis=-1))
        return np.concatenate([self.seen.summed(by_constant), by_mass], axis=-1)

    def fit(self, constants: Array, masses: Array, floors: Array | float = 0.0) -> "LawFit":
        """Maximum likelihood from these start values, with `floors` under the relative errors."""
        start = np.append(constants, np.delete(masses, self.reference))
        lower = np.where(np.arange(len(start)) < len(constants), -np.inf, LIGHTEST)
        observed = self.seen.accelerations
        # A body's own noise must not pass for the size of its acceleration.
        signal = np.linalg.norm(observed, axis=-1)
        signal = np.hypot(signal, 2 * np.median(signal, axis=0)) / np.sqrt(5 * observed.shape[-1])
        known = np.hypot(self.seen.sigmas, floors * signal)
        arguments = self.predict, self.jacobian, start, observed, known, lower
        estimate = least_squares(*arguments, signal=signal, enough=SETTLED * observed.size)
        return LawFit(self.law, self.seen, self.reference, estimate)


@dataclass(frozen=True, eq=False)
class LawFit(Generic[Law]):
    """A law with the constants and masses that fit some observations best."""

    law: Law
    seen: Observations
    reference: int
    estimate: Estimate

    @property
    def constants(self) -> Array:
        return self.estimate.values[: 1 - len(self.seen.data.names)]

    @property
    def masses(self) -> Array:
        """As ratios to the body `reference`."""
        return np.insert(self.estimate.values[len(self.constants) :], self.reference, 1.0)

    @cached_property
    def force(self) -> FormulaForce:
        """A fitted formula as a model of motion."""
        assert isinstance(self.law, Formula)
        return FormulaForce(self.law.expression(self.constants), self.masses)

    @cached_property
    def nodes(self) -> int:
        """The size of a formula. A free curve is longer than any."""
        return count_nodes(self.force.law) if isinstance(self.law, Formula) else 100

    @cached_property
    def errors(self) -> Array:
        """Each fitted body's typical residual, as a share of its acceleration."""
        residual, _, signal = self.mean_squares(self.estimate.residuals)
        return np.sqrt(residual / signal)

    @cached_property
    def discrepancy(self) -> Array:
        """The part of `errors` that is beyond the noise."""
        residual, noise, signal = self.mean_squares(self.estimate.residuals)
        return np.sqrt(np.maximum(residual - NOISE_UNDERESTIMATE * noise, 0) / signal)

    @cached_property
    def pull_sizes(self) -> Array:
        """(i, j) the RMS acceleration of body i toward body j."""
        distances = self.seen.geometry[0]
        return rms(self.force.pulls(distances[:: 1 + len(distances) // 100]), axis=0)

    @property
    def primaries(self) -> Array:
        """(all bodies,) the one that pulls hardest on each."""
        return self.pull_sizes.argmax(axis=1)

    @property
    def shared_discrepancy(self) -> Array:
        """For each fitted body, the median `discrepancy` of all that circle the same body.

        A mass can absorb the error of any one satellite, whose close fit then proves nothing.
        """
        bodies, primaries = self.seen.bodies, self.primaries[self.seen.bodies]
        family = np.where(self.masses[primaries] > self.masses[bodies], primaries, -1 - bodies)
        shared = np.nanmedian(np.where(family == family[:, None], self.discrepancy, np.nan), axis=1)
        return np.minimum(shared * (np.sum(family == family[:, None], axis=1) > 1), SHARED_AT_MOST)

    @property
    def is_finite(self) -> bool:
        """Whether the law is defined on the data, and no constant ran off to zero or infinity."""
        is_typed = isinstance(self.law, Formula) and self.law.is_typed
        logs = self.constants * (not is_typed)
        return bool(np.isfinite(self.estimate.loss) and np.abs(logs).max(initial=0) < LARGEST_LOG)

    def is_settled(self, floors: Array | float) -> bool:
        """Whether the `floors` under its errors were low enough, and its reference the heaviest."""
        is_low = np.all(floors <= 2 * np.maximum(self.shared_discrepancy, self.errors))
        return bool(is_low and self.masses.max() == 1)

    def mean_squares(self, residuals: Array) -> Array:
        """(3, bodies) of some residuals, the known noise and the signal, in this fit's weights."""
        weights = self.estimate.noise.weights(self.estimate.residuals)
        vectors = np.square([residuals, self.seen.accelerations]).mean(axis=-1)
        squares = np.array([vectors[0], self.seen.sigmas**2, vectors[1]])
        return np.einsum("ktb,tb->kb", squares, weights / weights.sum(axis=0))


@np.errstate(all="ignore")  # A poor formula overflows, and is then rejected by its loss.
def fit_formula(
    law: sympy.Expr, masses: Array, seen: Observations, floors: Array | float = ROUGH
) -> LawFit:
    """Fit the masses, an overall factor, and every floating-point number in `law`.

    No body's relative error counts as below its floor. The `floors` come from the last fit's
    residuals, and the fit is repeated until they settle. Masses come out as ratios to the
    heaviest. If the law is undefined on the data, the fit's `estimate.loss` is infinite.
    """
    law = _scaled(sympy.factor_terms(law), masses, seen)
    for _ in range(MAX_ROUNDS):
        if (unit := masses.max()) != 1:
            law, masses = law.xreplace({M1: M1 * unit, M2: M2 * unit}), masses / unit
            law = _scaled(sympy.factor_terms(law), masses, seen)
        formula = Formula(law)
        fit = Model(formula, seen, int(masses.argmax())).fit(formula.start, masses, floors)
        if not np.isfinite(fit.estimate.loss) or fit.is_settled(floors):
            break
        law, masses, floors = fit.force.law, fit.masses, fit.shared_discrepancy
    return fit


@np.errstate(all="ignore")
def fit_typed(
    formula: Formula, masses: Array, seen: Observations, floors: Array | float = ROUGH
) -> LawFit:
    """As `fit_formula`, for a formula whose constants have names and good start values."""
    constants = formula.start
    for _ in range(MAX_ROUNDS):
        fit = Model(formula, seen, int(masses.argmax())).fit(
            constants, masses / masses.max(), floors
        )
        if not np.isfinite(fit.estimate.loss) or fit.is_settled(floors):
            break
        constants, masses, floors = fit.constants, fit.masses, fit.shared_discrepancy
    return fit


def _scaled(law: sympy.Expr, masses: Array, seen: Observations) -> sympy.Expr:
    """The law times the factor that suits the typical body, with no constant to spare."""
    data = seen.data.sample(20)
    unit = seen.seen(FormulaForce(law, masses).accelerations(data.positions, data.velocities))
    ratios = np.sum(unit * seen.seen(data.accelerations), axis=(0, 2)) / np.sum(unit**2, (0, 2))
    ratio = float(np.median(ratios))
    return with_one_scale(law, ratio if np.isfinite(ratio) and ratio else 1.0)
