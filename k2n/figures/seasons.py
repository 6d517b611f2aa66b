"""Circle, equant and ellipse against Tycho's sightings, one season at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from k2n.arrays import Array
from k2n.errors import require
from k2n.figures.style import GREY, INK, canvas
from k2n.figures.tycho import SHAPE_COLOURS
from k2n.kepler.sightings import Sky

MARGIN_D = 45
TIME_LABEL, MISS_LABEL = "days from the season's first sighting", "miss (minutes of arc)"


def season_explorer(skies: Mapping[str, Sky], sightings: pd.DataFrame, first: int) -> Any:
    """A Plotly figure with a slider for the season, which opens on the season `first`."""
    subplots = require("plotly.subplots", "book")
    figure = subplots.make_subplots(2, 1, shared_xaxes=True, vertical_spacing=0.05)
    owners: list[int] = []
    for season, rows in sightings.groupby("season"):
        days, seen_deg, curve_days, curves = _season(skies, rows)
        pages = rows.volume.astype(str) + ", p. " + rows.page.astype(str)
        notes = (rows.date_julian + "<br>Opera Omnia " + pages).tolist()
        for name, sky in skies.items():
            colour = {"color": SHAPE_COLOURS[name]}
            shared = {"name": name, "legendgroup": name, "col": 1}
            figure.add_scatter(
                x=curve_days.round(1), y=curves[name].round(3), mode="lines", line=colour, row=1,
                hoverinfo="skip", **shared,
            )  # fmt: skip
            figure.add_scatter(
                x=days, y=sky.misses(rows).round(1), mode="markers", marker=colour, row=2,
                text=notes, hovertemplate="%{y}′<br>%{text}", showlegend=False, **shared,
            )  # fmt: skip
        figure.add_scatter(
            x=days, y=seen_deg, mode="markers", marker={"color": INK, "size": 7}, row=1, col=1,
            name="Tycho", text=notes, hovertemplate="%{y:.3f}°<br>%{text}",
        )  # fmt: skip
        owners += [season] * (2 * len(skies) + 1)
    for trace, season in zip(figure.data, owners, strict=True):
        trace.visible = season == first
    seasons = sorted(set(owners))
    steps = [
        {"label": str(season), "method": "restyle", "args": [{"visible": shown}]}
        for season in seasons
        for shown in [[owner == season for owner in owners]]
    ]
    slider = {"steps": steps, "active": seasons.index(first), "pad": {"t": 50}}
    return figure.update_layout(
        template="simple_white",
        height=560,
        margin={"l": 55, "r": 15, "t": 30, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        sliders=[slider | {"currentvalue": {"prefix": "Season of "}}],
        yaxis={"title": "longitude (°)"},
        yaxis2={"title": MISS_LABEL, "zeroline": True},
        xaxis2={"title": TIME_LABEL},
    )


def season_still(skies: Mapping[str, Sky], sightings: pd.DataFrame, season: int) -> Figure:
    """One season of `season_explorer`, for readers without JavaScript."""
    rows = sightings[sightings.season == season]
    days, seen_deg, curve_days, curves = _season(skies, rows)
    figure, (above, below) = canvas(2, 1, height=5.0, sharex=True)
    below.axhline(0, color=GREY, lw=0.6)
    for name, sky in skies.items():
        above.plot(curve_days, curves[name], color=SHAPE_COLOURS[name], label=name)
        below.plot(days, sky.misses(rows), "o", color=SHAPE_COLOURS[name], ms=4)
    above.plot(days, seen_deg, "o", color=INK, ms=4, label="Tycho")
    figure.legend(loc="outside upper center", ncols=len(skies) + 1)
    above.set(ylabel="longitude (°)", title=f"Season of {season}")
    below.set_yscale("symlog", linthresh=10)  # Or the circle would flatten the other two.
    below.yaxis.set_major_formatter("{x:g}")
    below.margins(y=0.1)
    below.set(xlabel=TIME_LABEL, ylabel=MISS_LABEL)
    return figure


def _season(
    skies: Mapping[str, Sky], rows: pd.DataFrame
) -> tuple[Array, Array, Array, dict[str, Array]]:
    """Days and longitudes of the sightings; then days and each model's longitudes for a curve."""
    start, middle = rows.day.min(), np.median(rows.longitude_rad)
    days = np.linspace(start - MARGIN_D, rows.day.max() + MARGIN_D, 80)
    curves = {
        name: np.degrees(middle + np.angle(sky.directions(days) * np.exp(-1j * middle)))
        for name, sky in skies.items()
    }
    return (
        rows.day.to_numpy() - start,
        np.degrees(rows.longitude_rad.to_numpy()),
        days - start,
        curves,
    )
