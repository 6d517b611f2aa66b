"""What a chapter shows its reader: sentences, figures, tables, source code and claims.

Each is an ordinary notebook output, so a chapter reads well in JupyterLab. A note in the output's
metadata lets the build number it, link to it and enter it in the ledger. Outside a notebook each
prints as text.
"""

import base64
import inspect
import io
import json
import math
import re
import sys
import textwrap
from dataclasses import asdict
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from k2n.errors import InputError
from k2n.publish.claims import Claim
from k2n.publish.markdown import inert, pipe_table, without_dead_links
from k2n.publish.originals import credit
from k2n.publish.pictures import legible_width_px, true_colour_boxes

PLOTLY_TYPE = "application/vnd.plotly.v1+json"
PIXELS_PER_INCH = 100  # on the page; the picture holds twice as many, for sharp screens


def say(text: str) -> None:
    """Show Markdown, with mathematics between dollar signs, built from computed values."""
    _publish(inert(inspect.cleandoc(text)), kind="prose")


def show(
    figure: Any,
    name: str,
    caption: str,
    alt: str,
    still: Figure | None = None,
    redraws: str = "",
) -> None:
    """Show a numbered figure, which prose can link to as `#fig-NAME`.

    The `caption` states the point and `alt` describes the picture. A Plotly `figure` needs a
    matplotlib `still` for readers without JavaScript. `redraws` names the figure of a paper that
    this one redraws, such as "li:3" or "lemos:masses".
    """
    interactive = not isinstance(figure, Figure)
    picture = still if interactive else figure
    if picture is None:
        raise InputError(f"The figure {name!r} is not from matplotlib, so it needs a `still`.")
    if not alt.strip():
        raise InputError(f"The figure {name!r} needs alt text that describes the picture.")
    note = _labels(name, caption, redraws)
    note |= {"kind": "figure", "alt": " ".join(alt.split())}
    png = io.BytesIO()
    picture.savefig(png, format="png", dpi=2 * PIXELS_PER_INCH, facecolor="white")
    note |= {"true_colour": true_colour_boxes(picture), "legible_px": legible_width_px(picture)}
    encoded = base64.b64encode(png.getvalue()).decode()
    width = round(picture.get_figwidth() * PIXELS_PER_INCH)
    if interactive:
        # Given a PNG beside the plot, JupyterLab would show that instead, at twice its size.
        note["still"] = encoded
        fallback = (
            f'<img src="data:image/png;base64,{encoded}" width="{width}" alt="{escape(alt)}">'
        )
        bundle = {PLOTLY_TYPE: json.loads(figure.to_json()), "text/html": fallback}
    else:
        bundle = {"image/png": encoded}
    bundle["text/plain"] = f"[{note['alt']}]"
    _display(bundle, {"k2n": note, "image/png": {"width": width, "alt": note["alt"]}})
    _publish(f"**Figure.** {note['caption']}", kind="caption")


def table(dataframe: pd.DataFrame, name: str, caption: str, redraws: str = "") -> None:
    """Show a numbered table, which prose can link to as `#tab-NAME`.

    Cells may be numbers (shown to four digits), text with mathematics, or SymPy expressions.
    """
    note = _labels(name, caption, redraws)
    _publish(f"**Table.** {note['caption']}", kind="caption")
    _publish(pipe_table(dataframe), kind="table", **note)


def show_source(function_or_class: Any) -> None:
    """Show the highlighted source of a step that is being taught."""
    source = textwrap.dedent(inspect.getsource(function_or_class))
    _publish(f"````python\n{source}````", kind="source", module=function_or_class.__module__)


def claim(
    id: str,
    ours: float,
    *,
    title: str,
    unit: str,
    tolerance: float,
    compared_with: str = "reference",
    paper: float | None = None,
    reference: float | None = None,
    verdict: str,
) -> None:
    """Enter a result in the ledger and show it in one line.

    It passes when `ours` is within the absolute `tolerance` of the value that `compared_with`
    names. The `verdict` is about the paper's claim: "reproduced", "reproduced by another route",
    "corrected", "not tested", "historical" (a classical result in neither paper) or "new here".
    """
    values = _finite(ours), _finite(paper), _finite(reference)
    made = Claim(title, *values, unit, compared_with, float(tolerance), verdict)
    note = {"name": _checked(id), "claim": asdict(made), "passed": made.passed}
    _publish(inert(made.sentence()), kind="claim", **note)


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _checked(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]+([_-][a-z0-9]+)*", name):
        raise InputError(f"{name!r} becomes a link, so use only a-z, 0-9, hyphen and underscore.")
    return name


def _labels(name: str, caption: str, redraws: str) -> dict[str, Any]:
    caption = inert(" ".join(f"{caption} {redraws and credit(redraws)}".split()))
    return {"name": _checked(name), "caption": caption, "redraws": [redraws] if redraws else []}


def _publish(markdown: str, **note: Any) -> None:
    """A notebook shows the Markdown. The site is made from the plain text, with all its links."""
    shown = without_dead_links(markdown, Path())
    _display({"text/markdown": shown, "text/plain": markdown}, {"k2n": note})


def _display(bundle: dict[str, Any], metadata: dict[str, Any]) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        print(bundle["text/plain"], end="\n\n")
    else:
        shell.display_pub.publish(bundle, metadata)
