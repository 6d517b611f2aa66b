"""Fit a law that the user typed to the data of a finished discovery, and compare the two."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TypeVar

import numpy as np
import sympy
from threadpoolctl import threadpool_limits

from k2n.discovery.conclusion import Ranked
from k2n.discovery.fit import fit_formula, fit_typed
from k2n.discovery.force_samples import Forces, curve_forces, sampled_force
from k2n.discovery.frames import rough_frames
from k2n.discovery.laws import count_nodes, free_exponents, split_law
from k2n.discovery.orbit_laws import (
    OrbitSearch,
    ScoredOrbits,
    correlation_time,
    rank_orbits,
    visited_distances,
)
from k2n.discovery.proposals import Search, power_law
from k2n.discovery.result import Discovery
from k2n.discovery.rounding import finish
from k2n.discovery.selection import rank
from k2n.discovery.sky import SkyDiscovery, concluded
from k2n.discovery.starts import Start, best_start
from k2n.discovery.typed import Comparison, starting_formulas, upper_limits, values_to_hold
from k2n.dynamics.forces import M1, M2
from k2n.dynamics.laws import Formula
from k2n.errors import InputError
from k2n.orbits.fit import fit_orbits
from k2n.orbits.sky_fit import refit
from k2n.symbolic.constants import Model

Result = TypeVar("Result", Discovery, SkyDiscovery)


@threadpool_limits.wrap(limits=1)
@np.errstate(all="ignore")
def with_typed_law(found: Result, model: Model, refine: Callable[[Discovery], Discovery]) -> Result:
    """The discovery with the typed law in place of its own. `refine` adds any orbit fit."""

    def fitted(model: Model) -> tuple[Result, Forces]:
        if isinstance(found, SkyDiscovery):
            return _on_sky(found, model)
        return _on_tracks(found, model, refine)

    result, forces = fitted(model)
    own = result.conclusion
    # Without its term, a constant such as a range means nothing, and a free fit runs away with it.
    absent = upper_limits(own.formula, own.constants) if own else model.constants
    held = next(filter(None, (values_to_hold(model, str(a), forces) for a in absent)), None)
    if not held:
        return result
    is_free = np.array([str(constant) not in held for constant in model.constants])
    template = model.template.subs({sympy.Symbol(name): value for name, value in held.items()})
    constants = list(compress(model.constants, is_free))
    steady = fitted(Model(template, constants, model.values[is_free]))[0]
    if not (steady.conclusion and steady.typed):
        return result
    if not upper_limits(steady.conclusion.formula, steady.conclusion.constants):
        values = held | {name: each.value for name, each in steady.conclusion.constants.items()}
        again = fitted(model._replace(values=np.array([values[str(c)] for c in model.constants])))[
            0
        ]
        if again.conclusion:  # The term is there after all, and now has a good start.
            return again
    return replace(steady, typed=steady.typed._replace(held=held))


def _on_tracks(
    found: Discovery, model: Model, refine: Callable[[Discovery], Discovery]
) -> tuple[Discovery, Forces]:
    if not (found.start or found.refinement):
        raise InputError(f"The law cannot be fitted. {found.message}")
    start = found.start or best_start(rough_frames(found.data), found.pulls, np.array([np.nan]))
    forces = _forces_for(found, start, model.template)
    formulas = starting_formulas(model, forces, found.seed)
    fits = [fit_typed(formula, forces.masses, start.seen) for formula in formulas]
    best = min(fits, key=lambda fit: fit.estimate.loss)
    if not best.is_finite:
        raise InputError("The law is undefined at some distances. Check it, or give start values.")
    searched = [entry.fit for entry in found.search.ranking] if found.search else []
    scored = {entry.fit: entry for entry in rank([best, *searched], beside=start.curves)}
    seen = found.final.fit.seen if found.final else start.seen
    formula = best.law.starting_at(best.constants)
    final = finish(fit_typed(formula, best.masses, seen, best.shared_discrepancy))
    search, rows = Search(forces, [scored[best]]), [scored[fit] for fit in (best, *searched)]
    typed = Comparison(
        final.fit.force.law,
        [Ranked(e.fit.force.law, e.fit.nodes, e.excess, e.score - rows[0].score) for e in rows],
    )
    blank = replace(found, refinement=None, is_orbit_fit_defeated=False)
    result = refine(replace(blank, search=search, final=final, typed=typed))
    own, other = result.refinement, found.refinement
    if own and other and len(own.fit.data) == len(other.fit.data):
        return replace(result, typed=_compared(own.search, other.search.ranking)), forces
    if own and found.force:  # The search's law has yet to be judged on the same orbits.
        orbits = replace(own.fit.orbits, masses=found.force.masses)
        law = Formula(free_exponents(found.force.law))
        if np.isfinite((rival := fit_orbits(orbits.with_law(law), own.points)).loss):
            return replace(result, typed=_compared(own.search, rank_orbits([rival]))), forces
    if other and other.is_whole and not own:  # Only the search's law follows the orbits.
        result = replace(result, is_orbit_fit_defeated=False, is_refuted=True)
    return result, forces


def _forces_for(found: Discovery, start: Start, template: sympy.Expr) -> Forces:
    """The best estimates of the force, with masses that suit the typed law's factor in them."""
    factor, radial = split_law(template)
    if found.refinement and split_law(found.refinement.conclusion.force.law)[0] == factor:
        return found.refinement.search.forces
    for curve in start.curves:
        if curve.law.factor == factor or radial.has(M1, M2) or factor.free_symbols - {M1, M2}:
            return curve_forces(curve, found.seed)
    law, masses = power_law(start.curves[0], start)
    guide = fit_formula(factor * split_law(law)[1], masses, start.seen)
    return sampled_force(guide.force, start.seen.geometry[0], ~np.eye(len(masses), dtype=bool))


def _on_sky(found: SkyDiscovery, model: Model) -> tuple[SkyDiscovery, Forces]:
    if not (search := found.search):
        raise InputError(f"The law cannot be fitted. {found.message}")
    orbits, fitter = search.ranking[0].fit.orbits, partial(refit, data=found.data)
    forces = sampled_force(orbits.force, visited_distances(search.ranking[0].fit), orbits.acting)
    starts = [orbits.with_law(law) for law in starting_formulas(model, forces, found.seed)]
    if not (fits := fitter(starts)):
        raise InputError(
            "No orbit could be followed under this law. Check it, or give start values."
        )
    own = search._replace(ranking=rank_orbits(fits))
    return concluded(
        replace(found, search=own, found=None, typed=_compared(own, search.ranking))
    ), forces


def _compared(own: OrbitSearch, others: list[ScoredOrbits]) -> Comparison:
    entries = [own.ranking[0], *others]
    time = correlation_time([entry.fit for entry in entries])
    scores = [fit.score(count_nodes(law), time) for fit, law, _ in entries]
    rows = [
        Ranked(law, count_nodes(law), fit.relative_error, score - scores[0])
        for (fit, law, _), score in zip(entries, scores, strict=True)
    ]
    return Comparison(entries[0].law, rows)
