"""Pick the target and the inputs of `k2n fit` out of a user's table."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from k2n.arrays import Array
from k2n.data.error_bars import error_bars, without_unit
from k2n.data.headings import NUMBER
from k2n.data.tables import read_table
from k2n.errors import InputError

FEWEST_ROWS, MOST_INPUTS, MOST_ROWS = 5, 8, 20_000
MAGNITUDES = 1e-60, 1e60  # Products of several values must stay within floating point.


class Rows(NamedTuple):
    """Complete rows of numbers, with the inputs keyed by their columns' names."""

    inputs: dict[str, Array]
    target: Array
    sigma: Array  # The target's error bars; zeros if none were given.
    lines: Array  # Each row's line in the file, or its label in a DataFrame.

    def take(self, index: Array) -> "Rows":
        """The rows that `index` picks."""
        inputs = {name: x[index] for name, x in self.inputs.items()}
        return Rows(inputs, self.target[index], self.sigma[index], self.lines[index])

    @property
    def columns(self) -> Array:
        """The inputs as (inputs, rows)."""
        return np.array(list(self.inputs.values()))


def read_rows(
    table: str | Path | pd.DataFrame,
    target: str,
    inputs: Sequence[str] | None,
    sigma: str | float | None,
    seed: int,
    mentioned: Collection[str] = (),
) -> tuple[Rows, str, list[str]]:
    """The usable rows, the target's full name, and warnings about what was left out.

    Columns that a typed formula has `mentioned` are inputs, and by default the only ones.
    """
    is_frame = isinstance(table, pd.DataFrame)
    source = "The table" if is_frame else str(table)
    frame = (table if isinstance(table, pd.DataFrame) else read_table(table)).rename(columns=str)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{source} has two columns called {repeated!r}.")
    target = _column(frame, target, source)
    warnings = [] if is_frame else list(frame.attrs["warnings"])
    asked = [inputs] if isinstance(inputs, str) else inputs or []
    names = list(dict.fromkeys(_column(frame, name, source) for name in asked))
    free = [name for name in frame.columns if name not in (target, *names)]
    bars = [name for name in error_bars(frame.columns, target) + error_bars(free) if name in free]
    bars = [name for name in bars if _is_numeric(frame[name])][:1]
    if sigma is not None and str(sigma) not in frame and NUMBER.fullmatch(str(sigma)):
        frame[sigma := str(sigma)] = _one_error_bar(str(sigma))
    bars = [_column(frame, str(sigma), source)] if sigma else bars
    typed = [name for name in frame.columns if {name, without_unit(name)} & set(mentioned)]
    names += [name for name in typed if name not in names]
    if not names:
        unused = {bar for name in (None, *frame.columns) for bar in error_bars(frame.columns, name)}
        if unused := unused - {target, *bars}:
            warnings.append(
                f"Not used, as they are named like error bars: {_listed(sorted(unused))}."
            )
        others = [name for name in free if name not in (*unused, *bars)]
        names = [name for name in others if _is_numeric(frame[name])]
        if skipped := [name for name in others if name not in names]:
            warnings.append(f"Not used, as they do not hold numbers: {_listed(skipped)}.")
    if target in names:
        raise InputError(f"The column {target!r} cannot be both the target and an input.")
    if {target, *names} & set(bars):
        raise InputError(f"The error bars {bars[0]!r} cannot be the target or an input too.")
    units = {name.removeprefix(without_unit(name)).strip(" []()") for name in (target, *bars)}
    if len(units - {""}) > 1:
        raise InputError(f"Give the error bars {bars[0]!r} in the unit of {target!r}.")
    if len(names) > MOST_INPUTS:
        raise InputError(
            f"{len(names)} inputs are too many: the limit is {MOST_INPUTS}. Choose with --inputs."
        )

    values = np.array([_numbers(frame[name], source) for name in (target, *names, *bars)])
    for name, column in zip((target, *names, *bars), values, strict=True):
        if np.isnan(column).all():
            raise InputError(f"{source}: the column {name!r} is empty.")
    complete = np.flatnonzero(np.isfinite(values).all(axis=0))
    if len(complete) < FEWEST_ROWS:
        raise InputError(
            f"{source} has {len(complete)} complete rows, and a fit needs at least {FEWEST_ROWS}."
        )
    if len(complete) < len(frame):
        lost = len(frame) - len(complete)
        warnings.append(f"Left out for a missing or infinite value: {lost} of {len(frame)} rows.")
    if len(complete) > MOST_ROWS:
        warnings.append(f"{MOST_ROWS:,} random rows of the {len(complete):,} were used.")
        complete = np.random.default_rng(seed).choice(complete, MOST_ROWS, replace=False)
    complete = complete[np.lexsort(values[:, complete])]  # The order of the rows must not matter.
    y, *columns = values[:, complete]
    labels = frame.index.to_numpy() if frame.index.dtype.kind in "iu" else np.arange(len(frame))
    lines, errors = labels[complete], columns.pop() if bars else np.zeros(len(y))
    if bars and errors.min() <= 0:
        raise InputError(
            f"{source}, {frame.index.name or 'row'} {lines[errors.argmin()]}: the error bar in "
            f"{bars[0]!r} is not positive. If they are no error bars, name the column in --inputs."
        )

    varying = {
        name: x for name, x in zip(names, columns, strict=True) if np.ptp(x) or name in typed
    }
    if not varying:
        raise InputError(f"{source} has no input column of numbers that vary, besides {target!r}.")
    if fixed := [name for name in names if name not in varying]:
        warnings.append(f"Not used, as they never vary: {_listed(fixed)}.")
    return Rows(varying, y, errors, lines), target, warnings


def _one_error_bar(text: str) -> float:
    value = float(pd.to_numeric(text, errors="coerce"))
    if not value > 0:
        raise InputError(f"An error bar for every row must be a number above zero, not {text}.")
    return value


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")


def _column(frame: pd.DataFrame, name: str, source: str) -> str:
    """The column meant: spelled exactly, or the only one that differs by its unit or its case."""
    name = str(name)
    bare = frame.columns.map(without_unit)
    wanted = name.strip().lower()
    alike = (frame.columns.str.lower() == wanted) | (bare.str.lower() == wanted)
    for matches in (frame.columns == name, bare == name, alike):
        if matches.sum() == 1:
            return str(frame.columns[matches][0])
    problem = "more than one column like" if alike.any() else "no column"
    raise InputError(f"{source} has {problem} {name!r}. It has {_listed(list(frame.columns))}.")


def _is_numeric(column: pd.Series) -> bool:
    """Whether most of a column is numbers. A stray word is then an error, not a reason to skip."""
    head = column.dropna().head(1000)
    return (
        column.dtype.kind in "biufO" and pd.to_numeric(head, errors="coerce").notna().mean() > 0.5
    )


def _numbers(column: pd.Series, source: str) -> Array:
    if column.dtype.kind not in "biufO":
        raise InputError(f"{source}: the column {column.name!r} must hold plain real numbers.")
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    is_text = np.isnan(values) & column.notna().to_numpy()
    if is_text.any():
        row = int(is_text.argmax())
        raise InputError(
            f"{source}, {column.index.name or 'row'} {column.index[row]}: "
            f"{str(column.iloc[row])[:40]!r} in the column {column.name!r} is not a number."
        )
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if largest and not MAGNITUDES[0] <= largest <= MAGNITUDES[1]:
        raise InputError(
            f"{source}: the column {column.name!r} reaches {largest:.3g}. Change its unit so that "
            f"its largest value lies between {MAGNITUDES[0]:g} and {MAGNITUDES[1]:g}."
        )
    return values
