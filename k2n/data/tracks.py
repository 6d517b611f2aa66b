"""From rows in any order to one track for each body, with no time given twice."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd

from k2n.arrays import Array
from k2n.data.columns import Rows
from k2n.data.names import PREFIXES
from k2n.data.smoothing import NARROWEST, probes, smooth
from k2n.errors import InputError

MAX_BODIES, MAX_RUNS = 200, 200
MIN_ROWS = NARROWEST

Pieces: TypeAlias = list[tuple[int, Array | slice]]
"""The rows of one run: each table's number, and which of its rows."""


@dataclass(frozen=True, eq=False)
class Track:
    """One body's measurements, in time order."""

    name: str
    times: Array
    vectors: dict[int, Array]
    """(times, dimensions) by order of derivative: positions, and whatever else is given."""
    sigmas: dict[int, Array]
    """(times,) the error bar of each coordinate, for the `vectors` that have one."""

    @property
    def step(self) -> float:
        """The mean time between rows."""
        return float(self.times[-1] - self.times[0]) / (len(self.times) - 1)


def gather(tables: Sequence[Rows], source: str) -> tuple[list[list[Track]], list[str]]:
    """Each run's tracks, in order of first appearance, and warnings about what was left out."""
    for table in tables:
        if (table.form, table.units.known) != (tables[0].form, tables[0].units.known):
            first, other = (f"{t.source} has {t.form} ({_units(t)})" for t in (tables[0], table))
            raise InputError(f"The files do not go together: {first}; {other}.")
    runs, warnings = _runs(tables), []
    if len(runs) > 1:
        used = f" The first {MAX_RUNS} are used." * (len(runs) > MAX_RUNS)
        warnings.append(f"Read as {len(runs)} runs of the same bodies, with the same masses.{used}")
    found, incomplete, stubs = [], Counter[str](), Counter[str]()
    for run, pieces in islice(runs.items(), MAX_RUNS):
        where = f"{source}, run {run!r}" if len(runs) > 1 else source
        found.append(_tracks(pieces, tables, where, incomplete, stubs))
        if differing := found[-1].keys() ^ found[0].keys():
            raise InputError(
                f"{where}: every run needs the same bodies, with {MIN_ROWS} rows or more each, "
                f"but {min(differing)!r} is in only one of this run and the first."
            )
    if +incomplete:
        warnings.append(f"Rows with empty cells were left out: {_counted(+incomplete)}.")
    if stubs:
        warnings.append(
            f"Left out altogether, with fewer than {MIN_ROWS} complete rows: {_counted(stubs)}."
        )
    return [[run[name] for name in found[0]] for run in found], warnings


def _units(table: Rows) -> str:
    return f"{table.units.length.name or 'none'}, {table.units.time.name or 'none'}"


def _counted(counts: Counter[str]) -> str:
    listed = [f"{name} ({count})" for name, count in counts.items()]
    return ", ".join(listed[:20]) + ", ..." * (len(listed) > 20)


def _runs(tables: Sequence[Rows]) -> dict[str, Pieces]:
    """The rows of each run: by a column that names it, or by file."""
    is_by_file = _are_rival_files(tables)
    runs: dict[str, Pieces] = defaultdict(list)
    for number, table in enumerate(tables):
        file = table.source if is_by_file else ""
        if table.runs is None:
            runs[file].append((number, slice(None)))
        else:
            for run, rows in _rows_by_label(table.runs):
                runs[f"{file} {run}".strip()].append((number, rows))
    return runs


def _rows_by_label(labels: pd.Categorical) -> list[tuple[object, Array]]:
    groups = pd.Series(labels).groupby(labels, observed=True).indices
    return sorted(groups.items(), key=lambda group: group[1][0])


def _are_rival_files(tables: Sequence[Rows]) -> bool:
    """Whether each file has all the bodies, and two of them put a body in two places at once."""
    bodies: dict[str, set[str]] = defaultdict(set)
    for table in tables:
        bodies[table.source].update(table.bodies.categories)
    everyone = set.union(*bodies.values())
    if min(len(bodies), len(everyone)) < 2 or any(own != everyone for own in bodies.values()):
        return False
    one = tables[0].bodies[0]
    places = pd.concat(
        table.numbers.loc[table.bodies == one, ["time", "x"]].drop_duplicates("time")
        for table in tables
    )
    return bool(places.drop_duplicates()["time"].duplicated().any())


def _tracks(
    pieces: Pieces,
    tables: Sequence[Rows],
    source: str,
    incomplete: Counter[str],
    stubs: Counter[str],
) -> dict[str, Track]:
    """One run's tracks by name. Rows and bodies that are left out go into the two counts."""
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for number, own in pieces:
        numbers, bodies = tables[number].numbers.iloc[own], tables[number].bodies[own]
        for label, rows in numbers.groupby(bodies, sort=False, observed=True):
            parts[_spelling(str(label), rows, parts)].append(rows.assign(file=number))
            if len(parts) > MAX_BODIES:
                raise InputError(f"{source} has more than {MAX_BODIES} bodies, the limit.")
    tracks, short = {}, {}
    for name in list(parts):
        rows = _without_repeats(name, pd.concat(parts.pop(name)), tables)
        complete = rows.dropna(subset=[c for c in rows if "sigma" not in c or rows[c].any()])
        if len(complete) < MIN_ROWS:
            short[name] = len(complete)
        else:
            incomplete[name] += len(rows) - len(complete)
            tracks[name] = _track(name, complete.dropna(axis=1))
    if short and len(tracks) < 2:
        name = next(iter(short))
        raise InputError(
            f"{source}: {name!r} has {short[name]} complete row(s), "
            f"and each body needs at least {MIN_ROWS}."
        )
    stubs.update(short)
    return tracks


def on_regular_clock(tracks: list[Track]) -> tuple[list[Track], Array]:
    """The tracks with any rounding taken out of their times, and all their times together.

    A Julian date resolves 40 microseconds, in which Earth moves a metre: enough to spoil a second
    derivative. Times close to a regular grid are moved onto it, if the paths come out smoother.
    """
    times = np.sort(pd.unique(np.concatenate([track.times for track in tracks])))
    gaps = np.diff(times)
    ticks = np.append(0, np.cumsum(np.round(gaps / np.mean(gaps[gaps <= 1.5 * np.median(gaps)]))))
    step = (times[-1] - times[0]) / ticks[-1]
    grid = times[0] + step * ticks
    if not 0 < np.max(np.abs(grid - times)) < 0.2 * step or not np.all(np.diff(ticks)):
        return tracks, times
    moved = [replace(track, times=grid[times.searchsorted(track.times)]) for track in tracks]
    is_smoother = sum(map(_log_roughness, moved)) < sum(map(_log_roughness, tracks))
    return (moved, grid) if is_smoother else (tracks, times)


def _log_roughness(track: Track) -> float:
    fit = smooth(track.times, track.vectors[0], probes(track.times), widest=NARROWEST)
    return float(np.log(np.median(fit.errors[0]) + 1e-300))


def _spelling(label: str, rows: pd.DataFrame, parts: dict[str, list[pd.DataFrame]]) -> str:
    """An earlier name that differs only in case, unless the two are seen at the same time."""
    name = normalize("NFC", label.strip())
    for known, pieces in parts.items():
        is_alike = name not in parts and known.casefold() == name.casefold()
        if is_alike and not rows["time"].isin(pd.concat(pieces)["time"]).any():
            return known
    return name


def _without_repeats(name: str, rows: pd.DataFrame, tables: Sequence[Rows]) -> pd.DataFrame:
    """One body's rows in time order, each time once. Rows for one time must agree."""
    rows = rows.sort_values("time", kind="stable")
    values, is_new = rows.drop(columns="file"), rows["time"].diff() != 0
    repeats = np.flatnonzero(~is_new)
    agrees = np.isclose(values.iloc[repeats - 1], values.iloc[repeats], 1e-12, 0, equal_nan=True)
    for clash in repeats[~agrees.all(axis=1)][:1]:
        first, second = (
            f"{tables[file].source}, {rows.index.name or 'row'} {line}"
            for line, file in rows["file"].iloc[clash - 1 : clash + 1].items()
        )
        raise InputError(
            f"Conflicting duplicate rows: {name!r} has different values at the same time, "
            f"in {first} and in {second}. If these are separate bodies or runs, name them in a "
            "column 'body' or 'run'."
        )
    return values[is_new.to_numpy()]


def _track(name: str, rows: pd.DataFrame) -> Track:
    given = [(order, prefix) for order, prefix in enumerate(PREFIXES) if f"{prefix}x" in rows]
    vectors = {order: rows.filter(regex=f"^{prefix}[xyz]$").to_numpy() for order, prefix in given}
    sigmas = {order: rows[f"{p}sigma"].to_numpy() for order, p in given if f"{p}sigma" in rows}
    return Track(name, rows["time"].to_numpy(), vectors, sigmas)
