"""The one integrator, and how far its paths miss the truth.

A rollout chooses its own steps and interpolates to the times asked for, so their spacing affects
neither accuracy nor, within reason, cost.
"""

import warnings
from collections.abc import Callable

import numpy as np

from k2n.arrays import Array, rms
from k2n.data.primaries import primaries
from k2n.data.trajectories import Trajectories
from k2n.dynamics import rollout_kernel as kernel
from k2n.dynamics.corrections import CorrectedForce, pack
from k2n.dynamics.forces import Motion, PairForce
from k2n.dynamics.rollout_table import ForceTable
from k2n.errors import InputError
from k2n.progress import track

TOLERANCE = 1e-11
SPARE_PAIR_EVALUATIONS = 2e8  # About a second's work, for close encounters.
STAGES = 100  # Compiled code returns this often, to show progress and to allow an interrupt.
NO_SEEDS = kernel.Seeds(*np.empty((3, 0, 0)))


class UnresolvedEncounter(RuntimeWarning):
    """Bodies came too close to follow. The paths stay finite, but theirs are wrong from then on."""


def rollout(
    model: Motion,
    positions: Array,
    velocities: Array,
    times: Array,
    tolerance: float = TOLERANCE,
    step: float | None = None,
) -> tuple[Array, Array]:
    """Positions and velocities (times, bodies, dimensions) as `model` moves the bodies.

    The start, (bodies, 2 or 3) in any consistent units, is at `times[0]`; `times` may run forward
    or backward. `tolerance` is one step's velocity error as a share of the bodies' typical speed;
    the default keeps every moon within a kilometre over three years. Any `PairForce` or
    `CorrectedForce` runs compiled, and any other model at the speed of its `accelerations`.
    A fixed `step` replaces the tolerance, for a force that is not smooth, such as a network's.
    A collision costs bounded work and warns with `UnresolvedEncounter`.
    """
    positions, velocities, times = (np.array(a, float) for a in (positions, velocities, times))
    _check(model, positions, velocities, times)
    bodies, dimensions = positions.shape
    times -= times[0]
    with np.errstate(all="ignore"):
        accelerations = model.accelerations(positions[None], velocities[None])[0]
    if not np.isfinite(accelerations).all():
        raise InputError("The force is not finite at the starting positions.")

    start = np.pad([positions, velocities, accelerations], ((0, 0), (0, 0), (0, 3 - dimensions)))
    path = np.tile(start[:2].reshape(2, 1, -1), (1, len(times), 1))
    if times[-1] != 0:
        state, strongest = starting_state(start, times[-1], tolerance)
        if step:
            state.clock["longest"], state.clock["tolerance"] = step, np.inf
        advance = _stepper(model, state, dimensions, strongest, times, path)
        advance(0.0)  # Compile now, or the progress bar would count that as the first stage.
        for until in track(np.linspace(0, times[-1], STAGES + 1)[1:], "Rolling out"):
            advance(until)
        if state.clock["unresolved"][0]:
            message = "Bodies came too close to follow; their paths are wrong from then on."
            warnings.warn(message, UnresolvedEncounter, stacklevel=2)
    path = path.reshape(2, len(times), bodies, 3)[..., :dimensions]
    return path[0], path[1]


def _check(model: Motion, positions: Array, velocities: Array, times: Array) -> None:
    if positions.shape != velocities.shape or positions.shape[1:] not in ((2,), (3,)):
        raise InputError("Positions and velocities must both have shape (bodies, 2 or 3).")
    if not all(np.isfinite(values).all() for values in (positions, velocities, times)):
        raise InputError("Positions, velocities and times must be finite.")
    if times.ndim != 1 or not len(times) or {-1, 1} <= set(np.unique(np.sign(np.diff(times)))):
        raise InputError("Times must be a list that runs one way, forward or backward.")
    if len(positions) < 2 or len(np.unique(positions, axis=0)) < len(positions):
        raise InputError("A rollout needs two or more bodies, each in a place of its own.")
    pair = model.pair if isinstance(model, CorrectedForce) else model
    if isinstance(pair, PairForce) and (
        len(pair.masses) != len(positions) or not np.all(np.greater(pair.masses, 0))
    ):
        raise InputError(f"The model needs a positive mass for each of {len(positions)} bodies.")


def _scales(start: Array, duration: float, pairs: Array | None) -> tuple[float, float]:
    """The bodies' typical relative speed, and the shortest time in which a pair rearranges."""
    first, second = np.nonzero(np.tri(start.shape[1], k=-1) if pairs is None else pairs)
    r, speed, pull = np.linalg.norm(start[:, first] - start[:, second], axis=-1)
    speed = np.maximum(speed, r / duration * 1e-3)
    quickest = 1 / np.maximum(speed / r, np.sqrt(pull / r)).max()
    return float(rms(np.maximum(speed, pull * quickest))), float(min(quickest, duration))


def starting_state(
    start: Array,
    end: float,
    tolerance: float,
    slopes: Array | None = None,
    pairs: Array | None = None,
) -> tuple[kernel.State, float]:
    """The integrator at `start`, and the acceleration above which a force counts as absurd.

    `start` (3, bodies, 3) holds positions, velocities and accelerations, with derivatives `slopes`.
    The method starts itself, from first order and a step so short that this is enough.
    """
    bodies, (speed, quickest) = start.shape[1], _scales(start, abs(end), pairs)
    x, v, a = np.hstack([part.reshape(3, -1) for part in (start, slopes) if part is not None])
    clock = np.zeros(1, kernel.CLOCK)
    clock["order"], clock["written"], clock["tolerance"] = 1, 1, tolerance * speed
    clock["coordinates"], clock["steps_left"] = 3 * bodies, -1
    clock["step"] = np.copysign(1e-7 * quickest, end)
    clock["longest"] = max(quickest, abs(end) / 1000) / 4
    # An absurd force must not set the pace: beyond a million steps, only the velocities may.
    coasting = _scales(start * [[[1]], [[1]], [[0]]], abs(end), pairs)[1]
    clock["shortest"] = max(quickest / 100, min(coasting / 100, abs(end) / 1e6))
    clock["spare_steps"] = SPARE_PAIR_EVALUATIONS / (bodies**2 / 2 + 100)
    differences = np.zeros((kernel.ORDER + 1, len(x)))
    differences[0] = a
    state = kernel.State(
        clock=clock,
        now=np.array([x, np.zeros_like(x), v]),
        trial=np.zeros((4, len(x))),
        differences=differences,
        ages=np.arange(kernel.ORDER + 1) * clock["step"],
        weights=np.zeros((4, kernel.ORDER + 2)),
    )
    return state, 1e12 * speed / quickest


def _stepper(
    model: Motion, state: kernel.State, dimensions: int, strongest: float, times: Array, path: Array
) -> Callable[[float], None]:
    """A function that moves `state` past a given time and fills `path` on the way."""
    x, _, v, a = state.trial.reshape(4, -1, 3)[..., :dimensions]

    def through_python(until: float) -> None:
        while abs(state.clock["time"][0]) < abs(until):
            kernel.predict(state, state.clock["step"][0])
            a[:] = np.nan_to_num(model.accelerations(x[None], v[None])[0]).clip(
                -strongest, strongest
            )
            kernel.correct(state, times, path)

    pair = model.pair if isinstance(model, CorrectedForce) else model
    if not isinstance(pair, PairForce):
        return through_python
    corrections = model.packed if isinstance(model, CorrectedForce) else pack(pair.masses)
    forces = ForceTable(pair, state.now[:2].reshape(2, -1, 3), strongest)

    def through_table(until: float) -> None:
        while not kernel.advance(state, forces.table, corrections, NO_SEEDS, until, times, path):
            forces.cover(state.trial[:2].reshape(2, -1, 3))

    return through_table


def misses(truth: Trajectories, path: Array) -> Array:
    """Distance (times, bodies) from `truth` to `path`, each body seen from its primary."""
    errors = path - truth.positions
    centres = primaries(truth)
    has_primary = centres != np.arange(len(centres))
    return np.linalg.norm(errors - errors[:, centres] * has_primary[:, None], axis=-1)
