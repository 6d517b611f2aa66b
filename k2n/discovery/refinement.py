"""Finish a discovery on noisy or sparse tracks by fitting orbits to the rows themselves.

Differentiating throws away most of what noisy positions say. The accelerations' fits serve as
starts, and the orbit fit then chooses the law and weighs the bodies.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from k2n.arrays import Array
from k2n.data.trajectories import Trajectories
from k2n.discovery import verdict
from k2n.discovery.conclusion import Conclusion
from k2n.discovery.fit import LawFit
from k2n.discovery.flattening import flattened_rival, without_flattening
from k2n.discovery.from_accelerations import last_orbits
from k2n.discovery.from_orbits import conclude_from_orbits
from k2n.discovery.orbit_laws import (
    OrbitSearch,
    rank_orbits,
    search_orbits,
)
from k2n.discovery.selection import EXACT
from k2n.dynamics.laws import CURVE_TERMS
from k2n.orbits.fit import OrbitFit, fit_orbits
from k2n.orbits.measurements import NormalPoints
from k2n.orbits.model import Orbits
from k2n.orbits.tracks import coordinates, is_at_rest, relative_motion
from k2n.orbits.windows import grow

MOST_BODIES, MOST_STARTS = 30, 5
MOST_DERIVATIVES = 4e6  # Normal points times parameters. It limits the span that is fitted.
# In radians of the quickest orbit: the first window, and a normal point.
FIRST_WINDOW, WIDEST_BIN = 4.0, 0.5
FEWEST_STEPS, FEWEST_BINS = 8, 150
DEFEATED = (
    "An orbit fit could not follow the motion under any short formula. The motion may be chaotic, "
    "or a body may be missing or flattened. The result rests on the accelerations alone."
)


class Refinement(NamedTuple):
    """What the orbit fit concludes, and the fit behind it."""

    conclusion: Conclusion
    search: OrbitSearch
    fit: OrbitFit
    points: NormalPoints
    """The rows that were fitted."""
    is_whole: bool
    """Whether they are all the training rows."""
    holdout_error: float

    def improves_on(self, earlier: Conclusion) -> bool:
        """Whether it is the firmer in its law and, if it used only some rows, in most masses."""
        is_open = "distance" in {*self.conclusion.open_parts} - {*earlier.open_parts}
        is_sharper = np.mean(self.conclusion.mass_sigmas <= earlier.mass_sigmas) > 0.5
        is_weaker = (is_open or self.search.is_approximate) and not self.conclusion.formula.is_typed
        return not is_weaker and bool(self.is_whole or is_sharper)


def can_sharpen(data: Trajectories, fit: LawFit | None) -> bool:
    """Whether noise or the step limits the accelerations, and not what the law itself lacks."""
    if not data.runs or len(data.names) > MOST_BODIES or 2 in data.runs[0][0].vectors:
        return False
    if fit is None:
        return True
    noise = verdict.relative_noise(fit.seen)
    is_limited = noise.max() > 10 * EXACT or not data.trusted.all()
    return is_limited and np.median(fit.discrepancy) < verdict.CLEARLY * (np.median(noise) + EXACT)


def refine(data: Trajectories, fits: Sequence[LawFit], engine: str, seed: int) -> Refinement | None:
    """Fit orbits from these fits to the accelerations. None if no formula's orbits follow.

    Of several runs, the last is fitted. Its last tenth has no say in the law or the masses, but
    the orbits must go on through it.
    """
    tracks = data.runs[-1]
    first, last = min(t.times[0] for t in tracks), max(t.times[-1] for t in tracks)
    is_single = len(data.runs) == 1
    end = data.holdout_start if is_single else max(data.holdout_start, 0.1 * first + 0.9 * last)
    snapshots = data.take((first <= data.times) & (data.times < end))
    if not len(snapshots) or not fits:
        return None
    scales, pace = relative_motion(snapshots)
    rows, step = coordinates(tracks, scales), max(track.step for track in tracks)
    width = min(WIDEST_BIN / pace, (last - first) / FEWEST_BINS)
    series, parameters = len(np.unique(rows.series)), 7 * len(tracks) + CURVE_TERMS
    longest = MOST_DERIVATIVES / series / parameters * max(width, step)
    training = rows.take((rows.times < end) & (rows.times >= end - longest))
    width *= width > 2 * step
    centre = snapshots.times[-1]

    def fitter(starts: Sequence[Orbits]) -> list[OrbitFit]:
        reach = max(FIRST_WINDOW / pace, FEWEST_STEPS * step)
        return grow(starts, training, centre, reach, width)

    starts = [_start(snapshots, fit) for fit in fits[:MOST_STARTS]]
    starts = [framed for start in starts for framed in _frames(start, data)]
    if not (rivals := fitter(starts)):
        return None
    flattened = flattened_rival(rank_orbits(rivals)[0], fitter)
    search = search_orbits([flattened] if flattened else rivals, fitter, CURVE_TERMS, engine, seed)
    if not (search and (best := search.ranking[0].fit).is_noise):
        return None
    fitted = training.take(training.times >= best.first_time)
    points = NormalPoints(fitted, width)
    pulled = fit_orbits(_with_shared_pull(best.orbits), points)
    search = search._replace(ranking=rank_orbits([pulled, *(e.fit for e in search.ranking)]))
    conclusion, fit, _ = conclude_from_orbits(search, lambda orbits: fit_orbits(orbits, points))
    onward = rows.take(rows.times >= best.first_time)
    latest = grow([fit.orbits], onward, best.first_time, end - best.first_time, width)
    if not (fit.is_noise and latest and latest[0].is_noise):
        return None
    if flattened and search.ranking[0].fit.orbits.law is flattened.orbits.law:
        conclusion = without_flattening(conclusion, fit)
    notes = verdict.frame_notes(data.names, fit.orbits) + conclusion.notes
    conclusion = conclusion._replace(orbits=latest[0].orbits.at(float(last)), notes=notes)
    error = fit.error_on(rows.take(rows.times >= end))
    is_whole = is_single and len(fitted) == np.sum(rows.times < end)
    return Refinement(conclusion, search, fit, points, is_whole, error)


def _start(snapshots: Trajectories, fit: LawFit) -> Orbits:
    """Orbits from the last snapshot. The heaviest mass is held, and so is a third dimension."""
    orbits = replace(last_orbits(snapshots, fit), pairs=None, origins=None)
    states = np.where(np.arange(3) < snapshots.positions.shape[2], np.inf, 0.0)
    masses = np.where(np.arange(len(fit.masses)) == fit.reference, 0.0, 1.0)
    orbits = replace(orbits, nuisance=np.zeros(3)).with_law(fit.law.starting_at(fit.constants))
    return orbits.with_priors(masses=masses, states=states, nuisance=0.0)


def _with_shared_pull(orbits: Orbits) -> Orbits:
    """The same orbits, free to share a steady pull from a distant body that is not in the data."""
    assert orbits.priors
    return orbits.with_priors(nuisance=orbits.priors.states[0].max(axis=0))


def _frames(orbits: Orbits, data: Trajectories) -> list[Orbits]:
    """A body at rest may be very heavy, or be the origin, or be held still."""
    assert orbits.priors
    frames, bodies = [orbits], np.arange(len(orbits.masses))
    rests = np.array([is_at_rest(track) for track in data.runs[-1]])
    if 0 < rests.sum() < len(rests):
        is_fixed: Array = np.array([0 * rests, rests], bool)[..., None]
        still = replace(orbits, states=np.where(is_fixed, 0.0, orbits.states))
        still = still.with_priors(states=np.where(is_fixed, 0.0, orbits.priors.states))
        frames += [replace(still, origins=0 * bodies + rests.argmax())] * int(rests.sum() == 1)
        frames.append(replace(still, pairs=orbits.acting & ~rests[:, None]))
    return frames
