"""The orbit fit that finishes a discovery, and the forecast that it leaves."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy

import k2n
from k2n.dynamics.forces import M1, M2, FormulaForce, R
from k2n.dynamics.rollout import rollout
from k2n.reference.solar_system import GM_KM3_S2
from k2n.synthetic.limits import cramer_rao
from k2n.synthetic.marking import mark
from k2n.synthetic.worlds import simulate

NEWTON = 1.0 * M1 * M2 / R**2


def noisy(world, sigma, seed=0):
    table = world.table(velocities=False)
    table.iloc[:, 2:] += np.random.default_rng(seed).normal(0, sigma, table.iloc[:, 2:].shape)
    return table


def thinned(world, stride):
    return replace(world, data=world.data.take(slice(None, None, stride)))


def pucks(law, places, speeds, count, sigma):
    """Two pucks filmed at 30 frames a second, with the times rounded as a tracker rounds them."""
    times = np.arange(count) / 30
    x = rollout(FormulaForce(law, np.array([1.0, 0.55])), places, speeds, times)[0].reshape(-1, 2)
    x += np.random.default_rng(0).normal(0, sigma, x.shape)
    labels = {"t": times.round(3).repeat(2), "body": ["A", "B"] * count}
    return pd.DataFrame(labels | {"x": x[:, 0], "y": x[:, 1]})


def is_inverse_square(law):
    return (law * R**2 / (M1 * M2)).is_number


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_mass_errors_come_within_twice_the_cramer_rao_limit(seed):
    world = thinned(simulate(NEWTON, 5, seed=seed), 7)
    result, limits = k2n.discover(noisy(world, 0.003, seed)), cramer_rao(world, 0.003)[1:]
    masses = result.masses.loc[list(world.data.names[1:])]
    assert result.to_json()["method"] == "orbits" and is_inverse_square(result.law)
    assert np.all((masses["sigma"] < 2 * limits) & (masses["sigma"] > 0.8 * limits))
    assert np.all(np.abs(masses["ratio"] - world.model.masses[1:]) < 4 * masses["sigma"])


def test_clean_tracks_are_spared_the_orbit_fit():
    result = k2n.discover(simulate(NEWTON, 3).table(velocities=False))
    assert result.to_json()["method"] == "accelerations" and not result.warnings


def test_sparse_tracks_give_sharp_masses():
    world = thinned(simulate(NEWTON, 3, seed=1), 18)
    result = k2n.discover(world.table(velocities=False))
    assert is_inverse_square(result.law) and mark(world, result).mass_error < 1e-5


def test_a_spring_between_two_pucks():
    table = pucks(5.0 * (R - 0.2), [[0, 0], [0.3, 0]], [[0, -0.1], [0, 0.2]], 240, 5e-4)
    result = k2n.discover(table)
    force = sympy.lambdify(R, result.law.subs({M1: 1, M2: result.masses["ratio"]["B"]}))
    np.testing.assert_allclose(force(np.array([0.22, 0.3])), [0.1, 0.5], atol=0.003)
    assert sympy.degree(result.law, R) == 1


def test_one_encounter_of_two_magnets():
    places, speeds = [[-0.25, 0], [0.25, 0.03]], [[0.2, 0], [-0.2, 0]]
    result = k2n.discover(pucks(-3.6e-5 / R**4, places, speeds, 75, 5e-4))
    assert not (result.law * R**4).has(R)
    assert result.masses["ratio"]["B"] == pytest.approx(0.55, abs=0.01)


def test_a_table_seen_from_one_body_weighs_the_others_by_their_pulls():
    world = simulate(NEWTON, 4, seed=3)
    table = world.table(velocities=False)
    table.iloc[:, 2:] -= table.groupby("time")[["x", "y", "z"]].transform("first")
    table.iloc[:, 2:] += np.random.default_rng(0).normal(0, 1e-3, (len(table), 3))
    result = k2n.discover(table)
    marks = mark(world, result)
    assert result.refinement and len(marks.z_scores) == 3 and np.abs(marks.z_scores).max() < 4
    assert any("relative to body 1" in warning for warning in result.warnings)


def test_where_the_orbits_cannot_be_followed_the_earlier_result_stands():
    world = simulate(M1 * M2 / (R**2 + 0.5), 4)
    table = noisy(world, 1e-4)
    # A slow wander that no force explains, and that is too gentle to show in the accelerations.
    table["x"] += (
        0.003 * np.sin(9 * table["time"] / table["time"].max()) * (table["body"] == "body 2")
    )
    result = k2n.discover(table)
    assert result.to_json()["method"] == "accelerations"
    assert mark(world, result).outcome == "recovered"
    assert any("could not follow" in warning for warning in result.warnings)


def test_a_flattened_planet_does_not_bend_the_law():
    table = k2n.ephemeris("1990-01-01", "1990-02-01", "2h", "jupiter,io,europa,ganymede").iloc[
        :, :5
    ]
    axes = table.columns[2:]
    table[axes] -= table.groupby("time [d]")[axes].transform("first")
    table[axes] += np.random.default_rng(0).normal(0, 200, (len(table), 3))
    result = k2n.discover(table)
    assert is_inverse_square(result.law)
    assert result.constants["value"].iloc[0] == pytest.approx(GM_KM3_S2["jupiter"], rel=1e-3)


@pytest.mark.parametrize(("sigma", "allowed"), [(0.0, 1e-5), (1e-3, 2e-3)])
def test_a_loaded_result_predicts_as_the_fresh_one_does(sigma, allowed, tmp_path):
    world = simulate(NEWTON, 3, seed=2)
    table = noisy(world, sigma).set_axis(
        ["time [yr]", "body", *(f"{x} [au]" for x in "xyz")], axis=1
    )
    result, later = k2n.discover(table.iloc[:4500]), world.data.take(slice(1500, None, 50))
    (tmp_path / "result.json").write_text(json.dumps(result.to_json()))
    ahead = k2n.load(tmp_path).predict(later.times[::-1])
    pd.testing.assert_frame_equal(ahead, result.predict(later.times[::-1]))
    assert list(ahead)[:6] == [*table, "vx [au/yr]"]
    true = np.dstack([later.positions, later.velocities])[::-1].reshape(-1, 6)
    np.testing.assert_allclose(ahead.iloc[:, 2:], true, atol=allowed)
    assert float(result.law_in_input_units.subs({M1: 1, M2: 1, R: 1})) == pytest.approx(1, 1e-3)
    with pytest.raises(k2n.InputError, match="own clock"):
        result.predict(["2020-01-01"])


def test_a_dated_table_is_predicted_at_dates_and_two_bodies_give_their_gm():
    table = k2n.ephemeris("1990-01-01", "1990-03-01", "3h", "pluto,charon").iloc[:, :8]
    result, true = (
        k2n.discover(table),
        k2n.ephemeris("1990-03-20", "1990-03-20", "1d", "pluto,charon"),
    )
    gm = GM_KM3_S2["pluto"] + GM_KM3_S2["charon"]
    assert result.gm["value"] == pytest.approx(gm, rel=1e-3) and "GM of the two" in result.summary()
    for times in (["1990-03-20"], true["time [d]"][:1]):
        apart = np.diff(result.predict(times).iloc[:, 2:5], axis=0)
        np.testing.assert_allclose(apart, np.diff(true.iloc[:, 2:5], axis=0), atol=200)
