"""Delimited text as a DataFrame: pandas parses it, once told how its numbers are written."""

import re
import warnings
from collections.abc import Callable, Iterator
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import BinaryIO

import numpy as np
import pandas as pd

from k2n.data.headings import COMMENT, NUMBER, SPACES, Heading, cells, heading_of
from k2n.errors import InputError

ENCODING = "utf-8-sig"
HEAD_LINES = 2000
MISSING = ["", "NaN", "nan", "NAN", "-nan", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "-", "--"]


def chunks(file: BinaryIO) -> Iterator[bytes]:
    """A whole file, a piece at a time."""
    file.seek(0)
    return iter(lambda: file.read(1 << 20), b"")


def read_text(file: BinaryIO, source: str, is_label: Callable[[str], bool]) -> pd.DataFrame:
    """The table in a file, indexed by line, with what was doubtful in `attrs["warnings"]`."""
    head = _lines(file, HEAD_LINES)
    heading = heading_of(head, source)
    separator, names, skipped = heading[:3]
    labels = [i for i, name in enumerate(names) if is_label(name)]
    decimal, notes = _decimal_mark(heading, labels, source)
    if sum(chunk.count(b"#") for chunk in chunks(file)) > "".join(head[:skipped]).count("#"):
        # pandas would cut a line at any hash.
        file = BytesIO(COMMENT.sub(r"\1", "".join(_lines(file))).encode())
    file.seek(0)
    with warnings.catch_warnings():
        # Text among numbers is for the caller to report, with its line.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        text = TextIOWrapper(file, ENCODING)
        table = pd.read_csv(
            _after(text, skipped),
            sep=separator,
            decimal=decimal,
            names=range(len(names)),
            dtype=dict.fromkeys(labels, "category"),
            na_values={i: [""] if i in labels else MISSING for i in range(len(names))},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
        text.detach()
    table.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(table), name="line")
    if table[0].hasnans:
        table = table.dropna(how="all")
    if separator == SPACES and table.iloc[:, -1].hasnans:
        table = _with_gaps(table, _lines(file), source, notes)
    for i in table.select_dtypes(["object", "string"]):
        table[i] = _respelled(table[i], decimal)
    table.columns = pd.Index(names)
    if "" in names:
        del table[""]
    table.attrs["warnings"] = notes
    return table


def _lines(file: BinaryIO, count: int | None = None) -> list[str]:
    file.seek(0)
    text = TextIOWrapper(file, ENCODING)
    lines = list(islice(text, count))
    text.detach()
    return lines


def _after(text: TextIOWrapper, lines: int) -> TextIOWrapper:
    """Skip lines, where pandas would skip rows and so follow a stray quote in a title."""
    for _ in range(lines):
        text.readline()
    return text


def _grouped(mark: str) -> str:
    """The pattern of a whole number with `mark` between its thousands."""
    return rf"[-+−]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+"


def _decimal_mark(heading: Heading, labels: list[int], source: str) -> tuple[str, list[str]]:
    """The point or the comma, by the numbers in which it cannot mark thousands; and any doubt."""
    numbers = [
        (line, cell)
        for line, row in enumerate(heading.rows, start=heading.lines + 1)
        for i, cell in enumerate(row)
        if i not in labels and NUMBER.fullmatch(cell)
    ]
    marked = [
        (line, cell, max(".,", key=cell.rfind)) for line, cell in numbers if re.search("[.,]", cell)
    ]
    sure = [
        mark
        for _, cell, mark in marked
        if cell.count(mark) == 1 and not re.fullmatch(_grouped(mark), cell)
    ]
    sure += [
        ".,"[mark == "."]
        for _, cell, mark in marked
        if re.fullmatch(_grouped(mark), cell) and cell.count(mark) > 1
    ]
    if sure or not marked or heading.is_ruled:
        return max(".,", key=sure.count), []
    line, cell, mark = marked[0]
    marks = {mark for *_, mark in marked}
    # Semicolons stand between values where the comma is the decimal mark; commas, where it is not.
    if marks == {"," if heading.separator == ";" else "."}:
        is_doubtful = heading.separator == "\t" and any(cell.isdigit() for _, cell in numbers)
        note = f"{source}, line {line}: the point in {cell!r} was taken to mark decimals."
        return mark, [note] * is_doubtful
    raise InputError(
        f"{source}, line {line}: the {'point' if mark == '.' else 'comma'} in {cell!r} could mark "
        "decimals or thousands. Write numbers with a decimal point and no marks between "
        "thousands, and put commas between the columns."
    )


def _respelled(column: pd.Series, decimal: str) -> pd.Series:
    """A column with the numbers that pandas left as text converted: 1,234.5, −2 or 1.0D+03."""
    if not column.dropna().head(1000).astype(str).str.match(r"\s*[-+−]?[.,]?\d").any():
        return column
    other = ".,"[decimal == "."]
    whole = _grouped(other + " '’\u00a0\u202f")
    pattern = re.compile(rf"({whole}|[-+−]?\d*)([{decimal}]\d*)?([eEdD][-+−]?\d+)?")
    plain = str.maketrans(f"{decimal}−dD", ".-ee", other + " '’\u00a0\u202f")

    def number(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        if (cell := cell.strip()) in MISSING:
            return np.nan
        is_number = pattern.fullmatch(cell) and re.match(r"[-+−]?[.,]?\d", cell)
        return float(cell.translate(plain)) if is_number else cell

    codes, distinct = pd.factorize(column)
    values = np.array([*map(number, distinct), np.nan], dtype=object)
    return pd.Series(values[codes], column.index).infer_objects()


def _with_gaps(
    table: pd.DataFrame, lines: list[str], source: str, notes: list[str]
) -> pd.DataFrame:
    """Between spaces, values slide into an empty cell. Put each under its column, if aligned."""
    rows = {line: COMMENT.sub(r"\1", lines[line - 1]).expandtabs() for line in table.index}
    short = [
        n
        for n in table.index[table.iloc[:, -1].isna()]
        if len(cells(rows[n], SPACES)) < table.shape[1]
    ]
    if not short:
        return table
    is_used = np.zeros(max(map(len, rows.values())) + 1, bool)
    for text in islice(rows.values(), HEAD_LINES):
        is_used[[i for i, letter in enumerate(text) if not letter.isspace()]] = True
    starts = np.flatnonzero(np.diff(is_used, prepend=False))[::2]
    table, lost = table.astype(object), []
    for line in short:
        places = (
            starts.searchsorted([w.start() for w in re.finditer(r"\S+", rows[line])], "right") - 1
        )
        if len(starts) == table.shape[1] and np.all(np.diff(places, prepend=-1) > 0):
            values = table.loc[line].to_numpy()[: len(places)].copy()
            table.loc[line] = np.nan
            table.loc[line, places] = values
        else:
            lost.append(line)
    if lost:
        notes.append(
            f"{source}: left out {len(lost)} row(s) with too few values, from line {lost[0]}, "
            "since nothing shows which is missing."
        )
    return table.drop(index=lost).infer_objects()
