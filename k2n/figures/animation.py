"""The controls of an animated Plotly figure."""

from collections.abc import Sequence
from typing import Any

from k2n.figures.style import INK


def player(frames: Sequence[str], milliseconds: int, prefix: str = "") -> dict[str, Any]:
    """A layout with buttons to play and pause, and a slider that stops at the named `frames`.

    With a `prefix`, the slider shows it before the name of the frame.
    """

    def play(label: str, names: Any, duration: int = 0) -> dict[str, Any]:
        timing = {"frame": {"duration": duration, "redraw": False}, "fromcurrent": True}
        timing |= {"transition": {"duration": 0}, "mode": "immediate"}
        return {"label": label, "method": "animate", "args": [names, timing]}

    start, stop = play("▶", None, milliseconds), play("❚❚", [None])
    buttons: dict[str, Any] = {"buttons": [start | {"name": "Play"}, stop | {"name": "Pause"}]}
    buttons |= {"type": "buttons", "direction": "right", "showactive": False}
    buttons |= {"x": 1, "y": 1.02, "yanchor": "bottom"}
    slider = {"steps": [play(name if prefix else "", [name]) for name in frames], "pad": {"t": 70}}
    slider |= {"currentvalue": {"visible": bool(prefix), "prefix": prefix}}
    return {
        "template": "none",
        "font": {"color": INK},
        "margin": {"l": 55, "r": 10, "t": 80, "b": 10},  # Or the toolbar covers the buttons.
        "updatemenus": [buttons],
        "sliders": [slider | {"ticklen": 0, "minorticklen": 0}],
    }
