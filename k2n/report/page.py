"""A result as one HTML page that needs no other file and no network."""

import base64
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

import jinja2
import pandas as pd
import sympy
from markupsafe import Markup, escape
from matplotlib.figure import Figure
from sympy.core.parameters import distribute

from k2n.stats.rounding import with_error
from k2n.symbolic.front import rounded

WIDTH_INCHES = 5.4  # Narrower than in the book, so that labels can be read on a phone.


class Section(NamedTuple):
    """A heading, and any of text, a formula, a figure with its alt text, and a table."""

    heading: str
    text: str = ""
    figure: Figure | None = None
    alt: str = ""
    table: pd.DataFrame | None = None
    formula: sympy.Basic | None = None


def render(
    title: str,
    summary: Sequence[str],
    warnings: Sequence[str],
    sections: Sequence[Section],
    formula: sympy.Basic | None = None,
) -> str:
    """The page. All text is escaped; `formula` and SymPy cells of tables are typeset."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters |= {"cell": _cell, "png": _png}
    with distribute(False):  # Or 2*(x + 1) would be multiplied out, unlike in the summary.
        return environment.get_template("report.html.j2").render(
            title=title, summary=summary, warnings=warnings, sections=sections, formula=formula
        )


def constants_section(
    template: sympy.Basic | None,
    constants: pd.DataFrame,
    correlations: pd.DataFrame,
    text: str = "",
) -> Section:
    """The named constants of a formula, each with its standard error and its correlations."""
    symbols = [sympy.Symbol(name) for name in constants.index]
    values = [with_error(value, sigma) for _, value, sigma in constants.itertuples()]
    table = pd.DataFrame({"constant": symbols, "value": values})
    text = f"{text} Errors are one standard deviation, and assume that the formula is right."
    if len(symbols) > 1:
        text += " The last columns give the correlation of each two."
        for symbol in symbols:
            column = correlations.loc[constants.index, symbol.name].astype(float)
            table[symbol] = [f"{value:+.3f}" if abs(value) < 2 else "–" for value in column]
    return Section("Constants", text.strip(), table=table, formula=template)


def _cell(value: object) -> str:
    if isinstance(value, sympy.Basic):
        # SymPy's MathML does not escape names, so they go in afterwards, in place of stand-ins.
        odd = sorted(s.name for s in value.free_symbols if not s.name.isidentifier())
        stand_ins = {sympy.Symbol(name): sympy.Symbol(f"@{i}@") for i, name in enumerate(odd)}
        shown = rounded(value, 6).xreplace(stand_ins)
        # SymPy would write exp(-x) as a fraction, and set factors with no space between them.
        shown = shown.replace(sympy.exp, sympy.Function("exp"))
        mathml = sympy.mathml(shown, printer="presentation")
        mathml = mathml.replace("<mo>&InvisibleTimes;</mo>", '<mspace width=".17em"></mspace>')
        mathml = mathml.replace("<mo>-</mo>", "<mo>−</mo>").replace("<mn>-", "<mn>−")
        names = [f"<mtext>&thinsp;{escape(name)}</mtext>" for name in odd]
        mathml = re.sub(r"<mi>@(\d+)@</mi>", lambda found: names[int(found[1])], mathml)
        return Markup(f'<math displaystyle="true">{mathml}</math>')
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "–" if pd.isna(value) else f"{value:.5g}"
    return str(value)


def _png(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.set_size_inches(WIDTH_INCHES, 0.9 * figure.get_figheight())
    figure.savefig(picture, format="png", dpi=180)
    return base64.b64encode(picture.getvalue()).decode()
