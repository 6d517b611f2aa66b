"""Units as people spell them in a column's name."""

import re
import warnings
from functools import cache
from typing import Any

from k2n.data.bundled import DAY_S
from k2n.errors import InputError

YEAR_S = 365.25 * DAY_S
SPELLINGS = {
    "s": ("sec", "secs", "seconds"),
    "min": ("mins", "minutes"),
    "h": ("hrs", "hours"),
    "d": ("days", "jd", "mjd"),
    "yr": ("yrs", "years", "y"),
    "m": ("metre", "metres", "meters"),
    "ft": ("feet",),
    "inch": ("in", "inches"),
    "pix": ("px", "pixels"),
    "deg": ("degrees",),
    "rad": ("radians",),
    "arcsec": ("arcsecs", "arcseconds"),
}
# What k2n itself writes needs no astropy, which is slow to load.
COMMON = {("d", "s"): DAY_S, ("m", "km"): 1e-3, ("m/s", "km/s"): 1e-3}


def size(unit: str, target: str) -> float | None:
    """How many of `target` make one `unit`, or None if it does not convert."""
    if not (unit and target):
        return None
    if unit.replace("^", "") == target or (unit, target) in COMMON:
        return COMMON.get((unit, target), 1.0)
    goal = _parsed(target)
    for found in (_parsed(unit), _parsed(unit.lower())):
        if found is not None and goal is not None and found.is_equivalent(goal):
            return float(found.to(goal))
    return None


def factor(unit: str, target: str, column: object, source: str) -> float:
    """What a column's values in `unit` are multiplied by to be in `target`."""
    found = 1.0 if unit == target else size(unit, target)
    if found is None:
        raise InputError(
            f"{source}: the unit [{unit}] of column {column!r} does not convert to {target}. "
            "Correct it, or remove every unit to work in the table's own."
        )
    return found


def has_no_size(unit: str) -> bool:
    """Whether a unit is the table's own: none, pixels, frames, or any unknown to astropy."""
    return not unit or _parsed(unit) is None or bool(size(unit, "pix"))


def is_unit(text: str) -> bool:
    """Whether a cell is more likely a unit than a column's name, as "m" is and "T" is not."""
    if len(text) == 1:
        return text in "msghdKVANJW%°Ω"
    return bool(re.fullmatch(r"°[CF]|counts|frames", text)) or _parsed(text) is not None


@cache
def _parsed(unit: str) -> Any:
    from astropy import units

    with units.imperial.enable(), warnings.catch_warnings():
        warnings.simplefilter("ignore", units.UnitsWarning)  # It frowns on "km/s/s".
        aliases = {word: units.Unit(name) for name, words in SPELLINGS.items() for word in words}
        with units.add_enabled_aliases(aliases):
            found = units.Unit(unit, parse_strict="silent")
    return None if isinstance(found, units.UnrecognizedUnit) else found
