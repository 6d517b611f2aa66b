"""From rows in any order to one track for each body, with no time given twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from unicodedata import normalize

import numpy as np

from k2n.arrays import Array
from k2n.data.columns import Rows
from k2n.data.smoothing import roughness
from k2n.errors import InputError

MAX_BODIES = 200
MIN_ROWS = 30


@dataclass(frozen=True, eq=False)
class Track:
    """One body's measurements, in time order."""

    name: str
    times: Array
    vectors: dict[str, Array]
    """Positions, and velocities and accelerations where given, each (times, dimensions)."""


def gather(tables: Sequence[Rows], source: str) -> tuple[list[Track], list[str]]:
    """Every body's track, in order of first appearance, and warnings about rows left out."""
    _check_alike(tables)
    parts: dict[str, list[tuple[Rows, Array]]] = defaultdict(list)
    for table in tables:
        for name, rows in _bodies(table):
            parts[_spelling(name, table.times, rows, parts)].append((table, rows))
            _check_body_count(len(parts), source)
    tracks = [_track(name, pieces) for name, pieces in parts.items()]
    warnings = []
    for index, track in enumerate(tracks):
        blanks = [np.isnan(np.einsum("td->t", values)) for values in track.vectors.values()]
        if (is_blank := reduce(np.logical_or, blanks)).any():
            tracks[index] = _take(track, ~is_blank)
            warnings.append(f"{track.name} ({is_blank.sum()})")
    for track in tracks:
        if len(track.times) < MIN_ROWS:
            raise InputError(
                f"{source}: {track.name!r} has {len(track.times)} complete row(s), "
                f"and each body needs at least {MIN_ROWS}."
            )
    return tracks, [f"Rows with empty cells were left out: {', '.join(warnings)}."] * bool(warnings)


def on_regular_clock(tracks: Sequence[Track]) -> tuple[list[Track], Array]:
    """The tracks with any rounding taken out of their times, and all their times together.

    A Julian date resolves 40 microseconds, in which Earth moves a metre: enough to spoil a second
    derivative. Times close to a regular grid are moved onto it, if the paths come out smoother.
    """
    times = tracks[0].times
    if not all(np.array_equal(times, track.times) for track in tracks):
        times = np.unique(np.concatenate([track.times for track in tracks]))
    gaps = np.diff(times)
    usual = np.median(gaps)
    ticks = np.append(0, np.cumsum(np.round(gaps / np.mean(gaps[gaps <= 1.5 * usual]))))
    step = (times[-1] - times[0]) / ticks[-1]
    grid = times[0] + step * ticks
    if not 0 < np.max(np.abs(grid - times)) < 0.2 * step or not np.all(np.diff(ticks)):
        return list(tracks), times

    def log_roughness(candidates: Sequence[Track]) -> float:
        sizes = [roughness(track.times, track.vectors["positions"]) for track in candidates]
        return float(np.sum(np.log(np.array(sizes) + 1e-300)))

    moved = [
        replace(
            track,
            times=grid if len(track.times) == len(grid) else grid[times.searchsorted(track.times)],
        )
        for track in tracks
    ]
    return (moved, grid) if log_roughness(moved) < log_roughness(tracks) else (list(tracks), times)


def _check_alike(tables: Sequence[Rows]) -> None:
    def form(table: Rows) -> str:
        return (
            f"{len(table.vectors['positions'])}-dimensional {' and '.join(table.vectors)}, "
            f"{'with' if table.has_units else 'without'} units, "
            f"at {'dates' if table.is_dated else 'plain times'}"
        )

    for table in tables[1:]:
        if form(table) != form(tables[0]):
            raise InputError(
                f"The files do not go together: {tables[0].source} has {form(tables[0])}; "
                f"{table.source} has {form(table)}."
            )


def _check_body_count(count: int, source: str) -> None:
    if count > MAX_BODIES:
        raise InputError(f"{source} has more than {MAX_BODIES} bodies, the limit.")


def _bodies(table: Rows) -> Iterator[tuple[str, Array]]:
    """Each name in a table, with the rows that carry it."""
    codes, names = table.bodies.codes, table.bodies.categories
    _check_body_count(len({str(name).strip().casefold() for name in names}), table.source)
    ends = np.cumsum(np.bincount(codes, minlength=len(names)))
    groups = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    for name, rows in sorted(zip(names, groups, strict=True), key=lambda pair: pair[1][0]):
        yield normalize("NFC", str(name).strip()), rows


def _spelling(
    name: str, times: Array, rows: Array, parts: dict[str, list[tuple[Rows, Array]]]
) -> str:
    """An earlier name that differs only in case, unless the two are seen at the same time."""
    for known, pieces in parts.items():
        if name not in parts and known.casefold() == name.casefold():
            known_times = np.concatenate([table.times[own] for table, own in pieces])
            if not np.isin(times[rows], known_times).any():
                return known
    return name


def _track(name: str, pieces: list[tuple[Rows, Array]]) -> Track:
    times = np.concatenate([table.times[rows] for table, rows in pieces])
    vectors = {
        kind: np.concatenate(
            [[axis[rows] for axis in table.vectors[kind]] for table, rows in pieces], axis=1
        ).T
        for kind in pieces[0][0].vectors
    }
    track = Track(name, times, vectors)
    if np.all(np.diff(times) > 0):
        return track
    order = np.argsort(times, kind="stable")
    track = _take(track, order)
    repeats = np.flatnonzero(np.diff(track.times) == 0)
    for values in track.vectors.values():
        agrees = np.isclose(values[repeats], values[repeats + 1], 1e-12, 0, equal_nan=True)
        if not agrees.all():
            clash = repeats[np.argmin(agrees.all(axis=1))]
            first, second = (_where(pieces, row) for row in order[clash : clash + 2])
            raise InputError(
                f"Conflicting duplicate rows: {name!r} has different values at the same time, "
                f"in {first} and in {second}."
            )
    return _take(track, np.append(True, np.diff(track.times) > 0))


def _take(track: Track, rows: Array) -> Track:
    return Track(track.name, track.times[rows], {k: v[rows] for k, v in track.vectors.items()})


def _where(pieces: list[tuple[Rows, Array]], row: int) -> str:
    """The file and line of a track's row."""
    ends = np.cumsum([len(rows) for _, rows in pieces])
    piece = int(np.searchsorted(ends, row, side="right"))
    table, rows = pieces[piece]
    return f"{table.source}, {table.lines.name or 'row'} {table.lines[rows[row - ends[piece]]]}"
