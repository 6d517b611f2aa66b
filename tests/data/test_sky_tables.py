"""Sky tables of a simulated circle, in each form that they may take."""

import numpy as np
import pandas as pd
import pytest

from k2n.data.files import read_observations, read_trajectories
from k2n.data.trajectories import Trajectories
from k2n.errors import InputError

YEARS = 2000 + np.arange(20) / 2
PA_DEG = 17.0 * np.arange(20)
EAST, NORTH = 100 * np.sin(np.radians(PA_DEG)), 100 * np.cos(np.radians(PA_DEG))
OFFSETS = pd.DataFrame({"time [yr]": YEARS, "body": "b", "dra [mas]": EAST, "ddec [mas]": NORTH})
POLAR = pd.DataFrame({"time [yr]": YEARS, "sep [mas]": 100.0, "pa": PA_DEG})
SPEEDS = pd.DataFrame({"time [yr]": YEARS[:3] + 0.1, "body": "b", "rv [m/s]": 2e3, "e_rv": 50.0})


def test_separation_and_position_angle_become_east_and_north():
    sky = read_observations(POLAR.assign(**{"sep_err [arcsec]": 0.002, "pa_err": 0.5})[::-1])
    assert len(sky.names) == 1 and np.array_equal(sky.times, YEARS)
    np.testing.assert_allclose(sky.values[:, :2], np.column_stack([EAST, NORTH]), atol=1e-12)
    np.testing.assert_allclose(sky.sigmas[:, :2], [[100 * np.radians(0.5), 2.0]] * 20)
    np.testing.assert_allclose(sky.error_angles, np.radians(PA_DEG))
    assert sky.angle_unit == ("mas", pytest.approx(np.radians(1 / 3.6e6)))
    assert sky.time_unit == ("yr", 365.25 * 86400) and np.isnan(sky.values[:, 2]).all()


def test_positions_and_velocities_may_share_a_table_or_not(tmp_path):
    positions = OFFSETS.assign(sigma=0.3)
    positions.to_csv(tmp_path / "a.csv", index=False)
    SPEEDS.to_csv(tmp_path / "b.csv", index=False)
    for source in (tmp_path, pd.concat([positions, SPEEDS])):
        sky = read_observations(source)
        assert sky.names == ("b",) and len(sky) == 23 and not sky.warnings
        np.testing.assert_allclose(sky.values[:2], [[0, 100, np.nan], [np.nan, np.nan, 2]])
        np.testing.assert_allclose(sky.sigmas[:2], [[0.3, 0.3, np.nan], [np.nan, np.nan, 0.05]])


def test_dates_become_julian_years():
    dates = pd.Timestamp("2000-01-01 12:00") + pd.to_timedelta((YEARS - 2000) * 365.25, unit="D")
    sky = read_observations(OFFSETS.drop(columns="time [yr]").assign(date=dates.astype(str)))
    np.testing.assert_allclose(sky.times, YEARS, rtol=1e-14)


def test_half_a_position_or_a_missing_error_bar_costs_that_position():
    table = POLAR.assign(sep_err=1.0, pa_err=1.0)
    table.loc[3, "pa"] = table.loc[5, "sep_err"] = np.nan
    sky = read_observations(table)
    assert len(sky) == 18 and "2 position" in sky.warnings[0]


def test_x_and_y_with_dx_and_dy_are_trajectories(circles):
    assert isinstance(read_observations(circles.table().assign(dx=1, dy=1)), Trajectories)
    with pytest.raises(InputError, match="needs trajectories"):
        read_trajectories(OFFSETS)


BAD = {
    "has 14 positions": OFFSETS[:14],
    "no column 'ddec'": OFFSETS.iloc[:, :3],
    "called 'centre'": OFFSETS.assign(body="Centre"),
    "more than 20 bodies": pd.concat([OFFSETS] * 2).assign(body=range(40)),
    "more than 20,000 rows": pd.concat([OFFSETS] * 1001),
    "'rv' needs a unit": OFFSETS.assign(rv=1.0),
    "the time and the offsets need units": OFFSETS.set_axis(
        ["time", "body", "dra", "ddec"], axis=1
    ).assign(**{"rv [km/s]": 1.0}),
    "both parts": OFFSETS.assign(dra_err=1.0),
    "negative error bar": OFFSETS.assign(sigma=-1.0),
    "not a positive separation": POLAR.assign(**{"sep [mas]": -1.0}),
    "'c' has 0 position": pd.concat([OFFSETS, SPEEDS.assign(body="c")]),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_sky_tables_are_refused_with_the_cause(message):
    with pytest.raises(InputError, match=message):
        read_observations(BAD[message])
