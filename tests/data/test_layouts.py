"""Trajectories as other programs write them: wide, by file, in runs, and in their own units."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.table import QTable

from k2n.data.files import read_trajectories
from k2n.errors import InputError

TIMES = np.arange(60) * 0.25


@pytest.fixture(scope="module")
def table(circles):
    return circles.table(TIMES, derivatives=1)


def is_exact(circles, data, times=None):
    truth = circles.states(data.times if times is None else times)[2]
    return data.trusted.all() and np.allclose(data.accelerations, truth, rtol=0, atol=1e-6)


def wide(table, pattern):
    columns = {
        pattern.format(name=name, n=n, kind=column[:-1], axis=column[-1]): rows[column].to_numpy()
        for n, (name, rows) in enumerate(table.groupby("body"), start=1)
        for column in table.columns[2:]
    }
    return pd.DataFrame({"t": TIMES} | columns)


@pytest.mark.parametrize(
    ("pattern", "first"),
    [
        ("{kind}{axis}{n}", "1"),
        ("{kind}{axis}_{name}", "inner"),
        ("{name}_{kind}{axis}", "inner"),
        ("Body {n}.{kind}{axis}", "Body 1"),
        ("{kind}{n}_{axis}", "1"),
        ("{kind}{axis}_planet_{name[0]}", "planet_i"),
    ],
)
def test_wide_tables(circles, table, pattern, first):
    data = read_trajectories(wide(table, pattern))
    assert data.names[0] == first and is_exact(circles, data) and not data.warnings
    assert set(data.runs[0][0].vectors) == {0, 1}


def test_a_wide_table_has_error_bars_and_vectors_that_are_no_bodies(circles, table):
    extra = {"x1_err": 1e-9, "com_x": 0.0, "com_y": 0.0, "com_z": 0.0, "energy": -1.0}
    data = read_trajectories(wide(table, "{kind}{axis}{n}").assign(**extra))
    assert data.names == ("1", "2", "3") and data.has_error_bars
    assert data.warnings == ("Columns not used: 'com_x', 'com_y', 'com_z', 'energy'.",)


def test_two_levels_of_names(circles, table):
    pivoted = table.pivot(index="time", columns="body").swaplevel(axis=1).sort_index(axis=1)
    data = read_trajectories(pivoted)
    assert data.names == circles.names and is_exact(circles, data)


@pytest.mark.parametrize(("separator", "decimal"), [("\t", "."), (";", ","), (",", ".")])
def test_trackers_export_of_several_masses(circles, table, tmp_path, separator, decimal):
    columns = wide(table[["time", "body", "x", "y", "z", "vx"]], "{kind}{axis}{n}")
    columns = columns.rename(columns=lambda c: "v" if "v" in c else c[0])
    columns.iloc[0, 4::4] = np.nan  # Tracker has no speed at the first frame.
    masses = separator + "".join(f"mass {letter}" + separator * 4 for letter in "ABC")
    text = f"#multi:\n{masses}\n" + columns.to_csv(index=False, sep=separator, decimal=decimal)
    (tmp_path / "pucks.txt").write_text(text)
    data = read_trajectories(tmp_path / "pucks.txt")
    assert data.names == ("mass A", "mass B", "mass C") and is_exact(circles, data)


def test_trackpys_export_with_its_stubs(circles, table, tmp_path):
    linked = table[["y", "x", "z"]].assign(
        mass=7.0, frame=table.index // 3, particle=table.index % 3
    )
    stub = linked[:12:3].assign(particle=3, x=50.0)
    pd.concat([linked, stub]).set_index("frame", drop=False).to_csv(tmp_path / "linked.csv")
    data = read_trajectories(tmp_path / "linked.csv")
    assert data.names == ("0", "1", "2") and data.time_unit == ("frame", 1) and not data.has_units
    np.testing.assert_allclose(
        data.accelerations * 16, circles.states(data.times / 4)[2], atol=1e-6
    )
    assert ["'frame'" in data.warnings[0], "'mass'" in data.warnings[1]] == [True, True]
    assert data.warnings[2].endswith("3 (4).")


def test_velocities_are_not_used_where_time_counts_steps(table):
    data = read_trajectories(table.assign(time=table.index // 3).rename(columns={"time": "step"}))
    assert data.trusted.all() and data.warnings[1] == "Columns not used: 'vx', 'vy', 'vz'."
    assert read_trajectories(table.assign(step=table.index // 3)).times[0] == TIMES[3]


def test_one_file_for_each_body_with_times_in_different_units(circles, table, tmp_path):
    for (body, rows), per_day in zip(table.groupby("body"), [1, 24, 24], strict=True):
        time = {"time [h]" if per_day > 1 else "time [d]": rows.time * per_day}
        rows[["x", "y", "z"]].assign(**time).to_csv(tmp_path / f"{body}.csv", index=False)
    data = read_trajectories(tmp_path)
    assert data.names == circles.names and is_exact(circles, data)
    assert (data.length_unit, data.time_unit, data.has_units) == (("", 1), ("d", 1), False)


@pytest.mark.parametrize(
    ("labels", "length", "time", "has_units"),
    [
        ("time,body,x,y,z,vx,vy,vz", ("", 1), ("", 1), False),
        (
            "t [s],body,x [px],y [px],z [px],vx [px/s],vy [px/s],vz [px/s]",
            ("px", 1),
            ("s", 1),
            False,
        ),
        ("t (tau),body,x (rc),y (rc),z (rc)", ("rc", 1), ("tau", 1), False),
        ("t [min],body,x [ft],y [ft],z [ft]", ("ft", 3.048e-4), ("min", 60), True),
        ("time_s,body,x_m,y_m,z_m,vx_m_s,vy_m_s,vz_m_s", ("m", 1e-3), ("s", 1), True),
        ("day,body,x/km,y/km,z/km", ("km", 1), ("d", 86400), True),
    ],
)
def test_the_inputs_own_units_are_kept(circles, table, labels, length, time, has_units):
    names = labels.split(",")
    data = read_trajectories(table.iloc[:, : len(names)].set_axis(names, axis=1))
    assert (data.length_unit.name, data.time_unit.name) == (length[0], time[0])
    assert [data.length_unit.size, data.time_unit.size] == pytest.approx([length[1], time[1]])
    assert data.has_units == has_units and not data.warnings
    truth = circles.states(data.times / time[1])[0] * length[1]
    np.testing.assert_allclose(data.positions, truth, atol=1e-9 * length[1])
    np.testing.assert_allclose(data.runs[0][0].times, TIMES * time[1])


@pytest.mark.parametrize("by_file", [False, True])
def test_runs_are_laid_end_to_end(circles, tmp_path, by_file):
    # Each run takes up the motion where the last left off, so one clock fits them all.
    runs = [circles.table(TIMES + 15 * n).assign(time=np.repeat(TIMES, 3)) for n in range(4)]
    for n, run in enumerate(runs):
        run.to_csv(tmp_path / f"{n}.csv", index=False)
    in_one = pd.concat([run.assign(sim="dcba"[n]) for n, run in enumerate(runs)])
    data = read_trajectories(tmp_path if by_file else in_one)
    assert len(data) == 4 * 54 and is_exact(circles, data) and "4 runs" in data.warnings[0]
    assert [run[1].times[0] for run in data.runs] == [0, 15, 30, 45]
    assert data.split()[1].times.min() > 45


def test_files_that_continue_each_other_are_one_run(table, tmp_path):
    table[:93].to_csv(tmp_path / "early.csv", index=False)
    table[90:].to_csv(tmp_path / "late.csv", index=False)
    assert len(read_trajectories(tmp_path).runs) == 1


def test_a_run_that_is_too_coarse_costs_only_itself(circles):
    steps = [0.25, 0.25, 2.5]
    runs = [circles.table(np.arange(60) * step).assign(run=n) for n, step in enumerate(steps)]
    data = read_trajectories(pd.concat(runs))
    assert data.trusted.all() and len(data) == 108 and "1 of the 3 runs" in data.warnings[-1]
    with pytest.raises(InputError, match="run '1'.*'outer' is in only one"):
        read_trajectories(pd.concat(runs).query("run != 1 or body != 'outer'"))


def test_arrays_of_times_and_positions(circles):
    positions = circles.states(TIMES)[0]
    assert is_exact(circles, read_trajectories((TIMES, positions)))
    assert is_exact(circles, read_trajectories([TIMES.tolist(), positions.tolist()]))
    assert read_trajectories((TIMES * u.d, positions[..., :2] * u.km)).time_unit == ("d", 86400)
    for wrong in (positions.swapaxes(0, 1), positions[..., :1], positions[:, 0]):
        with pytest.raises(InputError, match=r"shapes \(60,\), \("):
            read_trajectories((TIMES, wrong))


def test_ecsv_mrt_and_xlsx(circles, table, tmp_path):
    units = {"time": u.s} | dict.fromkeys("xyz", u.km)
    QTable.from_pandas(table.iloc[:, :5], units=units).write(tmp_path / "t.ecsv")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["Simulated."]}).to_excel(book, sheet_name="about", index=False)
        table.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    QTable.read(tmp_path / "t.ecsv").write(tmp_path / "t.mrt", format="ascii.mrt")
    mrt = read_trajectories(tmp_path / "t.mrt")
    assert mrt.has_units and np.allclose(mrt.positions, circles.states(mrt.times)[0])
    ecsv, xlsx = (read_trajectories(tmp_path / name) for name in ("t.ecsv", "t.xlsx"))
    assert is_exact(circles, ecsv) and ecsv.has_units
    assert is_exact(circles, xlsx) and "Only the sheet 'data'" in xlsx.warnings[0]


def test_names_that_look_missing_or_like_comments(table, tmp_path):
    names = {"inner": "NA", "middle": "puck #2", "outer": "Total"}
    table.assign(body=table.body.map(names)).to_csv(tmp_path / "t.csv", index=False)
    data = read_trajectories(tmp_path / "t.csv")
    assert data.names == tuple(names.values()) and not data.warnings


@pytest.mark.parametrize("name", ["Trajectory", "TRACK_ID", "planet name", "object"])
def test_the_usual_names_for_the_body(circles, table, name):
    assert read_trajectories(table.rename(columns={"body": name})).names == circles.names


def test_thirteen_rows_are_enough(circles, table):
    assert is_exact(circles, read_trajectories(table[:39]))


def test_a_refusal_shows_the_table_expected(table):
    with pytest.raises(InputError, match=r"(?s)no column 'time'.*t,x1,y1,x2,y2"):
        read_trajectories(table.drop(columns="time"))
