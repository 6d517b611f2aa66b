"""Users' own observations: trajectory tables, sky tables, saved Horizons replies and arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from k2n.data.bundled import DAY_S
from k2n.data.cells import J2000_JD
from k2n.data.columns import Rows, rows_by_body
from k2n.data.horizons import VectorTable, is_horizons, read_horizons
from k2n.data.names import columns_of, is_counter, is_label
from k2n.data.sky import SkyTable
from k2n.data.sky_columns import is_sky, sky_table
from k2n.data.snapshots import assemble
from k2n.data.tables import check_row_count, read_table, readable
from k2n.data.tracks import gather
from k2n.data.trajectories import Trajectories
from k2n.errors import InputError
from k2n.progress import track

Paths: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str]]
Source: TypeAlias = Paths | pd.DataFrame | tuple[ArrayLike, ArrayLike]


def read_trajectories(source: Source, max_snapshots: int = 20000, seed: int = 0) -> Trajectories:
    """Read a path, several paths, a folder of files, a DataFrame or `(times, positions)`.

    A table has the columns `time,body,x,y[,z][,vx,vy[,vz]][,ax,ay[,az]]`, with units as in `x [km]`
    or without; docs/formats.md lists the other layouts. A file may also be a vector table saved
    from JPL Horizons. `positions` has shape (times, bodies, 2 or 3).

    Whatever is not given is derived,
    and whatever is given is checked. At most `max_snapshots` random snapshots are returned, the
    last tenth of them held out. A body whose acceleration cannot be trusted is named in `warnings`.
    """
    data = read_observations(source, max_snapshots, seed)
    if isinstance(data, SkyTable):
        raise InputError(f"{data.source} holds offsets on the sky, and this needs trajectories.")
    return data


def read_observations(
    source: Source, max_snapshots: int = 20000, seed: int = 0
) -> Trajectories | SkyTable:
    """Read trajectories as `read_trajectories` does, or a sky table if the columns are those."""
    found, name = _tables(source)
    warnings = [note for _, table in found for note in table.attrs.get("warnings", ())]
    labels = dict.fromkeys(label for _, table in found for label in table.columns)
    data: Trajectories | SkyTable
    if any(is_sky(table, path) for path, table in found):
        data, used = sky_table(found, name)
    else:
        time = columns_of(found[0][1].columns, found[0][0]).get("time")
        if time and is_counter(time):
            warnings.append(f"Time is counted by the column {time.label!r}, so that is its unit.")
        tables = _rows(found)
        used = {label for table in tables for label in table.used}
        data = _trajectories(tables, name, max_snapshots, seed)
    if ignored := [repr(label) for label in labels if label not in used]:
        warnings.append(
            f"Columns not used: {', '.join(ignored[:20])}{', ...' * (len(ignored) > 20)}."
        )
    return replace(data, warnings=(*warnings, *data.warnings))


def _tables(source: Source) -> tuple[list[tuple[str, pd.DataFrame]], str]:
    """Each table with its file's name, and a name for them all."""
    items: list[Any] = [source] if isinstance(source, str | PathLike) else list(source)
    if isinstance(source, pd.DataFrame):
        name, found = "the table", [("the table", _checked(source, "the table"))]
    elif not all(isinstance(item, str | PathLike) for item in items):
        name, found = "the arrays", [("the arrays", _table_of_arrays(items))]
    else:
        paths = _paths(items)
        name = str(paths[0]) + f" and {len(paths) - 1} more" * (len(paths) > 1)
        found = _read_files(paths, name)
    # A column with no values counts as absent.
    return [
        (path, t.dropna(axis=1, how="all") if t.iloc[0].hasnans else t) for path, t in found
    ], name


def _rows(found: list[tuple[str, pd.DataFrame]]) -> list[Rows]:
    """The tables as numbers. Each is let go once it is converted, to save memory."""
    is_distinct = len({Path(path).stem for path, _ in found}) == len(found)
    tables: list[Rows] = []
    while found:
        path, table = found.pop(0)
        body = Path(path).stem if is_distinct else path
        tables += rows_by_body(table, path, body, tables[0].units if tables else None)
    return tables


def _trajectories(tables: list[Rows], name: str, max_snapshots: int, seed: int) -> Trajectories:
    runs, warnings = gather(tables, name)
    units, is_dated = tables[0].units, tables[0].is_dated
    tables.clear()  # The rows take as much memory again as the tracks.
    start = min(track.times[0] for track in runs[0]) if is_dated else 0.0
    runs = [[replace(track, times=track.times - start) for track in run] for run in runs]
    data = assemble(runs, name, max_snapshots, seed)
    return replace(
        data,
        has_units=units.known,
        length_unit=units.length,
        time_unit=units.time,
        epoch_jd=float(J2000_JD + start / DAY_S) if is_dated else None,
        warnings=(*warnings, *data.warnings),
    )


def _checked(table: pd.DataFrame, name: str) -> pd.DataFrame:
    check_row_count(len(table), name)
    if set(table.index.names) - {None, "line", "row", *table.columns}:
        table = table.reset_index()
    if table.empty:
        raise InputError(f"{name} has no rows of data.")
    # Two levels of names, such as ("sun", "x"), make a wide table.
    labels = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in table]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"{name} has two columns called {repeated[0]!r}.")
    table = table.copy(deep=False)
    table.columns, table.attrs = pd.Index(labels), {}
    return table


def _table_of_arrays(arrays: Sequence[Any]) -> pd.DataFrame:
    """The long table of `(times, positions)`, with the units of astropy's quantities."""
    shapes = [getattr(array, "shape", None) or np.array(array, object).shape for array in arrays]
    if [len(shape) for shape in shapes] != [1, 3] or shapes[1][::2] not in [
        (*shapes[0], d) for d in (2, 3)
    ]:
        raise InputError(
            "Give paths, a DataFrame, or (times, positions) with the shapes (times,) and "
            f"(times, bodies, 2 or 3). These have the shapes {', '.join(map(str, shapes[:3]))}."
        )
    count, bodies, dimensions = shapes[1]
    check_row_count(count * bodies, "the arrays")
    time, length = (f" [{array.unit}]" if hasattr(array, "to_value") else "" for array in arrays)
    times, positions = map(np.asarray, arrays)
    table = pd.DataFrame(
        positions.reshape(-1, dimensions), columns=[a + length for a in "xyz"[:dimensions]]
    )
    table[f"time{time}"], table["body"] = np.repeat(times, bodies), np.tile(range(bodies), count)
    return _checked(table, "the arrays")


def _paths(given: Iterable[str | PathLike[str]]) -> list[Path]:
    paths = []
    for path in map(Path, given):
        paths += sorted(filter(Path.is_file, path.glob("[!.]*"))) if path.is_dir() else [path]
    if not paths:
        raise InputError("There are no files to read.")
    return [readable(path) for path in paths]


def _read_files(paths: Sequence[Path], name: str) -> list[tuple[str, pd.DataFrame]]:
    tables: list[tuple[str, pd.DataFrame]] = []
    replies: list[tuple[Path, VectorTable]] = []
    for path in track(paths, "Reading"):
        if is_horizons(path):
            replies += [(path, reply) for reply in read_horizons(path)]
        else:
            tables.append((str(path), read_table(path, is_label)))
        sizes = [len(table) for _, table in tables] + [len(r.table) for _, r in replies]
        check_row_count(sum(sizes), name)
    if tables and replies:
        raise InputError(
            f"{replies[0][0]} is a Horizons table but {tables[0][0]} is not, so their origins "
            "and axes may differ. Give files of one kind."
        )
    return tables or _tables_of_replies(replies)


def _tables_of_replies(
    replies: Sequence[tuple[Path, VectorTable]],
) -> list[tuple[str, pd.DataFrame]]:
    """Horizons tables about one centre, with the centre itself added if it is a body."""
    first_path, first = replies[0]
    for path, reply in replies:
        if (reply.centre, reply.frame) != (first.centre, first.frame):
            raise InputError(
                f"The Horizons tables have mixed centres or frames: {first_path} is centred on "
                f"{first.centre} ({first.frame}), and {path} on {reply.centre} ({reply.frame}). "
                "Download them all with one centre."
            )
    tables = [(str(path), reply.table) for path, reply in replies]
    if not all(table.shape[1] == first.table.shape[1] for _, table in tables):
        tables = [(path, table.iloc[:, :5]) for path, table in tables]  # Some have positions only.
    if first.is_centred_on_body and all(reply.target != first.centre for _, reply in replies):
        times = pd.concat([table["time [d]"] for _, table in tables]).drop_duplicates()
        origin = pd.DataFrame(0.0, times.index, tables[0][1].columns)
        origin["time [d]"], origin["body"] = times.to_numpy(), first.centre
        tables.append((str(first_path), origin))
    return tables
