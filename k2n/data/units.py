"""Units as people spell them in a column's name."""

import warnings

from k2n.data.bundled import DAY_S
from k2n.errors import InputError

YEAR_S = 365.25 * DAY_S
SPELLINGS = {
    "s": ("sec", "secs", "seconds"),
    "min": ("mins", "minutes"),
    "h": ("hrs", "hours"),
    "d": ("days", "jd", "mjd"),
    "yr": ("yrs", "years"),
    "m": ("metre", "metres", "meters"),
    "deg": ("degrees",),
    "rad": ("radians",),
    "arcsec": ("arcsecs", "arcseconds"),
}


def size(unit: str, target: str) -> float | None:
    """How many of `target` make one `unit`, or None if it does not convert."""
    if unit.lower().replace("^", "") == target or (unit, target) == ("d", "s"):
        return DAY_S if unit == "d" else 1.0  # What k2n itself writes needs no astropy.
    from astropy import units

    aliases = {word: units.Unit(name) for name, words in SPELLINGS.items() for word in words}
    with units.add_enabled_aliases(aliases), warnings.catch_warnings():
        warnings.simplefilter("ignore", units.UnitsWarning)  # It frowns on "km/s/s".
        for spelling in (unit, unit.lower()):
            parsed = units.Unit(spelling, parse_strict="silent")
            if parsed.is_equivalent(target):
                return float(parsed.to(target))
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
