"""Trajectory tables of the solar system, from the bundled ephemeris or from JPL Horizons."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from math import floor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from k2n.arrays import Array
from k2n.data import bundled
from k2n.data.download import PAPER_BODIES, download
from k2n.data.tables import MAX_ROWS, PARQUET_SUFFIXES
from k2n.errors import InputError
from k2n.files import drafting
from k2n.progress import track

ROWS_PER_CHUNK = 100_000
SEPARATORS = {".csv": ",", ".tsv": "\t"}
STEP_UNITS_S = {"s(ec(ond)?s?)?": 1, "m(in(ute)?s?)?": 60, "h(ours?)?": 3600, "d(ays?)?": 86400}


def ephemeris(
    start: str | date | None = None,
    stop: str | date | None = None,
    step: str = "30m",
    bodies: str | Sequence[str | int] | None = None,
    source: str = "bundled",
    out: str | Path | None = None,
) -> pd.DataFrame | None:
    """A trajectory table of real bodies, from `start` to `stop` inclusive.

    Dates are ISO dates in TDB and default to 1980-01-01 and 2013-01-01. `step` is a number with
    s, m, h or d. The table has Julian dates and barycentric ICRF vectors in km and s.

    With `source="bundled"`, `bodies` are any of the 32 that ship with k2n, and accelerations are
    included. With `source="horizons"` they are names or Horizons ids, by default the 31 bodies of
    Lemos et al. (2023); the download is cached, so an interrupted one resumes.

    Returns a DataFrame, or with `out` streams it to a .csv, .tsv or .parquet file and returns None.
    """
    if source not in ("bundled", "horizons"):
        raise InputError(f"Unknown source {source!r}. Choose bundled or horizons.")
    names = _names(bodies) or (bundled.BODIES if source == "bundled" else PAPER_BODIES)
    start_s = bundled.seconds(str(start or bundled.FIRST_DATE))
    stop_s = bundled.seconds(str(stop or bundled.LAST_DATE))
    if source == "bundled":
        names = tuple(dict.fromkeys(map(bundled.name_of, names)))
        bundled.check_range(np.array([start_s, stop_s]))
    if stop_s < start_s:
        dates = f"{bundled.date_of(stop_s)} comes before {bundled.date_of(start_s)}"
        raise InputError(f"The stop date must not precede the start date, but {dates}.")
    step_s = _step_seconds(step)
    epochs = floor((stop_s - start_s) / step_s + 1e-9) + 1
    if epochs * len(names) > MAX_ROWS:
        raise InputError(
            f"That would be {epochs * len(names):,} rows, and the limit is {MAX_ROWS:,}. "
            "Ask for a shorter span, a longer step or fewer bodies."
        )
    times_s = np.minimum(start_s + step_s * np.arange(epochs), stop_s)
    chunks = (_from_bundle if source == "bundled" else download)(names, times_s, step_s)
    frames = (_frame(*chunk) for chunk in chunks)
    if out is None:
        return pd.concat(frames, ignore_index=True).astype({"body": str})
    _write(frames, Path(out))
    return None


def _names(bodies: str | Sequence[str | int] | None) -> tuple[str, ...]:
    listed = bodies.split(",") if isinstance(bodies, str) else [] if bodies is None else bodies
    return tuple(dict.fromkeys(name for body in listed if (name := str(body).strip())))


def _step_seconds(step: str) -> float:
    for unit, seconds in STEP_UNITS_S.items():
        match = re.fullmatch(rf"(\d*\.?\d+) *{unit}", str(step).strip().lower())
        if match and 1 <= float(match[1]) * seconds < np.inf:
            return float(match[1]) * seconds
    raise InputError(f"Cannot use the step {step!r}. Write 30m, 6h or 1d; the shortest is 1s.")


def _from_bundle(
    names: Sequence[str], times_s: Array, step_s: float
) -> Iterator[tuple[Sequence[str], Array, Array]]:
    epochs = ROWS_PER_CHUNK // len(names)
    for first in track(range(0, len(times_s), epochs), "Writing the ephemeris"):
        data = bundled.at(times_s[first : first + epochs], names)
        states = np.concatenate([data.positions, data.velocities, data.accelerations], axis=2)
        yield names, data.times, states


def _frame(names: Sequence[str], times_s: Array, states: Array) -> pd.DataFrame:
    """One row for each time and body, from `states` (times, bodies, 6 or 9)."""
    units = {"": "km", "v": "km/s", "a": "km/s2"}
    columns = [f"{prefix}{axis} [{unit}]" for prefix, unit in units.items() for axis in "xyz"]
    table = pd.DataFrame(states.reshape(-1, states.shape[2]), columns=columns[: states.shape[2]])
    codes = np.tile(np.arange(len(names)), len(times_s))
    table.insert(0, "body", pd.Categorical.from_codes(codes, pd.Index(names)))
    table.insert(0, "time [d]", np.repeat(bundled.EPOCH_JD + times_s / bundled.DAY_S, len(names)))
    return table


def _write(frames: Iterator[pd.DataFrame], out: Path) -> None:
    """Stream to a draft beside `out`, then rename it, so that a failure leaves `out` as it was."""
    suffix = out.suffix.lower()
    if out.is_dir() or suffix not in (*SEPARATORS, *PARQUET_SUFFIXES):
        raise InputError(f"Cannot write {out}: give a file name ending in .csv, .tsv or .parquet.")
    tables = (pyarrow.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    with drafting(out.parent) as drafts, (drafts / out.name).open("wb") as file:
        first = next(tables)
        if suffix in PARQUET_SUFFIXES:
            writer = pyarrow.parquet.ParquetWriter(file, first.schema)
        else:  # Arrow writes the fewest digits that read back exactly.
            file.write(f"{SEPARATORS[suffix].join(first.column_names)}\n".encode())
            options = pyarrow.csv.WriteOptions(
                include_header=False, delimiter=SEPARATORS[suffix], quoting_style="none"
            )
            writer = pyarrow.csv.CSVWriter(file, first.schema, write_options=options)
        with writer:
            for table in chain([first], tables):
                writer.write_table(table)
