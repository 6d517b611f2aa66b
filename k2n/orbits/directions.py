"""Directions on the sky, seen by a moving observer, as measurements for an orbit fit."""

from dataclasses import dataclass

import numpy as np

from k2n.arrays import Array
from k2n.orbits.measurements import Measurements

ARCSEC_PER_RADIAN = 648_000 / np.pi


@dataclass(frozen=True, eq=False)
class Directions(Measurements):
    """How far one of the `bodies` appears from a reference direction, in arcseconds.

    The reference is usually the sighting itself, and then every value is zero.
    """

    bodies: Array
    axes: Array
    """(rows, 3) the unit vector, square to the reference, along which the offset is taken."""
    observers: Array
    """(rows, 2, 3) the observer's position, and velocity."""
    slowness: Array
    """One over the speed of light."""

    def measure(self, path: Array, at: Array, nuisance: Array) -> Array:
        offset, velocity = (path[at, :, self.bodies] - self.observers[..., None]).swapaxes(0, 1)
        # To first order in v/c, light time and aberration together step the relative motion back.
        seen = offset - self.slowness[:, None, None] * _length(offset) * velocity
        return ARCSEC_PER_RADIAN * np.einsum("rd,rdk->rk", self.axes, seen / _length(seen))


def local_axes(ra: Array, dec: Array, equators: Array) -> Array:
    """(3, rows, 3) unit vectors toward each place, to its east, and to its north.

    Angles are in radians, on the axes that are the rows of `equators`. East needs no `dec`.
    """
    east = np.stack([-np.sin(ra), np.cos(ra), np.zeros_like(ra)], axis=-1)
    toward = np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)
    return np.einsum("ard,rde->are", [toward, east, np.cross(toward, east)], equators)


def _length(vectors: Array) -> Array:
    return np.sqrt(np.sum(vectors**2, axis=1, keepdims=True))
