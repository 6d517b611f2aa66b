"""Rollouts beside the truth: where each model puts the bodies, and how its residual grows.

`truth` is in km and s on an even grid, and `paths` maps keys of `style.MODEL_COLOURS` to positions
on that grid. A step of two hours or less, a tenth of the fastest moon's period, draws true curves.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import CubicSpline

from k2n.arrays import Array
from k2n.data.bundled import DAY_S
from k2n.data.trajectories import Trajectories
from k2n.dynamics.rollout import misses
from k2n.errors import require
from k2n.figures import style
from k2n.figures.animation import player

YEAR_S = 365.25 * DAY_S
MODEL_NAMES = {"data": "ephemeris", "full": "full model"}
WIDEST_ORBIT = 5.0  # Times the innermost; anything wider would crush the rest of its panel.
FRAMES, FRAMES_PER_ORBIT = 400, 16


class _System:
    """The inner bodies around one centre, seen from above their orbits, in millions of km.

    `tracks` has a curve for "data" and each model: seconds since the start to (times, bodies, 2).
    """

    def __init__(
        self, truth: Trajectories, paths: Mapping[str, Array], centre: int, bodies: Array
    ) -> None:
        def about_centre(vectors: Array) -> Array:
            return vectors[:, bodies] - vectors[:, [centre]]

        radii = np.linalg.norm(about_centre(truth.positions), axis=-1)
        means = radii.mean(axis=0)
        kept = [k for k in np.argsort(means) if means[k] < WIDEST_ORBIT * means.min()]
        bodies = bodies[kept]
        offsets = about_centre(truth.positions)
        points = offsets.reshape(-1, offsets.shape[-1])
        plane = np.linalg.eigh(points.T @ points)[1][:, -2:] / 1e6
        plane[:, 1] *= np.copysign(1.0, np.linalg.det(offsets[:2, 0] @ plane))  # Anticlockwise.
        self.tracks = {
            model: CubicSpline(truth.times - truth.times[0], about_centre(path) @ plane)
            for model, path in {"data": truth.positions, **paths}.items()
        }
        self.names = [truth.names[body].title() for body in bodies]
        members = self.names[0] if len(bodies) == 1 else f"{self.names[0]} to {self.names[-1]}"
        self.title = f"{truth.names[centre].title()}: {members}"
        self.colour = style.colour_of(truth.names[centre])
        speeds = np.linalg.norm(about_centre(truth.velocities), axis=-1)
        self.periods_s = 2 * np.pi * means[kept] / speeds.mean(axis=0)
        self.reach = 1.15 * radii[:, kept].max() / 1e6

    def out_of_view(self, model: str, time_s: float) -> str:
        """A note of how many bodies the model has carried beyond `reach`; empty if none."""
        count = np.sum(np.abs(self.tracks[model](time_s)).max(axis=-1) > self.reach)
        return f"{count} out of view" if count else ""

    def orbits(self, until_s: float) -> Array:
        """The true paths over their last revolution, as one line with gaps: (2, points)."""
        track, pieces = self.tracks["data"], []
        for body, period in enumerate(self.periods_s):
            start = max(0.0, until_s - period)
            times = np.linspace(start, min(start + period, track.x[-1]), 90)
            pieces += [track(times)[:, body], np.full((1, 2), np.nan)]
        return np.concatenate(pieces).T


def _systems(truth: Trajectories, paths: Mapping[str, Array], most: int = 99) -> list[_System]:
    """The planets, then the systems of several moons, then those of one or two."""
    planets = _is_planet(truth)
    steadiest = np.linalg.norm(truth.velocities, axis=-1).mean(axis=0).argmin()
    sun = truth.names.index("sun") if "sun" in truth.names else int(steadiest)
    planets[sun] = False
    groups = [
        (truth.names.index(planet), np.flatnonzero(np.isin(truth.names, moons)))
        for planet, moons in style.MOONS.items()
        if planet in truth.names
    ]
    groups = [(sun, np.flatnonzero(planets)), *sorted(groups, key=lambda group: len(group[1]) < 3)]
    groups = [group for group in groups if len(group[1])][:most]
    return [_System(truth, paths, *group) for group in groups]


def _is_planet(truth: Trajectories) -> Array:
    return np.array([style.system_of(name) == name for name in truth.names])


def plot_rollouts(truth: Trajectories, paths: Mapping[str, Array], months: float) -> Figure:
    """Each model's bodies (dots) beside the true ones (rings), `months` after the start."""
    systems = _systems(truth, paths, most=3)
    now = min(months * YEAR_S / 12, np.ptp(truth.times))
    height = min(2.1, 6.3 / len(paths)) * len(systems) + 0.8
    figure, axes = style.canvas(len(systems), len(paths), height, squeeze=False, sharey="row")
    for system, row in zip(systems, axes, strict=True):
        for model, ax in zip(paths, row, strict=True):
            colour, track = style.MODEL_COLOURS[model], system.tracks[model]
            ax.plot(*system.orbits(now), color=style.FAINT, lw=0.9)
            for body, period in enumerate(system.periods_s):
                tail = track(np.linspace(max(0.0, now - period / 5), now, 30))[:, body]
                ax.plot(*tail.T, color=colour, lw=1.2, alpha=0.55)
            true = system.tracks["data"](now)
            ax.plot(*true.T, "o", ms=8, mfc="none", mec=style.INK, mew=0.9)
            ax.plot(*track(now).T, "o", ms=4.5, color=colour)
            ax.plot(0, 0, "+", color=system.colour)
            if lost := system.out_of_view(model, now):
                ax.text(0.03, 0.02, lost, transform=ax.transAxes, color=colour, size=9)
            limits = (-system.reach, system.reach)
            ax.set(xlim=limits, ylim=limits, aspect="equal")
            ax.locator_params(nbins=3)
        row[0].set_ylabel(f"{system.title}\nmillion km")
    for model, ax in zip(paths, axes[0], strict=True):
        ax.set_title(MODEL_NAMES.get(model, model), color=style.MODEL_COLOURS[model], loc="center")
    for ax in axes[-1]:
        ax.set_xlabel("million km")
    figure.suptitle(f"After {now / DAY_S:.0f} days: ○ ephemeris, ● model", size=10.5)
    return figure


def rollout_still(truth: Trajectories, paths: Mapping[str, Array]) -> Figure:
    """The picture that stands in for `animate_rollouts`: every model after one month."""
    return plot_rollouts(truth, paths, months=1)


def plot_rollout_errors(truth: Trajectories, paths: Mapping[str, Array]) -> Figure:
    """The median residual of planets and of moons over time, in a band that holds half of them."""
    is_planet = _is_planet(truth)
    groups = {"Sun and planets": is_planet, "Moons, seen from their planets": ~is_planet}
    groups = {title: bodies for title, bodies in groups.items() if bodies.any()}
    figure, axes = style.canvas(1, len(groups), squeeze=False, sharey=True)
    for model, path in paths.items():
        years, curves = binned_residuals(truth, path)
        for ax, bodies in zip(axes[0], groups.values(), strict=True):
            low, median, high = np.percentile(curves[:, bodies], [25, 50, 75], axis=1)
            colour = style.MODEL_COLOURS[model]
            ax.fill_between(years, low, high, color=colour, alpha=0.12, lw=0)
            ax.plot(years, median, color=colour, label=MODEL_NAMES.get(model, model))
    for ax, title in zip(axes[0], groups, strict=True):
        ax.set(title=title, xlabel="years since the start", yscale="log", xlim=(0, years[-1]))
        ax.grid(axis="y")
        label_line_ends(ax)
    axes[0, 0].set_ylabel("position residual (km)")
    return figure


def binned_residuals(truth: Trajectories, path: Array, bins: int = 100) -> tuple[Array, Array]:
    """Years since the start, and each body's mean residual in the span that ends then."""
    spans = np.array_split(np.arange(1, len(truth)), min(bins, len(truth) - 1))
    residuals = misses(truth, path)
    years = (truth.times[[span[-1] for span in spans]] - truth.times[0]) / YEAR_S
    return years, np.array([residuals[span].mean(axis=0) for span in spans])


def label_line_ends(ax: Any, gap: float = 0.055) -> None:
    """Name each labelled line at its right end, at least `gap` of the axes' height apart."""
    ax.autoscale_view()
    lines = [line for line in ax.lines if not line.get_label().startswith("_")]
    to_axes, height = ax.transData + ax.transAxes.inverted(), -np.inf
    for line in sorted(lines, key=lambda line: line.get_ydata()[-1]):
        height = max(height + gap, to_axes.transform(line.get_xydata()[-1])[1])
        options = {"color": line.get_color(), "va": "center", "size": 9}
        ax.text(1.02, height, line.get_label(), transform=ax.transAxes, **options)


def animate_rollouts(truth: Trajectories, paths: Mapping[str, Array]) -> Any:
    """A Plotly animation of the models against the truth, with a menu of planetary systems.

    Each system keeps its own clock, at 16 frames to its fastest orbit. Choosing one rewinds it.
    """
    systems = _systems(truth, paths)
    systems.sort(key=lambda system: system.periods_s[0])  # The fastest goes wrong soonest.
    views = {system.title: _view(system, np.ptp(truth.times)) for system in systems}
    traces, buttons = style.switch(views, systems[0].title)
    moving = {k: trace.pop("frames") for k, trace in enumerate(traces) if "frames" in trace}
    for k, changes in moving.items():
        traces[k] |= changes[0]
    frames = [
        {"name": str(k), "traces": list(moving), "data": [each[k] for each in moving.values()]}
        for k in range(FRAMES)
    ]
    axis: dict[str, Any] = {"title": "million km", "range": [-systems[0].reach, systems[0].reach]}
    axis |= {"showgrid": False, "zeroline": False, "constrain": "domain", "fixedrange": True}
    layout = player([str(k) for k in range(0, FRAMES, 3)], 70)
    menu = {
        "buttons": list(map(_rewinding, buttons)),
        "x": 0,
        "xanchor": "left",
        "y": 1.02,
        "yanchor": "bottom",
    }
    layout["updatemenus"].insert(0, menu | {"showactive": False})
    layout |= {"height": 600, "xaxis": axis, "yaxis": axis | {"scaleanchor": "x"}}
    layout["legend"] = {
        "orientation": "h",
        "x": 0,
        "y": 0.99,
        "yref": "container",
        "yanchor": "top",
    }
    return require("plotly.graph_objects", "book").Figure(traces, layout, frames)


def _rewinding(button: dict[str, Any]) -> dict[str, Any]:
    """A button of `style.switch` that also stops the film and returns to its first frame.

    A button makes one call, so the change of view becomes a frame too. It must come last, because
    Plotly drops a change of range that another frame interrupts.
    """
    traces, layout = button["args"]
    view = {"data": [{"visible": shows} for shows in traces["visible"]], "layout": layout}
    timing = {"mode": "immediate", "frame": {"duration": 0}, "transition": {"duration": 0}}
    return button | {"method": "animate", "args": [["0", view], timing]}


def _view(system: _System, span_s: float) -> style.View:
    """A system's traces. Those that move hold what each frame changes, under "frames"."""
    times = np.linspace(0, min(span_s, FRAMES * system.periods_s[0] / FRAMES_PER_ORBIT), FRAMES)
    digits = 3 - int(np.ceil(np.log10(system.reach / 2)))  # About a pixel; more only adds bytes.
    x, y = system.orbits(0.0).round(digits + 1).tolist()
    quiet = {"hoverinfo": "skip", "showlegend": False}
    corner = {"x": [-system.reach * 0.95], "y": [system.reach * 0.95]}
    clock = [{"text": [_clock(system, time)]} for time in times]
    traces: list[dict[str, Any]] = [
        {"x": x, "y": y, "mode": "lines", "line": {"color": style.FAINT, "width": 1}, **quiet},
        {"x": [0], "y": [0], "marker": {"color": system.colour, "symbol": "cross"}, **quiet},
        {**corner, "mode": "text", "textposition": "bottom right", "frames": clock, **quiet},
    ]
    for rank, (model, track) in enumerate(system.tracks.items()):
        marker = {"color": style.MODEL_COLOURS[model], "size": max(5, 14 - 3 * rank)}
        if model == "data":
            marker |= {"symbol": "circle-open", "size": 16}
        trace = {"mode": "markers", "marker": marker, "name": MODEL_NAMES.get(model, model)}
        points = track(times).clip(-2 * system.reach, 2 * system.reach).round(digits)
        frames = [{"x": p[:, 0].tolist(), "y": p[:, 1].tolist()} for p in points]
        traces.append(
            {**trace, "hovertext": system.names, "hoverinfo": "text+name", "frames": frames}
        )
    return traces, {f"{axis}axis.range": [-system.reach, system.reach] for axis in "xy"}


def _clock(system: _System, time_s: float) -> str:
    notes = {model: system.out_of_view(model, time_s) for model in system.tracks}
    lost = [f"{model}: {note}" for model, note in notes.items() if note]
    return "<br>".join([f"day {time_s / DAY_S:.0f}", *lost])
