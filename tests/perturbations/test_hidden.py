"""The hidden-body search, on systems simulated by REBOUND and on the real ephemeris."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rebound

import k2n
from k2n.data import bundled
from k2n.data.trajectories import Trajectories
from k2n.dynamics.forces import M1, M2, R
from k2n.errors import InputError
from k2n.perturbations.hidden import fit_hidden_body, ra_dec_deg
from k2n.perturbations.hidden_evidence import gather_evidence, hide
from k2n.perturbations.hidden_orbit import Elements
from k2n.perturbations.hidden_scan import scan_plane
from k2n.reference.solar_system import GM_KM3_S2
from k2n.synthetic import worlds

PLANETS = {
    "a": (2e-4, 1.0),
    "b": (5e-4, 1.9),
    "c": (1e-4, 3.4),
    "d": (2e-4, 6.0),
    "e": (3e-4, 11.0),
}
NOISE = 1e-9


def simulate(tilt_rad):
    """A star, five planets and a moon of the fourth, with G = 1."""
    rng = np.random.default_rng(0)
    simulation = rebound.Simulation()
    simulation.add(m=1)
    for mass, size in PLANETS.values():
        node, perihelion, phase = rng.uniform(0, 2 * np.pi, 3)
        simulation.add(m=mass, a=size, e=0.06, inc=tilt_rad, Omega=node, omega=perihelion, M=phase)
    simulation.add(m=4e-6, a=0.04, primary=simulation.particles[4])
    simulation.move_to_com()
    times = np.sort(rng.uniform(0, 100, 500))
    states = np.empty((2, len(times), simulation.N, 3))
    for row, time in enumerate(times):
        simulation.integrate(time)
        states[:, row] = np.swapaxes([(p.xyz, p.vxyz) for p in simulation.particles], 0, 1)
    offsets = states[0][:, None] - states[0][:, :, None]
    cubes = np.linalg.norm(offsets, axis=-1, keepdims=True) ** 3
    pulls = np.array([p.m for p in simulation.particles]) @ (offsets / np.maximum(cubes, 1e-30))
    pulls += NOISE * rng.normal(size=pulls.shape)
    names, count = ("star", *PLANETS, "moon"), simulation.N
    return Trajectories(
        names, times, *states, pulls, np.ones(count, bool), np.zeros((len(times), count)), 88.0
    )


@pytest.fixture(scope="module")
def simulated():
    return simulate(tilt_rad=0.08)


@pytest.fixture(scope="module")
def real():
    return bundled.load(seed=101)


def search(data, body, origin, beyond=None):
    evidence = gather_evidence(hide(data, body, origin), beyond).between(last=data.holdout_start)
    known = evidence.fit_known()
    return fit_hidden_body(known, evidence.points, scan_plane(known))


def angle_deg(finding, data, body, origin, row):
    true = np.subtract(*data.select([body, origin]).positions[row])
    found = finding.place(data.times[row])[0]
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(true, found)), true @ found))


def gm(finding):
    return finding.mass.value * np.exp(finding.fit.orbits.constants[0])


def tracks(sizes=(1.0, 1.9, 3.4), tilt_rad=0.05, noise=0.0, hidden=2, dimensions=3):
    """A table of a star and planets of 3e-4 with one left out, and where that one ends up."""
    rng, simulation = np.random.default_rng(1), rebound.Simulation()
    simulation.add(m=1)
    for number, size in enumerate(sizes, start=1):
        angles = dict(zip(("Omega", "omega", "M"), rng.uniform(0, 6.28, 3), strict=True))
        simulation.add(m=3e-4, a=size, e=0.05, inc=tilt_rad * (number == hidden), **angles)
    rows = []
    for time in np.linspace(0, 50, 250):
        simulation.integrate(time)
        rows += [(time, f"b{k}", *p.xyz) for k, p in enumerate(simulation.particles) if k != hidden]
    table = pd.DataFrame(rows, columns=["time", "body", *"xyz"])
    table[list("xyz")] += rng.normal(0, noise, (len(table), 3))
    place = np.subtract(simulation.particles[hidden or 0].xyz, simulation.particles[0].xyz)
    return table.iloc[:, : 2 + dimensions], place[:dimensions]


@pytest.mark.parametrize("seed", range(5))
def test_elements_against_rebound(seed):
    rng = np.random.default_rng(seed)
    elements = Elements(0.0, *rng.normal(0, 0.7, 6))
    simulation = rebound.Simulation()
    simulation.add(m=2.5)
    simulation.add(
        **dict(zip(["x", "y", "z", "vx", "vy", "vz"], elements.state(2.5).ravel(), strict=True))
    )
    orbit, stretch = simulation.particles[1].orbit(), np.hypot(*elements[3:5])
    assert orbit.a == pytest.approx(np.exp(elements.log_size))
    assert orbit.e == pytest.approx(stretch / np.hypot(1, stretch))
    assert np.tan(orbit.inc / 2) == pytest.approx(np.hypot(*elements[5:]))


@pytest.mark.parametrize(("body", "true_gm"), [("e", 3e-4), ("d", 2.04e-4), ("c", 1e-4)])
def test_a_planted_planet_is_found(simulated, body, true_gm):
    finding = search(simulated, body, "star")
    assert finding.is_detected
    assert gm(finding) == pytest.approx(true_gm, rel=0.01)
    assert angle_deg(finding, simulated, body, "star", row=440) < 0.5


def test_nothing_is_claimed_in_a_complete_simulated_system(simulated):
    assert not search(simulated, None, "star").is_detected


@pytest.mark.parametrize(
    "world",
    [
        {},
        {"noise": 3e-4},
        {"noise": 3e-4, "hidden": 3},
        {"dimensions": 2, "tilt_rad": 0.0},
        {"tilt_rad": 0.5},
        {"sizes": (1.0, 1.9)},
    ],
    ids=str,
)
def test_the_verb_finds_a_planted_body_within_its_error_bars(world):
    table, true_place = tracks(**world)
    result, size = k2n.find_hidden_body(table), (1.0, 1.9, 3.4)[world.get("hidden", 2) - 1]
    assert result.found
    assert str(result).startswith("Found a hidden body")
    assert result.mass_ratio.sigma < 0.2 * 3e-4
    assert result.mass_ratio.value == pytest.approx(3e-4, abs=3 * result.mass_ratio.sigma + 3e-7)
    assert result.semi_major_axis.value == pytest.approx(size, rel=0.02)
    place, sigma = result.position()
    assert np.all(np.abs(place - true_place) < 4 * sigma + 1e-3)


@pytest.mark.parametrize("noise", [0.0, 3e-4])
def test_the_verb_finds_nothing_where_nothing_is_missing(noise):
    result = k2n.find_hidden_body(tracks(noise=noise, hidden=None)[0])
    assert not result.found
    assert "No hidden body found" in result.summary()
    assert "missing" not in result.summary()


def test_the_verb_answers_in_the_units_of_the_table_and_weighs_rows_by_their_bars():
    table, true_place = tracks()
    rng = np.random.default_rng(0)
    sigmas = rng.choice([1e-5, 1e-3], len(table))
    table[list("xyz")] += sigmas[:, None] * rng.normal(size=(len(table), 3))
    table = table.assign(sigma=sigmas).rename(columns={"time": "time [yr]"})
    result = k2n.find_hidden_body(table.rename(columns={c: f"{c} [au]" for c in [*"xyz", "sigma"]}))
    assert result.period.value == pytest.approx(2 * np.pi * 1.9**1.5, rel=0.01)
    assert result.mass_ratio.value == pytest.approx(3e-4, rel=0.01)
    np.testing.assert_allclose(result.position()[0], true_place, atol=0.02)
    half_a_lap = result.position(later=result.period.value / 2)[0]
    assert half_a_lap @ true_place < -0.9 * 1.9**2
    assert " au" in result.summary()


def test_another_exponent_is_not_blamed_on_a_body():
    result = k2n.find_hidden_body(worlds.simulate(M1 * M2 / R**2.01, 3, snapshots=300).data)
    assert not result.found
    assert "exponent -2.01" in result.summary()


def test_the_verb_refuses_what_it_cannot_do():
    table = tracks()[0]
    with pytest.raises(InputError, match="inverse square"):
        k2n.find_hidden_body(worlds.draw_world(0, "spring", bodies=3, snapshots=300).data)
    with pytest.raises(InputError, match="one run"):
        k2n.find_hidden_body(pd.concat([table.assign(run=1), table.assign(run=2)]))
    with pytest.raises(InputError, match="no 'sun'"):
        k2n.find_hidden_body(table, centre="sun")
    with pytest.raises(InputError, match="none remains"):
        k2n.find_hidden_body(table, beyond="b3")


def test_a_planet_takes_its_moons_with_it_but_not_the_reverse(real):
    def gone(body):
        return set(real.names) - set(hide(real, body, "sun").names)

    assert gone("neptune") == {"neptune", "triton", "nereid", "proteus"}
    assert gone("earth") == {"earth", "moon"}
    assert gone("pluto") == {"pluto", "charon"}
    assert gone("titan") == {"titan"}
    assert gone(None) == set()


def test_neptune_is_not_taken_for_a_moon_of_pluto(real):
    data = bundled.at(real.times, ["sun", "neptune barycentre", "pluto barycentre"])
    assert gather_evidence(hide(data, None, "sun")).names == data.names


def test_nothing_of_the_barycentre_or_the_hidden_body_is_left(simulated):
    rng = np.random.default_rng(0)
    changed = {}
    for name in ("positions", "velocities", "accelerations"):
        changed[name] = getattr(simulated, name) + rng.normal(size=(len(simulated), 1, 3))
        changed[name][:, simulated.names.index("e")] += 50
    before, after = hide(simulated, "e", "star"), hide(replace(simulated, **changed), "e", "star")
    for name in changed:
        np.testing.assert_allclose(getattr(after, name), getattr(before, name), atol=1e-13)


def test_the_holdout_does_not_steer(real):
    is_late = (real.times >= real.holdout_start)[:, None, None]
    errors = is_late * np.random.default_rng(0).normal(0, 1e6, real.positions.shape)
    spoiled = replace(real, positions=real.positions + errors)
    finding, other = (search(data, "neptune", "sun", "mars") for data in (real, spoiled))
    assert gm(other) == pytest.approx(gm(finding), rel=1e-5)
    assert other.log_odds == pytest.approx(finding.log_odds, rel=1e-5)


@pytest.mark.parametrize("planet", ["neptune", "saturn", "jupiter"])
def test_against_jpl_with_bodies_renamed_and_shuffled(real, planet):
    shuffled = real.select(np.random.default_rng(0).permutation(real.names).tolist())
    alias = {name: f"body {k}" for k, name in enumerate(shuffled.names)}
    renamed = replace(shuffled, names=tuple(alias.values()))
    finding = search(renamed, alias[planet], alias["sun"], alias["mars"])
    gone = set(real.names) - set(hide(real, planet, "sun").names)
    assert finding.is_detected
    assert gm(finding) == pytest.approx(sum(GM_KM3_S2.get(name, 0) for name in gone), rel=0.01)
    assert angle_deg(finding, bundled.at(real.holdout_start), planet, "sun", row=0) < 0.1


def test_a_moon_is_found_from_its_planet():
    weeks = bundled.at(bundled.seconds("2009-08-01") + np.linspace(0, 1.5e6, 600))
    result = k2n.find_hidden_body(
        weeks.select(["sun", "jupiter", "io", "europa", "callisto"]), centre="jupiter"
    )
    assert result.found
    assert gm(result.finding) == pytest.approx(GM_KM3_S2["ganymede"], rel=0.01)


def test_planets_that_their_moons_shake_are_still_probes():
    table = k2n.ephemeris("1980-01-01", "2012-01-01", "10d", "sun,jupiter,saturn,uranus")
    result = k2n.find_hidden_body(table)
    assert not result.data.trusted.all()
    assert result.found
    assert gm(result.finding) == pytest.approx(GM_KM3_S2["neptune"], rel=0.05)


def test_nothing_is_claimed_in_the_outer_solar_system():
    assert not k2n.find_hidden_body(beyond="mars").found


def test_sky_coordinates():
    assert ra_dec_deg(np.array([0, -1, 1])) == pytest.approx((270, 45))


def test_bad_input_is_named(simulated):
    with pytest.raises(InputError, match="no 'vulcan'"):
        hide(simulated, "vulcan", "star")
    with pytest.raises(InputError, match="cannot be hidden"):
        hide(simulated, "star", "star")
    with pytest.raises(InputError, match="1 can be trusted"):
        search(replace(simulated, trusted=np.arange(7) < 1), "c", "star")


def test_a_long_record_does_not_settle_on_an_orbit_that_only_mimics_the_true_one():
    world = worlds.simulate(M1 * M2 / R**2, bodies=5, seed=0)
    result = k2n.find_hidden_body(world.table(False, 1e-4).query("body != 'body 5'"))
    assert result.found and "wrong orbit" not in result.summary()
    assert abs(result.mass_ratio.value - world.model.masses[4]) < 4 * result.mass_ratio.sigma
