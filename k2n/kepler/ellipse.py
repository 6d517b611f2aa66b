"""Read found formulas by their values, so that it does not matter how they are spelled."""

from typing import NamedTuple

import numpy as np

from k2n.arrays import Array, rms


class Ellipse(NamedTuple):
    """r = ℓ / (1 + e cos(θ - ϖ)). `misfit_au` is how far the formula read was from being one."""

    semi_latus_rectum_au: float
    eccentricity: float
    perihelion_longitude_deg: float
    misfit_au: float

    def distance_au(self, longitude_rad: Array) -> Array:
        """The distance from the focus at each longitude."""
        from_perihelion = longitude_rad - np.radians(self.perihelion_longitude_deg)
        return self.semi_latus_rectum_au / (1 + self.eccentricity * np.cos(from_perihelion))


def read_ellipse(longitude_rad: Array, distance_au: Array) -> Ellipse:
    """The nearest conic with a focus at the Sun, by linear least squares."""
    cos, sin = np.cos(longitude_rad), np.sin(longitude_rad)
    waves = np.column_stack([np.ones(len(distance_au)), cos, sin])
    fitted = np.linalg.lstsq(waves, 1 / distance_au, rcond=None)[0]
    mean, along, across = fitted  # 1/r = mean + along cos θ + across sin θ.
    return Ellipse(
        semi_latus_rectum_au=float(1 / mean),
        eccentricity=float(np.hypot(along, across) / mean),
        perihelion_longitude_deg=float(np.degrees(np.arctan2(across, along))),
        misfit_au=float(rms(1 / (waves @ fitted) - distance_au)),
    )


class PowerLaw(NamedTuple):
    """y = factor · x^exponent."""

    factor: float
    exponent: float


def read_power_law(x: Array, y: Array) -> PowerLaw:
    """The nearest power law to positive values: a straight line between their logarithms."""
    exponent, offset = np.polyfit(np.log(x), np.log(y), 1)
    return PowerLaw(float(np.exp(offset)), float(exponent))
