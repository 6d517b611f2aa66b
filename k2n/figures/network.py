"""Pictures of the graph network in training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.errors import require
from k2n.figures import style
from k2n.figures.animation import player
from k2n.figures.answers import true_ratios
from k2n.graphnet.runs import Run

MASS_LABEL = "log₁₀ of mass ÷ the Sun's"
STILL_SHARES = (0, 0.15, 1)


def plot_graph() -> Figure:
    """A diagram: bodies as dots, one box for every edge, and the sum that gives acceleration."""
    figure, axes = style.canvas(height=2.7)
    places = np.array([[0.9, 1.25], [2.5, 2.2], [2.9, 0.75], [1.7, 0.15]])
    for first, second in zip(*np.triu_indices(4, 1), strict=True):
        axes.plot(*places[[first, second]].T, color=style.FAINT, zorder=0)
    for node, place in enumerate(places):
        axes.plot(*place, "o", ms=(32, 27, 24, 22)[node], color=style.GREY if node else style.BLUE)
        axes.text(*place, f"$m_{node + 1}$", color="white", ha="center", va="center")
    arrow = {"arrowstyle": "-|>", "color": style.ORANGE, "lw": 2, "shrinkA": 17}
    for place in places[1:]:
        axes.annotate("", places[0] + 0.55 * (place - places[0]), places[0], arrowprops=arrow)
    box = {"boxstyle": "round,pad=0.7", "fc": style.ORANGE, "ec": "none"}
    centred = {"ha": "center", "va": "center", "size": 12}
    axes.text(4.4, 1.7, r"$m_i,\ m_j,\ \mathbf{r}_{ij}$", **centred)
    axes.text(6.3, 1.7, "edge model", bbox=box, color="white", **centred)
    axes.text(7.85, 1.7, r"$\mathbf{F}_{ij}$", **centred)
    for start, end in ((5.05, 5.45), (7.15, 7.55)):
        axes.annotate("", (end, 1.7), (start, 1.7), arrowprops={"arrowstyle": "->"})
    axes.text(6.1, 2.35, "the same for every edge", color=style.GREY, ha="center")
    sum_of_pulls = r"$m_i\, \mathbf{a}_i = \sum_j\, \mathbf{F}_{ij}$"
    axes.text(6.1, 0.55, sum_of_pulls, color=style.BLUE, **centred)
    axes.set(xlim=(0.4, 8.3), ylim=(-0.2, 2.65), aspect="equal")
    axes.axis("off")
    return figure


def plot_stall(
    losses: Mapping[int, Sequence[float]], sizes: Mapping[int, Sequence[float]], bodies: int
) -> Figure:
    """Each step's loss and predicted over observed size, by the steps that Adam remembers."""
    figure, (left, right) = style.canvas(1, 2, height=3.0)
    for axes, curves, level, label in (
        (left, losses, bodies, "with no forces"),
        (right, sizes, 1, "as observed"),
    ):
        for (memory, values), colour in zip(curves.items(), (style.RED, style.BLUE), strict=True):
            axes.plot(values, color=colour, lw=1, label=f"a memory of {memory:,} steps")
        axes.axhline(level, color=style.GREY, ls="--", lw=0.9)
        axes.annotate(label, (1, level), (0, 5), textcoords="offset points", color=style.GREY)
        axes.set(xlabel="step", yscale="log")
    left.set_ylabel("the paper's loss")
    right.set_ylabel("predicted ÷ observed size")
    figure.legend(handles=left.lines[:2], loc="outside upper center", ncols=2)
    return figure


def plot_losses(runs: Sequence[Run], floor: float) -> Figure:
    """The running loss of each start, best first, less the `floor` that its last phase has."""
    figure, axes = style.canvas(height=3.6)
    steps = len(runs[0].losses)
    for rank, run in reversed(list(enumerate(runs))):
        losses = np.array(run.losses) - floor * (np.arange(len(run.losses)) >= 0.4 * steps)
        smooth = pd.Series(losses).rolling(steps // 100).median()
        colour = style.GREY if rank else style.ORANGE
        axes.plot(smooth, color=colour, lw=0.8 if rank else 1.8)
        axes.plot(len(smooth), smooth.iloc[-1], "x" if rank else "o", color=colour)
    for middle, label in (
        (0.07, "1. which bodies pull"),
        (0.3, "2. direction"),
        (0.7, "3. direction and size"),
    ):
        axes.text(
            middle * steps, 1.01, label, transform=axes.get_xaxis_transform(), ha="center", size=9
        )
    for edge in (0.2, 0.4):
        axes.axvline(edge * steps, color=style.FAINT, zorder=0)
    axes.set(xlabel="step", ylabel="loss, less its smallest possible value", yscale="log")
    return figure


def _log_masses(
    history: Mapping[int, Array], names: Sequence[str]
) -> tuple[list[str], Array, dict[int, Array]]:
    """The bodies from the heaviest down, JPL's log masses, and the learned ones at each step."""
    true = true_ratios(names)
    order = np.argsort(-np.nan_to_num(true))
    learned = {step: np.log10(masses[order] / masses[order[0]]) for step, masses in history.items()}
    return [names[body] for body in order], np.log10(true[order] / true[order[0]]), learned


def masses_still(history: Mapping[int, Array], names: Sequence[str]) -> Figure:
    """Three frames of `animate_masses`, one above another."""
    figure, panels = style.canvas(len(STILL_SHARES), height=5.4, sharex=True, sharey=True)
    names, true, learned = _log_masses(history, names)
    colours = [style.colour_of(name) for name in names]
    for axes, share in zip(panels, STILL_SHARES, strict=True):
        step = min(history, key=lambda step: abs(step - share * max(history)))
        axes.plot(true, "_", ms=12, color=style.INK)
        axes.scatter(range(len(names)), learned[step], 20, colours, zorder=3)
        axes.set_title(f"step {step:,}")
    panels[0].set_title("● learned    — JPL", loc="right")
    panels[1].set_ylabel(MASS_LABEL)
    style.label_bodies(panels[-1], names)
    return figure


def animate_masses(history: Mapping[int, Array], names: Sequence[str]) -> Any:
    """A Plotly animation of every body's mass, beside a dash for JPL's, as training goes on."""
    plotly = require("plotly.graph_objects", "book")
    names, true, learned = _log_masses(history, names)
    dashes = {"symbol": "line-ew-open", "size": 14, "color": style.INK}
    dots = {"size": 10, "color": [style.colour_of(name) for name in names]}
    shared = {"type": "scatter", "x": list(map(style.display_name, names)), "mode": "markers"}
    traces = [
        {**shared, "y": true.tolist(), "marker": dashes, "name": "JPL"},
        {**shared, "y": learned[0].round(2).tolist(), "marker": dots, "name": "learned"},
    ]
    frames = [
        {"name": str(step), "traces": [1], "data": [{"y": y.round(2).tolist()}]}
        for step, y in learned.items()
    ]
    layout = player(list(map(str, learned)), 60, "step ")
    every = [true, *learned.values()]
    limits = [np.nanmin(every) - 0.5, np.nanmax(every) + 0.5]
    layout["yaxis"] = {"title": {"text": MASS_LABEL}, "range": limits, "zeroline": False}
    layout["xaxis"] = {"tickangle": -90, "dtick": 1, "showgrid": False}
    layout["legend"] = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
    return plotly.Figure(traces, layout | {"height": 520}, frames)


def plot_ablation(errors: pd.DataFrame) -> Figure:
    """A row for each variant, the first being the whole recipe, and a panel for each error.

    Each dot is labelled with its ratio to the first.
    """
    figure, panels = style.canvas(1, errors.shape[1], height=3.6, sharey=True)
    for axes, (label, values) in zip(panels, errors.items(), strict=True):
        rows = np.arange(len(values))
        axes.hlines(rows, values.iloc[0], values, style.FAINT, lw=2)
        axes.scatter(values, rows, 36, [style.ORANGE] + [style.BLUE] * (len(rows) - 1), zorder=3)
        axes.axvline(values.iloc[0], color=style.ORANGE, lw=0.8)
        axes.set(xscale="log", xlabel=label, yticks=rows, yticklabels=errors.index)
        for row, value in enumerate(values.iloc[1:], 1):
            ratio = float(f"{value / values.iloc[0]:.2g}")
            text = f"× {ratio:,.0f}" if ratio >= 10 else f"× {ratio:.1f}"
            side, shift = ("right", (4, 7)) if value == values.max() else ("left", (6, -3))
            style.label(axes, text, (value, row), shift, ha=side, size=9)
        axes.margins(0.08)
    panels[0].invert_yaxis()
    return figure
