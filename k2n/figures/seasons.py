"""Each model against one season of Tycho's sightings: a plot to explore, and its still."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.scale import SymmetricalLogTransform

from k2n.errors import require
from k2n.figures.style import GREY, INK, canvas
from k2n.figures.tycho import RESIDUAL_LABEL, SHAPE_COLOURS
from k2n.kepler.sightings import Sky

MARGIN_D = 45
# Plotly has no symlog axis, so residuals are transformed for it. On an even scale the circle's
# would flatten the other two.
SYMLOG = SymmetricalLogTransform(base=10, linthresh=10, linscale=1)
TICKS_ARCMIN = np.array([-1000, -100, -10, -5, 0, 5, 10, 100, 1000])


def season_explorer(skies: Mapping[str, Sky], sightings: pd.DataFrame, first: int) -> Any:
    """A Plotly figure with a slider for the season, which opens on the season `first`.

    A step replaces the traces' data, so a trace that the reader has hidden stays hidden. It also
    undoes any zoom, which would not suit the new season.
    """
    seasons = {season: _traces(skies, rows) for season, rows in sightings.groupby("season")}
    unzoom = {f"{axis}.autorange": True for axis in ("xaxis", "yaxis", "yaxis2")}
    steps = []
    for season, traces in seasons.items():
        data = {
            key: [trace.get(key) for trace in traces] for key in ("x", "y", "text", "customdata")
        }
        steps.append({"label": str(season), "method": "update", "args": [data, unzoom]})
    slider = {"steps": steps, "active": list(seasons).index(first), "pad": {"t": 60}}
    ticks = {"tickvals": SYMLOG.transform(TICKS_ARCMIN).tolist()}
    ticks["ticktext"] = [str(tick).replace("-", "−") for tick in TICKS_ARCMIN]
    layout = {
        "template": "simple_white",
        "font_color": INK,
        "height": 560,
        "margin": {"l": 55, "r": 15, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "tracegroupgap": 0},
        "sliders": [slider | {"currentvalue": {"prefix": "Season of "}}],
        "xaxis": {"title": "days from the season's first sighting", "anchor": "y2"},
        "yaxis": {"title": "longitude (°)", "domain": [0.525, 1]},
        "yaxis2": {"title": RESIDUAL_LABEL, "domain": [0, 0.475], "zeroline": True, **ticks},
    }
    return require("plotly.graph_objects", "book").Figure(seasons[first], layout)


def _traces(skies: Mapping[str, Sky], rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Plotly traces of each model's longitudes and residuals, and then of the sightings."""
    start, middle = rows.day.min(), np.median(rows.longitude_rad)
    days = np.linspace(-MARGIN_D, rows.day.max() - start + MARGIN_D, 80)
    notes = [
        f"{row.observer}, {row.date_julian}<br>Opera Omnia {row.volume}, p. {row.page}"
        for row in rows.itertuples()
    ]
    dots = {"x": (rows.day - start).tolist(), "mode": "markers", "text": notes}
    below = dots | {"yaxis": "y2", "hovertemplate": "%{customdata}′<br>%{text}"}
    traces = []
    for name, sky in skies.items():
        model = {"name": name, "legendgroup": name, "line_color": SHAPE_COLOURS[name]}
        curve = np.degrees(middle + np.angle(sky.directions(start + days) * np.exp(-1j * middle)))
        line = {"x": days.round(1).tolist(), "y": curve.round(3).tolist(), "hoverinfo": "skip"}
        residuals = sky.residuals(rows).round(1)
        heights = {"y": SYMLOG.transform(residuals).tolist(), "customdata": residuals.tolist()}
        traces += [model | line, model | below | heights | {"showlegend": False}]
    seen = {"name": "seen", "y": np.degrees(rows.longitude_rad).tolist(), "line_color": INK}
    return [*traces, dots | seen | {"marker_size": 7, "hovertemplate": "%{y:.3f}°<br>%{text}"}]


def season_still(explorer: Any) -> Figure:
    """What a `season_explorer` opens on, for readers without JavaScript."""
    figure, (above, below) = canvas(2, 1, height=5.0, sharex=True)
    layout, slider = explorer.layout, explorer.layout.sliders[0]
    below.set_yticks(layout.yaxis2.tickvals, layout.yaxis2.ticktext)
    below.axhline(0, color=GREY, lw=0.6)
    for trace in explorer.data:
        axes, marks = below if trace.yaxis else above, "o" if trace.mode == "markers" else "-"
        axes.plot(trace.x, trace.y, marks, color=trace.line.color, ms=4, label=trace.name)
    figure.legend(handles=list(above.lines), loc="outside upper center", ncols=len(above.lines))
    above.set(ylabel="longitude (°)", title=f"Season of {slider.steps[slider.active].label}")
    below.set(xlabel=layout.xaxis.title.text, ylabel=RESIDUAL_LABEL, ymargin=0.1)
    return figure
