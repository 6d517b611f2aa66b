"""Tycho's sightings of Mars, and three ideas of an orbit set against them."""

from collections.abc import Mapping

import erfa
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.data.history import FIRST_DAY_JD
from k2n.figures import style
from k2n.figures.style import BLUE, FAINT, GREY, INK, ORANGE, PURPLE, canvas, label, plot_complex
from k2n.kepler.orbits import SHAPES
from k2n.kepler.sightings import Sky

SHAPE_COLOURS = {"circle": PURPLE, "equant": ORANGE, "ellipse": BLUE}
NIGHT, STARLIGHT, EMBER = "#101a30", "#dfe6f5", "#ff9866"
# In points, to part the labels.
YEAR_SHIFTS = {1585: (-8, 5), 1600: (0, 15), 1582: (-2, 6), 1597: (8, 5), 1595: (8, 5)}
RESIDUAL_LABEL = "residual (minutes of arc)"
SUN, EARTH, MARS = map(style.colour_of, ("sun", "earth", "mars"))


def modern_track_deg(days: Array) -> Array:
    """Mars's longitude + i latitude from the Earth, for the equinox of date, by modern theory."""
    mars, earth = (erfa.plan94(FIRST_DAY_JD, days, body)["p"] for body in (4, 3))
    longitude, latitude = erfa.c2s(erfa.rxp(erfa.ecm06(FIRST_DAY_JD, days), mars - earth))
    middle = longitude[len(days) // 2]
    unbroken = middle % (2 * np.pi) + erfa.anpm(longitude - middle)
    return np.degrees(unbroken) + 1j * np.degrees(latitude)


def _retrograde_days(rows: pd.DataFrame, margin_d: int) -> Array:
    """The days near a season's sightings on which Mars goes backwards, and some either side."""
    days = rows.day.median() + np.arange(-200.0, 200.0)
    backwards = days[:-1][np.diff(modern_track_deg(days).real) < 0]
    return np.arange(backwards[0] - margin_d, backwards[-1] + margin_d)


def sky_tracks(sightings: pd.DataFrame, loop: int = 1593, zigzag: int = 1595) -> Figure:
    """Every sighting that has a latitude on a strip of the sky, and two seasons close up."""
    figure, unused = canvas(height=5.2)
    unused.remove()
    strip, *close = figure.subplot_mosaic("ss;ab", height_ratios=(1, 1.25)).values()
    pale = {"color": STARLIGHT, "size": 9, "ha": "center"}
    seen = sightings.dropna(subset="latitude_deg")
    for year, rows in seen.groupby("season"):
        track = modern_track_deg(_retrograde_days(rows, 60))
        plot_complex(strip, track, color=STARLIGHT, lw=0.5)
        top = track.real.mean(), track.imag.max()
        label(strip, str(year), top, YEAR_SHIFTS.get(year, (0, 7)), **pale)
    strip.plot(seen.longitude_deg, seen.latitude_deg, "o", color=EMBER, ms=2.5)
    strip.axhline(0, color=STARLIGHT, lw=0.5, ls=":")
    label(strip, "the Sun's path", (135, 0), (0, -12), **pale)
    strip.set(xlim=(360, 0), ylim=(-8, 8), xticks=range(0, 361, 60))
    strip.set(title="Twenty years round the zodiac", xlabel="← east     longitude (°)     west →")

    for axes, year, shape in zip(close, (loop, zigzag), ("loop", "zigzag"), strict=True):
        rows = seen[seen.season == year]
        track = modern_track_deg(_retrograde_days(rows, 70))
        plot_complex(axes, track, color=STARLIGHT, lw=0.8)
        axes.plot(rows.longitude_deg, rows.latitude_deg, "o", color=EMBER, ms=4)
        for day in (12, len(track) // 2 + 15, len(track) - 12):
            tail, head = ((point.real, point.imag) for point in track[[day, day + 1]])
            axes.annotate("", head, tail, arrowprops={"arrowstyle": "->", "color": STARLIGHT})
        axes.margins(0.04, 0.1)
        axes.invert_xaxis()
        axes.set(title=f"{year}: a {shape}", xlabel="longitude (°)")
    for axes in (strip, *close):
        axes.set(facecolor=NIGHT, ylabel="latitude (°)")
    return figure


def triangle(earths: Array, mars: complex, years: tuple[int, int]) -> Figure:
    """Two places of the Earth, their lines of sight, and the point where those cross."""
    figure, axes = canvas(height=4.0)
    plot_complex(axes, np.exp(1j * style.TURN), color=FAINT)
    for earth, year in zip(earths, years, strict=True):
        plot_complex(axes, [earth, earth + 1.25 * (mars - earth)], color=EARTH, lw=1)
        plot_complex(axes, [0, earth], color=GREY, lw=0.7, ls=":")
        plot_complex(axes, [earth], "o", color=EARTH, ms=7)
        label(axes, f"Earth, {year}", earth, (9, 0), color=EARTH, va="center")
    plot_complex(axes, [mars], "o", color=MARS, ms=8)
    label(axes, "Mars, both times", mars, (2, 10), color=MARS)
    plot_complex(axes, [0], "o", color=SUN, ms=12)
    label(axes, "Sun", (0, 0), (10, -3))
    axes.set(aspect="equal", xlabel="x (au)", ylabel="y (au)", xlim=(-2.1, 1.2))
    return figure


def three_shapes(e: float = 0.4, steps: int = 16) -> Figure:
    """Each shape with an exaggerated eccentricity, cut into equal steps of time."""
    figure, panels = canvas(1, 3, height=2.95)
    turn = 2 * np.pi * np.linspace(0, 1, 20 * steps + 1)
    for axes, (name, shape) in zip(panels, SHAPES.items(), strict=True):
        path, colour = shape(turn, e), SHAPE_COLOURS[name]
        hub = {"circle": -e, "equant": -2 * e, "ellipse": 0}[name]
        for step in range(0, steps, 2):
            wedge = np.append(hub, path[20 * step : 20 * step + 21])
            axes.fill(wedge.real, wedge.imag, color=colour, alpha=0.17, lw=0)
        plot_complex(axes, path, color=colour)
        plot_complex(axes, path[::20], "o", color=colour, ms=4)
        plot_complex(axes, [0], "o", color=SUN, ms=10)
        rule = "equal areas from the Sun" if name == "ellipse" else "equal angles from +"
        if hub:
            plot_complex(axes, [hub], "+", color=INK, ms=8)
        axes.set_title(f"{name}\n{rule}", loc="center", color=colour)
        axes.set(aspect="equal", xlim=(-e - 1.08, 1.08 - e), ylim=(-1.08, 1.08))
        axes.axis("off")
    return figure


def opposition_residuals(oppositions: pd.DataFrame, residuals: Mapping[str, Array]) -> Figure:
    """Each shape's residual at each opposition, against its place round the orbit."""
    figure, panels = canvas(1, len(residuals), height=3.2, sharey=True)
    for axes, (name, residual) in zip(panels, residuals.items(), strict=True):
        colour = SHAPE_COLOURS[name]
        axes.axhspan(-2, 2, color=FAINT, lw=0)
        axes.vlines(oppositions.longitude_deg, 0, residual, color=colour, lw=1)
        axes.plot(oppositions.longitude_deg, residual, "o", color=colour)
        axes.set_title(f"{name}: up to {np.abs(residual).max():.1f}′", color=colour)
        axes.set(xlim=(0, 360), xticks=range(0, 361, 90), xlabel="longitude (°)")
    label(panels[-1], "grey band: ±2′", (180, -2), (0, -16), color=GREY, ha="center")
    panels[0].set_ylabel(RESIDUAL_LABEL)
    return figure


def residuals_by_year(skies: Mapping[str, Sky], sightings: pd.DataFrame, cut_year: float) -> Figure:
    """The size of every residual, and each season's median, before and after the end of the fit."""
    figure, axes = canvas()
    axes.axvspan(cut_year, cut_year + 5.5, color=FAINT, alpha=0.45, lw=0)
    when = sightings.year.groupby(sightings.season).median()
    for shift, (name, sky) in enumerate(skies.items(), start=-1):
        sizes, colour = pd.Series(np.abs(sky.residuals(sightings))), SHAPE_COLOURS[name]
        medians = sizes.groupby(sightings.season.to_numpy()).median()
        axes.plot(sightings.year + 0.15 * shift, sizes, ".", color=colour, alpha=0.3, ms=4)
        axes.plot(when + 0.15 * shift, medians, "o-", color=colour)
        between = when.iloc[3:5].mean(), medians.iloc[3:5].max()
        label(axes, name, between, (0, 4), color=colour, ha="center", size=9)
    for text, side, shift in (("fitted", "right", -6), ("predicted", "left", 6)):
        label(axes, text, (cut_year, 900), (shift, 0), color=GREY, ha=side)
    axes.set_yscale("symlog", linthresh=1, linscale=0.5)  # Even below 1′, so that none is lost.
    axes.set(ylim=(-0.1, 1500), xlim=(1580, cut_year + 5.5), xlabel="year")
    axes.set(ylabel=f"size of {RESIDUAL_LABEL}", xticks=range(1580, 1601, 5))
    axes.yaxis.set_major_formatter("{x:g}")
    return figure


def path_from_earth(sky: Sky, sightings: pd.DataFrame) -> Figure:
    """The fitted path of Mars about the Earth, with each sighting at the fitted distance."""
    figure, axes = canvas(height=6.2)
    days = np.arange(sightings.day.min() - 150, sightings.day.max() + 150, 2.0)
    plot_complex(axes, sky.directions(days), color=STARLIGHT, lw=0.6, alpha=0.7)
    seen = np.abs(sky.directions(sightings.day)) * np.exp(1j * sightings.longitude_rad.to_numpy())
    plot_complex(axes, seen, "o", color=EMBER, ms=3)
    for season, rows in sightings.groupby("season").indices.items():
        near = sky.directions(np.median(sightings.day.iloc[rows]) + np.arange(-100, 100))
        tip = near[np.abs(near).argmin()]
        place = tip * (1 + 0.55 / abs(tip))
        box = {"facecolor": NIGHT, "lw": 0, "pad": 1}
        options = {"color": EMBER, "ha": "center", "va": "center", "size": 9, "bbox": box}
        label(axes, str(season), place, **options)
    plot_complex(axes, [0], "o", color="#7fd6a8", ms=6)
    label(axes, "Earth", (0, 0), (0, -13), color="#7fd6a8", ha="center", size=9)
    axes.set(aspect="equal", facecolor=NIGHT, xlabel="x (au)", ylabel="y (au)")
    return figure
