"""Rollouts for a fit: both ways from an epoch, with the exact derivatives of the paths.

The derivatives obey the variational equations, which the one integrator solves in the same steps
as the motion.
"""

from typing import NamedTuple

import numpy as np

from k2n.arrays import Array
from k2n.dynamics import rollout_kernel as kernel
from k2n.dynamics.corrections import pack
from k2n.dynamics.forces import PairForce
from k2n.dynamics.laws import LawForce
from k2n.dynamics.rollout import NO_SEEDS, TOLERANCE, starting_state
from k2n.dynamics.rollout_table import ForceTable

_NO_CORRECTIONS = pack(np.ones(1))


class Derivatives(NamedTuple):
    """How a rollout's inputs change with each parameter, along a last axis."""

    constants: Array
    masses: Array
    states: Array


@np.errstate(all="ignore")
def integrate(
    force: PairForce,
    states: Array,
    times: Array,
    pairs: Array | None = None,
    by: Derivatives | None = None,
    most_steps: int = -1,
    tolerance: float = TOLERANCE,
) -> tuple[Array, Array]:
    """The path (times, 2, bodies, 3) of positions and velocities, and its derivatives.

    `states` (2, bodies, 3) hold at time zero, and `times` rise. Only the `pairs` (i, j) that are
    True act, j on i. The derivatives have one more axis, as those `by` do, and need a `LawForce`.
    Where the force is undefined, or the motion would take more than `most_steps`, both are NaN.
    """
    count, size = by.states.shape[-1] if by else 0, states[0].size
    path = np.full((2, len(times), size * (1 + count)), np.nan)
    start = np.zeros((4, size * (1 + count)))  # The rows of the kernel's `trial`.
    start[::2, :size], seeds, slopes = states.reshape(2, -1), NO_SEEDS, None
    if by:
        assert isinstance(force, LawForce)
        start[::2, size:], slopes = by.states.reshape(2, -1), force.slopes
        work = np.empty((2, count + 2 + len(by.constants)))
        seeds = kernel.Seeds(*map(np.ascontiguousarray, (by.masses, by.constants, work)))
    forces = ForceTable(force, start[:2, :size].reshape(2, -1, 3), 1e150, pairs, slopes)
    kernel.set_pair_pulls(forces.table, start)
    if by:
        kernel.set_variations(forces.table, seeds, start)
    path[:, times == 0] = start[::2, None]
    motion = start[[0, 2, 3], :size].reshape(3, -1, 3), start[[0, 2, 3], size:]
    for rows in (np.flatnonzero(times < 0)[::-1], np.flatnonzero(times > 0)):
        if not len(rows) or not np.isfinite(start).all():
            continue
        leg = np.append(0.0, times[rows])
        state = starting_state(motion[0], leg[-1], tolerance, motion[1], pairs)[0]
        state.clock["steps_left"] = most_steps
        written = np.empty((2, len(leg), path.shape[2]))
        while not kernel.advance(
            state, forces.table, _NO_CORRECTIONS, seeds, leg[-1], leg, written
        ):
            forces.cover(state.trial[:2, :size].reshape(2, -1, 3))
        done = 0 if state.clock["unresolved"][0] else state.clock["written"][0] - 1
        path[:, rows[:done]] = written[:, 1 : 1 + done]
    path = path.swapaxes(0, 1)
    shape = len(times), *states.shape
    return path[..., :size].reshape(shape), path[..., size:].reshape(*shape, count)
