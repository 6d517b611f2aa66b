"""The third law in three families, and the acceleration of a planet round its orbit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import sympy
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.figures.style import GREY, TURN, canvas, colour_of, label, plot_complex
from k2n.kepler.newton import THETA
from k2n.symbolic import Front

FAMILIES = {"sun": "The planets", "jupiter": "Jupiter's moons", "saturn": "Saturn's moons"}


def third_law(bodies: pd.DataFrame, fronts: Mapping[str, Front]) -> Figure:
    """Period against distance about each centre, with the formula that the search chose."""
    figure, panels = canvas(1, len(fronts), height=3.6)
    for axes, (centre, front) in zip(panels, fronts.items(), strict=True):
        rows, colour = bodies[bodies.centre == centre], colour_of(centre)
        middle = np.sqrt(rows.distance.min() * rows.distance.max())
        distances = middle * np.geomspace(1 / 7, 7, 50)
        periods = front.chosen.predict({"a": distances})
        axes.loglog(distances, periods, color=colour, lw=1)
        axes.plot(rows.distance, rows.period_d, "o", color=colour)
        for row in rows.itertuples():
            name, place = row.body.split()[-1], (row.distance, row.period_d)
            shift, side = (-7, "right") if row.distance > middle else (7, "left")
            label(axes, name, place, (shift, -3), ha=side, size=9)
        axes.set(title=FAMILIES[centre], xlabel=f"$a$ ({rows.unit.iloc[0]})")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter("{x:g}")
    panels[0].set_ylabel("period $P$ (days)")
    return figure


def acceleration_arrows(
    orbit: sympy.Expr, accelerations: Mapping[str, tuple[sympy.Expr, sympy.Expr]]
) -> Figure:
    """The outward and sideways acceleration under each titled rule, as arrows round an orbit."""
    figure, panels = canvas(1, len(accelerations), height=3.2)

    def along(formula: sympy.Expr, angles: Array) -> Array:
        return sympy.lambdify(THETA, formula)(angles) * np.exp(1j * angles)

    angles = np.radians([0, 45, 85, 120, 150, 180, 210, 240, 275, 315])
    path, places = along(orbit, TURN), along(orbit, angles)
    for axes, (title, (outward, sideways)) in zip(panels, accelerations.items(), strict=True):
        arrows = along(outward, angles) + 1j * along(sideways, angles)
        arrows *= 0.8 * np.abs(places).min() / np.abs(arrows).max()
        plot_complex(axes, path, color=GREY, lw=1)
        lines = [places, places + np.abs(places) * arrows / np.abs(arrows)]
        plot_complex(axes, lines, color=GREY, lw=0.6, ls=":")
        parts = places.real, places.imag, arrows.real, arrows.imag
        axes.quiver(*parts, color=colour_of("mars"), units="xy", scale=1, width=0.022, zorder=3)
        axes.plot(0, 0, "o", color=colour_of("sun"), ms=10)
        axes.set_title(title, loc="center")
        axes.set_aspect("equal")
        axes.axis("off")
    return figure
