"""Propose formulas, fit each to the motion, and rank them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.data.trajectories import Trajectories
from k2n.discovery.candidates import (
    Candidate,
    form_of,
    other_factors,
    search_jointly,
    search_radially,
    shortlist,
)
from k2n.discovery.fit import LawFit, fit_formula
from k2n.discovery.force_samples import Forces, curve_forces, measured_forces, radial_forces
from k2n.discovery.frames import Observations
from k2n.discovery.laws import count_nodes, split_law
from k2n.discovery.pair_regression import Pulls
from k2n.discovery.selection import Scored, possible_gain, rank
from k2n.discovery.starts import Start, scan_powers
from k2n.dynamics.forces import M1, M2, R
from k2n.stats.score import NATS_PER_NODE, TIED_WITHIN
from k2n.symbolic import Front

if TYPE_CHECKING:
    import pandas as pd

    from k2n.graphnet.force import NetworkForce

FEWEST_FORCES = 20


class Search(NamedTuple):
    """The forces that were searched last, and the fitted formulas, best first."""

    forces: Forces
    ranking: list[Scored]


def propose(pulls: Pulls, masses: Array, start: Start, engine: str, seed: int) -> Search:
    """Search the measured pulls, and then the free curves while they leave something to gain."""
    candidates = [power_law(curve, start) for curve in start.curves]
    forces = measured_forces(pulls, masses, seed)
    if len(forces.r) >= FEWEST_FORCES and start.seen.anchor is None:
        unit = start.scan.masses[np.nanargmax(masses)]
        filled = np.where(np.isnan(masses), start.scan.masses / unit, masses)
        candidates = shortlist(search_jointly(forces, engine, seed), filled) + candidates
    else:
        forces = curve_forces(start.curves[0], seed)
    ranking = fit_candidates(candidates, start)
    for curve in start.curves:
        if not ranking or possible_gain(ranking[0].fit, [curve]) > TIED_WITHIN:
            forces = curve_forces(curve, seed)
            front = search_radially(forces, curve.law.factor, engine, seed)
            candidates = shortlist(front, forces.masses, curve.law.factor.__mul__)
            ranking = fit_candidates(candidates, start, ranking)
    return Search(forces, _with_other_factors(ranking, start))


def propose_from_network(
    network: "NetworkForce", training: Trajectories, start: Start, engine: str, seed: int
) -> Search:
    """Search a network's messages, and nothing else."""
    from k2n.graphnet.messages import along_x, read_messages

    messages = read_messages(network, training, seed)
    front = search_messages(messages, network.masses, engine, seed)[0]
    ranking = fit_candidates(shortlist(front, network.masses, along_x), start)
    return Search(radial_forces(messages, network.masses), _with_other_factors(ranking, start))


def search_messages(messages: "pd.DataFrame", masses: Array, engine: str, seed: int) -> list[Front]:
    """Fronts, best first: PySR's for the x component, or another engine's for the radial part."""
    from k2n.graphnet.messages import search_component

    if engine == "pysr":
        return search_component(messages, seed)
    return [search_jointly(radial_forces(messages, masses), engine, seed)]


def fit_candidates(
    candidates: Sequence[Candidate], start: Start, earlier: Sequence[Scored] = ()
) -> list[Scored]:
    """Fit the candidates, and rank the best fit of each form, `earlier` ones included."""
    fits = {form_of(entry.fit.force.law): entry.fit for entry in earlier}
    ranking = list(earlier)
    for law, masses in sorted(candidates, key=lambda candidate: count_nodes(candidate.law)):
        # A mass factor times a function of r fits no better than a free curve. Skip such a law if
        # it is too long to tie with the best even so.
        if ranking and not split_law(law)[1].has(M1, M2):
            best = ranking[0].fit
            cost = NATS_PER_NODE * (count_nodes(law) - best.nodes)
            if cost > possible_gain(best, start.curves) + TIED_WITHIN:
                continue
        fit = fit_formula(law, masses, start.seen)
        if fit.is_finite:
            form = form_of(fit.force.law)
            spellings = fits.get(form, fit), fit
            fits[form] = min(spellings, key=lambda fit: (len(fit.constants), fit.estimate.loss))
            ranking = rank(list(fits.values()), beside=start.curves)
    return ranking


def power_law(curve: LawFit, start: Start) -> Candidate:
    """The plainest formula near a free curve: its mass factor, times a free power of r."""
    factor = curve.law.factor
    masses = start.scan.masses if factor == M1 * M2 else curve.masses
    return Candidate(factor * R ** sympy.Float(start.scan.power), masses)


def power_fits(frames: Sequence[Observations]) -> list[LawFit]:
    """The best power of distance in each frame, with no search."""
    fits = []
    for seen in frames:
        scan = scan_powers(seen)
        fits.append(fit_formula(M1 * M2 * R ** sympy.Float(scan.power), scan.masses, seen))
    return [fit for fit in fits if fit.is_finite]


def _with_other_factors(ranking: list[Scored], start: Start) -> list[Scored]:
    """The data may not tell one function of the masses from another."""
    return fit_candidates(other_factors(ranking[0].fit), start, ranking) if ranking else []
