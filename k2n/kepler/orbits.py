"""Three ideas of how a planet goes round, and the geometry of seeing one from another.

A position in the plane of the planets is the complex number x + iy, with the Sun at zero.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from k2n.arrays import Array
from k2n.ellipses import ellipse
from k2n.errors import InputError

Shape = Callable[[Array, float], Array]
"""Mean anomaly and eccentricity in; position out, in an orbit of size 1 with perihelion along x."""


def circle(mean_anomaly: Array, e: float) -> Array:
    """Steady motion on a circle whose centre is `e` from the Sun."""
    return np.exp(1j * mean_anomaly) - e


def equant(mean_anomaly: Array, e: float, share: float = 0.5) -> Array:
    """Motion on a circle that looks steady from an empty point, the equant.

    That point is 2`e` from the Sun, and the circle's centre lies `share`
    of the way to it. Ptolemy put it halfway.
    """
    beyond_centre = 2 * e * (1 - share)
    along = beyond_centre * np.cos(mean_anomaly)
    across = beyond_centre * np.sin(mean_anomaly)
    reach = along + np.sqrt(1 - across**2)  # From the equant to the circle.
    return reach * np.exp(1j * mean_anomaly) - 2 * e


SHAPES: dict[str, Shape] = {"circle": circle, "equant": equant, "ellipse": ellipse}


@dataclass(frozen=True)
class Orbit:
    """A `shape`, scaled, turned and timed. `phase_rad` is the mean longitude on day zero."""

    shape: Shape
    period_d: float
    phase_rad: float = 0.0
    size_au: float = 1.0
    eccentricity: float = 0.0
    perihelion_rad: float = 0.0

    def position(self, days: Array) -> Array:
        """Where the planet is on each day, as x + iy in au."""
        laps = np.asarray(days) / self.period_d
        mean_anomaly = self.phase_rad + 2 * np.pi * laps - self.perihelion_rad
        place = self.shape(mean_anomaly, self.eccentricity)
        # Multiplying by exp(iφ) turns a point about the Sun by the angle φ.
        return self.size_au * np.exp(1j * self.perihelion_rad) * place


def residuals_arcmin(directions: Array, longitudes_rad: Array) -> Array:
    """Each longitude seen less the one that a complex direction predicts, the short way round."""
    return 60 * np.angle(np.exp(1j * np.asarray(longitudes_rad)) / directions, deg=True)


def triangulate(stations: Array, longitudes_rad: Array) -> complex:
    """Where the lines of sight from two stations cross."""
    first, second = np.exp(1j * np.asarray(longitudes_rad))
    sine = (first / second).imag
    if abs(sine) < 1e-9:
        raise InputError("The two lines of sight are parallel, so they fix no point.")
    return complex(stations[0] + first * ((stations[1] - stations[0]) / second).imag / sine)
