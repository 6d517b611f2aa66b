"""Newton's argument: from how a planet moves to the acceleration that moves it."""

from collections.abc import Mapping

import numpy as np
import sympy
from scipy.special import stdtrit

from k2n.arrays import Array
from k2n.errors import InputError

R, THETA = sympy.Symbol("r", positive=True), sympy.Symbol("theta", real=True)


def exponent_interval(
    distances: Array, periods: Array, errors: Array | None = None
) -> tuple[float, float]:
    """The slope of log period against log distance, and the half-width of its 95% interval.

    `errors` are the relative errors of the distances, up to a factor that the residuals fix.
    """
    values = np.array([distances, periods], dtype=float)
    if not np.all((values > 0) & np.isfinite(values)) or len(set(values[0])) < 3:
        raise InputError("A power law needs positive periods at three or more positive distances.")
    x, y = np.log(values)
    (slope, _), covariance = np.polyfit(x, y, 1, w=None if errors is None else 1 / errors, cov=True)
    student_t = stdtrit(len(x) - 2, 0.975)
    return float(slope), float(student_t * np.sqrt(covariance[0, 0]))


def triangulation_errors(distances_au: Array) -> Array:
    """The relative error of a distance, for each radian of error in angle.

    From the outer of two orbits, the radius of the inner spans at most the
    angle α = arcsin(inner/outer). An error dα changes that ratio by dα cot α
    of itself.
    """
    ratio = np.maximum(distances_au, 1 / distances_au)
    # The Earth's distance is exact, but its weight must be finite.
    return np.sqrt(ratio**2 - 1) + 1e-6


def acceleration(
    orbit: sympy.Expr,
    omega: sympy.Expr,
) -> tuple[sympy.Expr, sympy.Expr]:
    """The outward and the sideways acceleration, as formulas in `THETA`.

    `orbit` gives the distance as a formula in `THETA`, and `omega` the
    angular speed as a formula in `R`.
    """
    omega = omega.subs(R, orbit)

    def rate(quantity: sympy.Expr) -> sympy.Expr:
        return sympy.diff(quantity, THETA) * omega  # The chain rule.

    outward = rate(rate(orbit)) - orbit * omega**2
    sideways = rate(orbit**2 * omega) / orbit
    return sympy.simplify(outward), sympy.simplify(sideways)


def pull(orbit: sympy.Expr, omega: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """`acceleration` for formulas with fitted constants, with its outward part written in `R`."""
    # Decimals would cancel only to round-off, so each is a letter until the algebra is done.
    constants = sorted(orbit.atoms(sympy.Float) | omega.atoms(sympy.Float))
    letters = {n: sympy.sign(n) * sympy.Dummy(positive=True) for n in constants}
    orbit, omega = orbit.xreplace(letters), omega.xreplace(letters)
    outward, sideways = acceleration(orbit, omega)
    numbers = {abs(letter): abs(n) for n, letter in letters.items()}
    return in_distance(outward, orbit).xreplace(numbers), sideways.xreplace(numbers)


def in_distance(quantity: sympy.Expr, orbit: sympy.Expr) -> sympy.Expr:
    """A formula in `THETA` rewritten in `R`, by solving the `orbit` for the angle."""
    angles = sympy.solve(orbit - R, THETA)
    if not angles:
        raise InputError(
            "The distance never changes on this orbit, so it shows no law of distance."
        )
    return sympy.simplify(quantity.subs(THETA, angles[-1]))


def moon_fall_ft(
    figures: Mapping[str, float],
    exponent: float = 2.0,
) -> tuple[float, float]:
    """How far the Moon falls in a minute, and so a stone in a second.

    `figures` come from `k2n.data.history.moon_test`. Gravity weakens as
    1/r^`exponent`.
    """
    radii = figures["distance_earth_radii"]
    orbit_ft = radii * figures["earth_circumference_ft"] / (2 * np.pi)
    # Left alone the Moon would keep to the tangent. It falls to the circle.
    moon_ft = orbit_ft * (1 - np.cos(2 * np.pi / figures["month_min"]))
    # On average the Sun draws it away, so the Earth pulls a little harder.
    unhindered_ft = moon_ft * figures["sun_share_factor"]
    stone_ft = unhindered_ft * radii**exponent / 60**2
    return float(moon_ft), float(stone_ft)
