"""A column's cells as numbers or times, refused at the first that is neither."""

import re

import numpy as np
import pandas as pd

from k2n.arrays import Array
from k2n.errors import InputError

J2000_JD, J2000 = 2451545.0, pd.Timestamp("2000-01-01 12:00", tz="UTC")


def times_in(column: pd.Series, source: str) -> tuple[Array, bool, bool]:
    """Times as numbers; whether they are seconds from dates or durations; whether from dates."""
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy(), True, False
    if pd.api.types.is_numeric_dtype(column) or re.fullmatch(
        r"-?\d*[.,]?\d+([eE].*)?", str(column.iloc[0])
    ):
        return numbers_in(column, source), False, False
    codes, distinct = pd.factorize(column)
    dates = pd.to_datetime(pd.Index(distinct.tolist()), format="ISO8601", utc=True, errors="coerce")
    advice = "is neither a number nor an ISO date such as 2010-01-31T12:00 (1678 to 2261)"
    check_cells(column, dates.isna()[codes], source, advice)
    seconds = (dates.as_unit("us") - J2000.as_unit("us")) / pd.Timedelta(seconds=1)
    return seconds.to_numpy()[codes], True, True


def numbers_in(column: pd.Series, source: str, scale: float = 1.0) -> Array:
    if not pd.api.types.is_numeric_dtype(column):
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        check_cells(column, (parsed.isna() & column.notna()).to_numpy(), source, "is not a number")
        column = parsed
    values = column.to_numpy(dtype=float, na_value=np.nan)
    # A value's square must not overflow.
    check_cells(column, np.abs(values) > 1e100, source, "is infinite or too large")
    return values if scale == 1 else values * scale


def check_cells(column: pd.Series, is_bad: Array, source: str, fault: str) -> None:
    """Refuse a column at its first bad cell."""
    if is_bad.any():
        line, value = next(iter(column[is_bad].items()))
        cell = "the cell" if pd.isna(value) else repr(str(value)[:40])
        where = f"{source}, {column.index.name or 'row'} {line}"
        raise InputError(f"{where}: {cell} in column {column.name!r} {fault}.")
