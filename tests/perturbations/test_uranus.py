"""The search on Le Verrier's sightings, and on simulated ones."""

from dataclasses import replace

import erfa
import numpy as np
import pytest

from k2n.arrays import rms
from k2n.data import leverrier
from k2n.data.leverrier import GALLE_YEAR
from k2n.ellipses import ellipse
from k2n.orbits.directions import ARCSEC_PER_RADIAN
from k2n.orbits.fit import fit_orbits
from k2n.perturbations.hidden import Finding, fit_hidden_body
from k2n.perturbations.hidden_orbit import pull_of, with_body
from k2n.perturbations.hidden_scan import Response, scan_plane
from k2n.perturbations.uranus import EPOCH, URANUS, directions, known_planets, simulate
from k2n.reference.solar_system import MASS_RATIOS
from k2n.reference.uranus import ADAMS, NEPTUNE

SIGHTINGS = leverrier.sightings()
OBSERVED = directions(SIGHTINGS)
SIGMAS = np.where(OBSERVED.times < 1781, 5.0, 2.5)
PLANETS = ("mercury", "venus", "earth", "mars", "jupiter", "saturn", "uranus")


@pytest.fixture(scope="module")
def known():
    return fit_orbits(known_planets(SIGHTINGS, {n: MASS_RATIOS[n] for n in PLANETS}), OBSERVED)


@pytest.fixture(scope="module")
def finding(known):
    return search(known, OBSERVED)


def search(known, sights):
    without = fit_orbits(known.orbits, sights)
    return fit_hidden_body(without, sights, scan_plane(without), circular=True)


def prediction(found):
    sky = leverrier.ecliptic_of_date(GALLE_YEAR), leverrier.earth(GALLE_YEAR)[0]
    earths = found.mass.times(1 / MASS_RATIOS["earth"])
    return np.transpose([found.angles(GALLE_YEAR, *sky)[0], earths, found.size])


def test_the_table_is_whole():
    assert (len(SIGHTINGS), SIGHTINGS.dec_deg.isna().sum(), len(OBSERVED)) == (279, 29, 529)
    assert (SIGHTINGS.year < leverrier.DISCOVERY_YEAR).sum() == 19


def test_neptune_is_where_galle_found_it(finding):
    values, sigmas = prediction(finding)
    errors = np.abs(values - NEPTUNE[:3])
    assert np.all(errors < [2.0, 0.15 * NEPTUNE.earths, 1.0])
    assert np.all(errors < 2 * sigmas)
    assert finding.log_odds > 100
    assert finding.fit.is_noise
    assert not finding.known.is_noise


def test_apparent_places_against_erfa(known):
    """ERFA's aberration, after an iterated light time, agrees with the first-order formula."""
    rows = OBSERVED.take(np.arange(0, len(OBSERVED), 40))
    for row, (year, (place, velocity)) in enumerate(zip(rows.times, rows.observers, strict=True)):
        delay = 0.0
        for _ in range(3):
            offset = known.orbits.at(year - delay).states[0, URANUS] - place
            delay = np.linalg.norm(offset) / leverrier.LIGHT_AU_YR
        v = velocity / leverrier.LIGHT_AU_YR
        seen = erfa.ab(offset / np.linalg.norm(offset), v, 1.0, np.sqrt(1 - v @ v))
        expected = ARCSEC_PER_RADIAN * rows.axes[row] @ seen
        assert rows.predict(known.orbits)[row] == pytest.approx(expected, abs=0.01)


def test_jupiter_and_saturn_keep_to_their_tables(known):
    years = np.linspace(1690, 1846, 50)
    errors = known.orbits.path(years)[:, 0, 1:URANUS, :, 0] - leverrier.giants(years)[:, 0]
    assert np.linalg.norm(errors, axis=-1).max() < 0.02


def test_first_order_theory_agrees_with_the_integrator(known):
    elements, placement = scan_plane(known).peaks(1)[0]
    more = with_body(known.orbits, elements._replace(log_mass=np.log(1e-7)), placement, True)
    edges = np.linspace(OBSERVED.times.min(), OBSERVED.times.max(), 401)
    times = (edges[1:] + edges[:-1]) / 2
    response, path = Response(known, times), more.path(times)[:, 0]
    gm = 1e-7 * np.exp(more.constants[0])
    linear = gm * response(pull_of(path[:, -1], path[:, :-1, :, 0]))[:, 0]
    moved = replace(known, residuals=OBSERVED.predict(more) - OBSERVED.predict(known.orbits))
    exact = Response(moved, times).residuals
    assert rms(linear - exact) < 0.02 * rms(exact)


def test_no_planet_is_found_where_none_was_simulated(known):
    assert not search(known, simulate(known.orbits, OBSERVED, SIGMAS, 0)).is_detected


def test_a_planet_planted_elsewhere_is_found_there(known):
    elements, placement = scan_plane(known).peaks(1)[0]
    elements = elements._replace(log_mass=np.log(1e-4), log_size=np.log(26.0))
    world = with_body(known.orbits, elements._replace(longitude=1.0), placement, True)
    found = search(known, simulate(world, OBSERVED, SIGMAS, 0))
    place, covariance = found.place(EPOCH)
    assert np.linalg.norm(place - world.states[0, -1]) < min(3 * np.sqrt(covariance.trace()), 1.0)
    assert found.mass.value == pytest.approx(1e-4, abs=3 * found.mass.sigma)


def test_error_bars_cover_the_simulated_truth(known, finding):
    world, z = finding.fit.orbits, []
    for seed in range(40):
        fit = fit_orbits(world, simulate(world, OBSERVED, SIGMAS, seed))
        values, sigmas = prediction(Finding(known, fit))
        z.append((values - prediction(finding)[0]) / sigmas)
    assert rms(np.array(z), axis=0) == pytest.approx(1.0, abs=0.25)  # Chance gives 0.11.
    assert np.mean(np.abs(z) < 2) > 0.88


def test_adams_longitude_follows_from_his_elements():
    a, perihelion = ADAMS.semi_major_axis_au, np.radians(299 + 11 / 60)
    mean = np.radians(323 + 2 / 60) - 2 * np.pi * 8 / 365.25 / a**1.5 - perihelion
    place = a * np.exp(1j * perihelion) * ellipse(np.array(mean), ADAMS.eccentricity)
    x, y, _ = leverrier.ecliptic_of_date(GALLE_YEAR) @ leverrier.earth(GALLE_YEAR)[0]
    seen_deg = np.angle(place - complex(x, y), deg=True) % 360
    assert seen_deg == pytest.approx(ADAMS.longitude_deg, abs=0.1)
