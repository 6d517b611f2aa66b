"""Tables as people save them, each as a DataFrame: the one reader of both commands."""

import csv
import os
import re
import warnings
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.parquet

from k2n.data.headings import NUMBER
from k2n.data.text import ENCODING, chunks, read_text
from k2n.errors import InputError

MAX_ROWS = 20_000_000
PARQUET_SUFFIXES = (".parquet", ".pq")
ASTROPY_FORMATS = {b"# %ECSV": "ecsv", b"Byte-by-byte Description": "cds"}
SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|median|std|st\.? ?dev|count|min|max)\W*", re.I
)


def read_table(path: str | Path, is_label: Callable[[str], bool] = lambda _: False) -> pd.DataFrame:
    """Read delimited text, Parquet, .xlsx or an astronomer's table, with units as in "x [km]".

    The index holds each row's line in the file, for messages, and `attrs["warnings"]` says what
    was left out. A column whose name `is_label` stays text, even where it looks like numbers.
    """
    path = readable(path)
    try:
        table = _read(path, is_label)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as CSV UTF-8, .xlsx or Parquet."
        ) from error
    except (pd.errors.ParserError, pyarrow.ArrowException, csv.Error) as error:
        cause = str(error).split("C error: ")[-1].strip().rstrip(".")
        raise InputError(f"Cannot read {path} as a table: {cause}.") from error
    table = _without_footer(table, path)
    if table.empty:
        raise InputError(f"{path} has no rows of data.")
    return table


def readable(path: str | Path) -> Path:
    """The path of a file that can be read, and read twice, which a pipe cannot."""
    if not (Path(path).is_file() and os.access(path, os.R_OK)):
        raise InputError(f"Cannot read {path}: there is no such file, or it may not be opened.")
    return Path(path)


def check_row_count(rows: int, source: object) -> None:
    """Refuse a table with more rows than the limit."""
    if rows > MAX_ROWS:
        raise InputError(
            f"{source} has more than {MAX_ROWS:,} rows, the limit. "
            "Use a shorter span, a longer step or fewer bodies."
        )


def _read(path: Path, is_label: Callable[[str], bool]) -> pd.DataFrame:
    if path.suffix.lower() == ".xlsx":
        return _read_workbook(path, is_label)
    with path.open("rb") as file:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            check_row_count(pyarrow.parquet.read_metadata(file).num_rows, path)
            table = pd.read_parquet(file)
            return _numbered(table.reset_index(drop=not any(table.index.names) or _repeats(table)))
        head = file.read(1 << 14)
        check_row_count(sum(chunk.count(b"\n") for chunk in chunks(file)) - 1, path)
        if kind := next((kind for sign, kind in ASTROPY_FORMATS.items() if sign in head), None):
            return _read_with_astropy(path, kind)
        return read_text(file, str(path), is_label)


def _repeats(table: pd.DataFrame) -> bool:
    """Whether the index is a column too, as trackpy's `frame` is."""
    return table.index.name in table.columns


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return table.rename(columns=lambda name: str(name).strip())


def _read_workbook(path: Path, is_label: Callable[[str], bool]) -> pd.DataFrame:
    """The first sheet that holds numbers, read as text since it is laid out as freely."""
    try:
        with warnings.catch_warnings(), pd.ExcelFile(path, engine="openpyxl") as book:
            warnings.simplefilter("ignore", UserWarning)  # About styles, which do not matter here.
            sheets = ((n, book.parse(n, header=None, na_filter=False)) for n in book.sheet_names)
            name, cells = next((s for s in sheets if _has_numbers(s[1])), ("", pd.DataFrame()))
    except Exception as error:  # A damaged workbook fails in zip, in XML or in openpyxl.
        raise InputError(f"Cannot read {path} as a workbook: {error}.") from error
    text = cells.replace(r"\s*[\r\n]\s*", " ", regex=True).to_csv(header=False, index=False)
    table = read_text(BytesIO(text.encode()), str(path), is_label).rename_axis("row")
    if len(book.sheet_names) > 1:
        table.attrs["warnings"].append(f"Only the sheet {name!r} of {path} was read.")
    return table


def _has_numbers(cells: pd.DataFrame) -> bool:
    return sum(map(bool, map(NUMBER.fullmatch, map(str, cells.tail(100).to_numpy().flat)))) > 2


def _read_with_astropy(path: Path, kind: str) -> pd.DataFrame:
    from astropy.io import ascii
    from astropy.utils.exceptions import AstropyWarning

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AstropyWarning)
            lines = path.read_text(ENCODING).splitlines()
            found = ascii.read(lines, format=kind, guess=False)
            table = found.to_pandas()
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError(f"Cannot read {path} as a table: {str(error).rstrip('.')}.") from error
    units = {name: str(getattr(found[name], "unit", None) or "") for name in found.colnames}
    return _numbered(table.rename(columns={n: f"{n} [{u}]" for n, u in units.items() if u}))


def _without_footer(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Leave out last rows that sum up the others, or that hold a note and nothing else."""
    notes = list(table.attrs.get("warnings", ()))
    while len(table) > 1 and table.shape[1] > 1:
        row = table.iloc[-1].dropna()
        words = [(name, cell) for name, cell in row.items() if isinstance(cell, str)]
        if not words or not (len(row) == 1 or SUMMARY.fullmatch(words[0][1].strip())):
            break
        if (table[words[0][0]] == words[0][1]).sum() > 1:  # Then it is some body's name.
            break
        where = f"{path}, {table.index.name} {table.index[-1]}"
        notes.append(f"{where}: left out, as {words[0][1][:40]!r} is no measurement.")
        table = table.iloc[:-1].infer_objects()
    table.attrs["warnings"] = notes
    return table
