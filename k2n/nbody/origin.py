"""Tables whose origin accelerates, such as heliocentric or geocentric ones.

Such an origin adds the same unknown acceleration to every body. Differences from one body, the
anchor, are free of it; and what the anchor really does shows, reversed, in all the others.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve

from k2n.arrays import Array, body_rms
from k2n.data.trajectories import Trajectories
from k2n.nbody.curves import Curves
from k2n.nbody.forces import Motion
from k2n.nbody.pulls import Pulls, factorise, measure_pulls, snapshot_weights
from k2n.nbody.weighing import solve

MAX_WITNESSES = 12
CLEAR_GAIN = 1.5
NEGLIGIBLE = 1e-8


class Frame(NamedTuple):
    """The pulls measured in a frame that does not accelerate, and how that frame was found."""

    pulls: Pulls
    anchor: int | None = None
    """The body that accelerations are taken relative to, if the table's origin accelerates."""
    pinned: int | None = None
    """A body that stays put, though nothing shows that the origin moves with it."""


def find_frame(data: Trajectories, seed: int = 0) -> Frame:
    """Measure the pulls, allowing for an accelerating origin if that explains clearly more."""
    pulls = measure_pulls(data, seed)
    sizes = np.where(data.trusted, body_rms(data.accelerations), np.inf)
    anchor = int(sizes.argmin())
    others = np.flatnonzero(judged_bodies(data, anchor))
    is_at_rest = len(others) > 0 and sizes[anchor] <= NEGLIGIBLE * np.median(sizes[others])
    is_at_rest = is_at_rest and not np.ptp(data.positions[:, anchor], axis=0).any()
    if len(others) > 1 and (is_at_rest or _is_shared(pulls.residuals[:, others])):
        shift = _anchor_acceleration(data, pulls.curves, anchor, others)
        moving = measure_pulls(_shifted(data, anchor, shift), seed)
        floor = NEGLIGIBLE * sizes[others]
        before, after = (body_rms(p.residuals)[others] + floor for p in (pulls, moving))
        if np.exp(np.mean(np.log(before / after))) > CLEAR_GAIN:
            return Frame(moving, anchor)
    return Frame(pulls, pinned=anchor if is_at_rest else None)


def judged_bodies(data: Trajectories, anchor: int | None) -> Array:
    """Mask of the bodies whose accelerations test a model."""
    return data.trusted & (np.arange(len(data.names)) != anchor)


def anchored(data: Trajectories, model: Motion, anchor: int | None) -> Trajectories:
    """The data in the frame in which the anchor moves as `model` says. It then judges nothing."""
    if anchor is None:
        return data
    shifted = _shifted(
        data, anchor, model.accelerations(data.positions, data.velocities)[:, anchor]
    )
    return replace(shifted, trusted=judged_bodies(data, anchor))


def _shifted(data: Trajectories, anchor: int, acceleration: Array) -> Trajectories:
    shift = acceleration - data.accelerations[:, anchor]
    return replace(data, accelerations=data.accelerations + shift[:, None])


def _is_shared(residuals: Array) -> bool:
    """Whether the unexplained accelerations of the quietest bodies point the same way."""
    sizes = body_rms(residuals)
    quiet = np.argsort(sizes)[:MAX_WITNESSES]
    rows = residuals[:, quiet].swapaxes(0, 1).reshape(len(quiet), -1)
    rows = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.finfo(float).tiny)
    return bool(np.quantile((rows @ rows.T)[np.triu_indices(len(rows), 1)], 0.75) > 0.25)


def _anchor_acceleration(data: Trajectories, curves: Curves, anchor: int, others: Array) -> Array:
    """The sum of pulls on the anchor that best explains what its witnesses' own pulls cannot."""
    relative = data.accelerations - data.accelerations[:, anchor, None]
    witnesses = others[np.argsort(body_rms(relative)[others])[:MAX_WITNESSES]]
    on_anchor = curves.design(data, anchor)
    leftovers = []
    for body in witnesses:
        weights = snapshot_weights(relative[:, body])[..., None]
        columns = weights * np.concatenate([on_anchor, -relative[:, body, :, None]], axis=-1)
        rows = columns.reshape(-1, columns.shape[-1])
        own = (weights * curves.design(data, body)).reshape(len(rows), -1)
        rows -= own @ cho_solve((factorise(own.T @ own), False), own.T @ rows)
        leftovers.append(rows.reshape(columns.shape))
    stacked = np.stack(leftovers, axis=1)
    floor = NEGLIGIBLE * body_rms(relative)[witnesses]
    return on_anchor @ solve(stacked[..., :-1], stacked[..., -1], floor, blocks=1).values
