"""Vector tables as JPL Horizons writes them: CSV or labelled, old headers or new."""

import json
import re
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from k2n.data.tables import ENCODING, check_row_count
from k2n.errors import InputError

OBLIQUITY_RAD = np.radians(84381.448 / 3600)  # The IAU 1976 value, which Horizons uses.
UNITS = {"KM-S": ("km", "km/s"), "KM-D": ("km", "km/d"), "AU-D": ("au", "au/d")}
_SIGNS = re.compile(
    rb"^\$\$SOE|^API (VERSION|SOURCE)|Target body name:|\"NASA/JPL Horizons API\"|"
    rb"Multiple major-bodies|Matching small-bodies|No ephemeris for target|"
    rb"Projected output length|Cannot interpret date",
    re.MULTILINE,
)


class VectorTable(NamedTuple):
    """One body's reply. `table` has the columns of a trajectory table, with units."""

    target: str
    target_id: str
    centre: str
    """The origin: a body or a barycentre, with the site if it is not the body's centre."""
    is_centred_on_body: bool
    frame: str
    table: pd.DataFrame


def is_horizons(path: Path) -> bool:
    """Whether a file begins like a reply from Horizons, good or bad."""
    with path.open("rb") as file:
        return bool(_SIGNS.search(file.read(1 << 16)))


def read_horizons(path: Path) -> list[VectorTable]:
    """Every table in a saved reply, or in several replies saved one after another."""
    text = path.read_text(encoding=ENCODING, errors="replace").replace("\N{NO-BREAK SPACE}", " ")
    if text.lstrip().startswith("{"):
        try:
            reply = json.loads(text)
        except ValueError as error:
            raise InputError(f"{path} is a broken Horizons reply: {error}.") from error
        text = str(reply.get("error") or reply.get("result"))
    return parse_reply(text, str(path))


def parse_reply(text: str, source: str) -> list[VectorTable]:
    """The vector tables in the text of a reply. An error reply is refused, in Horizons's words."""
    if "$$SOE" not in text:
        lines = [" ".join(line.split()) for line in text.splitlines() if line.strip("*- \t")]
        said = [line for line in lines if not line.startswith("API ")]
        # Horizons puts a list of matches first, and any other complaint last.
        starts = [i for i, line in enumerate(said) if re.search("Multiple major|Matching", line)]
        quoted = said[starts[0] :][:8] if starts else said[-2:]
        raise InputError(
            f"{source} is a Horizons error reply, not a table: {' / '.join(quoted)[:500]}"
        )
    tables, line = [], 1
    while "$$SOE" in text:
        header, _, text = text.partition("$$SOE")
        records, closed, text = text.partition("$$EOE")
        if not closed or "$$SOE" in records:
            raise InputError(f"{source} is cut short: its Horizons table has no closing $$EOE.")
        line += header.count("\n")
        tables.append(_parse_table(header, records, line + 1, source))
        line += records.count("\n")
    return tables


def _parse_table(header: str, records: str, first_line: int, source: str) -> VectorTable:
    def field(label: str) -> str:
        values = re.findall(rf"^\s*{label}\s*:([^{{\n]*)", header, re.MULTILINE)
        return values[-1].strip() if values else ""

    kind = field("Output type")
    if "cartesian" not in kind.lower():
        found = "orbital elements" if "elements" in kind else "an observer table, or has no header"
        raise InputError(f"{source} is not a Horizons vector table: it holds {found}.")
    if not kind.upper().startswith("GEOMETRIC"):
        raise InputError(
            f"{source} holds {kind}, corrected for light time. Ask Horizons for geometric states."
        )
    units = UNITS.get(field("Output units").split(",")[0].upper())
    if not (units and field("Target body name") and field("Center body name")):
        raise InputError(f"{source}: the Horizons header lacks its target, centre or units.")

    labels = re.split(r"\*{20,}", header.rstrip("*\n\r\t "))[-1]
    numbers = _numbers(labels, records, first_line, source)
    clock = numbers.columns[0]
    if clock not in ("JDTDB", "JDCT") or not {"X", "Y", "Z"} <= set(numbers):
        raise InputError(
            f"{source} needs Julian dates in TDB and positions X, Y and Z, but its Horizons table "
            f"has {', '.join(numbers)}."
        )
    frame = " ".join(f"{field('Reference frame')} {field('Coordinate syste?m')}".split())
    is_turning = "of date" in frame.lower()
    is_j2000 = re.search("ICRF|J2000", frame) and not (is_turning or "B1950" in frame)
    target, target_id = _name_and_id(field("Target body name"))
    table = pd.DataFrame({"time [d]": numbers[clock], "body": target})
    for prefix, unit in zip(("", "V"), units, strict=True):
        if prefix + "X" in numbers:
            x, y, z = (numbers[prefix + axis] for axis in "XYZ")
            if is_j2000 and "ecliptic" in frame.lower():
                cos, sin = np.cos(OBLIQUITY_RAD), np.sin(OBLIQUITY_RAD)
                y, z = cos * y - sin * z, sin * y + cos * z
            for axis, values in zip("xyz", (x, y, z), strict=True):
                table[f"{prefix.lower()}{axis} [{unit}]"] = values
    if is_turning:
        table.attrs["warnings"] = [
            f"{source} is in the frame {frame!r}, whose axes turn. That adds false accelerations, "
            "which k2n does not remove. Ask Horizons for the ICRF or the ecliptic of J2000."
        ]
    centre, _ = _name_and_id(field("Center body name"))
    site = field("Center-site name")
    if site.upper() not in ("", "BODY CENTER") and "barycenter" not in site.lower():
        centre = f"{site} on {centre}"
    is_body = "barycenter" not in centre and " on " not in centre
    return VectorTable(target, target_id, centre, is_body, "ICRF" if is_j2000 else frame, table)


def _numbers(labels: str, records: str, first_line: int, source: str) -> pd.DataFrame:
    """The records between $$SOE and $$EOE, under their labels and indexed by line."""
    if "," in labels:
        names, lines_each = [name.strip() for name in labels.strip().split(",")], 1
    else:
        # Several lines to a record: drop the calendar date and the labels, then join them.
        clock, *lines = labels.strip().splitlines() or [""]
        names, lines_each = [*clock.split()[:1], *" ".join(lines).split()], 1 + len(lines)
        records = re.sub(r"= +(A\.D\.|B\.C\.).*", "", re.sub(r"\n(?= *[\d.]+ = )", ";", records))
        records = re.sub(r"[A-Za-z_]+ *=|\n", " ", records).replace(";", "\n")
    check_row_count(records.count("\n") - 1, source)
    try:
        table = pd.read_csv(
            StringIO(records.strip()),
            sep="," if "," in labels else r"\s+",
            names=range(len(names)),
            index_col=False,
            low_memory=False,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(f"{source}: the Horizons records do not match their labels.") from error
    table.columns = pd.Index(names)
    table.index = pd.Index(first_line + lines_each * np.arange(len(table)), name="line")
    wanted = [name for name in ("X", "Y", "Z", "VX", "VY", "VZ") if name in names]
    numbers = table[[names[0], *wanted]].apply(pd.to_numeric, errors="coerce")
    if (is_bad := numbers.isna().any(axis=1)).any() or table.empty:
        line = is_bad.idxmax() if is_bad.any() else first_line
        raise InputError(f"{source}, line {line}: this Horizons record is missing a number.")
    return numbers


def _name_and_id(text: str) -> tuple[str, str]:
    """("io", "501") from "Io (501)". An asteroid keeps its number: 85 Io is another body."""
    brackets = re.findall(r"\(([^()]*)\)", text) or [text]
    name = " ".join(re.sub(r"\([^()]*\)?|[,\"]", " ", text).split()) or brackets[0]
    return name.lower(), brackets[-1]
