"""Choose a law by fitting orbits: fit rival formulas, learn a free curve, and distil that."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.discovery.candidates import form_of, search_radially, shortlist
from k2n.discovery.force_samples import (
    Forces,
    felt_pairs,
    local_sizes,
    sampled_curve,
    sampled_force,
)
from k2n.discovery.laws import MASS_FACTORS, count_nodes, power_of, split_law, with_one_scale
from k2n.dynamics.forces import FormulaForce, R, separations
from k2n.dynamics.laws import Curve, Formula
from k2n.orbits.fit import OrbitFit
from k2n.orbits.model import Orbits
from k2n.stats.score import TIED_WITHIN

MARGIN = 1.1  # A refitted orbit may reach a little further.
Fitter: TypeAlias = Callable[[Sequence[Orbits]], list[OrbitFit]]


class ScoredOrbits(NamedTuple):
    """A formula's orbit fit, and its description length in nats."""

    fit: OrbitFit
    law: sympy.Expr
    score: float


class OrbitSearch(NamedTuple):
    """The formulas' fits, best first, and the free curve with the forces read off it."""

    ranking: list[ScoredOrbits]
    curve: OrbitFit
    forces: Forces

    @property
    def ties(self) -> list[ScoredOrbits]:
        """The fits that the score cannot tell from the best."""
        return [e for e in self.ranking[1:] if e.score < self.ranking[0].score + TIED_WITHIN]

    @property
    def is_approximate(self) -> bool:
        """Whether the free curve gains more over the best formula than its extra terms cost."""
        best, curve = self.ranking[0].fit, self.curve
        if not (curve.is_noise and len(curve.data) >= len(best.data)):
            return False
        time = correlation_time([curve])
        is_better = curve.score(0, time) < best.score(0, time) - TIED_WITHIN
        return is_better or len(curve.data) > len(best.data) or not best.is_noise


def search_orbits(
    fits: list[OrbitFit], fitter: Fitter, terms: int, engine: str, seed: int
) -> OrbitSearch | None:
    """Rank some formulas' `fits`, and look for better ones unless the best is a plain power.

    `fitter` fits any starts to the same data. The free curve has so many `terms`. None if no
    orbits could be followed at all.
    """
    if not (ranking := rank_orbits(fits)):
        return None
    best = ranking[0]
    if not (curves := fitter([free_curve(best.fit, split_law(best.law)[0], terms)])):
        orbits, distances = best.fit.orbits, visited_distances(best.fit)
        return OrbitSearch(ranking, best.fit, sampled_force(orbits.force, distances, orbits.acting))
    curve = curves[0]
    search = OrbitSearch(ranking, curve, orbit_forces(curve, seed))
    is_settled = power_of(best.law) is not None and not search.is_approximate
    if curve.is_noise and not (is_settled or formula_of(best.fit.orbits).is_typed):
        starts = distilled(curve, search.forces, engine, seed)
        kept = [entry.fit.orbits for entry in ranking if entry.fit.is_noise]
        search = search._replace(ranking=rank_orbits(fitter([*kept, *starts])) or ranking)
    return search


def rank_orbits(fits: Sequence[OrbitFit]) -> list[ScoredOrbits]:
    """Score fits to the same data. Of those that tie with the best, the shortest come first."""
    if not fits:
        return []
    time = correlation_time(fits)
    scored: dict[tuple[object, ...], ScoredOrbits] = {}
    for fit in sorted(fits, key=lambda fit: fit.loss):
        law = formula_of(fit.orbits).expression(fit.orbits.constants)
        # Quite different exponents can fit alike, as when one adds a turn at pericentre.
        exponents = fit.orbits.constants[formula_of(fit.orbits).is_exponent].round(1)
        key = form_of(law), fit.jacobian.shape, round(fit.loss), *exponents
        scored.setdefault(key, ScoredOrbits(fit, law, fit.score(count_nodes(law), time)))
    best = min(entry.score for entry in scored.values())

    def order(entry: ScoredOrbits) -> tuple[float, ...]:
        tie = max(entry.score, best + TIED_WITHIN)
        is_unusual = split_law(entry.law)[0] != MASS_FACTORS[0]
        return tie, count_nodes(entry.law), round(entry.score - best), is_unusual, entry.score

    return sorted(scored.values(), key=order)


def correlation_time(fits: Sequence[OrbitFit]) -> float:
    """How many measurements count as one, by the residuals of the closest of these fits."""
    closest = min(fits, key=lambda fit: fit.loss)
    return float(np.median(closest.correlation_times))


def formula_of(orbits: Orbits) -> Formula:
    assert isinstance(orbits.law, Formula)
    return orbits.law


def visited_distances(fit: OrbitFit) -> Array:
    """(times, i, j) the distances between the bodies, at the times of the measurements."""
    times = np.unique(fit.data.times)
    distances = separations(fit.orbits.path(times[:: 1 + len(times) // 300])[:, 0, ..., 0])[0]
    return np.where(fit.orbits.acting, distances, np.median(distances[:, fit.orbits.acting]))


def felt_distances(fit: OrbitFit) -> Array:
    """Some distances at which the force carries a fair share of a body's acceleration."""
    return felt_pairs(fit.orbits.force, visited_distances(fit), fit.orbits.acting)[2]


def free_curve(fit: OrbitFit, factor: sympy.Expr, terms: int) -> Orbits:
    """The same motion under a free curve for the force, times a `factor` in the masses."""
    orbits, r = fit.orbits, visited_distances(fit)
    r = np.geomspace(np.nanmin(r) / MARGIN, np.nanmax(r) * MARGIN, 10 * terms)
    m1, m2 = orbits.masses[np.argwhere(orbits.acting)[0]]
    radial = orbits.force.force(m1, m2, r) / FormulaForce(factor, orbits.masses).force(m1, m2, r)
    # The series then has only to bend a power that already follows the force's size.
    power = np.polyfit(np.log(r), np.log(local_sizes(radial)), 1)[0]
    curve = Curve(factor, power, r, terms)
    basis = curve.basis(r)
    series = np.linalg.lstsq(basis / basis[:, :1], radial / basis[:, 0], rcond=None)[0]
    curved = replace(orbits, law=curve, constants=series)
    return curved.with_priors(constants=np.abs(series).max())


def orbit_forces(curve: OrbitFit, seed: int = 0) -> Forces:
    """Forces read off a fitted free curve, where the orbits have felt it."""
    orbits, distances = curve.orbits, visited_distances(curve)
    return sampled_curve(orbits.force, curve.covariance, distances, orbits.acting, seed)


def distilled(curve: OrbitFit, forces: Forces, engine: str, seed: int = 0) -> list[Orbits]:
    """The curve's motion under each of the formulas that best stand for it."""
    assert isinstance(curve.orbits.law, Curve)
    factor = curve.orbits.law.factor
    front = search_radially(forces, factor, engine, seed)
    laws = [law for law, _ in shortlist(front, forces.masses, factor.__mul__)]
    radial = forces.force / forces.values(factor)
    if np.ptp(np.sign(radial)) == 0 and all(power_of(law) is None for law in laws):
        # On a rough curve the search may pass over the plainest law, which must still compete.
        slopes = np.polyfit(
            np.log(forces.r), np.log(abs(radial)), 1, w=abs(forces.force) / forces.size
        )
        laws.append(np.sign(radial[0]) * np.exp(slopes[1]) * factor * R ** sympy.Float(slopes[0]))
    return [curve.orbits.with_law(Formula(with_one_scale(law))) for law in laws]
