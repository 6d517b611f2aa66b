"""Newton's argument: from how a planet moves to the acceleration that moves it."""

from collections.abc import Mapping

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.errors import InputError

R, THETA = sympy.Symbol("r", positive=True), sympy.Symbol("theta", real=True)


def power_law(distances: Array, periods: Array) -> tuple[float, float]:
    """The slope of log period against log distance, and its standard error."""
    values = np.array([distances, periods], dtype=float)
    if not np.all((values > 0) & np.isfinite(values)) or len(set(values[0])) < 3:
        raise InputError("A power law needs positive periods at three or more positive distances.")
    (slope, _), covariance = np.polyfit(np.log(values[0]), np.log(values[1]), deg=1, cov=True)
    return float(slope), float(np.sqrt(covariance[0, 0]))


def acceleration(orbit: sympy.Expr, omega: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """The outward and the sideways acceleration, in `THETA`, of a planet at distance `orbit`.

    `orbit` is a formula in `THETA`, and `omega`, the angular velocity, a formula in `R`.
    """
    omega = omega.subs(R, orbit)

    def rate(quantity: sympy.Expr) -> sympy.Expr:
        return sympy.diff(quantity, THETA) * omega  # The chain rule.

    outward = rate(rate(orbit)) - orbit * omega**2
    sideways = rate(orbit**2 * omega) / orbit
    return sympy.simplify(outward), sympy.simplify(sideways)


def in_distance(quantity: sympy.Expr, orbit: sympy.Expr) -> sympy.Expr:
    """A formula in `THETA` rewritten in `R`, by solving the `orbit` for the angle."""
    angles = sympy.solve(orbit - R, THETA)
    if not angles:
        raise InputError(
            "The distance never changes on this orbit, so it shows no law of distance."
        )
    return sympy.simplify(quantity.subs(THETA, angles[-1]))


def moon_fall_ft(figures: Mapping[str, float], exponent: float = 2.0) -> tuple[float, float]:
    """How far the Moon falls in a minute, and so how far a stone should fall in a second.

    `figures` are named as in `k2n.data.history.moon_test`. Gravity weakens as 1/r^`exponent`.
    """
    radii = figures["distance_earth_radii"]
    orbit_ft = radii * figures["earth_circumference_ft"] / (2 * np.pi)
    # The Moon would have kept to the tangent; it falls the gap between tangent and circle.
    moon_ft = orbit_ft * (1 - np.cos(2 * np.pi / figures["month_min"]))
    # The Sun's tide, on average, draws the Moon away, so the Earth pulls a little more than shows.
    stone_ft = moon_ft * figures["sun_share_factor"] * radii**exponent / 60**2
    return float(moon_ft), float(stone_ft)
