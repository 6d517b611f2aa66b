"""The whole discovery on simulated systems, where the truth is known or there is none."""

from dataclasses import replace

import numpy as np
import pytest
import sympy

import k2n
from k2n.dynamics.forces import M1, M2, FormulaForce, PairForce, R
from k2n.dynamics.rollout import rollout
from k2n.pipeline.controls import Case, run_case
from k2n.synthetic.marking import mark
from k2n.synthetic.worlds import KINDS, World, simulate

SOFT = M1 * M2 / (R**2 + 0.5)


def moved(law, masses, positions, velocities, duration):
    model, times = FormulaForce(law, np.array(masses)), np.linspace(0, duration, 1000)
    x, v = rollout(model, np.array(positions), np.array(velocities), times)
    blank = simulate(SOFT, len(masses), snapshots=1000).data
    motion = {"positions": x, "velocities": v, "accelerations": model.accelerations(x, v)}
    return World(
        "custom", model, replace(blank, times=times, holdout_start=0.9 * duration, **motion)
    )


def binary(speed):
    places = np.array([[-0.2, 0.0], [0.8, 0.0]])
    return moved(M1 * M2 / R**2, [1.0, 0.25], places, speed * 1.25**0.5 * places[:, ::-1], 20.0)


@pytest.mark.parametrize("number", range(len(KINDS)))
def test_each_kind_of_law_is_recovered_from_positions(number):
    assert run_case(Case(500 + number, KINDS[number], bodies=4)).marks.outcome == "recovered"


def test_noise_lost_rows_and_disorder():
    world = simulate(M1 * M2 * (R - 1.2), 4, seed=1)
    table = world.table(velocities=False, noise=1e-3).sample(frac=0.9, random_state=0)
    assert mark(world, k2n.discover(table)).outcome == "recovered"


def test_the_reported_law_is_sympy_text_that_gives_the_accelerations():
    world = simulate(0.7 * (M1 + M2) / (R + 0.4) ** 1.7, 3, snapshots=600)
    stored = k2n.discover(world.data).to_json()
    masses = np.array([stored["masses"][name]["ratio"] for name in world.data.names])
    model, data = FormulaForce(sympy.sympify(stored["law"]), masses), world.data
    found = model.accelerations(data.positions, data.velocities)
    np.testing.assert_allclose(found, data.accelerations, atol=1e-4)


@pytest.mark.parametrize(("speed", "parts"), [(0.8, ["masses"]), (1.0, ["masses", "distance"])])
def test_what_two_bodies_cannot_show_is_left_open(speed, parts):
    result = k2n.discover(binary(speed).table())
    assert result.open_parts == parts
    assert result.mass_records["body 2"]["ratio"] == pytest.approx(0.25, rel=1e-3)


def test_two_bodies_seen_from_one_have_no_mass_ratio():
    table = binary(0.8).table(velocities=False)
    table[["x", "y"]] -= table.groupby("time")[["x", "y"]].transform("first")
    result = k2n.discover(table)
    assert result.holdout_error["law"] < 1e-4
    assert result.masses["determined"].sum() == 1
    assert result.to_json()["masses"]["body 2"]["sigma"] is None
    assert any("alone allow a faster orbit" in note for note in result.warnings)


@pytest.mark.parametrize("seed", [0, 1])
def test_equal_masses_leave_the_mass_factor_open(seed):
    rng = np.random.default_rng(seed)
    world = moved(SOFT, [1.0] * 4, rng.normal(size=(4, 3)), 0.3 * rng.normal(size=(4, 3)), 20.0)
    assert k2n.discover(world.data).open_parts == ["masses"]


@pytest.mark.parametrize("trouble", ["drag", "missing", "wandering", "still"])
def test_no_law_is_reported_where_none_holds(trouble):
    data = simulate(SOFT, 5, snapshots=600).data
    expected = {
        "drag": "drag",
        "missing": "missing",
        "wandering": "unexplained",
        "still": "No body",
    }
    if trouble == "missing":
        data = simulate(M1 * M2 / R**2, 5, snapshots=600).data
        data = data.select(data.names[1:])
    else:
        accelerations = {
            "drag": data.accelerations - 0.15 * data.velocities,
            "wandering": np.random.default_rng(0).normal(size=data.positions.shape),
            "still": 0 * data.positions,
        }[trouble]
        data = replace(data, accelerations=accelerations)
    result = k2n.discover(data)
    assert result.law is None and result.to_json()["law"] is None
    assert expected[trouble] in result.message
    assert not result.masses["determined"].any()


def test_a_body_that_the_law_misses_is_named_and_left_out():
    world = simulate(SOFT, 6, snapshots=600)
    accelerations = world.data.accelerations.copy()
    accelerations[:, 2] += 0.3 * world.data.velocities[:, 2]
    result = k2n.discover(replace(world.data, accelerations=accelerations))
    assert result.to_json()["left_out"] == ["body 3"] and "body 3" in result.warnings[0]
    assert mark(world, result).mass_error < 0.01


@pytest.mark.parametrize(
    "law",
    [
        M1 * M2 / (R + 3 * M1 * M2),
        sympy.sqrt(M1 * M2) * (R - 0.8),
        M1 * M2 / (M1 + M2) / (R**2 + 0.5),
    ],
    ids=str,
)
def test_other_ways_to_depend_on_the_masses_are_found(law):
    world = simulate(law, 4, snapshots=600)
    assert mark(world, k2n.discover(world.data)).outcome == "recovered"


def test_error_bars_on_noisy_worlds_are_neither_false_nor_vague():
    cases = [Case(700 + n, KINDS[n % len(KINDS)], 4, 10 ** (-5 + n / 5)) for n in range(10)]
    z = np.concatenate([run_case(case).marks.z_scores for case in cases])
    assert len(z) > 20 and np.abs(z).max() < 4 and 0.5 < np.sqrt(np.mean(z**2)) < 1.5


def test_a_missing_planet_is_hinted_at_and_makes_no_false_error_bar():
    world = simulate(M1 * M2 / R**2, 6, seed=4)
    table = world.table().query("body != 'body 4'")
    columns = table.columns[2:]
    table[columns] -= table.groupby("time")[columns].transform("first")
    result = k2n.discover(table)
    assert not (result.law * R**2).has(R) and np.all(np.abs(mark(world, result).z_scores) < 3)
    assert any("not in the data" in note for note in result.warnings)


def test_a_formula_that_a_free_curve_beats_is_called_approximate():
    world = simulate(M1 * M2 / R**2 * (1 + 0.05 * (1 + R / 3) * sympy.exp(-R / 3)), 5)
    assert any("approximate" in note for note in k2n.discover(world.table()).warnings)


def test_a_first_order_integrator_does_not_bend_the_exponent_in_silence():
    world = simulate(M1 * M2 / R**2, 3, seed=1)
    x, v, step, rows = world.data.positions[0], world.data.velocities[0], 0.004, []
    for _ in range(10_000):
        rows.append(x)
        x, v = x + step * v, v + step * world.model.accelerations(x[None], v[None])[0]
    data = replace(world.data, positions=np.array(rows[::5]), times=step * np.arange(0, 10_000, 5))
    result = k2n.discover(replace(world, data=data).table(velocities=False))
    assert not (result.law * R**2).has(R) or any("approximate" in w for w in result.warnings)


def test_an_orbit_seen_in_projection_is_named_as_a_possible_cause():
    table = binary(0.7).table(velocities=False)
    table["y"] = 0.6 * table["y"] + 0.4 * table["x"]
    result = k2n.discover(table)
    assert result.law is None and "projection" in result.message


def test_a_pair_force_with_no_short_formula_blames_no_missing_body():
    class Stepped(PairForce):
        masses = np.array([1.0, 0.6, 0.3, 0.8])

        def force(self, m1, m2, r):
            return m1 * m2 * (1 + np.floor(4 * r) % 2 / 2)

    data = simulate(SOFT, 4, snapshots=600).data
    stepped = Stepped().accelerations(data.positions, data.velocities)
    result = k2n.discover(replace(data, accelerations=stepped))
    assert result.law is None and "force between pairs fits" in result.message


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_error_bars_weight_the_fit_and_give_chi_squared(seed):
    world, rng = simulate(SOFT, 3, seed=seed), np.random.default_rng(0)
    table = world.table(velocities=False)
    table["sigma"] = rng.choice([1e-5, 1e-2], len(table), p=[0.8, 0.2])
    table[["x", "y", "z"]] += rng.normal(size=(len(table), 3)) * table[["sigma"]].to_numpy()
    result = k2n.discover(table)
    assert mark(world, result).outcome == "recovered"
    assert result.to_json()["chi2"] / result.to_json()["dof"] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("seed", [11_001, 11_003])
def test_in_heavy_noise_a_short_formula_that_misses_wins_no_tie(seed):
    outcome = run_case(Case(seed, "softened", 5, noise=0.01))
    assert outcome.marks.outcome == "recovered"
    earlier = replace(outcome.found, refinement=None)
    assert mark(outcome.world, earlier).outcome != "wrong"
    assert any("uncertain by" in warning for warning in earlier.warnings)
