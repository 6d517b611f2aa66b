"""From separate tracks to snapshots of the whole system, with the checks that need every body."""

from dataclasses import replace
from math import ceil

import numpy as np

from k2n.arrays import Array, rms
from k2n.data.columns import EXPECTED, KINDS
from k2n.data.motion import (
    END_ROWS,
    BodyMotion,
    differentiate,
    is_checkable,
    length,
    with_given_accelerations,
)
from k2n.data.names import PREFIXES
from k2n.data.primaries import primaries
from k2n.data.smoothing import NARROWEST, PROBES, WIDENING, probes
from k2n.data.tracks import Track, on_regular_clock
from k2n.data.trajectories import Trajectories
from k2n.errors import InputError
from k2n.progress import track as progress

MIN_SNAPSHOTS = NARROWEST - 2 * END_ROWS  # What the shortest track gives.
SPARE = 1.25  # Times tried for each snapshot wanted; some fall at the ends or in gaps.
HOLDOUT_SHARE = 0.1
SCALE_TOLERANCE = 0.05  # Smoothing alone can shrink a rough derivative by a few per cent.


def assemble(
    runs: list[list[Track]], source: str, max_snapshots: int, seed: int = 0
) -> Trajectories:
    """At most `max_snapshots` random snapshots, in the tracks' own units.

    The first run keeps its clock, and each other run is moved to begin after the one before.
    """
    if len(runs[0]) < 2:
        raise InputError(
            f"{source} has one body, {runs[0][0].name!r}; a force needs at least two.\n{EXPECTED}"
        )
    rng, rows = np.random.default_rng(seed), [len(run[0].times) for run in runs]
    parts: list[Trajectories] = []
    unchecked: dict[str, None] = {}
    for run, count in zip(runs, rows, strict=True):
        part, names = _snapshots(run, source, max_snapshots * count / sum(rows), rng)
        parts.append(_following(parts[-1], part) if parts else part)
        unchecked |= dict.fromkeys(names)
    # A run that fails to resolve a body, though most runs do, gives no snapshots.
    trusted = np.mean([part.trusted for part in parts], axis=0) >= 0.5
    kept = [part for part in parts if part.trusted[trusted].all()]
    if not kept:
        trusted, kept = np.all([part.trusted for part in parts], axis=0), parts
    arrays = ("times", "positions", "velocities", "accelerations", "errors")
    joined: dict = {name: np.concatenate([getattr(part, name) for part in kept]) for name in arrays}
    data = replace(parts[0], **joined, trusted=trusted, source=source)
    warnings = _warnings(data, len(runs[0][0].vectors) > 1, list(unchecked))
    if len(kept) < len(parts):
        warnings += (
            f"{len(parts) - len(kept)} of the {len(parts)} runs gave no accelerations, since the "
            "step does not resolve some body there.",
        )
    return replace(
        data,
        holdout_start=float(np.quantile(data.times, 1 - HOLDOUT_SHARE)),
        runs=tuple(part.runs[0] for part in parts),
        warnings=warnings,
    ).sample(max_snapshots, seed)


def _snapshots(
    tracks: list[Track], source: str, wanted: float, rng: np.random.Generator
) -> tuple[Trajectories, list[str]]:
    """One run's snapshots, and the bodies whose given accelerations could not be checked."""
    tracks, times = on_regular_clock(tracks)
    shared = _times_together(tracks, times, source)
    count = min(ceil(SPARE * max(wanted, PROBES)), len(shared))
    at = np.sort(rng.choice(shared, count, replace=False))
    motions = [differentiate(track, at) for track in progress(tracks, "Differentiating")]
    _check_apart(motions, source)
    for order in sorted(tracks[0].vectors)[1:]:
        _check_scale(motions, order, source)
    motions = _with_reflex_motion(_without_unresolved(motions), at)
    unchecked = []
    if 2 in tracks[0].vectors:
        unchecked = [body.track.name for body in motions if not is_checkable(body)]
        motions = [with_given_accelerations(body) for body in motions]
    motions, usable = _shared_times(motions, source)
    return replace(_stacked(motions, at).take(usable), runs=(tuple(tracks),)), unchecked


def _following(before: Trajectories, run: Trajectories) -> Trajectories:
    """A run on a clock that begins one step after another run ends."""
    end = max(track.times[-1] + track.step for track in before.runs[0])
    shift = end - min(track.times[0] for track in run.runs[0])
    tracks = tuple(replace(track, times=track.times + shift) for track in run.runs[0])
    return replace(run, times=run.times + shift, runs=(tracks,))


def _stacked(motions: list[BodyMotion], at: Array) -> Trajectories:
    states = np.stack([body.states for body in motions], axis=2)
    return Trajectories(
        names=tuple(body.track.name for body in motions),
        times=at,
        positions=states[0],
        velocities=states[1],
        accelerations=states[2],
        trusted=np.array([body.trusted for body in motions]),
        errors=np.column_stack([body.errors for body in motions]),
        holdout_start=np.inf,
        has_error_bars=any(body.track.sigmas for body in motions),
    )


def _times_together(tracks: list[Track], times: Array, source: str) -> Array:
    last_in = max(tracks, key=lambda track: track.times[0])
    first_out = min(tracks, key=lambda track: track.times[-1])
    times = times[(times >= last_in.times[0]) & (times <= first_out.times[-1])]
    if len(times) < MIN_SNAPSHOTS:
        raise InputError(
            f"{source}: the bodies are hardly ever there together. The track of "
            f"{first_out.name!r} ends first, and that of {last_in.name!r} begins last."
        )
    return times


def _check_scale(motions: list[BodyMotion], order: int, source: str) -> None:
    """Refuse a column that is the same multiple of the positions' derivative for most bodies."""
    for axis, letter in enumerate("xyz"[: motions[0].states.shape[2]]):
        ratios = []
        for body in motions:
            derived = body.fits[0].derivatives[order, :, axis]
            is_clear = np.abs(derived) > 10 * body.fits[0].errors[order]
            # An aliased orbit also gives a steady ratio, but its velocities have told of it.
            if is_clear.mean() > 0.25 and (body.trusted or order == 1):
                given = body.fits[order].derivatives[0, :, axis]
                ratios.append(np.median(given[is_clear] / derived[is_clear]))
        ratio = np.median(ratios) if ratios else 1.0
        alike = np.isclose(ratios, ratio, rtol=SCALE_TOLERANCE, atol=0).sum()
        if abs(ratio - 1) > SCALE_TOLERANCE and alike > max(len(ratios), len(motions) / 2) / 2:
            raise InputError(
                f"{source}: the {KINDS[order]} do not match the positions: "
                f"'{PREFIXES[order]}{letter}' is {ratio:.5g} times what {letter!r} and 'time' "
                "imply. Check their units; if those are right, the step is too coarse."
            )


def _without_unresolved(motions: list[BodyMotion]) -> list[BodyMotion]:
    """Leave out the bodies that the step does not resolve, and those that they put in doubt."""
    states = np.stack([probes(body.measured[:2].swapaxes(0, 1)) for body in motions])
    relative = [rms(length(states - own), axis=1) for own in states]
    distances, speeds = np.stack(relative).transpose(2, 0, 1)
    np.fill_diagonal(distances, np.inf)
    neighbours, nearest = distances.argmin(axis=1), distances.min(axis=1)
    # An orbit may have been smoothed away as if it were noise.
    is_coarse = np.array([body.scatter(0) for body in motions]) > 0.1 * nearest
    is_coarse |= [not body.trusted for body in motions]
    is_out = is_coarse.copy()
    for neighbour in neighbours[is_coarse]:
        is_out[neighbour] |= motions[neighbour].is_shaken
    if is_coarse.any() and 1 not in motions[0].fits:
        # Positions alone can alias an orbit. Inside a coarse or a faster one, they probably have.
        rates = speeds[np.arange(len(motions)), neighbours] / nearest
        is_inside = (neighbours[:, None] == neighbours) & (nearest < nearest[:, None])
        is_out |= (is_inside & (is_coarse[:, None] | (rates[:, None] > 1.2 * rates))).any(axis=0)
    return [body.left_out() if out else body for body, out in zip(motions, is_out, strict=True)]


def _check_apart(motions: list[BodyMotion], source: str) -> None:
    """Refuse two bodies in one place, where no force between them has a direction."""
    places = np.stack([body.measured[0] for body in motions])
    for later, own in enumerate(places):
        for earlier, time in np.argwhere(places[:later, :, 0] == own[:, 0]):
            if np.array_equal(places[earlier, time], own[time]):
                names = " and ".join(repr(motions[body].track.name) for body in (earlier, later))
                raise InputError(f"{source}: {names} coincide, at {own[time].tolist()}.")


def _with_reflex_motion(motions: list[BodyMotion], at: Array) -> list[BodyMotion]:
    """Smooth no primary over much longer than a body that orbits it.

    Its reflex motion may lie under its noise. Smoothing that away would say, wrongly and with
    confidence, that the satellite weighs nothing.
    """
    widths = np.array([[fit.width for fit in body.fits.values()] for body in motions])
    if widths.max() == NARROWEST:
        return motions
    steps = np.array([body.track.step for body in motions])
    data = _stacked(motions, at)
    windows = np.where(data.trusted, WIDENING**1.5 * widths.min(axis=1) * steps, np.inf)
    primary, limits = primaries(data), np.full(len(motions), np.inf)
    is_satellite = primary != np.arange(len(motions))
    np.minimum.at(limits, primary[is_satellite], windows[is_satellite])
    return [
        differentiate(body.track, at, limit) if body.trusted and width > limit else body
        for body, width, limit in zip(motions, widths.max(axis=1), limits / steps, strict=True)
    ]


def _shared_times(motions: list[BodyMotion], source: str) -> tuple[list[BodyMotion], Array]:
    """The times at which every body is usable, giving up on the worst tracks if few are left."""
    count = len(motions[0].usable)
    enough = max(MIN_SNAPSHOTS, min(20, count // 2), min(500, count // 5))
    while (usable := np.all([body.usable for body in motions], axis=0)).sum() < enough:
        gains = [body.has_row.sum() - body.usable.sum() for body in motions]
        worst = int(np.argmax(gains))
        if gains[worst] <= 0:
            break
        motions[worst] = motions[worst].left_out()
    if usable.sum() < MIN_SNAPSHOTS:
        sparsest = min(motions, key=lambda body: body.usable.sum()).track.name
        raise InputError(
            f"{source}: every body's place is known at only {usable.sum()} times, and "
            f"{MIN_SNAPSHOTS} are needed. The track of {sparsest!r} has the most gaps."
        )
    return motions, usable


def _warnings(data: Trajectories, has_derivatives: bool, unchecked: list[str]) -> tuple[str, ...]:
    warnings = []
    if left_out := [data.names[body] for body in np.flatnonzero(~data.trusted)]:
        warnings.append(
            f"The acceleration of {', '.join(left_out)} is left out: sampled too coarsely for its "
            "orbit or for that of a close neighbour, or "
            f"{'at odds with its own columns' if has_derivatives else 'too noisy to follow'}. "
            "The pull on other bodies still counts."
        )
    if unchecked:
        warnings.append(
            "Sampled too coarsely to check the given accelerations against the motion, so they "
            f"are used as given: {', '.join(unchecked)}."
        )
    if not has_derivatives and (left_out or len(data.names) == 2):
        warnings.append(
            "Positions alone allow a faster orbit, of less than two steps, to pass for a slow one "
            "under a weaker force. Give velocities or a shorter step to rule that out."
        )
    return tuple(warnings)
