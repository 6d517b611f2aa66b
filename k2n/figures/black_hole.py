"""The figures of the chapter on the star S2."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.data.sky import SkyTable
from k2n.errors import require
from k2n.figures import style
from k2n.figures.animation import player
from k2n.figures.sky import draw_values, sky_axes

FRAMES = 150


def measurements(table: SkyTable, fitted: tuple[Array, Array] | None = None) -> Figure:
    """The dots on the sky and the radial velocities; with times and a path, the fit too."""
    figure, (sky, doppler) = style.canvas(1, 2, height=4.2, width_ratios=[1, 1.25])
    east, north, _ = table.values.T
    sky.plot(east, north, ".", color=style.BLUE, ms=4)
    sky_axes(sky, "arcsec")
    style.label(sky, "Sgr A*", (0, 0), (0, 8), ha="center", size=9)
    draw_values(doppler, table, 2, color=style.BLUE, lw=0.8)
    doppler.axhline(0, color=style.FAINT, lw=0.8, zorder=0)
    doppler.set(xlabel="year", ylabel="speed away from us (km/s)")
    if fitted:
        times, path = fitted
        sky.plot(*path[:, :2].T, color=style.ORANGE, lw=1, zorder=1)
        doppler.plot(times, path[:, 2], color=style.ORANGE, lw=1, zorder=1)
        return figure
    seen = np.flatnonzero(np.isfinite(east))
    for year, shift in ((1992, (-30, 4)), (2002.2, (-34, -8)), (2005, (6, -3)), (2013, (-30, 0))):
        row = seen[np.abs(table.times[seen] - year).argmin()]
        style.label(sky, f"{table.times[row]:.0f}", (east[row], north[row]), shift, size=9)
    return figure


def apparent_pulls(distances: Array, pulls: Array, is_leaving: Array) -> Figure:
    """Accelerations on the sky against distances on the sky, going out and coming back."""
    figure, axes = style.canvas(height=3.4)
    for rows, colour, label in (
        (is_leaving, style.BLUE, "on the way out"),
        (~is_leaving, style.ORANGE, "on the way back"),
    ):
        axes.plot(distances[rows], 1000 * pulls[rows], "o", color=colour, label=label)
    axes.set(xlabel="distance on the sky (arcsec)", ylabel="acceleration (mas/yr²)", yscale="log")
    axes.legend()
    return figure


def free_force(r_au: Array, curve: Array, sigma: Array, formula: Array) -> Figure:
    """A free curve for the acceleration in m/s², with its error, and the chosen formula."""
    figure, (axes, ratio) = style.canvas(2, height=4.6, sharex=True, height_ratios=[2, 1])
    for panel, unit in ((axes, 1.0), (ratio, formula)):
        low, high = (curve - sigma) / unit, (curve + sigma) / unit
        panel.fill_between(r_au, low, high, color=style.ORANGE, alpha=0.25, lw=0)
        panel.plot(r_au, curve / unit, color=style.ORANGE, label="free curve, ± one standard error")
        panel.plot(r_au, formula / unit, "--", color=style.BLUE, lw=1.2, label="chosen formula")
    axes.set(xscale="log", yscale="log", ylabel="acceleration (m/s²)")
    ratio.set(xlabel="true distance from the centre (au)", ylabel="÷ the formula")
    ticks = [tick for tick in (100, 200, 500, 1000, 2000) if r_au[0] <= tick <= r_au[-1]]
    ratio.set_xticks(ticks, map(str, ticks))
    ratio.minorticks_off()
    axes.legend()
    return figure


def forecast(table: SkyTable, cut: float, times: Array, path: Array) -> Figure:
    """What was measured after the year `cut`, against a `path` that was fitted before it."""
    figure, panels = style.canvas(3, height=5.4, sharex=True)
    labels = "east (arcsec)", "north (arcsec)", "away (km/s)"
    for column, (axes, label) in enumerate(zip(panels, labels, strict=True)):
        axes.plot(times, path[:, column], color=style.ORANGE, lw=1, label="fit and forecast")
        draw_values(axes, table.take(table.times < cut), column, color=style.GREY, label="fitted")
        draw_values(axes, table.take(table.times >= cut), column, color=style.BLUE, label="unseen")
        axes.axvline(cut, color=style.FAINT, zorder=0)
        axes.set_ylabel(label)
    panels[-1].set_xlabel("year")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def rosettes_still(table: SkyTable, paths: Mapping[str, Array]) -> Figure:
    """The first, the middle and the last of the `paths` of `rosettes`."""
    figure, panels = style.canvas(1, 3, height=3.0, sharex=True, sharey=True)
    names, reach = list(paths), 1.05 * np.abs(list(paths.values())).max()
    for axes, name in zip(panels, names[:: len(names) // 2], strict=True):
        axes.plot(*paths[name].T, color=style.ORANGE, lw=0.8)
        axes.plot(*table.values[:, :2].T, ".", color=style.BLUE, ms=2)
        axes.plot(0, 0, "+", color=style.INK)
        axes.set(title=f"exponent {name}", xlabel="east (arcsec)", aspect="equal")
        axes.set(xlim=(reach, -reach), ylim=(-reach, reach))
    panels[0].set_ylabel("north (arcsec)")
    return figure


def rosettes(table: SkyTable, paths: Mapping[str, Array]) -> Any:
    """A star that moves along a path (times, 2) on the sky, with a slider to choose the path."""

    def xy(points: Array) -> dict[str, Any]:
        return dict(zip("xy", points.round(4).T.tolist(), strict=True))

    dots = xy(table.values[np.isfinite(table.values[:, 0]), :2]) | {"mode": "markers"}
    fixed: list[dict[str, Any]] = [
        dots | {"name": "measured", "marker": {"color": style.BLUE, "size": 4}},
        {"x": [0], "y": [0], "mode": "markers", "name": "centre"}
        | {"marker": {"color": style.INK, "symbol": "cross-thin-open", "size": 11}},
    ]
    line = {"mode": "lines", "name": "orbit", "line": {"color": style.ORANGE, "width": 1.2}}
    star = {"mode": "markers", "name": "star", "marker": {"color": style.RED, "size": 11}}
    views: dict[str, style.View] = {
        name: ([line | xy(path), *fixed, star | xy(path[:1])], {}) for name, path in paths.items()
    }
    middle = len(paths) // 2
    traces, steps = style.switch(views, list(paths)[middle])
    stars = [k for k, trace in enumerate(traces) if trace["name"] == "star"]
    stride = len(next(iter(paths.values()))) // FRAMES
    frames = [
        {"name": str(k), "traces": stars, "data": [xy(p[[k * stride]]) for p in paths.values()]}
        for k in range(FRAMES)
    ]
    reach = 1.05 * float(np.abs(list(paths.values())).max())
    axis = {"showgrid": False, "zeroline": False, "constrain": "domain", "fixedrange": True}
    layout = player([], 60) | {
        "height": 600,
        "xaxis": axis | {"title": "offset to the east (arcsec)", "range": [reach, -reach]},
        "yaxis": axis
        | {"title": "offset to the north (arcsec)", "range": [-reach, reach], "scaleanchor": "x"},
        "sliders": [
            {"steps": steps, "active": middle, "pad": {"t": 60}}
            | {"currentvalue": {"prefix": "exponent: "}}
        ],
        "legend": {"orientation": "h", "x": 0, "y": 0.99, "yref": "container", "yanchor": "top"},
    }
    return require("plotly.graph_objects", "book").Figure(traces, layout, frames)
