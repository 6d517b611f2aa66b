"""Where a text table's names, units and data begin, judged from its first lines."""

import csv
import re
from statistics import median_high
from typing import NamedTuple

from k2n.data.error_bars import split_unit
from k2n.data.units import is_unit
from k2n.errors import InputError

SPACES = r"\s+"
LAST_LINES = 9  # A title may be longer than the data, so the usual row is judged from these.
NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eEdD][-+−]?\d+)?")
# A hash begins no comment in quotes, in "puck #1", or in a spreadsheet's "#N/A" or "#DIV/0!".
COMMENT = re.compile(r'("[^"\n]*")|(?:^|(?<=\s)(?!#\d))#(?!N/A|[A-Z/0]+[!?]).*', re.MULTILINE)
_WORD = re.compile(r'"[^"]*"|[^\s\[(]+(?:\s*[\[(][^\])]*[\])])?|[\[(][^\])]*[\])]')
_RULE = re.compile(r"[-=:+ ]*[-=]{3}[-=:+ ]*|-+")


class Heading(NamedTuple):
    separator: str
    names: list[str]
    """With any unit, as in "x [km]". A column that is not to be read has the name ""."""
    lines: int
    """How many lines come before the data."""
    rows: list[list[str]]
    """The cells of the first rows of data."""
    is_ruled: bool
    """Whether dashes underline the names, as in a table that VizieR writes."""


def heading_of(head: list[str], source: str) -> Heading:
    """Find the column names among a file's first lines, below any title or prose."""
    data = [COMMENT.sub(r"\1", line) for line in head]
    separator = _separator(data, source)
    rows = [cells(line, separator) for line in data]
    start, usual = _start(rows, source)
    # NumPy writes its line of names as a comment.
    above = {i: rows[i] if any(rows[i]) else _uncommented(head[i], separator) for i in range(start)}
    above = {i: row for i, row in above.items() if any(row) and not _numbers(row)}
    rules = [i for i, row in above.items() if all(map(_RULE.fullmatch, filter(None, row)))]
    worded = [i for i in above if i not in rules]
    full = [i for i in worded if _filled(above[i]) >= max(1, usual - 1)]
    if not full:
        raise InputError(
            f"{source} needs a line of column names above its data (line {start + 1})."
        )

    last, units = worded[-1], []
    is_ruled = last + 1 in rules
    is_vizier = is_ruled and separator != SPACES and any(rows[last - 1])
    if last - 1 in full and (is_vizier or _are_units(above[last])):
        line, units = last - 1, above[last]
    else:
        widest = max(map(_filled, rows[start:]))
        is_exact = {i: separator != SPACES or len(above[i]) == widest for i in full}
        line = max(full, key=lambda i: (is_exact[i], min(_filled(above[i]), widest), i))
    names = above[line]
    if separator == SPACES and len(names) > max(map(len, rows[start:])):
        names = _spaced_names(head[line], max(map(len, rows[start:])), f"{source}, line {line + 1}")
    first = max([line + bool(units), *rules]) + 1
    names = _distinct(names, above.get(line - 1, []), rows[first:], f"{source}, line {line + 1}")
    for number, row in enumerate(rows[first:], start=first + 1):
        if any(row[len(names) :]):
            raise InputError(f"{source}, line {number}: more values than there are column names.")
    if separator == SPACES and 0 < len(units) < len(names):  # A column of text has no unit.
        given = iter(units)
        units = [next(given, "") if NUMBER.fullmatch(cell) else "" for cell in rows[start]]
    for i, unit in enumerate(units[: len(names)]):
        if names[i] and not split_unit(names[i])[1] and (unit := unit.strip("[]()- ")):
            names[i] += f" [{unit}]"
    names += [""] * (max(map(len, rows[first:])) - len(names))  # For trailing separators.
    return Heading(separator, names, first, rows[first:], is_ruled)


def cells(line: str, separator: str) -> list[str]:
    """The cells of one line. Between spaces, a name keeps the unit after it."""
    if separator == SPACES:
        return [word.strip('"') for word in _WORD.findall(line)]
    found = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in found]


def _uncommented(line: str, separator: str) -> list[str]:
    return cells(line.lstrip("# "), separator)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _numbers(row: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row)


def _separator(lines: list[str], source: str) -> str:
    """The mark that most rows hold, or else white space."""
    filled = [line.strip(" \n") for line in lines if re.search(r"\d", line)][-LAST_LINES:]
    if not filled:
        raise InputError(f"{source} has no rows of data: a table of numbers is expected.")
    marks = (mark for mark in "\t;|," if median_high(line.count(mark) for line in filled) > 0)
    return next(marks, SPACES)


def _start(rows: list[list[str]], source: str) -> tuple[int, int]:
    """The first full row of data, and how many cells the usual row fills."""
    last = [row for row in rows if _numbers(row)][-LAST_LINES:]
    if not last:
        raise InputError(f"{source} is not a table of numbers.")
    filled, numbers = median_high(map(_filled, last)), median_high(map(_numbers, last))
    words = min(_filled(row) - _numbers(row) for row in last if _numbers(row) >= numbers)
    # Prose may hold numbers too, but among more words.
    like = (i for i, r in enumerate(rows) if numbers <= _numbers(r) >= _filled(r) - words - 1)
    return next(like), filled


def _are_units(row: list[str]) -> bool:
    named = [cell for cell in row if cell.strip("- ")]
    return sum(cell[0] in "[(" or is_unit(cell) for cell in named) > len(named) / 2


def _spaced_names(line: str, count: int, where: str) -> list[str]:
    """Names that hold single spaces, between wider ones."""
    names = re.split(r"\s{2,}", line.strip("# \t\n"))
    if len(names) != count:
        raise InputError(
            f"{where}: there are more names than the {count} values in each row. "
            "Write each name without spaces, or put commas between the columns."
        )
    return names


def _distinct(names: list[str], groups: list[str], rows: list[list[str]], where: str) -> list[str]:
    """Tell repeated names apart by the line above them, as Tracker needs; drop a mere copy."""
    repeated = {name for name in names if name and names.count(name) > 1}
    if repeated and _filled(groups) > 1:
        owners = [next(filter(None, groups[i::-1]), "") for i in range(len(names))]
        names = [
            f"{o} {n}".strip() if n in repeated else n for o, n in zip(owners, names, strict=True)
        ]
    distinct = []
    for i, name in enumerate(names):
        first = names.index(name)
        if name and first < i and any(row[i : i + 1] != row[first : first + 1] for row in rows):
            raise InputError(f"{where}: two columns are called {name!r}.")
        distinct.append(name if first == i else "")
    return distinct
