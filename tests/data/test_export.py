"""Trajectory tables written from the bundled ephemeris."""

import numpy as np
import pandas as pd
import pytest

from k2n.data import bundled, export
from k2n.data.export import ephemeris
from k2n.errors import InputError

READERS = {
    "csv": lambda path: pd.read_csv(path, engine="pyarrow"),
    "tsv": lambda path: pd.read_csv(path, sep="\t", engine="pyarrow"),
    "parquet": pd.read_parquet,
}


def test_the_table_has_the_documented_columns_and_includes_both_ends():
    table = ephemeris("2004-01-01", "2004-01-02", "12h", "Sun, 501")
    assert list(table.columns[:3]) == ["time [d]", "body", "x [km]"]
    assert list(table.columns[[5, 10]]) == ["vx [km/s]", "az [km/s2]"]
    assert list(table["time [d]"][::2]) == [2453005.5, 2453006.0, 2453006.5]
    assert list(table["body"]) == ["sun", "io"] * 3
    horizons_km = [512529.9, -385873.1, -177200.8]
    np.testing.assert_allclose(table.iloc[2, 2:5].tolist(), horizons_km, rtol=0, atol=0.1)


@pytest.mark.parametrize("suffix", READERS)
def test_a_file_written_in_pieces_keeps_every_digit(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(export, "ROWS_PER_CHUNK", 320)
    path = tmp_path / "new" / f"table.{suffix}"
    assert ephemeris("2012-12-31", out=path) is None
    read, table = READERS[suffix](path), ephemeris("2012-12-31")
    assert list(read["body"]) == list(bundled.BODIES) * 49
    pd.testing.assert_frame_equal(
        read.drop(columns="body"), table.drop(columns="body"), rtol=0, atol=0
    )


def test_an_interrupted_export_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def interrupted(times_s, bodies, at=bundled.at):
        if times_s[0] > 0:
            raise KeyboardInterrupt
        return at(times_s, bodies)

    monkeypatch.setattr(export, "ROWS_PER_CHUNK", 320)
    monkeypatch.setattr(bundled, "at", interrupted)
    path = tmp_path / "table.csv"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        ephemeris(stop="1980-01-02", out=path)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": "1979-12-31"}, "1980-01-01 to 2013-01-01"),
        ({"start": "2020-01-01"}, "1980-01-01 to 2013-01-01"),
        ({"start": "2001-01-01", "stop": "2000-01-01"}, "stop date"),
        ({"start": "01/02/2000"}, "Cannot read the date"),
        ({"step": "1s"}, "limit is 20,000,000"),
        ({"step": "0m"}, "step"),
        ({"step": "30"}, "step"),
        ({"bodies": ["phoebe"]}, "no 'phoebe'"),
        ({"source": "guess"}, "bundled or horizons"),
        ({"out": "table.xlsx"}, r"\.csv, \.tsv or \.parquet"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        ephemeris(**arguments)
