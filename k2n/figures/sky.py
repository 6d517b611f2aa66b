"""Pictures of orbits on the sky, with the measurements that they were fitted to."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.data.sky import SkyTable
from k2n.discovery.sky import SkyDiscovery
from k2n.figures import style
from k2n.orbits.sky import sky_path

COLOURS = style.BLUE, style.ORANGE, style.TEAL, style.PURPLE, style.RED, style.GREY
CURVE_POINTS = 4000


def sky_axes(axes: Any, unit: str) -> None:
    """North up and east to the left, as on the sky, with the centre marked."""
    unit = f" ({unit})" * bool(unit)
    axes.plot(0, 0, "+", color=style.INK, ms=10, label="centre")
    axes.set_xlabel(f"offset to the east{unit}", parse_math=False)
    axes.set_ylabel(f"offset to the north{unit}", parse_math=False)
    axes.set_aspect("equal", adjustable="datalim")
    axes.xaxis.set_inverted(True)
    axes.locator_params(axis="x", nbins=4)


def draw_values(axes: Any, table: SkyTable, column: int, **options: Any) -> None:
    """One of a table's three kinds of value against time, with its error bars."""
    sigmas = table.sigmas[:, column] if column == 2 else np.hypot(*table.sigmas[:, :2].T) / 2**0.5
    axes.errorbar(table.times, table.values[:, column], np.nan_to_num(sigmas), fmt=".", **options)


def fitted_path(result: SkyDiscovery) -> tuple[Array, Array]:
    """Times over the table's span, and what the best fit would show then: (times, bodies, 3)."""
    assert result.fit
    times = np.linspace(result.table.times[0], result.table.times[-1], CURVE_POINTS)
    clock = times * result.input_units[1].size
    return times, sky_path(result.fit.orbits, clock, result.data.frame_epoch)


def plot_sky(result: SkyDiscovery) -> Figure:
    """Each body's positions, and its fitted orbit over the same span."""
    figure, axes = style.canvas(height=5.0)
    table, path = result.table, fitted_path(result)[1] if result.fit else None
    for body, name in enumerate(table.names):
        colour, (east, north, _) = (
            COLOURS[body % len(COLOURS)],
            table.values[table.bodies == body].T,
        )
        axes.plot(east, north, ".", color=colour, label=f" {style.display_name(name)}")
        if path is not None:
            axes.plot(*path[:, body, :2].T, color=colour, lw=0.8, alpha=0.7)
    if path is not None:
        axes.plot([], color=style.GREY, lw=0.8, label="fitted orbit")
    sky_axes(axes, result.input_units[0].name)
    for text in figure.legend(loc="outside right center").get_texts():
        text.set_parse_math(False)
    return figure


def plot_against_time(result: SkyDiscovery) -> Figure:
    """The offsets and any radial velocities through time, with the fitted curves."""
    table, (angle, time) = result.table, (unit.name for unit in result.input_units)
    labels = [f"{side} ({angle})" if angle else side for side in ("east", "north")]
    labels += ["receding (km/s)"] * result.has_velocities
    figure, panels = style.canvas(len(labels), height=1.7 * len(labels) + 0.5, sharex=True)
    times, path = fitted_path(result)
    for column, (axes, label) in enumerate(zip(panels, labels, strict=True)):
        for body in range(len(table.names)):
            colour = COLOURS[body % len(COLOURS)]
            axes.plot(times, path[:, body, column], color=colour, lw=0.8, alpha=0.7)
            draw_values(axes, table.take(table.bodies == body), column, color=colour, lw=0.8)
        axes.set_ylabel(label, parse_math=False)
    panels[-1].set_xlabel(f"time ({time})" if time else "time", parse_math=False)
    return figure
