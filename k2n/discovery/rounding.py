"""The chosen law with round exponents, where their error bars allow, and all its error bars."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.discovery.fit import LawFit, fit_formula
from k2n.discovery.laws import power_of, split_law
from k2n.discovery.uncertainty import standard_errors
from k2n.dynamics.laws import Formula
from k2n.stats.rounding import Measured
from k2n.stats.score import TIED_WITHIN

OPEN_ABOVE = 0.5 / 6  # With a larger sigma, two halves may both be within three sigmas.
UNBOUNDED_ABOVE = 0.5  # Other constants are fitted by their logarithms.


class FinalLaw(NamedTuple):
    """The fit that is reported. `exponent` is the power of r before rounding, if there is one."""

    fit: LawFit
    constants: dict[str, Measured]
    mass_sigmas: Array
    exponent: Measured | None
    is_distance_open: bool


def finish(free: LawFit, tied: Sequence[LawFit] = ()) -> FinalLaw:
    """Round each exponent to a whole number or a half, if the `free` fit allows, and fit again.

    The masses' error bars span the shift that this makes, and those from the first of the `tied`
    fits, which was chosen, to the others.
    """
    formula, fit = free.law, free
    sigmas, mass_sigmas = standard_errors(free)
    nearest, is_round = round_exponents(formula, free.constants, sigmas)
    is_open, exponent = is_shape_open(formula, sigmas), exponent_of(formula, free.constants, sigmas)
    shifts = [mass_shift(rival, tied[0], free.reference) for rival in tied]
    if is_round.any():
        law = with_round_exponents(formula, np.where(is_round, nearest, free.constants), is_round)
        fit = fit_formula(law, free.masses, free.seen, free.shared_discrepancy)
        formula, (sigmas, rounded_sigmas) = fit.law, standard_errors(fit)
        mass_sigmas = np.maximum(mass_sigmas, rounded_sigmas) if is_open else rounded_sigmas
        shifts.append(mass_shift(free, fit, fit.reference))
    factors = [split_law(rival.force.law)[0] for rival in tied]
    for rival, factor in zip(tied, factors, strict=True):
        if factor != factors[0]:  # It may leave free what this function of the masses pins down.
            mass_sigmas = np.maximum(mass_sigmas, _ratio_sigmas(rival, fit.reference))
    mass_sigmas = np.hypot(mass_sigmas, np.abs([0 * fit.masses, *shifts]).max(axis=0))
    return FinalLaw(fit, parameters(formula, fit.constants, sigmas), mass_sigmas, exponent, is_open)


def round_exponents(formula: Formula, fitted: Array, sigmas: Array) -> tuple[Array, Array]:
    """The whole number or half nearest to each fitted number, and which exponents may be that."""
    allowed = rounding_limit(sigmas)
    nearest = np.where(
        abs(fitted - fitted.round()) < allowed, fitted.round(), (2 * fitted).round() / 2
    )
    is_near = (abs(fitted - nearest) < allowed) & (nearest != 0)
    return nearest, formula.is_exponent & is_near & (not formula.is_typed)


def with_round_exponents(formula: Formula, fitted: Array, is_round: Array) -> sympy.Expr:
    """The formula with these numbers, of which those that are round are no longer to be fitted."""
    values = zip(formula.values(fitted), is_round, strict=True)
    numbers = (sympy.Rational(round(2 * x), 2) if flag else sympy.Float(x) for x, flag in values)
    return formula.template.xreplace(dict(zip(formula.constants, numbers, strict=True)))


def is_shape_open(formula: Formula, sigmas: Array) -> bool:
    """Whether the errors of a formula's fitted numbers leave its dependence on distance open."""
    # One constant with no bound may be the overall factor. A second one shapes the curve.
    unbounded = np.sum(~formula.is_plain & ~(sigmas < UNBOUNDED_ABOVE))
    return bool(unbounded > 1 or np.any(formula.is_exponent & ~(sigmas < OPEN_ABOVE)))


def rounding_limit(sigma: Array) -> Array:
    """How far from a round number an exponent may lie, and that number still tie in score."""
    # To write it to its last significant digit costs so many nats more than to name a half.
    cost = -np.log((np.sqrt(2 * np.pi) * sigma / 0.5).clip(1e-300, 1))
    return sigma * np.sqrt(2 * (cost + TIED_WITHIN))


def mass_shift(other: LawFit, fit: LawFit, reference: int) -> Array:
    """The masses under another law less those of `fit`, as ratios to one body."""
    return other.masses / other.masses[reference] - fit.masses / fit.masses[reference]


def _ratio_sigmas(fit: LawFit, reference: int) -> Array:
    """The sigmas of the masses, as ratios to a body that need not be the fit's heaviest."""
    sigmas = standard_errors(fit)[1] / fit.masses[reference]
    sigmas = np.hypot(sigmas, sigmas[reference] * fit.masses / fit.masses[reference])
    return np.where(np.arange(len(sigmas)) == reference, 0.0, sigmas)


def parameters(formula: Formula, fitted: Array, sigmas: Array) -> dict[str, Measured]:
    """A formula's constants by name, from the numbers that were fitted and their `sigmas`."""
    values = formula.values(fitted)
    relative = np.where(sigmas < UNBOUNDED_ABOVE, sigmas * np.abs(values), np.inf)
    sigmas = np.where(formula.is_plain, sigmas, relative)
    sigmas[formula.is_exponent & ~(sigmas < 1)] = np.inf
    measured = map(Measured, values.tolist(), sigmas.tolist())
    return dict(zip(map(str, formula.constants), measured, strict=True))


def correlations(formula: Formula, covariance: Array) -> Array:
    """Between a formula's constants, from a `covariance` whose first rows are theirs."""
    own = covariance[: len(formula.constants), : len(formula.constants)]
    scales = np.sqrt(np.diag(own)) * np.where(formula.is_plain, 1, formula.signs)
    return np.nan_to_num(own / np.outer(scales, scales)).clip(-1, 1)


def exponent_of(formula: Formula, fitted: Array, sigmas: Array) -> Measured | None:
    """The power of r, if the formula is a power whose exponent was fitted."""
    power, known = power_of(formula.template), parameters(formula, fitted, sigmas)
    if power is None or len(power.free_symbols) != 1:
        return None
    (constant,) = power.free_symbols
    value, sigma = known[str(constant)]
    slope = abs(float(power.diff(constant).subs(constant, value)))
    return Measured(float(power.subs(constant, value)), slope * sigma)
