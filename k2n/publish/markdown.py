"""Numbers, formulas and tables as Markdown that JupyterLab and Jupyter Book both typeset."""

import math
import re
from collections.abc import Callable
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd
import sympy

# Only spans that every Markdown parser agrees on: none follows a backslash or crosses a blank line.
_CODE_OR_MATHS = re.compile(
    r"""(?<![\\`]) (
        `[^`\n]+`(?!`)
      | \$\$ (?:[^$`\n]|\n(?!\s*\n))+ (?<!\\)\$\$
      | \$ (?:[^$`\n]|\n(?!\s*\n))+ (?<!\\)\$
    )""",
    re.VERBOSE,
)
# Raw HTML other than an equation's label, a picture, a MyST role, a fence, and a stray delimiter.
_MARKUP = re.compile(r"<(?!!-- eq:[\w-]+ -->)|!(?=\[)|\}\Z|~(?=~~)|:(?=::)|[`$]")
# A link within the book: its text, the chapter if it is another, and the place if it names one.
LINK = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\])+)\]\((?:([\w-]+)\.ipynb)?(?:#([\w-]+))?\)")
_LEVEL, _RAISED = "−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"


def anchor(kind: str, name: str) -> str:
    """The link target of a "figure", "table", "equation" or "claim"."""
    prefix = {"figure": "fig", "table": "tab", "equation": "eq"}.get(kind, kind)
    return f"{prefix}-{name}".replace("_", "-").lower()


def without_dead_links(text: str, folder: Path | None = None) -> str:
    """For a bare notebook, in which the site's anchors do not exist: links reduced to their text.

    A link to a chapter stays if that chapter's notebook is in `folder`.
    """

    def kept(link: re.Match[str]) -> str:
        is_here = folder and link[2] and (folder / f"{link[2]}.ipynb").exists()
        return f"[{link[1]}]({link[2]}.ipynb)" if is_here else link[1]

    return LINK.sub(kept, text)


def in_prose(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to the parts of `text` that are neither code nor mathematics."""
    parts = _CODE_OR_MATHS.split(text)
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


def inert(text: str) -> str:
    """Markdown with no HTML, pictures or directives, so that a name from a file stays text."""
    # A line break inside mathematics could start a block of Markdown.
    text = _CODE_OR_MATHS.sub(lambda found: found[0].replace("\n", " "), text)
    return in_prose(text, lambda prose: _MARKUP.sub(lambda found: f"&#{ord(found[0])};", prose))


def number(value: float, digits: int = 4) -> str:
    """A number to so many significant digits, with a power of ten where that is shorter."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else str(value).replace("inf", "∞")
    rounded = float(f"{value:.{digits}g}")
    if rounded == 0 or 1e-3 <= abs(rounded) < 1e6:
        return f"{rounded:.12g}".replace("-", "−")
    mantissa, exponent = f"{rounded:.{digits - 1}e}".split("e")
    power = number(int(exponent)).translate(str.maketrans(_LEVEL, _RAISED))
    return f"{float(mantissa):.12g}\u202f×\u202f10{power}".replace("-", "−")


def with_html_powers(text: str) -> str:
    """Set the powers of ten from `number` as HTML, because their own glyphs are hard to read."""

    def raised(found: re.Match[str]) -> str:
        return f"<sup>{found[0].translate(str.maketrans(_RAISED, _LEVEL))}</sup>"

    return in_prose(text, lambda prose: re.sub(f"(?<=\u202f10)[{_RAISED}]+", raised, prose))


def pipe_table(frame: pd.DataFrame) -> str:
    """A table, with numbers aligned right. An index of mere row numbers is left out."""
    if frame.index.name or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or " " * (level + 1) for level, name in enumerate(frame.index.names)]
        frame = frame.reset_index(names=names)
    rules = ["---:" if dtype.kind in "iuf" else ":---" for dtype in frame.dtypes]
    rows = [map(_cell, frame.columns), rules]
    rows += [map(_cell, row) for row in frame.itertuples(index=False, name=None)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, sympy.Basic):
        text = rf"$\displaystyle {sympy.latex(value)}$"
    elif value is None or value is pd.NA or value is pd.NaT:
        text = "–"
    elif pd.api.types.is_bool(value):
        text = "yes" if value else "no"
    elif isinstance(value, Real) and not isinstance(value, Integral):
        text = number(float(value))
    else:
        text = inert(" ".join(str(value).splitlines()))
    # A bar would end the cell, so each kind of text spells it in its own way.
    text = in_prose(text, lambda prose: prose.replace("|", "&#124;"))
    return text.replace(r"\|", r"\Vert{}").replace("|", r"\vert{}")
