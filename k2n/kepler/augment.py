"""The steps by which Li et al. (2021) turn 28 positions into tables for a search."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from k2n.arrays import Array

FOLD_D = 687.0  # The paper's period of Mars.
HARMONICS = 4
STEP_D = 1 / 32
Curve = Callable[[Array], Array]


def one_turn(longitude_rad: Array) -> Array:
    """Longitudes counted on from the first row's, through one turn with no jump at 360°."""
    return longitude_rad[0] + (longitude_rad - longitude_rad[0]) % (2 * np.pi)


def best_period(day: Array, longitude_rad: Array) -> float:
    """The period near `FOLD_D`, 687 days, that folds the rows smoothest."""

    def roughness(period_d: float) -> float:
        steady = 2 * np.pi * (day - day[0]) / period_d
        lead = longitude_rad - longitude_rad[0] - steady
        lead = np.angle(np.exp(1j * lead))  # Brought between -π and π.
        angles = np.outer(steady, np.arange(1, HARMONICS + 1))
        waves = np.c_[np.ones(len(day)), np.cos(angles), np.sin(angles)]
        # The sum of squares that the best sum of waves leaves.
        return float(np.linalg.lstsq(waves, lead, rcond=None)[1][0])

    best = minimize_scalar(roughness, bounds=(FOLD_D - 1, FOLD_D + 1))
    return float(best.x)


def fold(day: Array, period_d: float) -> Array:
    """The phase of each day: its share of a period, from the first row on."""
    return (day - day[0]) % period_d / period_d


def sample(curve: Curve, x: Array, count: int = 1000, seed: int = 0) -> tuple[Array, Array]:
    """Random points of a curve, within the range of the rows `x` that it was trained on."""
    points = np.random.default_rng(seed).uniform(x.min(), x.max(), count)
    return points, curve(points)


def draw_phases(count: int = 28, seed: int = 0) -> Array:
    """Random shares of a period, kept clear of the ends, where the network knows least."""
    return np.random.default_rng(seed).uniform(0.1, 0.9, count)


def angular_speed(longitude: Curve, phase: Array, period_d: float) -> Array:
    """dθ/dt in radians a day, from θ `STEP_D` days before and after."""
    step = STEP_D / period_d
    return (longitude(phase + step) - longitude(phase - step)) / (2 * STEP_D)


def powers(distance_au: Array) -> dict[str, Array]:
    """The paper's three inputs: r, r² and r³, each a variable of its own."""
    return {"r": distance_au, "r2": distance_au**2, "r3": distance_au**3}
