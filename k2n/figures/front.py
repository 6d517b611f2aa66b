"""The Pareto front of a search: as a still, and as a plot to explore."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from k2n.arrays import Array
from k2n.figures import style
from k2n.figures.style import BLUE, FAINT, GREY, ORANGE, PURPLE, canvas
from k2n.symbolic.front import Entry, Front, latex, rounded
from k2n.symbolic.regression import loss_weights

MOST_POINTS = 400


def _errors(front: Front) -> Array:
    """Errors for a logarithmic axis: an exact formula is drawn at the limit of rounding."""
    errors = np.array([entry.error for entry in front.entries])
    return np.maximum(errors, 1e-16 * (errors[0] or 1))


def plot_front(
    front: Front, unit: str = "", paper: Mapping[int, float] | None = None, typeset: bool = True
) -> Figure:
    """Error against size, with each formula's score below and the chosen one marked.

    `paper` adds a paper's errors by size. Without `typeset` the chosen formula is not written out.
    """
    figure, (axes, scores) = canvas(2, height=4.4, sharex=True, height_ratios=(3, 1))
    sizes, errors = [entry.size for entry in front.entries], _errors(front)
    chosen, error = front.chosen, errors[front.entries.index(front.chosen)]
    axes.step(sizes, errors, "o-", where="post", color=BLUE, lw=1.2)
    axes.plot(chosen.size, error, "o", ms=12, mfc="none", mec=PURPLE, mew=1.8)
    shift, side = ((12, 12), "left") if chosen.size < 0.4 * sizes[-1] else ((-14, 4), "right")
    text, points = (f"${latex(chosen.formula, 4)}$", 13) if typeset else ("chosen", 10)
    style.label(axes, text, (chosen.size, error), shift, ha=side, color=PURPLE, size=points)
    if paper:
        axes.plot(list(paper), list(paper.values()), "x", color=ORANGE, ms=8, mew=2)
        style.label(axes, "the paper", max(paper.items()), (7, 6), color=ORANGE)
    axes.set(yscale="log", ylabel=f"RMS {front.loss} error" + (f" ({unit})" if unit else ""))
    axes.margins(y=0.1)
    axes.set_title(f"engine: {front.engine}", loc="right", color=GREY, size=9)
    colours = [PURPLE if entry is chosen else FAINT for entry in front.entries]
    scores.bar(sizes, [entry.score for entry in front.entries], 0.6, color=colours)
    scores.set(xlabel="size of the formula", ylabel="score")
    scores.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=16))
    return figure


def _words(entry: Entry) -> str:
    return html.escape(str(rounded(entry.formula, 4)).replace("**", "^").replace("*", "·"))


def _sparkline(values: Array) -> str:
    """A row of bars that sketches `values`, since hover text can hold no picture."""
    means = np.array([part.mean() for part in np.array_split(values, min(len(values), 24))])
    levels = np.nan_to_num(3.5 + 3.5 * means / (np.abs(values).max() or 1))
    return "".join("▁▂▃▄▅▆▇█"[round(level)] for level in levels)


def _crosses(paper: Mapping[int, float], largest_size: int) -> dict[str, Any]:
    """A Plotly trace of a paper's errors by size, with the last one labelled."""
    labels = ["the paper" if size == max(paper) else "" for size in paper]
    trace = {"name": "the paper", "x": list(paper), "y": list(paper.values()), "text": labels}
    side = "top right" if max(paper) < 0.8 * largest_size else "top center"
    trace |= {"mode": "markers+text", "textposition": side, "textfont_color": ORANGE}
    marker = {"symbol": "x-thin", "size": 10, "line": {"color": ORANGE, "width": 2.5}}
    return trace | {"marker": marker, "cliponaxis": False, "hovertemplate": "error %{y:.3g}"}


def explore_front(
    front: Front,
    inputs: Mapping[str, Array],
    target: Array,
    weights: Array | None = None,
    label: str = "",
    unit: str = "",
    paper: Mapping[int, float] | None = None,
) -> Any:
    """All that `plot_front` shows, in Plotly, with a slider for each formula's residuals.

    They are drawn against the last input, called `label`, and multiplied by `weights`, which by
    default make them relative unless the search's errors were absolute. It needs no server.
    """
    name = list(inputs)[-1]
    x, entries, errors = np.asarray(inputs[name]), front.entries, _errors(front)
    if weights is None:
        columns = np.array([inputs[key] for key in inputs])
        weights = loss_weights(columns, target, front.loss.replace("weighted", "relative"))
    rows = np.argsort(x)[:: 1 + len(x) // MOST_POINTS]

    residuals = [(weights * (target - entry.predict(inputs)))[rows] for entry in entries]
    notes = [
        f"{_words(e)}<br>error {e.error:.3g}, score {e.score:.2f}<br>residuals {_sparkline(each)}"
        for e, each in zip(entries, residuals, strict=True)
    ]

    line = {"x": [entry.size for entry in entries], "y": errors.tolist(), "hovertext": notes}
    line |= {"hoverinfo": "text", "line": {"shape": "hv", "color": BLUE, "width": 1.5}}
    line |= {"mode": "lines+markers", "marker_size": 9}
    bars = {"type": "bar", "x": line["x"], "y": [entry.score for entry in entries], "yaxis": "y3"}
    bars |= {"width": 0.6, "hovertext": notes, "hoverinfo": "text", "name": "score"}
    bars["marker_color"] = [PURPLE if entry is front.chosen else FAINT for entry in entries]
    fixed = [line, bars, *([_crosses(paper, entries[-1].size)] if paper else [])]
    # A zoom that suited one formula could hide the next.
    unzoom = {f"{axis}.autorange": True for axis in ("xaxis", "yaxis", "xaxis2", "yaxis2")}
    ring = {"size": 18, "symbol": "circle-open", "line_width": 2.5}
    quiet = {"mode": "markers", "marker_color": PURPLE, "hoverinfo": "skip"}
    views: dict[str, style.View] = {}
    for entry, error, each in zip(entries, errors, residuals, strict=True):
        dots = {"x": x[rows].tolist(), "y": each.tolist(), "xaxis": "x2", "yaxis": "y2"}
        traces = [*fixed, {"x": [entry.size], "y": [error], "marker": ring, **quiet}]
        traces.append({**dots, "marker_size": 4, **quiet})
        views[str(entry.size)] = traces, {"title.text": _words(entry), **unzoom}

    in_unit = f" ({unit})" if unit else ""
    spans_decades = x.min() > 0 and x.max() > 30 * x.min()
    figure = style.with_slider(
        views,
        str(front.chosen.size),
        "Residuals of the formula of size ",
        template="none",
        title={"text": _words(front.chosen), "font": {"size": 14, "color": PURPLE}, "x": 0.02},
        height=480,
        margin={"l": 70, "r": 15, "t": 50, "b": 20},
        showlegend=False,
        xaxis={"title": f"size (engine: {front.engine})", "domain": [0, 0.46], "anchor": "y3"},
        yaxis3={"title": "score", "domain": [0, 0.22], "anchor": "x", "fixedrange": True},
        yaxis={
            "domain": [0.28, 1],
            "type": "log",
            "dtick": 1 if errors[0] > 30 * errors[-1] else None,
            "title": f"RMS {front.loss} error{in_unit}",
        },
        xaxis2={"type": "log" if spans_decades else "linear", "title": html.escape(label or name)},
        yaxis2={"title": f"{front.loss} residual{in_unit}".removeprefix("absolute ")},
    )
    figure.update_layout(xaxis2={"domain": [0.64, 1], "anchor": "y2"}, yaxis2_anchor="x2")
    figure.update_xaxes(exponentformat="power", zeroline=False, title_standoff=8)
    return figure.update_yaxes(exponentformat="power", gridcolor=FAINT)
