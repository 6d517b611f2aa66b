"""What the solar-system data look like: their scales, and two ways to misread them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from k2n.arrays import Array, body_rms
from k2n.data.trajectories import Trajectories
from k2n.dynamics.forces import separations
from k2n.figures.style import BLUE, GREY, INK, RED, canvas, colour_of, label

SCALES = {1e9: "billion km", 1e6: "million km", 1e3: "thousand km", 1.0: "km"}
LEADER = {"arrowstyle": "->", "color": INK, "lw": 0.6, "shrinkA": 0, "shrinkB": 0}


def zoom(data: Trajectories, panels: Mapping[str, tuple[str, Sequence[str]]]) -> Figure:
    """Every snapshot as a dot, face on. Each titled panel names its centre and its bodies."""
    figure, grid = canvas(2, 2, height=6.8)
    for axes, (title, (centre, bodies)) in zip(grid.flat, panels.items(), strict=True):
        offsets = data.select(bodies).positions - data.select([centre]).positions
        plane = np.linalg.svd(offsets[:, 0], full_matrices=False)[2][:2]
        reach = np.linalg.norm(offsets, axis=2).max()
        scale = max(size for size in SCALES if size <= reach)
        paths = (offsets @ plane.T @ [1, 1j]).T / scale
        for number, (body, path) in enumerate(zip(bodies, paths, strict=True)):
            axes.plot(path.real, path.imag, ".", color=colour_of(body), ms=1, alpha=0.5)
            # The names fan out beyond the widest orbit, each with a line to its own.
            spot = path[np.argmin(np.abs(np.angle(path) - np.radians(130 - 40 * number)))]
            name_at = spot / abs(spot) * (1.14 + 0.14 * abs(spot.real / spot) ** 2) * reach / scale
            ends = (spot.real, spot.imag), (name_at.real, name_at.imag)
            axes.annotate(body.title(), *ends, ha="center", va="center", size=8, arrowprops=LEADER)
        axes.plot(0, 0, "+", color=INK, ms=6, mew=1)
        limits = (-1.33 * reach / scale, 1.33 * reach / scale)
        axes.locator_params(nbins=5)
        axes.set(title=title, xlim=limits, ylim=limits, aspect="equal")
        axes.set(xlabel=SCALES[scale], ylabel=SCALES[scale])
    return figure


def scales(data: Trajectories) -> Figure:
    """For each body, its distance to every other and the size of its acceleration."""
    figure, (left, right) = canvas(1, 2, height=1.2 + 0.155 * len(data.names), sharey=True)
    distances = np.median(separations(data.sample(200).positions)[0], axis=0)
    sizes = body_rms(data.accelerations)
    for row, body in enumerate(data.names):
        others, colour = np.delete(distances[row], row), colour_of(body)
        left.plot(others, np.full(len(others), row), "|", color=colour, ms=6, mew=1.2)
        if data.trusted[row]:
            right.plot(sizes[row], row, "o", color=colour)
    length, acceleration = (" (km)", " (km/s²)") if data.has_units else ("", "")
    left.set(xscale="log", xlabel=f"median distance to each other body{length}")
    right.set(xscale="log", xlabel=f"RMS acceleration{acceleration}")
    names = [name.title() for name in data.names]
    left.set_yticks(range(len(names)), names, size=8, color=INK, parse_math=False)
    left.set_ylim(len(names) - 0.3, -0.7)
    for axes in (left, right):
        axes.grid(axis="y")
        axes.tick_params(axis="y", length=0)
    return figure


def difference_errors(errors: pd.DataFrame, named: Sequence[str]) -> Figure:
    """Each body's `forward` and `central` error against its `turn_d`, with some bodies named.

    So is each body whose central error is over twice that of uniform motion on a circle.
    """
    figure, axes = canvas()
    for rule, colour in (("forward", RED), ("central", BLUE)):
        axes.loglog(errors.turn_d, errors[rule], "o", color=colour, ms=4)
    for body in named:
        label(axes, body.title(), (errors.turn_d[body], errors.forward[body]), (3, 4), size=8)
    # On a circle that turns by θ in a step, the two errors are θ/2 and θ²/6.
    for body in errors.index[errors.central > 2 * (2 * errors.forward) ** 2 / 6]:
        label(axes, body.title(), (errors.turn_d[body], errors.central[body]), (4, 2), size=8)
    axes.margins(0.08)
    axes.text(60, 5e-3, "forward difference", color=RED)
    axes.text(2, 1e-6, "central difference", color=BLUE)
    axes.set(xlabel="time in which the acceleration turns once (days)", ylabel="relative error")
    axes.xaxis.set_major_formatter("{x:g}")
    return figure


def alias(days: Array, offsets_km: Array, every: int, body: str) -> Figure:
    """One coordinate of a moon about its planet, and what is seen of it on each `every`th row."""
    figure, axes = canvas(height=2.9)
    offsets = offsets_km / 1e3
    axes.plot(days, offsets, color=GREY, lw=0.5)
    axes.plot(days[::every], offsets[::every], "o-", color=colour_of(body), ms=4)
    top = 1.14 * offsets.max()
    axes.text(days[0], top, "every 30 minutes", color=GREY)
    axes.text(days[-1], top, "once a day", color=colour_of(body), ha="right")
    axes.set(xlabel="time (days)", ylabel="$x$ from the planet (1000 km)", ylim=(-top, 1.2 * top))
    return figure
