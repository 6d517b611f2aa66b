import numpy as np
import pytest

from k2n.figures.style import canvas
from k2n.publish.pictures import LEGIBLE_PX, legible_width_px, true_colour_boxes

GRID = np.eye(3)


@pytest.mark.parametrize(
    ("draw", "is_kept"),
    [
        (lambda axes: axes.imshow(GRID), True),
        (lambda axes: axes.imshow(np.ones((3, 3, 3))), True),
        (lambda axes: axes.pcolormesh(GRID), True),
        (lambda axes: axes.contourf(GRID), True),
        (lambda axes: axes.scatter([0, 1], [0, 1], c=[2, 3]), True),
        (lambda axes: axes.set_facecolor("#101830"), True),
        (lambda axes: axes.scatter([0, 1], [0, 1], color="red"), False),
        (lambda axes: axes.fill_between([0, 1], [0, 1]), False),
    ],
)
def test_a_panel_keeps_its_colours_where_brightness_has_a_meaning(draw, is_kept):
    figure, (_, right) = canvas(1, 2)
    draw(right)
    assert [box[0] > 0.5 for box in true_colour_boxes(figure)] == [True] * is_kept


def test_a_colour_bar_keeps_its_colours_with_its_map():
    figure, axes = canvas()
    figure.colorbar(axes.imshow(GRID))
    assert len(true_colour_boxes(figure)) == 2


def test_the_smallest_label_sets_the_least_width():
    figure, axes = canvas()
    axes.text(0, 0, "a tenth of an inch", size=7.2)
    axes.text(0, 0, "unseen", size=2, visible=False)
    assert legible_width_px(figure) == 10 * figure.get_figwidth() * LEGIBLE_PX
