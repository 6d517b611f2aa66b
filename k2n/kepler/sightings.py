"""Fit the orbits of the Earth and an outer planet to directions on the sky.

A table of sightings or oppositions has the columns `day` and `longitude_rad`. Periods start from
the oppositions. Every orbit starts as a circle about the Sun, the best on a broad grid.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from k2n.arrays import Array
from k2n.errors import InputError
from k2n.kepler.orbits import Orbit, Shape, residuals_arcmin
from k2n.progress import track

CALENDAR_YEAR_D = 365.25
GRID_SIZES_AU = np.geomspace(1.1, 10, 12)
GRID_PHASES_RAD = np.radians(np.arange(0, 360, 10))
# The Cauchy loss is 95% as efficient as least squares on clean data at a width of 2.385 σ.
WIDTH_PER_MEDIAN = 2.385 * 1.4826
MIN_SIGHTINGS, MIN_OPPOSITIONS = 20, 5


class Sky(NamedTuple):
    """The two orbits that together say where the planet appears."""

    earth: Orbit
    planet: Orbit

    def directions(self, days: Array) -> Array:
        """From the Earth to the planet, as x + iy in au."""
        return self.planet.position(days) - self.earth.position(days)

    def residuals(self, sightings: pd.DataFrame) -> Array:
        """Each sighting less its prediction, in minutes of arc."""
        return residuals_arcmin(self.directions(sightings.day), sightings.longitude_rad)


def mean_orbits(shape: Shape, oppositions: pd.DataFrame) -> Sky:
    """Steady circles through successive oppositions, between which the Earth gains one lap."""
    days, longitudes = _columns(oppositions, MIN_OPPOSITIONS, "oppositions")
    gains = np.diff(longitudes) / (2 * np.pi)
    earth_laps = np.round(np.diff(days) / CALENDAR_YEAR_D - gains)

    def steady(laps: Array) -> Orbit:
        rate, phase = np.polyfit(days, longitudes + 2 * np.pi * np.append(0, laps.cumsum()), 1)
        return Orbit(shape, 2 * np.pi / rate, phase)

    return Sky(steady(earth_laps), steady(earth_laps - 1))


def fit_oppositions(start: Orbit, oppositions: pd.DataFrame) -> Orbit:
    """The orbit whose longitudes from the Sun best match the oppositions."""
    days, longitudes = _columns(oppositions, MIN_OPPOSITIONS, "oppositions")

    def residuals(numbers: Array) -> Array:
        orbit = _unpack(start, numbers)  # The four numbers, as an orbit.
        return residuals_arcmin(orbit.position(days), longitudes)

    best = least_squares(residuals, _pack(start), x_scale="jac")
    return _unpack(start, best.x)


def fit_sightings(shape: Shape, sightings: pd.DataFrame, oppositions: pd.DataFrame) -> Sky:
    """Nine numbers from the sightings: four for each orbit, and the size of the planet's."""
    days, longitudes = _columns(sightings, MIN_SIGHTINGS, "sightings")
    earth, planet = (replace(orbit, phase_rad=0.0) for orbit in mean_orbits(shape, oppositions))
    turns = np.exp(1j * GRID_PHASES_RAD)[:, None]
    planets = np.multiply.outer(GRID_SIZES_AU, turns * planet.position(days))
    directions = planets[:, :, None] - turns * earth.position(days)
    scores = np.median(np.abs(residuals_arcmin(directions, longitudes)), axis=-1)
    size, planet_phase, earth_phase = map(int, np.unravel_index(scores.argmin(), scores.shape))
    start = Sky(
        replace(earth, phase_rad=GRID_PHASES_RAD[earth_phase]),
        replace(planet, phase_rad=GRID_PHASES_RAD[planet_phase], size_au=GRID_SIZES_AU[size]),
    )
    return _refine(start, days, longitudes)


def free_shape(coefficients: Array) -> Shape:
    """Any smooth closed path, from complex Fourier coefficients c₋ₙ to cₙ."""
    orders = np.arange(len(coefficients)) - len(coefficients) // 2

    def path(mean_anomaly: Array, _: float) -> Array:
        waves = np.exp(1j * np.multiply.outer(mean_anomaly, orders))
        return np.exp(1j * mean_anomaly + waves @ coefficients)

    return path


def fit_free_orbit(start: Sky, sightings: pd.DataFrame, harmonics: int) -> Sky:
    """Refit `start` with a planet that follows a `free_shape` of so many `harmonics`.

    The planet starts on a circle about the Sun. The Earth keeps its shape.
    """
    days, longitudes = _columns(sightings, MIN_SIGHTINGS, "sightings")

    def sky(numbers: Array) -> Sky:
        planet = Orbit(free_shape(numbers[5:].view(complex)), period_d=numbers[4])
        return Sky(_unpack(start.earth, numbers[:4]), planet)

    terms = np.zeros(2 * harmonics + 1, dtype=complex)
    terms[harmonics] = np.log(start.planet.size_au) + 1j * start.planet.phase_rad
    numbers = np.r_[_pack(start.earth), start.planet.period_d, terms.view(float)]
    return sky(robust_fit(lambda n: residuals_arcmin(sky(n).directions(days), longitudes), numbers))


def robust_fit(residuals: Callable[[Array], Array], numbers: Array) -> Array:
    """Minimise the Cauchy loss, narrowing its width until that settles."""
    width = np.inf
    while True:
        median = float(np.median(np.abs(residuals(numbers))))
        previous, width = width, WIDTH_PER_MEDIAN * median
        if not 1e-6 < width < 0.95 * previous:
            return numbers
        cauchy = {"loss": "cauchy", "f_scale": width, "ftol": 1e-6}
        numbers = least_squares(residuals, numbers, x_scale="jac", **cauchy).x


def bootstrap(
    sky: Sky, sightings: pd.DataFrame, draws: int = 200, seed: int = 0, by: str = "night"
) -> list[Sky]:
    """Refits of `sky` to resampled sightings. Rows with the same `by` are drawn together."""
    days, longitudes = _columns(sightings, MIN_SIGHTINGS, "sightings")
    groups = list(sightings.groupby(by).indices.values())
    picks = np.random.default_rng(seed).integers(len(groups), size=(draws, len(groups)))
    samples = (np.concatenate([groups[group] for group in pick]) for pick in picks)
    return [_refine(sky, days[rows], longitudes[rows]) for rows in track(samples, "Refits", draws)]


def _refine(start: Sky, days: Array, longitudes: Array) -> Sky:
    def sky(numbers: Array) -> Sky:
        planet = replace(start.planet, size_au=numbers[8])
        return Sky(_unpack(start.earth, numbers[:4]), _unpack(planet, numbers[4:8]))

    numbers = np.r_[_pack(start.earth), _pack(start.planet), start.planet.size_au]
    return sky(robust_fit(lambda n: residuals_arcmin(sky(n).directions(days), longitudes), numbers))


def _pack(orbit: Orbit) -> Array:
    """Eccentricity as a vector, stretched to infinity: smooth at a circle, and always closed."""
    offset = np.arctanh(orbit.eccentricity) * np.exp(1j * orbit.perihelion_rad)
    return np.array([orbit.period_d, orbit.phase_rad, offset.real, offset.imag])


def _unpack(like: Orbit, numbers: Array) -> Orbit:
    period_d, phase_rad, x, y = numbers
    eccentricity, perihelion_rad = np.tanh(np.hypot(x, y)), np.arctan2(y, x) % (2 * np.pi)
    return Orbit(like.shape, period_d, phase_rad, like.size_au, eccentricity, perihelion_rad)


def _columns(rows: pd.DataFrame, fewest: int, kind: str) -> tuple[Array, Array]:
    values = rows.reindex(columns=["day", "longitude_rad"]).to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise InputError(f"Every row of the {kind} needs a `day` and a `longitude_rad`.")
    if len(values) < fewest:
        raise InputError(f"The fit needs at least {fewest} {kind}, but has {len(values)}.")
    return values[:, 0], values[:, 1]
