"""From a trajectory table's columns to numbers: names, units and dates."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from k2n.arrays import rms
from k2n.data.bundled import DAY_S
from k2n.data.cells import J2000_JD, check_cells, numbers_in, times_in
from k2n.data.error_bars import error_bars, split_unit
from k2n.data.units import factor
from k2n.errors import InputError

JULIAN_DATES = (1e6, 4e6)  # Days in this range are dates, from 1976 BC to AD 6239.
# Each by order of derivative.
KINDS = ("positions", "velocities", "accelerations")
PREFIXES, UNITS = ("", "v", "a"), ("km", "km/s", "km/s2")
OTHER_NAMES = {"t": "time", "date": "time", "epoch": "time", "name": "body", "id": "body"}
BODY_COLUMNS = ("body", "name", "id")


class Rows(NamedTuple):
    """One table, row by row. A value that the table leaves blank is NaN."""

    source: str
    bodies: pd.Categorical
    numbers: pd.DataFrame
    """Indexed by line: `time`, `x`, `vx`, `ax` and so on, and error bars `sigma`, `vsigma` and
    `asigma`. Time is in seconds from J2000 if `is_dated`, else in seconds if `has_units`."""
    has_units: bool
    is_dated: bool
    form: str
    """In words, what must be alike in tables that are read together."""


def rows_of(table: pd.DataFrame, source: str) -> Rows:
    """Check a table with columns `time,body,x,y[,z][,vx,vy[,vz]][,ax,ay[,az]]` and convert it."""
    if table.iloc[0].hasnans:  # A column with no values counts as absent.
        table = table.dropna(axis=1, how="all")
    headers = headers_of(table, source)
    axes = "xyz" if headers.keys() & {"z", "vz", "az"} else "xy"
    wanted = {
        order: [prefix + axis for axis in axes]
        for order, prefix in enumerate(PREFIXES)
        if not order or any(prefix + axis in headers for axis in axes)
    }
    needed = ["time", "body", *(name for names in wanted.values() for name in names)]
    if missing := [name for name in needed if name not in headers]:
        found = ", ".join(map(str, table.columns[:20]))
        raise InputError(
            f"{source} has no column {', '.join(map(repr, missing))} with values. It has: {found}."
        )
    columns = {name: table[headers[name][0]] for name in needed}
    units = {name: headers[name][1] for name in needed if name != "body"}
    for name in ("time", "body"):
        check_cells(columns[name], columns[name].isna().to_numpy(), source, "is empty")

    times, is_clock, is_dated = times_in(columns["time"], source)
    if is_clock:
        units["time"] = "s"
    with_unit = [name for name in units if units[name] and name != "time"]
    if with_unit and (bare := [name for name in units if not units[name]]):
        raise InputError(
            f"{source}: column {with_unit[0]!r} has a unit but {bare[0]!r} has none. Give each "
            f"column its unit, as in 'time [d]' and 'x [km]', or give none."
        )

    def scale(name: str, unit: str, target: str) -> float:
        return factor(unit, target, name, source) if with_unit else 1.0

    time_scale = scale("time", units["time"], "s")
    if time_scale == DAY_S and JULIAN_DATES[0] < times[0] < JULIAN_DATES[1]:
        times, is_dated = times - J2000_JD, True
    numbers = {"time": times * time_scale}
    for order, names in wanted.items():
        for name in names:
            numbers[name] = numbers_in(
                columns[name], source, scale(name, units[name], UNITS[order])
            )
        sigmas = []
        for bar in _error_bars(table, [columns[name] for name in names], is_position=not order):
            unit = split_unit(bar)[1] or units[names[0]]
            sigmas.append(numbers_in(table[bar], source, scale(bar, unit, UNITS[order])))
            check_cells(table[bar], sigmas[-1] < 0, source, "is a negative error bar")
        if sigmas:  # A zero cannot weight a fit, so it counts as blank.
            sigma = rms(np.array(sigmas), axis=0)
            numbers[f"{PREFIXES[order]}sigma"] = np.where(sigma > 0, sigma, np.nan)
    form = (
        f"{len(axes)}-dimensional {' and '.join(KINDS[order] for order in wanted)}, "
        f"{'with' if with_unit else 'without'} units, at {'dates' if is_dated else 'plain times'}"
    )
    frame = pd.DataFrame(numbers, table.index, copy=False)
    return Rows(source, pd.Categorical(columns["body"]), frame, bool(with_unit), is_dated, form)


def _error_bars(table: pd.DataFrame, axes: list[pd.Series], is_position: bool) -> list[str]:
    """The columns that hold one vector's error bars. `dx` is as often a velocity, so it is none."""
    labels = [label for label in map(str, table) if not label.strip().lower().startswith("d")]
    bars = [bar for axis in axes for bar in error_bars(labels, str(axis.name))[:1]]
    return bars or error_bars(labels)[:is_position]


def headers_of(table: pd.DataFrame, source: str) -> dict[str, tuple[object, str]]:
    """Each column's label and unit, under its lower-case name."""
    known = {"time", "body", *(prefix + axis for prefix in PREFIXES for axis in "xyz")}
    headers: dict[str, tuple[object, str]] = {}
    for label in table.columns:
        name, unit = split_unit(str(label))
        name = name.lower()
        if name in headers and name in known:
            raise InputError(f"{source} has two columns for {name!r}.")
        headers[name] = label, unit
    for other, name in OTHER_NAMES.items():
        if other in headers:
            headers.setdefault(name, headers[other])
    return headers
