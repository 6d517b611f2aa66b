"""The problem of 1846, set up for an orbit fit: the Sun, Jupiter, Saturn and Uranus.

Units are au and Julian years. Nothing here knows where Uranus is but by the sightings.
"""

from collections.abc import Mapping
from dataclasses import replace

import erfa
import numpy as np
import pandas as pd

from k2n.arrays import Array
from k2n.data import leverrier
from k2n.orbits.directions import ARCSEC_PER_RADIAN, Directions, local_axes
from k2n.orbits.fit import fit_orbits
from k2n.orbits.measurements import Coordinates
from k2n.orbits.model import Orbits
from k2n.perturbations.hidden_orbit import newtonian

EPOCH = 1820.0  # About the middle of the sightings.
URANUS = 3
EAST, NORTH = 0, 1


def directions(sightings: pd.DataFrame) -> Directions:
    """Each sighting as an `EAST` row and, if it has a declination, a `NORTH` row.

    There are no error bars. Each coordinate has one fitted error before the discovery, and one
    after.
    """
    axes = _local_axes(sightings)[1:]
    series, rows = np.nonzero(np.isfinite(axes).all(axis=-1))
    years, ones = sightings.year.to_numpy()[rows], np.ones(len(rows))
    return Directions(
        times=years,
        values=0 * ones,
        sigmas=ones,
        has_bars=ones < 0,
        scales=ARCSEC_PER_RADIAN * ones,
        groups=series + 2 * (years < leverrier.DISCOVERY_YEAR),
        series=series,
        bodies=np.full(len(rows), URANUS),
        axes=axes[series, rows],
        observers=leverrier.earth(years),
        slowness=ones / leverrier.LIGHT_AU_YR,
    )


def known_planets(sightings: pd.DataFrame, masses: Mapping[str, float]) -> Orbits:
    """A start in which only the state of Uranus is free. `masses` are in Suns, by planet.

    Any planet that is not one of the three is added to the Sun. Jupiter and Saturn are fitted to
    their modern tables, and held.
    """
    outer = np.array([masses[name] for name in ("jupiter", "saturn", "uranus")])
    centre = 1 + sum(masses.values()) - outer.sum()
    gm, ratios = centre * (leverrier.GAUSS_CONSTANT * erfa.DJY) ** 2, np.append(1, outer / centre)
    states = [_sun_and_giants(gm, ratios[:URANUS]), _circle_through(sightings, gm)[:, None]]
    start = newtonian(gm, ratios, np.concatenate(states, axis=1), EPOCH)
    is_free = np.arange(len(ratios))[:, None] == URANUS
    return start.with_priors(constants=0.0, masses=0.0, states=np.where(is_free, np.inf, 0.0))


def simulate(orbits: Orbits, data: Directions, sigmas: Array, seed: int) -> Directions:
    """Sightings on the same nights in the world of `orbits`, with normal errors of `sigmas`."""
    return replace(data, values=np.random.default_rng(seed).normal(data.predict(orbits), sigmas))


def _local_axes(sightings: pd.DataFrame) -> Array:
    ra, dec = np.radians(sightings[["ra_deg", "dec_deg"]].to_numpy().T)
    return local_axes(ra, dec, leverrier.equator_of_date(sightings.year.to_numpy()))


def _circle_through(sightings: pd.DataFrame, gm: float) -> Array:
    """(2, 3) the state on a circle that keeps the mean pace of the sightings since discovery."""
    recent = sightings[sightings.year > leverrier.DISCOVERY_YEAR].dropna(subset="dec_deg")
    toward = _local_axes(recent)[0]
    plane = np.linalg.svd(toward, full_matrices=False)[2][:2]
    longitudes = np.unwrap(np.arctan2(toward @ plane[1], toward @ plane[0]))
    rate, angle = np.polyfit(recent.year - EPOCH, longitudes, 1)
    outward, forward = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return np.cbrt(gm / rate**2) * np.array([outward, rate * forward]) @ plane


def _sun_and_giants(gm: float, ratios: Array) -> Array:
    """(2, 3, 3) the states at `EPOCH` that follow the tables best from 1690 to 1846."""
    years = np.arange(1690.0, 1847.0, 2.0)
    positions = leverrier.giants(years)[:, 0]
    at, giant, axes = np.indices(positions.shape).reshape(3, -1)
    ones, series = np.ones(len(at)), 3 * giant + axes
    rows = years[at], positions.ravel(), ones, ones < 0, ones, giant, series
    states = np.pad(leverrier.giants(np.array([EPOCH]))[0], ((0, 0), (1, 0), (0, 0)))
    start = newtonian(gm, ratios, states, EPOCH).with_priors(constants=0.0, masses=0.0)
    return fit_orbits(start, Coordinates(*rows, 0 * at, 1 + giant, axes)).orbits.states
