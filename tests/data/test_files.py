"""Tables as people save them give the clean table's answer, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from k2n.data import tables
from k2n.data.files import read_trajectories
from k2n.data.tables import read_table
from k2n.errors import InputError


@pytest.fixture(scope="module")
def table(circles):
    return circles.table(np.arange(60) * 0.25, derivatives=1)


def saved(folder, text, name="tracks.csv"):
    path = folder / name
    path.write_bytes(text.encode())
    return path


def csv(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


FORMS = {
    "plain": csv,
    "tabs": lambda t: csv(t, sep="\t"),
    "spaces": lambda t: "# " + csv(t, sep=" "),
    "padded": lambda t: csv(t).replace(",", " , "),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "semicolons with points": lambda t: csv(t, sep=";"),
    "windows": lambda t: "\ufeff" + csv(t, lineterminator="\r\n"),
    "capitals": lambda t: csv(t.rename(columns=str.upper)),
    "one name in capitals": lambda t: "INNER".join(csv(t).rsplit("inner", 5)),
    "blank rows": lambda t: "\n" + csv(t).replace("\n", "\n\n,,,\n  \n", 7) + "\n",
    "title": lambda t: "Run 7, simulated, 2020\n\n" + csv(t),
    "spreadsheet title": lambda t: "Run;7;;;;;;\n" + csv(t, sep=";", decimal=","),
    "trailing commas": lambda t: csv(t).replace("\n", ",\n").replace(",\n", "\n", 1),
    "index": lambda t: csv(t, index=True),
    "prose": lambda t: 'We ran 3 bodies, for 15 s; "short, but\n' * 200 + csv(t),
    "prose and spaces": lambda t: "Run 7 of the three body code of May\n" + csv(t, sep=" "),
    "comments": lambda t: csv(t).replace("\n", " # checked, twice\n# 1,2\n", 9),
    "fortran": lambda t: csv(t, sep=" ", float_format="%.15E").replace("E", "D"),
    "true minus signs": lambda t: csv(t).replace(",-", ",−"),
    "names in words": lambda t: csv(t).replace("time,body,x,y,z,vx", "T,Body ID,pos_x,Y,z,x_vel"),
    "empty columns": lambda t: csv(t.assign(vx=np.nan, vy=np.nan, vz=np.nan)),
    "repeated rows": lambda t: csv(pd.concat([t, t[:20]])),
    "columns reversed": lambda t: csv(t.iloc[:, ::-1]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_ordinary_form_reads_alike(circles, table, tmp_path, form):
    data = read_trajectories(saved(tmp_path, FORMS[form](table)))
    assert data.names == circles.names and len(data) == 54 and not data.warnings
    assert np.all(circles.errors(data) < 1e-7)


def test_parquet_and_a_folder_of_one_file_for_each_body(circles, table, tmp_path):
    for body, rows in table.groupby("body"):
        rows.set_index("time").to_parquet(tmp_path / f"{body}.parquet")
    for source in (tmp_path, sorted(tmp_path.iterdir())):
        assert np.all(circles.errors(read_trajectories(source)) < 1e-7)


def test_two_dimensions_and_names_that_look_like_numbers(table, tmp_path):
    names = {"inner": "007", "middle": "2", "outer": "<b>1.0</b>"}
    flat = table.drop(columns=["z", "vz"]).assign(body=table.body.map(names))
    data = read_trajectories(saved(tmp_path, csv(flat) + "\n\n"))
    assert data.names == tuple(names.values()) and data.positions.shape[2] == 2


def test_names_that_differ_in_case_are_two_bodies_if_seen_together(table):
    assert read_trajectories(table.replace("outer", "Inner")).names == ("inner", "middle", "Inner")


@pytest.mark.parametrize(
    ("length", "length_km", "time", "time_s"),
    [("m", 1e-3, "min", 60), ("AU", 149597870.7, "days", 86400), ("KM", 1, "YR", 31557600)],
)
def test_units_become_km_and_seconds(circles, table, length, length_km, time, time_s):
    units = [time, "", *[length] * 3, *[f"{length}/{time}"] * 3]
    labels = [f"{name} [{unit}]" if unit else name for name, unit in zip(table, units, strict=True)]
    data = read_trajectories(table.set_axis(labels, axis=1))
    truth = circles.states(data.times / time_s)[2] * length_km / time_s**2
    assert data.has_units and data.epoch_jd is None
    np.testing.assert_allclose(data.accelerations, truth, atol=1e-7 * np.abs(truth).max())


@pytest.mark.parametrize("as_text", [True, False])
def test_dates_become_seconds_from_an_epoch(circles, table, as_text):
    dates = pd.Timestamp("2000-01-01 12:00") + pd.to_timedelta(table.time, unit="D")
    dated = table.iloc[:, :5].assign(
        time=dates.dt.strftime("%Y-%m-%dT%H:%MZ") if as_text else dates
    )
    data = read_trajectories(dated.rename(columns={axis: f"{axis} (km)" for axis in "xyz"}))
    assert data.epoch_jd == 2451545.0
    truth = circles.states(data.times / 86400)[2]
    np.testing.assert_allclose(data.accelerations * 86400**2, truth, atol=1e-6)


def test_an_empty_cell_is_a_missing_row_with_a_warning(circles, table):
    data = read_trajectories(table.assign(y=table.y.mask(table.index == 91)))
    assert "middle (1)" in data.warnings[0] and np.all(circles.errors(data) < 1e-7)


def with_cell(table, column, value, row=10):
    changed = table.astype({column: object})
    changed.loc[row, column] = value
    return changed


BAD = {
    "has no column 'y'": lambda t: csv(t.drop(columns="y")),
    "has no column 'vz'": lambda t: csv(t.drop(columns="vz")),
    "two columns for 'x'": lambda t: csv(t.assign(X=1)),
    "line 1: two columns are called 'x'": lambda t: csv(t).replace("vx", "x"),
    "line 12: 'oops' in column 'y'": lambda t: csv(with_cell(t, "y", "oops")),
    "line 14: 'oops' in column 'y'": lambda t: (
        "Title\n\n" + csv(t.assign(y=t.y.mask(t.index == 10)), sep=";", decimal=",", na_rep="oops")
    ),
    "line 12: 'inf'": lambda t: csv(with_cell(t, "x", np.inf)),
    "line 12: the cell in column 'body' is empty": lambda t: csv(with_cell(t, "body", "")),
    "line 2: '01/02/2020'.*ISO date": lambda t: csv(t.assign(time="01/02/2020")),
    "line 182: more values": lambda t: csv(t) + "1,2,3,4,5,6,7,8,9\n",
    "'middle' has different values.*line 12.*line 182": lambda t: csv(
        pd.concat([t, t[10:11].assign(x=9)])
    ),
    "'inner' and 'twin' coincide": lambda t: csv(pd.concat([t, t[::3].assign(body="twin")])),
    "one body, 'inner'": lambda t: csv(t[::3]),
    "'inner' has 5 complete": lambda t: csv(t[:15]),
    "hardly ever there together": lambda t: csv(t.assign(time=t.time + 99 * (t.body == "inner"))),
    "'x' has a unit but 'y' has none": lambda t: csv(t.rename(columns={"x": "x [km]"})),
    r"\[kg\] of column 'time'": lambda t: csv(
        t.iloc[:, :4].set_axis(["time [kg]", "body", "x [m]", "y [m]"], axis=1)
    ),
    "more than 200 bodies": lambda t: csv(pd.concat([t, t]).assign(body=range(360))),
    "needs a line of column names": lambda t: csv(t, header=False),
    "no rows of data": lambda t: csv(t[:0]),
    "decimals or thousands": lambda t: "time\tx\n1\t1,234\n2\t5,678\n",
}


@pytest.mark.parametrize("message", BAD)
def test_bad_tables_are_refused_with_the_file_and_the_cause(table, tmp_path, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_trajectories(saved(tmp_path, BAD[message](table)))
    assert "tracks.csv" in str(refusal.value)


def test_files_that_cannot_be_opened_are_refused(table, tmp_path):
    (tmp_path / "wide.csv").write_text(csv(table), encoding="utf-16")
    (tmp_path / "text.parquet").write_text(csv(table))
    causes = {"wide.csv": "not UTF-8", "text.parquet": "as a table", "absent.csv": "no such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_trajectories(tmp_path / name)


def test_files_of_different_kinds_are_refused(table, tmp_path):
    paths = [saved(tmp_path, csv(table)), saved(tmp_path, csv(table.iloc[:, :4]), "flat.csv")]
    with pytest.raises(InputError, match="flat.csv has 2-dimensional positions"):
        read_trajectories(paths)


def test_too_many_rows_are_refused_before_they_are_parsed(table, tmp_path, monkeypatch):
    table.to_parquet(tmp_path / "tracks.parquet")
    monkeypatch.setattr(tables, "MAX_ROWS", 100)
    monkeypatch.delattr(pd, "read_csv")
    monkeypatch.delattr(pd, "read_parquet")
    for source in (saved(tmp_path, csv(table)), tmp_path / "tracks.parquet", table):
        with pytest.raises(InputError, match="more than 100 rows"):
            read_trajectories(source)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(*[st.floats(-1e3, 1e3, exclude_max=True, width=32)] * 2), min_size=2),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ".")]),
    st.sampled_from(["", "Pendulum, second try\n", "# 3 trials\n\n"]),
)
def test_any_table_of_numbers_survives_a_round_trip(tmp_path_factory, rows, marks, title):
    table = pd.DataFrame(rows, columns=["Length [m]", "period"])
    text = title + csv(table, sep=marks[0], decimal=marks[1])
    read = read_table(saved(tmp_path_factory.getbasetemp(), text))
    assert list(read.columns) == list(table.columns)
    np.testing.assert_allclose(read, table, rtol=1e-10)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text('xy,;\t "#\n\r0123.-e', max_size=60))
def test_no_text_causes_anything_but_a_plain_refusal(tmp_path_factory, text):
    with pytest.raises(InputError):
        read_trajectories(saved(tmp_path_factory.getbasetemp(), "time,body,x,y\n" + text))
