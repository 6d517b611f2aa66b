"""Kepler's 28 positions of Mars, the networks that learn them, and the laws found in them."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.figures import style
from k2n.figures.style import BLUE, FAINT, GREY, INK, ORANGE, PURPLE, TEAL, TURN, canvas
from k2n.kepler.augment import Curve
from k2n.kepler.ellipse import Ellipse
from k2n.kepler.network import Split

MARS, SUN = style.colour_of("mars"), style.colour_of("sun")
LONGITUDE = "longitude θ (rad)"


def _plan(axes: Axes, orbit_au: Array, dots: Array, dot_size: float = 5, **line: Any) -> None:
    """The Sun from above, with an orbit at the longitudes `TURN` and places of Mars as x + iy."""
    style.plot_complex(axes, orbit_au * np.exp(1j * TURN), **({"color": GREY, "lw": 0.8} | line))
    style.plot_complex(axes, dots, "o", color=MARS, ms=dot_size)
    axes.plot(0, 0, "o", color=SUN, ms=11, zorder=5)
    axes.set(aspect="equal", xlabel="x (au), towards θ = 0", ylabel="y (au)")
    axes.set(xlim=(-1.95, 1.75), ylim=(-1.75, 1.85), xticks=(-1, 0, 1), yticks=(-1, 0, 1))


def positions(mars: pd.DataFrame) -> Figure:
    """The 28 positions around the Sun, beside a circle of their mean distance."""
    figure, axes = canvas(height=4.0)
    places = (mars.distance_au * np.exp(1j * mars.longitude_rad)).to_numpy()
    _plan(axes, mars.distance_au.mean(), places, ls="--")
    for year, rows in mars.groupby(mars.date_julian.str[:4]).indices.items():
        if len(rows) > 1:
            inside = 0.8 * places[rows[len(rows) // 2]]
            style.label(axes, year, inside, ha="center", va="center", size=9)
    axes.text(0, -0.22, "Sun", ha="center", va="center")
    axes.text(1.0, -1.45, "a circle\nabout the Sun", color=GREY, size=9, va="center")
    return figure


def training(
    rows: Split, curve: Curve, x_label: str, y_label: str, steady: float | None = None
) -> Figure:
    """A network's curve through its rows, and below it the residual at each.

    `steady` is the slope of a straight line to draw from the first row, for comparison.
    """
    figure, (axes, below) = canvas(2, height=4.1, sharex=True, height_ratios=(2.4, 1))
    x, residuals = np.linspace(rows.x.min(), rows.x.max(), 300), rows.y - curve(rows.x)
    axes.plot(x, curve(x), color=ORANGE, label="network")
    if steady is not None:
        line = rows.y[0] + steady * (x - rows.x[0])
        axes.plot(x, line, "--", color=GREY, lw=1, label="steady pace")
    kinds = (~rows.held_out, "training", INK, "o", 4), (rows.held_out, "validation", BLUE, "D", 6)
    for mask, name, colour, marker, size in kinds:
        axes.plot(rows.x[mask], rows.y[mask], marker, color=colour, ms=size, label=f"{name} rows")
        below.plot(rows.x[mask], residuals[mask], marker, color=colour, ms=size)
    axes.legend(ncols=4, columnspacing=1, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    axes.set_ylabel(y_label)
    below.axhline(0, color=ORANGE, lw=0.8, zorder=0)
    below.set(xlabel=x_label, ylabel=f"residual ({y_label.rpartition('(')[2]}", ymargin=0.2)
    below.ticklabel_format(axis="y", scilimits=(-2, 2), useMathText=True)
    return figure


def loss_curves(curves: Mapping[str, Sequence[float]], paper: tuple[int, float]) -> Figure:
    """The training error of two solvers by step, and the step and error where the paper ends."""
    figure, axes = canvas(height=3.4)
    for (name, losses), colour in zip(curves.items(), (TEAL, ORANGE), strict=True):
        axes.loglog(np.arange(len(losses)) + 1, losses, color=colour, lw=1)
        axes.text(1.2 * len(losses), min(losses), name, color=colour, va="center")
    axes.plot(*paper, "o", color=GREY)
    axes.text(paper[0] / 1.3, paper[1], "the paper's Adam", color=GREY, ha="right", va="center")
    axes.set(xlabel="step", ylabel="mean squared training error (au²)")
    return figure


def orbit(mars: pd.DataFrame, ellipse: Ellipse, cosine: Curve) -> Figure:
    """The ellipse on the plan, and what it and the best plain cosine leave of each distance."""
    figure, (plan, right) = canvas(1, 2, height=3.5)
    theta, distance_au = mars.longitude_rad.to_numpy(), mars.distance_au.to_numpy()
    places = distance_au * np.exp(1j * theta)
    _plan(plan, ellipse.distance_au(TURN), places, dot_size=3.5, color=PURPLE, lw=1.2)
    angles = np.radians(ellipse.perihelion_longitude_deg + np.array([0, 180]))
    apsides = ellipse.distance_au(angles) * np.exp(1j * angles)
    style.plot_complex(plan, apsides, color=GREY, lw=0.8, ls=":")
    style.plot_complex(plan, apsides.mean(), "+", color=INK)
    style.label(plan, "centre", apsides.mean() + 0.16j, size=9, ha="center")
    style.label(plan, "perihelion", apsides[0] - 0.26, size=9, ha="right", va="top")

    right.axhline(0, color=FAINT, lw=0.8)
    for curve, colour in ((cosine, TEAL), (ellipse.distance_au, PURPLE)):
        right.plot(theta, 1e3 * (distance_au - curve(theta)), "o", color=colour, ms=4)
    gap = 1e3 * (ellipse.distance_au(TURN) - cosine(TURN))
    right.plot(TURN, gap, color=TEAL, lw=0.7)
    right.text(TURN[gap[:100].argmax()], 1.1 * gap.max(), "plain cosine", color=TEAL, ha="center")
    right.text(TURN[100 + gap[100:].argmax()], -1.2, "ellipse", color=PURPLE, ha="center")
    right.margins(y=0.15)
    right.set(xlabel=LONGITUDE, ylabel="residual in distance (10⁻³ au)")
    return figure


def audit(longitude_rad: Array, candidates: Mapping[str, Array], paper: float) -> Figure:
    """Two would-be constants around the orbit, each as a share of its mean, on one scale."""
    figure, panels = canvas(1, 2, height=3.2, sharey=True)
    for axes, (name, values), colour in zip(
        panels, candidates.items(), (ORANGE, BLUE), strict=True
    ):
        axes.plot(longitude_rad, 100 * (values / values.mean() - 1), color=colour, lw=2.2)
        axes.set(title=name, xlabel=LONGITUDE)
        axes.grid(axis="y")
    level = 100 * (paper / next(iter(candidates.values())).mean() - 1)
    panels[0].axhline(level, color=GREY, ls="--", lw=1)
    panels[0].text(longitude_rad[0], level + 0.4, "the paper's value", color=GREY, size=9)
    panels[0].set_ylabel("departure from the mean (%)")
    return figure


def sectors(ellipse: Ellipse, longitudes_rad: Array) -> Figure:
    """The slices that Mars sweeps out between consecutive longitudes, each with its area."""
    figure, axes = canvas(height=4.4)
    for index, ends in enumerate(pairwise(longitudes_rad)):
        theta = np.linspace(*ends, 200)
        arc = ellipse.distance_au(theta) * np.exp(1j * theta)
        axes.fill([0, *arc.real], [0, *arc.imag], color=BLUE, alpha=0.12 + 0.2 * (index % 2), lw=0)
        area = np.mean(np.abs(arc[1:] * arc[:-1])) * (ends[1] - ends[0]) / 2
        style.label(axes, f"{area:.3f}", 0.74 * arc[100], ha="center", va="center", size=9)
    places = ellipse.distance_au(longitudes_rad) * np.exp(1j * longitudes_rad)
    _plan(axes, ellipse.distance_au(TURN), places)
    axes.set_title("area of each slice (au²)")
    return figure
