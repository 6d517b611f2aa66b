"""Measured tracks as an orbit fit takes them."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from k2n.arrays import Array, rms
from k2n.data.trajectories import Trajectories
from k2n.orbits.measurements import Coordinates

if TYPE_CHECKING:
    from k2n.data.tracks import Track

MOST_ROWS = 300_000  # Of all the bodies together. More are thinned evenly.


def relative_motion(data: Trajectories) -> tuple[Array, float]:
    """Each body's distance and speed (2, bodies) from its nearest neighbour, and the pace.

    That is the angle through which the quickest pair turns in a unit of time.
    """
    few = data.sample(100)
    states = np.array([few.positions, few.velocities])
    apart = np.linalg.norm(states[:, :, None] - states[:, :, :, None], axis=-1)
    bodies = np.arange(len(data.names))
    apart[0, :, bodies, bodies] = np.inf
    typical = np.median(apart, axis=1)
    pace = np.quantile(apart[1] / apart[0], 0.9, axis=0).max()
    return typical[:, bodies, typical[0].argmin(axis=1)], float(pace)


def coordinates(tracks: Sequence["Track"], scales: Array) -> Coordinates:
    """Every coordinate of the positions and velocities. `scales` is (2, bodies)."""
    stride = ceil(sum(len(track.times) for track in tracks) / MOST_ROWS)
    columns = []
    for body, track in enumerate(tracks):
        for order in track.vectors.keys() & {0, 1}:
            scale, group = scales[order, body], 2 * body + order
            sigmas = track.sigmas.get(order, np.full(len(track.times), scale))[::stride]
            for axis, values in enumerate(track.vectors[order][::stride].T):
                row = track.times[::stride], values, sigmas, order in track.sigmas, scale, group
                columns.append(np.broadcast_arrays(*row, 3 * group + axis, order, body, axis))
    arrays = list(map(np.concatenate, zip(*columns, strict=True)))
    return replace(Coordinates(*arrays), elapsed=arrays[0] - arrays[0].max())


def is_at_rest(track: "Track") -> bool:
    """Whether a body's positions scatter about one place, with little or no motion to be seen."""
    positions = track.vectors[0] - track.vectors[0][0]
    return bool(rms(positions - positions.mean(axis=0)) <= rms(np.diff(positions, axis=0)))
