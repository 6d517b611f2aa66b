"""What a page must know of a matplotlib figure to show it in dark mode and on a narrow screen."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text

LEGIBLE_PX = 10


def true_colour_boxes(figure: Figure) -> list[list[float]]:
    """The panels that dark mode must not invert, as (left, bottom, right, top) from 0 to 1.

    They are those that are dark already, and those with an image or a colour map, such as a
    colour bar, where brightness is the meaning. The figure must have been drawn.
    """
    panels: list[Any] = [axes for axes in figure.findobj(Axes) if _is_dark(axes) or _is_map(axes)]
    return [
        axes.bbox.transformed(figure.transFigure.inverted()).extents.tolist() for axes in panels
    ]


def legible_width_px(figure: Figure) -> int:
    """The least width on a screen at which the figure's smallest label is still `LEGIBLE_PX`."""
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    points = min((float(text.get_fontsize()) for text in texts), default=float("inf"))
    return round(figure.get_figwidth() * 72 * LEGIBLE_PX / points)


def _is_dark(axes: Any) -> bool:
    *colour, opacity = axes.get_facecolor()
    return max(colour) < 0.4 and opacity == 1


def _is_map(axes: Any) -> bool:
    drawn: list[ScalarMappable] = [*axes.images, *axes.collections]
    return any(artist.get_array() is not None for artist in drawn)
