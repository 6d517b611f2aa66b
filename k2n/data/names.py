"""What the columns of a table of motion mean, by the names that people and programs give them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from k2n.data.error_bars import error_bars, split_unit
from k2n.errors import InputError

PREFIXES = ("", "v", "a")  # By order of derivative.
COUNTERS = ("step", "frame", "timestep", "iteration", "iter", "frameidx")
DATED = {"jd": "d", "jdtdb": "d", "mjd": "d", "year": "yr", "years": "yr", "day": "d", "days": "d"}
_BODIES = ("body", "particle", "object", "planet", "star", "atom", "track")
_RUNS = ("run", "sim", "simulation", "trial", "episode", "experiment", "trajectory", "traj")
# In order of preference, and without case or punctuation.
SYNONYMS = {
    "time": ("time", "t", "date", "datetime", "timestamp", "epoch", "simtime", *DATED, *COUNTERS),
    "body": (
        *("body", "name", *(f"{word}name" for word in _BODIES), "id", "label"),
        *(word + end for word in _BODIES for end in ("", "id", "index", "idx")),
    ),
    "run": tuple(word + end for word in _RUNS for end in ("", "id")),
    "dra": ("dra", "raoff", "deltara"),
    "ddec": ("ddec", "decoff", "deltadec"),
    "sep": ("sep", "separation", "rho"),
    "pa": ("pa", "positionangle"),
    "rv": ("rv", "radialvelocity"),
}
# A vector with one of these words for its owner belongs to no body, as "x_com" or "force_x".
NO_BODY = re.compile(r"com|cm|cog|bary\w*|force|momentum|total|angular|km|au|mm|px", re.I)

_KIND = r"(?P<kind>r|v|a|pos|vel|acc|accel|position|velocity|acceleration)"
_AXIS, _GAP = r"(?P<axis>[xyz])", r"[-_ .]*"
_VECTORS = (rf"(?:{_KIND}{_GAP})?{_AXIS}", rf"{_AXIS}{_GAP}(?=\w{{3}}){_KIND}")
_OWNED = (
    rf"{_KIND}{_GAP}(?P<body>\d+){_GAP}{_AXIS}",
    *(rf"{vector}(?:[-_ .]+|(?=\d))(?P<body>.+)" for vector in reversed(_VECTORS)),
    *(rf"(?P<body>.+?)(?:[-_ .]+|(?<=\d)){vector}" for vector in _VECTORS),
)
_LETTERED = rf"(?P<body>.+[-_ .]a)[-_ .]+{_VECTORS[0]}"
_LENGTH, _TIME = r"[kcm]?m|au|k?pc|px", r"s|sec|seconds|min|h|hours|d|days?|yrs?|years?"
_SUFFIX = re.compile(
    rf"(.+?)(?:_|\s*/\s*)((?:{_LENGTH})(?:_per_|[_/])(?:{_TIME})2?|{_LENGTH}|{_TIME}|mas|arcsec|deg|rad)",
    re.I,
)


class Column(NamedTuple):
    label: str
    """As the table has it."""
    stem: str
    unit: str

    def error_bar(self, labels: Sequence[str]) -> str | None:
        """The label of its error bars, if any."""
        return next(iter(error_bars(labels, self.label) or error_bars(labels, self.stem)), None)


Columns: TypeAlias = dict[str, Column]


def is_label(label: str) -> bool:
    """Whether a column names bodies or runs, so that "007" and "NA" are names."""
    return _key(label) in SYNONYMS["body"] + SYNONYMS["run"]


def is_counter(column: Column) -> bool:
    """Whether a column of times counts steps or frames."""
    return _key(column.stem) in COUNTERS and column.unit == _key(column.stem)


def columns_of(labels: Iterable[str], source: str) -> Columns:
    """The columns with a known meaning, under their standard names: `time`, `body`, `vx`..."""
    found: Columns = {}
    columns = list(map(_column, labels))
    for name, words in SYNONYMS.items():
        for word in words:
            if alike := [column for column in columns if _key(column.stem) == word]:
                exact = [column for column in alike if column.stem.islower()]  # "t" before "T".
                found[name] = _only(exact if word == "t" and exact else alike, name, source)
                break
    if "time" in found and not (time := found["time"]).unit:
        key = _key(time.stem)
        found["time"] = time._replace(unit=key if key in COUNTERS else DATED.get(key, ""))
    vectors = [(_vector(column.stem, _VECTORS), column) for column in columns]
    for name in dict.fromkeys(vector[0] for vector, _ in vectors if vector):
        alike = [column for vector, column in vectors if vector and vector[0] == name]
        plain = [column for column in alike if split_unit(column.label)[0].lower() == name]
        found[name] = _only(plain or alike, name, source)
    if found.keys() & {"x", "run", "body"} == {"x", "run"} and "traj" in found["run"].stem.lower():
        found["body"] = found.pop("run")  # Trackers number each particle's trajectory.
    return found


def columns_by_body(labels: Sequence[str], source: str) -> dict[str, Columns]:
    """Each body's vectors in a wide table, such as `x1,y1,x2,y2` or `sun_x,sun_y,earth_x`..."""
    suspects = [label for label in labels if re.search("err|sigma|^e_", label, re.I)]
    bars = {bar for label in labels for bar in error_bars(suspects, label)}
    owned = _owned(_column(label) for label in labels if label not in bars)
    if not (owned and all(column.unit for *_, column in owned)):  # "x1_m", but not "x_m,x_e".
        owned = _owned(Column(label, *split_unit(label)) for label in labels if label not in bars)
    bodies = {body for name, body, _ in owned if name == "x"}
    found: dict[str, dict[str, list[Column]]] = {}
    for name, body, column in owned:
        # "mass A x" is no acceleration of a body called "mass".
        if body not in bodies and (lettered := _vector(column.stem, [_LETTERED])):
            name, body = lettered
        found.setdefault(body, {}).setdefault(name, []).append(column)
    return {
        body: {name: _only(alike, name, source) for name, alike in columns.items()}
        for body, columns in found.items()
        if "x" in columns and not any(map(NO_BODY.fullmatch, re.split(r"[-_ .]", body)))
    }


def _owned(columns: Iterable[Column]) -> list[tuple[str, str, Column]]:
    return [(*vector, column) for column in columns if (vector := _vector(column.stem, _OWNED))]


def _column(label: str) -> Column:
    stem, unit = split_unit(label)
    if not unit and (suffixed := _SUFFIX.fullmatch(stem)):
        stem, unit = suffixed[1], re.sub("_per_|_", "/", suffixed[2])
    return Column(label, stem, unit)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _vector(stem: str, patterns: Sequence[str]) -> tuple[str, str] | None:
    """("vx", "sun") from "sun_vel_x". Tracker writes "v_{x}"."""
    for pattern in patterns:
        if match := re.fullmatch(pattern, re.sub("[{}]", "", stem), re.I):
            kind = (match["kind"] or "r")[0].lower()
            return kind * (kind in "va") + match["axis"].lower(), match.groupdict().get("body", "")
    return None


def _only(alike: list[Column], name: str, source: str) -> Column:
    if len(alike) > 1:
        raise InputError(
            f"{source} has two columns for {name!r}: {alike[0].label!r} and {alike[1].label!r}."
        )
    return alike[0]
