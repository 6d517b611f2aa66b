"""The conclusion that an orbit fit supports: the law rounded, with its error bars."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from k2n.arrays import Array
from k2n.discovery.conclusion import Conclusion, Ranked
from k2n.discovery.laws import count_nodes, is_newtonian, is_rival, split_law, with_one_scale
from k2n.discovery.orbit_laws import OrbitSearch, formula_of, visited_distances
from k2n.discovery.rounding import (
    correlations,
    exponent_of,
    is_shape_open,
    parameters,
    round_exponents,
    with_round_exponents,
)
from k2n.dynamics.forces import M1, M2, FormulaForce
from k2n.dynamics.laws import Formula
from k2n.orbits.fit import OrbitFit
from k2n.orbits.model import Orbits
from k2n.stats.rounding import Measured
from k2n.stats.score import TIED_WITHIN

LINEAR_BELOW, WIDEST = 0.02, 3.0  # In an exponent.
APPROXIMATE = "The formula is only approximate: a free curve for the force fits clearly better."


def conclude_from_orbits(
    search: OrbitSearch, refit: Callable[[Orbits], OrbitFit]
) -> tuple[Conclusion, OrbitFit, list[OrbitFit]]:
    """The conclusion, the final fit, and the other fits whose values its error bars must span."""
    best = search.ranking[0]
    free = fit = refit(_heaviest_as_unit(best.fit.orbits))
    formula, tied = formula_of(free.orbits), [entry.fit for entry in search.ties]
    sigmas = free.sigmas.constants
    for index in np.flatnonzero(formula.is_exponent & (sigmas > LINEAR_BELOW)).tolist():
        sigmas[index] = _profiled(free, index, refit)
    alike = [rival for rival in tied if formula_of(rival.orbits).template == formula.template]
    shifts = [rival.orbits.constants - best.fit.orbits.constants for rival in alike]
    sigmas = spanning(sigmas, shifts)
    is_open = is_shape_open(formula, sigmas)
    exponent = exponent_of(formula, free.orbits.constants, sigmas)
    nearest, is_round = round_exponents(formula, free.orbits.constants, sigmas)
    if is_round.any() and not is_open:
        moved = free.given(np.flatnonzero(is_round), nearest[is_round])
        law = with_round_exponents(formula, moved.constants, is_round)
        fit = refit(moved.with_law(Formula(law)))
        formula, sigmas = formula_of(fit.orbits), fit.sigmas.constants
    others, orbits = [free, *tied], fit.orbits
    law = formula.expression(orbits.constants)
    rivals = [
        e.law
        for e in search.ties
        if e.fit not in alike and is_rival(e.law, best.law, best.fit.loss - e.fit.loss)
    ]
    is_factor_open = len({split_law(each)[0] for each in (law, *rivals)}) > 1
    conclusion = Conclusion(
        force=FormulaForce(law, orbits.masses),
        formula=formula,
        constants=parameters(formula, orbits.constants, sigmas),
        correlations=correlations(formula, fit.covariance),
        exponent=exponent,
        mass_sigmas=_mass_sigmas(fit, others),
        gm=_pair_gm(fit, others) if len(orbits.masses) == 2 and is_newtonian(law) else None,
        open_parts=["masses"] * is_factor_open + ["distance"] * is_open,
        rivals=rivals,
        orbits=orbits,
        notes=[APPROXIMATE] * search.is_approximate,
    )
    return conclusion, fit, others


def ranked(search: OrbitSearch) -> list[Ranked]:
    """The formulas, each with its RMS residual as a share of the motion's size."""
    return [
        Ranked(law, count_nodes(law), fit.relative_error, score - search.ranking[0].score)
        for fit, law, score in search.ranking
    ]


def spanning(sigma: Any, shifts: list[Any]) -> Array:
    """An error bar that also spans the `shifts` to the fits that the data cannot rule out."""
    return np.hypot(sigma, np.abs([0 * sigma, *shifts]).max(axis=0))


def _profiled(fit: OrbitFit, index: int, refit: Callable[[Orbits], OrbitFit]) -> float:
    """A third of the way to where the profile likelihood of a constant has clearly fallen.

    On a short arc the likelihood has a long tail, which its curvature at the peak does not show.
    """
    assert fit.orbits.priors
    held = np.where(np.arange(len(fit.orbits.constants)) == index, 0, fit.orbits.priors.constants)
    reach, value = 3 * fit.sigmas.constants[index], fit.orbits.constants[index]
    valley = fit.covariance[index, : len(held)] / fit.covariance[index, index]
    for side in (-1, 1):
        while reach < WIDEST:
            moved = fit.orbits
            for share in (0.3, 0.6, 1.0):  # By steps, because the valley is curved.
                step = value + side * share * reach - moved.constants[index]
                constants = moved.constants + step * valley
                other = refit(replace(moved, constants=constants).with_priors(constants=held))
                moved = other.orbits
            if other.loss - fit.loss > TIED_WITHIN * np.median(fit.correlation_times):
                break
            reach *= 1.5
    return float(reach / 3)


def _heaviest_as_unit(orbits: Orbits) -> Orbits:
    """The same motion, with the masses as ratios to the heaviest, which is held."""
    assert orbits.priors
    unit, priors = orbits.masses.max(), orbits.priors.masses
    if unit == 1:
        return orbits
    formula = formula_of(orbits)
    law = formula.expression(orbits.constants)
    law = with_one_scale(law.xreplace({M1: M1 * unit, M2: M2 * unit}) / unit)
    priors = np.where(orbits.masses == 1, priors.max(), priors) * (orbits.masses < unit)
    lighter = replace(orbits, masses=orbits.masses / unit).with_priors(masses=priors)
    return lighter if formula.is_typed else lighter.with_law(Formula(law))


def _mass_sigmas(fit: OrbitFit, others: list[OrbitFit]) -> Array:
    masses = fit.orbits.masses
    reference, sigmas, shifts = int(masses.argmax()), fit.sigmas.masses, []
    for other in others:
        ratios = other.orbits.masses / other.orbits.masses[reference]
        shifts.append(ratios - masses)
        # Another frame, or function of the masses, may leave free what this fit pins down.
        if (
            len(other.orbits.constants) <= len(others[0].orbits.constants)
            and other is not others[0]
        ):
            own = other.sigmas.masses / other.orbits.masses[reference]
            sigmas = np.maximum(sigmas, np.hypot(own, own[reference] * ratios))
    sigmas = np.where(sigmas > 0, spanning(sigmas, shifts), np.inf)
    return np.where(np.arange(len(masses)) == reference, 0.0, sigmas)


def _pair_gm(fit: OrbitFit, others: list[OrbitFit]) -> Measured:
    orbits, pulls = fit.orbits, fit.orbits.acting.any(axis=0)
    slopes = orbits.split(np.zeros(len(fit.root)))  # Of its logarithm.
    slopes.constants[:], slopes.masses[:] = 1.0, pulls / orbits.masses[pulls].sum()
    shifts = []
    for other in others:  # Under another law, GM is r² times the pull at the typical distance.
        r = np.exp(np.log(visited_distances(other)).mean(axis=0, keepdims=True))
        shifts.append(np.sum(other.orbits.force.pulls(r) * r**2 * other.orbits.acting) - orbits.gm)
    own = abs(orbits.gm) * np.linalg.norm(slopes.joined() @ fit.root)
    return Measured(orbits.gm, float(spanning(own, shifts)))
