"""Offsets on the sky and radial velocities, of bodies that circle a centre at rest.

The centre is body 0. The axes point east, north, and away from the observer.
"""

from dataclasses import dataclass

import numpy as np

from k2n.arrays import Array, rms
from k2n.data.sky import SkyTable
from k2n.orbits.measurements import Measurements
from k2n.orbits.model import Orbits

# The nuisances: the logarithms of the angle that a unit of length spans, and of the km/s in a unit
# of speed; the centre's radial velocity; and the frame's offset and drift, east and north.
ANGLE, SPEED, RECESSION, OFFSET, DRIFT = 0, 1, 2, slice(3, 5), slice(5, 7)
NUISANCES = 7
POSITIONS, VELOCITIES = 0, 1


@dataclass(frozen=True, eq=False)
class SkyOffsets(Measurements):
    """What is `seen_on_sky`, along `directions` (rows, 3)."""

    bodies: Array
    directions: Array
    elapsed: Array
    """The time since the frame's offset holds."""

    @property
    def frame_epoch(self) -> float:
        return float(self.times[0] - self.elapsed[0])

    def measure(self, path: Array, at: Array, nuisance: Array) -> Array:
        seen = seen_on_sky(path[at, :, self.bodies], self.elapsed, nuisance)
        return np.sum(self.directions[..., None] * seen, axis=1)


def seen_on_sky(states: Array, elapsed: Array, nuisance: Array) -> Array:
    """(rows, 3, k) offsets east and north, and radial velocities, of (rows, 2, 3, k) states."""
    frame = nuisance[OFFSET] + elapsed[:, None, None] * nuisance[DRIFT]
    offsets = np.exp(nuisance[ANGLE]) * states[:, 0, :2] + frame
    receding = np.exp(nuisance[SPEED]) * states[:, 1, 2:] + nuisance[RECESSION]
    return np.concatenate([offsets, receding], axis=1)


def sky_path(orbits: Orbits, times: Array, frame_epoch: float, most_steps: int = -1) -> Array:
    """(times, bodies, 3) what is `seen_on_sky` of each body but the centre, at rising `times`."""
    states = orbits.path(times, most_steps=most_steps)[:, :, 1:].swapaxes(1, 2)
    elapsed = np.repeat(times - frame_epoch, states.shape[1])
    seen = seen_on_sky(states.reshape(-1, 2, 3, 1), elapsed, orbits.nuisance[:, None])
    return seen.reshape(len(times), -1, 3)


def sky_offsets(table: SkyTable) -> SkyOffsets:
    """Each value of a sky table, with positions turned to the axes of their error bars."""
    rows, columns = np.nonzero(~np.isnan(table.values))
    is_velocity, bodies = columns == 2, table.bodies[rows]
    angles = table.error_angles[rows] + np.pi / 2 * (columns == 0)
    directions = np.column_stack([np.sin(angles), np.cos(angles), 0 * angles])
    directions[is_velocity] = 0, 0, 1
    values = np.sum(directions * np.nan_to_num(table.values[rows]), axis=1)
    sigmas = table.sigmas[rows, columns]
    scales = np.empty(len(rows))
    for body in np.unique(bodies):
        scales[bodies == body] = rms(values[(bodies == body) & ~is_velocity]) * np.sqrt(2)
    scales[is_velocity] = np.ptp(values[is_velocity]) or 1.0 if is_velocity.any() else 0.0
    has_bars = ~np.isnan(sigmas)
    return SkyOffsets(
        times=table.times[rows],
        values=values,
        sigmas=np.where(
            has_bars, sigmas, np.where(is_velocity, scales, scales[~is_velocity].max())
        ),
        has_bars=has_bars,
        scales=scales,
        groups=np.where(is_velocity, VELOCITIES, POSITIONS),
        series=3 * bodies + columns,
        bodies=bodies + 1,
        directions=directions,
        elapsed=table.times[rows] - table.times.mean(),
    )
