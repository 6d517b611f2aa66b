"""Motion on a Kepler ellipse, which one orbit and many bodies both need."""

import numpy as np

from k2n.arrays import Array

MAX_STEPS, TOLERANCE_RAD = 50, 1e-8  # Newton's method then leaves an error of the square of this.


def ellipse(mean_anomaly: Array, e: float) -> Array:
    """Equal areas in equal times, on an ellipse with the Sun at a focus.

    The position is x + iy, in semi-major axes from the Sun, with perihelion along x.
    """
    angle = mean_anomaly + 0.85 * e * np.sign(np.sin(mean_anomaly))  # Converges for every e < 1.
    for _ in range(MAX_STEPS):
        step = (angle - e * np.sin(angle) - mean_anomaly) / (1 - e * np.cos(angle))
        angle = angle - step
        if np.abs(step).max(initial=0.0) < TOLERANCE_RAD:
            break
    return np.cos(angle) - e + 1j * np.sqrt(1 - e**2) * np.sin(angle)
