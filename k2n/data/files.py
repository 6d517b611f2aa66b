"""Users' own data: trajectory tables and saved Horizons replies, as one `Trajectories`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from k2n.data.bundled import DAY_S
from k2n.data.cells import J2000_JD
from k2n.data.columns import BODY_COLUMNS, rows_of
from k2n.data.horizons import VectorTable, is_horizons, read_horizons
from k2n.data.sky import SkyTable
from k2n.data.sky_columns import is_sky, sky_table
from k2n.data.snapshots import assemble
from k2n.data.tables import check_row_count, read_table, readable
from k2n.data.tracks import gather
from k2n.data.trajectories import Trajectories
from k2n.errors import InputError
from k2n.progress import track

Paths: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str]]


def read_trajectories(
    source: Paths | pd.DataFrame, max_snapshots: int = 20000, seed: int = 0
) -> Trajectories:
    """Read a path, several paths, a folder of files or a DataFrame.

    A table has one row for each body and time, with the columns
    `time,body,x,y[,z][,vx,vy[,vz]][,ax,ay[,az]]`, each with a unit as in `x [km]` or all without.
    A file may also be a vector table saved from JPL Horizons. Whatever is not given is derived,
    and whatever is given is checked. At most `max_snapshots` random snapshots are returned, the
    last tenth of them held out. A body whose acceleration cannot be trusted is named in `warnings`.
    """
    data = read_observations(source, max_snapshots, seed)
    if isinstance(data, SkyTable):
        raise InputError(f"{data.source} holds offsets on the sky, and this needs trajectories.")
    return data


def read_observations(
    source: Paths | pd.DataFrame, max_snapshots: int = 20000, seed: int = 0
) -> Trajectories | SkyTable:
    """Read trajectories as `read_trajectories` does, or a sky table if the columns are those."""
    if isinstance(source, pd.DataFrame):
        name = "the table"
        found = [(name, _checked(source, name))]
    else:
        paths = _paths(source)
        name = str(paths[0]) + f" and {len(paths) - 1} more" * (len(paths) > 1)
        found = _read_files(paths, name)
    if any(is_sky(table) for _, table in found):
        return sky_table(found, name)
    tables = [rows_of(table, path) for path, table in found]
    del found
    tracks, warnings = gather(tables, name)
    has_units, is_dated = tables[0].has_units, tables[0].is_dated
    del tables  # The rows take as much memory again as the tracks.

    start = min(track.times[0] for track in tracks) if is_dated else 0.0
    tracks = [replace(track, times=track.times - start) for track in tracks]
    data = assemble(tracks, name, max_snapshots, seed)
    return replace(
        data,
        has_units=has_units,
        epoch_jd=float(J2000_JD + start / DAY_S) if is_dated else None,
        warnings=(*warnings, *data.warnings),
    )


def _checked(table: pd.DataFrame, name: str) -> pd.DataFrame:
    check_row_count(len(table), name)
    if set(table.index.names) - {None, "line", "row", *table.columns}:
        table = table.reset_index()
    if table.empty:
        raise InputError(f"{name} has no rows of data.")
    return table


def _paths(source: Paths) -> list[Path]:
    paths = []
    for path in map(Path, [source] if isinstance(source, str | PathLike) else source):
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
            tables.append((str(path), read_table(path, labels=BODY_COLUMNS)))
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
