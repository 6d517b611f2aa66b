"""The frames in which a table's accelerations may have been measured.

An origin that accelerates, as a heliocentric one does, adds the same unknown acceleration to every
body; so, nearly, does a distant body that is not in the table. Differences from one body, the
anchor, are free of both.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from k2n.arrays import Array, body_rms
from k2n.data.trajectories import Trajectories
from k2n.dynamics.forces import Motion, separations


@dataclass(frozen=True, eq=False)
class Observations:
    """Snapshots as a fit sees them: as they are, or relative to the body `anchor`."""

    data: Trajectories
    bodies: Array
    """The bodies whose accelerations are fitted."""
    anchor: int | None = None

    def seen(self, values: Array) -> Array:
        """Accelerations (snapshots, all bodies, ...) in this frame, for `bodies` alone."""
        own = values[:, self.bodies]
        return own if self.anchor is None else own - values[:, [self.anchor]]

    @cached_property
    def accelerations(self) -> Array:
        return self.seen(self.data.accelerations)

    @cached_property
    def sigmas(self) -> Array:
        """(snapshots, bodies) the known error of each coordinate of `accelerations`."""
        errors = self.data.errors / np.sqrt(self.accelerations.shape[-1])
        shared = 0.0 if self.anchor is None else errors[:, [self.anchor]]
        return np.hypot(errors[:, self.bodies], shared)

    @cached_property
    def geometry(self) -> tuple[Array, Array]:
        """`separations`, with each body a real distance from itself so that any law is defined."""
        distances, directions = separations(self.data.positions)
        own = np.arange(len(self.data.names))
        distances[:, own, own] = distances[:, own, own - 1]
        return distances, directions

    def summed(self, pulls: Array) -> Array:
        """The accelerations (snapshots, bodies, dimensions, k) from pulls (snapshots, i, j, k)."""
        return self.seen(self.geometry[1].swapaxes(2, 3) @ pulls)

    @np.errstate(all="ignore")
    def residuals(self, model: Motion) -> Array:
        """The accelerations less those of a model."""
        data = self.data
        return self.accelerations - self.seen(model.accelerations(data.positions, data.velocities))

    def errors(self, model: Motion) -> Array:
        """(all bodies,) RMS residual over RMS acceleration; NaN for a body that is not fitted."""
        return self.spread(body_rms(self.residuals(model)) / body_rms(self.accelerations), np.nan)

    def spread(self, values: Array, fill: float) -> Array:
        """One value for each of `bodies`, as one for every body."""
        result = np.full(len(self.data.names), fill)
        result[self.bodies] = values
        return result


def candidate_frames(data: Trajectories) -> list[Observations]:
    """The table's own frame, and one with an anchor, as far as there is motion to fit in them.

    A body at rest is not fitted in the first: it is the origin, or it is held still.
    """
    moving = np.flatnonzero(data.trusted & (body_rms(data.accelerations) > 0))
    frames = [Observations(data, moving) if len(moving) else None]
    return list(filter(None, [*frames, anchored(data, data.accelerations)]))


def rough_frames(data: Trajectories) -> list[Observations]:
    """The frames of some training snapshots, with even the accelerations that are left out.

    They are good enough to start an orbit fit from.
    """
    return candidate_frames(replace(data.split()[0], trusted=data.trusted | True).sample(300))


def anchored(data: Trajectories, vectors: Array) -> Observations | None:
    """The frame of the body whose `vectors` (snapshots, bodies, dimensions) are most typical."""
    known = np.flatnonzero(data.trusted)
    known = known[np.argsort(body_rms(data.accelerations)[known])]  # In a tie, the steadier.
    some = vectors[:: 1 + len(vectors) // 100, known]
    differences = np.array([body_rms(some - some[:, [body]]) for body in range(len(known))])
    if len(known) < 2 or not (differences + np.eye(len(known))).all():
        return None
    anchor = int(known[np.log(differences + np.eye(len(known))).sum(axis=1).argmin()])
    return Observations(data, np.setdiff1d(known, anchor), anchor)
