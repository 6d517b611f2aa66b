"""Error bars in a trajectory table, against circles whose accelerations are known."""

import numpy as np
import pandas as pd
import pytest

from k2n.arrays import rms
from k2n.data.files import read_trajectories
from k2n.errors import InputError

TIMES = np.arange(3000) * 0.05
AXES = ["x", "y", "z"]


def with_noise(table, prefix="", good=1e-4, bad=1e-2):
    """The table with noise in one vector, and each row's sigma. A third of the rows are poor."""
    rng = np.random.default_rng(0)
    sigmas = rng.choice([good, good, bad], len(table))
    columns = [prefix + axis for axis in AXES]
    noise = sigmas[:, None] * rng.normal(size=(len(table), 3))
    return table.assign(**table[columns] + noise), sigmas


def rms_z(circles, data):
    """Each body's RMS of the real error in its acceleration over the stated one."""
    residuals = np.linalg.norm(data.accelerations - circles.states(data.times)[2], axis=2)
    return rms(residuals / data.errors, axis=0)


@pytest.fixture(scope="module")
def mixed(circles):
    return with_noise(circles.table(TIMES))


def test_mixed_error_bars_give_far_better_accelerations(circles, mixed):
    table, sigmas = mixed
    weighted, plain = read_trajectories(table.assign(sigma=sigmas)), read_trajectories(table)
    assert weighted.has_error_bars and not plain.has_error_bars
    assert np.all(circles.errors(weighted) < 0.2 * circles.errors(plain))


@pytest.mark.parametrize("derivatives", [0, 1, 2])
def test_stated_errors_match_the_real_ones(circles, derivatives):
    table = circles.table(TIMES, derivatives)
    for kind in ("", "v", "a")[: derivatives + 1]:
        table, sigmas = with_noise(table, kind)
        table[f"{kind}x_err"] = sigmas
    data = read_trajectories(table)
    assert data.trusted.all() and len(data) > 2700
    np.testing.assert_allclose(rms_z(circles, data), 1, atol=0.3)


@pytest.mark.parametrize("pattern", ["{}_err", "{}_error", "e_{}", "SIGMA_{}", "{}_sigma"])
def test_every_name_of_an_error_bar_reads_alike(mixed, pattern):
    table = mixed[0].assign(sigma=mixed[1])[:900]
    named = table.drop(columns="sigma").assign(**{pattern.format(a): table.sigma for a in AXES})
    np.testing.assert_allclose(read_trajectories(named).errors, read_trajectories(table).errors)


@pytest.mark.parametrize(("label", "per_km"), [("sigma [m]", 1000), ("x_err", 1)])
def test_an_error_bar_has_its_own_unit_or_that_of_its_column(mixed, label, per_km):
    table, sigmas = mixed[0][:900], mixed[1][:900]
    in_km = table.set_axis(["time [s]", "body", "x [km]", "y [km]", "z [km]"], axis=1)
    data = read_trajectories(in_km.assign(**{label: sigmas * per_km}))
    np.testing.assert_allclose(data.errors, read_trajectories(table.assign(sigma=sigmas)).errors)
    with pytest.raises(InputError, match=r"\[kg\] of column 'sigma"):
        read_trajectories(in_km.assign(**{"sigma [kg]": sigmas}))


@pytest.mark.parametrize(
    ("cell", "fault"), [(-1, "negative error bar"), ("big", "not a number"), (np.inf, "infinite")]
)
def test_a_bad_error_bar_is_refused_with_its_row(circles, cell, fault):
    table = circles.table().assign(sigma=1e-9).astype({"sigma": object})
    table.loc[10, "sigma"] = cell
    with pytest.raises(InputError, match=f"row 10: .* in column 'sigma' is (a )?{fault}"):
        read_trajectories(table)


@pytest.mark.parametrize("blank", [np.nan, 0.0])
def test_a_blank_costs_its_row_unless_the_body_has_no_error_bars_at_all(circles, blank):
    table = circles.table().assign(sigma=1e-9)
    table.loc[(table.body == "outer") | (table.index == 91), "sigma"] = blank
    data = read_trajectories(table)
    assert data.warnings == ("Rows with empty cells were left out: middle (1).",)
    assert np.all(circles.errors(data) < 1e-6)


def test_the_size_of_the_error_bars_does_not_decide_what_the_step_resolves(circles):
    generous = read_trajectories(circles.table().assign(sigma=0.01))
    assert generous.trusted.all() and np.all(circles.errors(generous) < 1e-7)
    coarse = read_trajectories(circles.table(np.arange(300) * 2.0).assign(sigma=1e-9))
    assert not coarse.trusted[0] and "inner" in coarse.warnings[0]


@pytest.mark.parametrize("change", [np.positive, np.abs])
def test_dx_is_no_error_bar(circles, change):
    table = circles.table(derivatives=1).rename(columns={f"v{a}": f"d{a}" for a in AXES})
    data = read_trajectories(pd.concat([table.iloc[:, :5], change(table.iloc[:, 5:])], axis=1))
    assert not data.has_error_bars and data.warnings == ("Columns not used: 'dx', 'dy', 'dz'.",)
    assert np.array_equal(data.errors, read_trajectories(table.iloc[:, :5]).errors)
