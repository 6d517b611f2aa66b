"""From a trajectory table's columns to numbers, in km and s or in the table's own units."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from k2n.arrays import Array, rms
from k2n.data.bundled import DAY_S
from k2n.data.cells import J2000_JD, check_cells, numbers_in, times_in
from k2n.data.error_bars import error_bars, split_unit
from k2n.data.names import PREFIXES, Columns, columns_by_body, columns_of, is_counter
from k2n.data.trajectories import Unit
from k2n.data.units import factor, has_no_size, size
from k2n.errors import InputError

JULIAN_DATES = (1e6, 4e6)  # Days in this range are dates, from 1976 BC to AD 6239.
KINDS = ("positions", "velocities", "accelerations")  # By order of derivative.
EXPECTED = """Expected a row for each body and time, or one for each time (z and units optional):
  time [d],body,x [km],y [km]        t,x1,y1,x2,y2
  0,sun,0,0                          0,0,0,1.5e8,0
  0,earth,1.5e8,0                    1,0,0,1.4998e8,2.6e6
A file for each body needs no body column. Offsets on the sky go in 'time,body,dra,ddec'."""


class Units(NamedTuple):
    """A table's own units. Their sizes are 1 unless both are `known`."""

    length: Unit
    time: Unit
    known: bool


class Rows(NamedTuple):
    """One table, row by row. A value that the table leaves blank is NaN."""

    source: str
    bodies: pd.Categorical
    runs: pd.Categorical | None
    numbers: pd.DataFrame
    """Indexed by line: `time`, `x`, `vx`, `ax` and so on, and error bars `sigma`, `vsigma` and
    `asigma`. In km and s if the units are known; time counts from J2000 if `is_dated`."""
    units: Units
    is_dated: bool
    form: str
    """In words, what must be alike in tables that are read together."""
    used: frozenset[str]
    """The labels of the columns that were read."""


def rows_by_body(table: pd.DataFrame, source: str, body: str, like: Units | None) -> list[Rows]:
    """A long table's rows, or those of each body in a wide one.

    `body` names the only body of a table that has no column for it.
    """
    labels = list(table.columns)
    columns = columns_of(labels, source)
    is_long = {"x", "y"} <= columns.keys() or {"x", "body"} <= columns.keys()
    wide = {} if is_long else columns_by_body(labels, source)
    shared = {name: columns[name] for name in ("time", "run") if name in columns}
    layouts = {name: shared | own for name, own in wide.items()} or {body: columns}
    found: list[Rows] = []
    for name, layout in layouts.items():
        found.append(rows_of(table, source, name, layout, like))
        like = like or found[0].units
    return found


def rows_of(
    table: pd.DataFrame,
    source: str,
    body: str = "",
    columns: Columns | None = None,
    like: Units | None = None,
) -> Rows:
    """Check the columns `time,body,x,y[,z][,vx,vy[,vz]][,ax,ay[,az]]` and convert them.

    Units of unknown size are converted to those of an earlier table, `like`.
    """
    columns = columns or columns_of(table.columns, source)
    wanted = _vectors(columns)
    names = [name for vector in wanted.values() for name in vector]
    if missing := [name for name in ("time", *names) if name not in columns]:
        raise InputError(
            f"{source} has no column {', '.join(map(repr, missing))} with values. "
            f"It has: {', '.join(table.columns[:20])}.\n{EXPECTED}"
        )
    keys = {name: table[columns[name].label] for name in ("time", "body", "run") if name in columns}
    for column in keys.values():
        check_cells(column, column.isna().to_numpy(), source, "is empty")
    if len({bool(columns[name].unit) for name in names}) > 1:
        given, bare = (next(n for n in names if bool(columns[n].unit) == has) for has in (1, 0))
        raise InputError(
            f"{source}: column {given!r} has a unit but {bare!r} has none. Give each "
            "column its unit, as in 'time [d]' and 'x [km]', or give none."
        )

    times, is_clock, is_dated = times_in(keys["time"], source)
    time_unit = "s" if is_clock else columns["time"].unit
    units = _units(columns["x"].unit, time_unit, source)
    form = (
        f"{len(wanted[0])}-dimensional {' and '.join(KINDS[order] for order in wanted)}, "
        f"{'with' if units.length.name else 'without'} units, at "
    )
    goal = like or units
    length, time = ("km", "s") if units.known else (goal.length.name, goal.time.name)

    def scale(label: str, unit: str, order: int) -> float:
        target = length + ("", f"/{time}", f"/{time}2")[order]
        if order and not units.known:  # Such as px/frame. The positions will check the scale.
            return size(unit, target) or 1.0
        return factor(unit, target, label, source) if columns["x"].unit and length else 1.0

    if units.known and units.time.size == DAY_S and JULIAN_DATES[0] < times[0] < JULIAN_DATES[1]:
        times, is_dated = times - J2000_JD, True
    if time_unit and time:
        times = times * factor(time_unit, time, keys["time"].name, source)
    numbers, used = {"time": times}, {columns[name].label for name in (*keys, *names)}
    for order, vector in wanted.items():
        for name in vector:
            label, _, unit = columns[name]
            numbers[name] = numbers_in(table[label], source, scale(label, unit, order))
        bars = _error_bars(table, columns, vector, is_position=not order)
        unit = columns[vector[0]].unit
        if scales := {bar: scale(bar, split_unit(bar)[1] or unit, order) for bar in bars}:
            numbers[f"{PREFIXES[order]}sigma"] = _sigma(table, scales, source)
        used.update(bars)
    only = pd.Categorical.from_codes(np.zeros(len(table), np.int8), pd.Index([body]))
    return Rows(
        source=source,
        bodies=pd.Categorical(keys["body"]) if "body" in keys else only,
        runs=pd.Categorical(keys["run"]) if "run" in keys else None,
        numbers=pd.DataFrame(numbers, table.index, copy=False),
        units=units,
        is_dated=is_dated,
        form=form + ("dates" if is_dated else "times with a unit" if time_unit else "plain times"),
        used=frozenset(used),
    )


def _vectors(columns: Columns) -> dict[int, list[str]]:
    """The standard names of the vectors to read, by order of derivative."""
    axes = "xyz" if columns.keys() & {"z", "vz", "az"} else "xy"
    # Velocities are per unit of time, and nothing says how long a step is.
    prefixes = PREFIXES[:1] if "time" in columns and is_counter(columns["time"]) else PREFIXES
    return {
        order: [prefix + axis for axis in axes]
        for order, prefix in enumerate(prefixes)
        if not order or any(prefix + axis in columns for axis in axes)
    }


def _units(length: str, time: str, source: str) -> Units:
    km, seconds = (
        None
        if size(unit, target) is None and has_no_size(unit)
        else factor(unit, target, name, source)
        for unit, target, name in ((length, "km", "x"), (time, "s", "time"))
    )
    if km and seconds:
        return Units(Unit(length, km), Unit(time, seconds), True)
    return Units(Unit(length, 1.0), Unit(time, 1.0), False)


def _error_bars(
    table: pd.DataFrame, columns: Columns, vector: list[str], is_position: bool
) -> list[str]:
    """The columns that hold one vector's error bars. `dx` is as often a velocity, so it is none."""
    labels = [label for label in table.columns if not re.match(r"d[va]?[xyz]", label, re.I)]
    bars = [bar for name in vector if (bar := columns[name].error_bar(labels))]
    return bars or error_bars(labels)[:is_position]


def _sigma(table: pd.DataFrame, scales: Mapping[str, float], source: str) -> Array:
    sigmas = np.array([numbers_in(table[bar], source, scale) for bar, scale in scales.items()])
    for bar, values in zip(scales, sigmas, strict=True):
        check_cells(table[bar], values < 0, source, "is a negative error bar")
    sigma = rms(sigmas, axis=0)
    return np.where(sigma > 0, sigma, np.nan)  # A zero cannot weight a fit, so it counts as blank.
