"""`k2n discover` on simulated sky tables, which SciPy integrates."""

import json

import numpy as np
import pandas as pd
import pytest

import k2n
from k2n.report.sky import sky_report
from k2n.synthetic.binaries import draw_binary

KM_PER_AU, S_PER_YEAR = 149_597_870.7, 31_557_600.0


def z_of(record, true):
    return (record["value"] - true) / (record["sigma"] or np.inf) if record else np.nan


def test_fifty_binaries_are_recovered_with_honest_errors():
    exponents, distances, firm = [], [], []
    for seed in range(1000, 1050):
        binary = draw_binary(seed)
        result = k2n.discover(binary.table)
        exponents.append(z_of(result.exponent, binary.exponent))
        distances.append(z_of(result.distance_pc, binary.distance_pc))
        firm.append(result.exponent is not None and "distance" not in result.open_parts)
    assert np.mean(firm & (np.abs(exponents) < 3)) >= 0.9
    z = np.array(exponents + distances)
    assert np.nanmax(np.abs(z)) < 5 and 0.6 < np.sqrt(np.nanmean(z**2)) < 1.4


@pytest.mark.parametrize("seed", range(4))
def test_a_short_arc_is_reported_as_open(seed):
    result = k2n.discover(draw_binary(seed, turns=0.1, noise=0.005).table)
    assert "distance" in result.open_parts


def test_several_bodies_share_one_law_and_one_distance(tmp_path):
    binary = draw_binary(7, exponent=-2.0, velocities=8, bodies=3)
    result = k2n.discover(binary.table)
    stored = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert stored["reference_body"] == "centre" and stored["units"] == {"length": "km", "time": "s"}
    assert [mass["sigma"] for mass in stored["masses"].values()] == [0.0, None, None, None]
    assert abs(z_of(stored["distance_pc"], binary.distance_pc)) < 3
    gm = binary.strength * KM_PER_AU**3 / S_PER_YEAR**2
    assert abs(z_of(stored["constants"]["c1"], gm)) < 3
    axes = result.orbits["value"].xs("semi_major_axis", level="element").sort_values()
    np.testing.assert_allclose(axes.iloc[1:] / axes.iloc[:-1].to_numpy(), 1.6, rtol=0.03)
    page = sky_report(result)
    assert "On the sky" in page and "1e-30" not in page


def test_separations_and_angles_without_error_bars_give_the_same_orbit():
    table = draw_binary(3, exponent=-1.5, positions=15, velocities=0).table
    east, north = table["dra [mas]"], table["ddec [mas]"]
    polar = {"sep [mas]": np.hypot(east, north), "pa [deg]": np.degrees(np.arctan2(east, north))}
    result = k2n.discover(table.iloc[:, :2].assign(**polar))
    assert result.distance_pc is None and result.to_json()["units"]["length"] == "mas"
    assert result.exponent["value"] == pytest.approx(
        k2n.discover(table).exponent["value"], abs=0.01
    )
    assert abs(z_of(result.exponent, -1.5)) < 3


def test_a_centre_that_is_not_at_zero_does_not_bend_the_law():
    table = draw_binary(5, exponent=-2.0, positions=40, velocities=0, noise=0.002).table
    table["dra [mas]"] += 20 * table["dra_err [mas]"]
    result = k2n.discover(table)
    assert abs(z_of(result.exponent, -2.0)) < 3
    assert any("offset and drift" in warning for warning in result.warnings)


def test_many_turns_are_followed_from_a_short_stretch():
    binary = draw_binary(9, positions=120, velocities=0, turns=15)
    assert abs(z_of(k2n.discover(binary.table).exponent, binary.exponent)) < 4


def test_scattered_dots_give_no_law():
    east, north = np.random.default_rng(0).normal(size=(2, 40))
    result = k2n.discover(pd.DataFrame({"time": range(40), "dra": east, "ddec": north}))
    assert result.law is None and "No orbit" in result.message
    assert "No force law" in sky_report(result)


def test_a_saved_result_foretells_later_sightings(tmp_path):
    table = draw_binary(11, positions=60, velocities=30, turns=3).table.sort_values("time [yr]")
    early, later = table.iloc[:65], table.iloc[65:]
    (tmp_path / "result.json").write_text(json.dumps(k2n.discover(early).to_json()))
    ahead = k2n.load(tmp_path).predict(later["time [yr]"])
    for name, unit in (("dra", "mas"), ("ddec", "mas"), ("rv", "km/s")):
        errors = later[f"{name} [{unit}]"] - ahead[f"{name} [{unit}]"].to_numpy()
        assert (errors / later[f"{name}_err [{unit}]"]).abs().max() < 5


@pytest.mark.parametrize("still", [{"time": 1.0}, {"dra": 0.0, "ddec": 0.0}])
def test_a_body_that_does_not_move_is_refused(still):
    table = pd.DataFrame({"time": range(20), "dra": range(20), "ddec": 1.0})
    with pytest.raises(k2n.InputError, match="never change"):
        k2n.discover(table.assign(**still))


def test_two_exponents_that_fit_alike_leave_the_law_open():
    binary = draw_binary(140_036)
    result = k2n.discover(binary.table)
    assert "distance" in result.open_parts and abs(z_of(result.exponent, binary.exponent)) < 3
