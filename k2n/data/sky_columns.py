"""From tables of offsets on the sky and radial velocities to one `SkyTable`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from k2n.arrays import Array
from k2n.data.cells import check_cells, numbers_in, times_in
from k2n.data.error_bars import error_bars, split_unit
from k2n.data.names import columns_by_body, columns_of
from k2n.data.sky import SkyTable
from k2n.data.trajectories import Unit
from k2n.data.units import YEAR_S, factor, size
from k2n.errors import InputError

MIN_POSITIONS, MAX_ROWS, MAX_BODIES = 15, 20_000, 20
MIN_EACH = 3  # An orbit has six elements.
CENTRE, ONLY_BODY = "centre", "body"
PAIRS = ("dra", "ddec"), ("sep", "pa")
VALUES, SIGMAS = ["east", "north", "rv"], ["across", "along", "rv_sigma"]
EXPECTED = (
    "A sky table has the columns 'time [yr],body,dra [mas],ddec [mas]' or "
    "'time [yr],body,sep [mas],pa [deg]', and may have 'rv [km/s]'."
)


def is_sky(table: pd.DataFrame, source: str) -> bool:
    """Whether a table has offsets on the sky or radial velocities, and no x and y."""
    names = columns_of(table.columns, source).keys()
    if names >= {"x", "y"} or names.isdisjoint({"dra", "ddec", "sep", "pa", "rv"}):
        return False
    return not columns_by_body(list(table.columns), source)


def sky_table(tables: Sequence[tuple[str, pd.DataFrame]], source: str) -> tuple[SkyTable, set[str]]:
    """Tables with their files' names as one, in the first's units; and the columns used."""
    if sum(len(table) for _, table in tables) > MAX_ROWS:
        raise InputError(f"{source} has more than {MAX_ROWS:,} rows, the limit for a sky table.")
    sheets = [_Sheet(table, path) for path, table in tables]
    angle = next((s.unit(n) for s in sheets for n in ("dra", "sep") if n in s.headers), "")
    rows = pd.concat([sheet.rows(angle) for sheet in sheets], ignore_index=True)
    time_unit = sheets[0].time_unit
    for sheet in sheets:
        # Days and years count from different origins, so they cannot be converted.
        if (sheet.time_unit and sheet.time_unit.size) != (time_unit and time_unit.size):
            raise InputError(
                f"{sheets[0].source} and {sheet.source} give their times in different units. "
                "Use one unit and one origin for all."
            )
    rows, warnings = _complete(rows.drop_duplicates(), source)
    bodies, names = pd.factorize(rows["body"])
    _check(rows, list(names), source)
    if rows["rv"].notna().any() and not (
        size(angle, "rad") and time_unit and size(time_unit.name, "s")
    ):
        raise InputError(
            f"{source}: with radial velocities, the time and the offsets need units, so that the "
            f"distance can be measured. {EXPECTED}"
        )
    sky = SkyTable(
        names=tuple(names),
        bodies=bodies,
        times=rows["time"].to_numpy(),
        values=rows[VALUES].to_numpy(),
        sigmas=rows[SIGMAS].to_numpy(),
        error_angles=rows["angle"].to_numpy(),
        angle_unit=Unit(angle, size(angle, "rad") or 1.0) if angle else None,
        time_unit=time_unit,
        source=source,
        warnings=warnings,
    )
    used = {label for sheet in sheets for label in sheet.used}
    return sky.take(np.argsort(sky.times, kind="stable")), used


class _Sheet:
    """One file's columns, by their standard names."""

    def __init__(self, table: pd.DataFrame, source: str) -> None:
        self.table, self.source = table, source
        self.headers = columns_of(table.columns, source)
        self.used: set[str] = set()
        self.pairs = [pair for pair in PAIRS if self.headers.keys() & set(pair)]
        needed = ["time", *(sum(self.pairs, ()) or ["rv" if "rv" in self.headers else "dra"])]
        if missing := [name for name in needed if name not in self.headers]:
            raise InputError(f"{source} has no column {missing[0]!r} with values. {EXPECTED}")
        for name in self.headers.keys() & {"time", "body"}:
            check_cells(self.column(name), self.column(name).isna().to_numpy(), source, "is empty")
        self.times, is_clock, is_dated = times_in(self.column("time"), source)
        unit = "yr" if is_clock else self.unit("time")
        self.time_unit = Unit(unit, size(unit, "s") or 1.0) if unit else None
        if is_clock:
            self.times = 2000.0 * is_dated + self.times / YEAR_S

    def column(self, name: str) -> pd.Series:
        self.used.add(self.headers[name].label)
        return self.table[self.headers[name].label]

    def unit(self, name: str) -> str:
        return self.headers[name].unit or "deg" * (name == "pa")

    def measured(self, name: str, target: str) -> tuple[Array, Array]:
        """A column and its error bars, in the unit `target`. They are NaN where there are none."""
        column, unit = self.column(name), self.unit(name)
        if bool(unit) != bool(target):
            raise InputError(
                f"{self.source}: column {column.name!r} {'has a' if unit else 'needs a'} unit"
                f"{', but the other offsets have none' * bool(unit)}. {EXPECTED}"
            )
        values = numbers_in(column, self.source, factor(unit, target, column.name, self.source))
        return values, self.sigmas(self.headers[name].error_bar(list(self.table)), unit, target)

    def sigmas(self, bar: str | None, unit: str, target: str) -> Array:
        if not bar:
            return np.full(len(self.table), np.nan)
        self.used.add(bar)
        scale = factor(split_unit(bar)[1] or unit, target, bar, self.source)
        sigmas = numbers_in(self.table[bar], self.source, scale)
        check_cells(self.table[bar], sigmas < 0, self.source, "is a negative error bar")
        return np.where(sigmas > 0, sigmas, np.nan)  # A zero cannot weight a fit.

    def rows(self, angle: str) -> pd.DataFrame:
        """Each row's body, time, `VALUES`, `SIGMAS` and error `angle`."""
        found = np.full((5, len(self.table)), np.nan)
        for pair in reversed(self.pairs):  # Where a row has both kinds, `dra` and `ddec` count.
            position = self.offsets(angle) if pair == PAIRS[0] else self.polar(angle)
            bare = next(iter(error_bars(self.table.columns)), None)
            shared = self.sigmas(bare, self.unit(pair[0]), angle)
            position[2:4] = np.where(np.isnan(position[2:4]), shared, position[2:4])
            found = np.where(np.isnan(position[:2]).all(axis=0), found, position)
        rows = pd.DataFrame(found.T, columns=[*VALUES[:2], *SIGMAS[:2], "angle"])
        rows["rv"], rows["rv_sigma"] = (
            self.measured("rv", "km/s") if "rv" in self.headers else (np.nan, np.nan)
        )
        has_body = "body" in self.headers
        bodies = self.column("body").astype(str).str.strip().to_numpy() if has_body else ONLY_BODY
        return rows.assign(time=self.times, body=bodies)

    def offsets(self, angle: str) -> Array:
        (east, across), (north, along) = self.measured("dra", angle), self.measured("ddec", angle)
        return np.array([east, north, across, along, np.zeros(len(east))])

    def polar(self, angle: str) -> Array:
        (sep, sep_error), (pa, pa_error) = self.measured("sep", angle), self.measured("pa", "rad")
        check_cells(self.column("sep"), sep <= 0, self.source, "is not a positive separation")
        east = np.where(np.isnan(sep + pa), np.fmax(sep, pa), sep * np.sin(pa))  # Keep a lone half.
        return np.array([east, sep * np.cos(pa), sep * pa_error, sep_error, pa])


def _complete(rows: pd.DataFrame, source: str) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The rows without half positions, or values that lack the error bar that others have."""
    rows, lost = rows.copy(), []
    for kind, values, sigmas in (
        ("position", VALUES[:2], SIGMAS[:2]),
        ("radial velocity", VALUES[2:], SIGMAS[2:]),
    ):
        is_given = rows[values].notna().any(axis=1)
        has_bars = rows.loc[is_given, sigmas].notna().any()
        if has_bars.any() != has_bars.all():
            raise InputError(f"{source}: give error bars for both parts of a position, or neither.")
        is_whole = rows[values + sigmas * bool(has_bars.any())].notna().all(axis=1)
        rows.loc[~is_whole, values + sigmas] = np.nan
        if count := (is_given & ~is_whole).sum():
            lost.append(f"{count} {kind} value(s)")
    warning = f"Left out for an empty cell or error bar: {' and '.join(lost)}."
    rows = rows.dropna(subset=VALUES, how="all").fillna({"angle": 0.0})
    return rows, (warning,) if lost else ()


def _check(rows: pd.DataFrame, names: list[str], source: str) -> None:
    positions = rows.groupby("body")["east"].count()
    if len(names) > MAX_BODIES:
        raise InputError(f"{source} has more than {MAX_BODIES} bodies, the limit for a sky table.")
    if any(name.lower() == CENTRE for name in names):
        raise InputError(
            f"{source}: no body may be called {CENTRE!r}. That is the body from which the offsets "
            "are measured, and it has no rows."
        )
    if positions.sum() < MIN_POSITIONS:
        raise InputError(
            f"{source} has {positions.sum()} positions, and a sky table needs at least "
            f"{MIN_POSITIONS}. {EXPECTED}"
        )
    if positions.min() < MIN_EACH:
        raise InputError(
            f"{source}: {positions.idxmin()!r} has {positions.min()} position(s), and each body "
            f"needs at least {MIN_EACH}."
        )
