"""The figures of masses and forces hide no value, and have a key to their colours."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex

from k2n.data import bundled
from k2n.discovery.force_samples import Forces
from k2n.discovery.pair_regression import Pulls
from k2n.figures import masses, network, residuals, style
from k2n.figures.answers import mass_errors, true_ratios
from k2n.figures.discovery import plot_body_errors
from k2n.perturbations.selection import TermScore

NAMES = ("mercury", "sun", "earth", "moon", "saturn", "titan")
TRUE = true_ratios(NAMES)
WILD = 10.0 ** np.array([-20, 0, -9, 4, 12, 25])
HISTORY = {0: np.ones(6), 150: TRUE * WILD, 1000: TRUE * 1.01}
FORCES = Forces(np.ones(6, int), np.arange(6), np.full(6, 1e6), WILD, WILD, TRUE, "network")
FIGURES = {
    "hold-out errors": lambda: plot_body_errors(NAMES, {"network": WILD}),
    "training": lambda: network.masses_still(HISTORY, NAMES),
    "against Newton": lambda: masses.plot_against_true(FORCES, NAMES),
    "before and after": lambda: masses.plot_before_after(NAMES, WILD, TRUE * WILD, TRUE > 0),
    "influence": lambda: masses.plot_influence(NAMES, {"a": TRUE, "b": WILD}, TRUE * WILD, TRUE),
    "stages": lambda: masses.plot_mass_errors(NAMES, {"first": TRUE * WILD}),
    "residuals": lambda: residuals.plot_by_body(NAMES, "residual", WILD, WILD / 10),
}


def dots(axes):
    groups = [each for each in axes.collections if isinstance(each, PathCollection)]
    points = [np.ma.filled(each.get_offsets(), np.nan) for each in groups]
    points += [line.get_xydata() for line in axes.lines if line.get_marker() == "o"]
    points = np.concatenate(points)
    return points[np.isfinite(points).all(axis=1)]


def assert_all_in_view(figure):
    figure.draw_without_rendering()
    for axes in figure.axes:
        places = (axes.transData + axes.transAxes.inverted()).transform(dots(axes))
        assert len(places) and ((places >= 0) & (places <= 1)).all()


@pytest.fixture(scope="module", params=FIGURES)
def figure(request):
    return FIGURES[request.param]()


def test_wild_values_stay_in_view(figure):
    assert_all_in_view(figure)


def test_every_system_that_has_a_colour_is_named_in_it(figure):
    key = {
        (text.get_text().lower(), to_hex(dot.get_color()))
        for legend in figure.legends
        for text, dot in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }
    for tick in figure.axes[-1].get_xticklabels():
        key.add((tick.get_text().lower(), to_hex(tick.get_color())))
    assert key >= {(name, style.SYSTEM_COLOURS[name]) for name in ("mercury", "earth", "saturn")}


def test_a_huge_error_is_drawn_at_its_value():
    assert dots(FIGURES["hold-out errors"]().axes[0])[:, 1].max() == WILD.max()
    figure = network.plot_ablation(pd.DataFrame({"a": [1e-3, 1e9], "b": [1.0, 2.0]}))
    assert_all_in_view(figure)
    assert [text.get_text() for text in figure.axes[0].texts] == ["× 1,000,000,000,000"]


def test_a_negative_mass_counts_as_an_error():
    errors = mass_errors(NAMES, 7 * TRUE * [1.1, 1, 1, 1, 1, -0.5])
    assert errors == pytest.approx([0.1, np.nan, 0, 0, 0, 1.5], nan_ok=True)


def test_the_colour_bar_spans_every_pull():
    data = bundled.at(np.arange(3.0), NAMES)
    values = np.geomspace(1e-25, 1e-3, 36).reshape(1, 6, 6)
    pulls = Pulls(values, values, values / 100, np.zeros(6))
    image = masses.plot_pulls(pulls, data).axes[0].images[0]
    assert image.get_clim() == (image.get_array().min(), image.get_array().max())


def test_a_pull_that_is_measured_as_negative_is_drawn_with_its_bar():
    values = -np.ones((3, 6, 6))
    pulls = Pulls(np.arange(1, 4)[:, None, None] * -values, values, -values / 2, np.zeros(6))
    bars = masses.plot_pull_curves(pulls, NAMES, [(0, 1)]).axes[0].collections[0]
    assert bars.get_segments()[0][:, 1] == pytest.approx([0.5, 1.5])


def test_an_axis_that_changes_scale_says_so():
    terms = [TermScore("drag", None, odds > 3, np.ones(1), odds, odds) for odds in (-12, 0, 400)]
    figure = residuals.plot_scores(NAMES, terms)
    assert_all_in_view(figure)
    linear_to = figure.axes[0].xaxis.get_transform().linthresh
    assert f"linear up to ±{linear_to}" in figure.axes[0].get_xlabel()


def test_the_film_of_the_masses_shows_what_its_still_shows():
    still, film = network.masses_still(HISTORY, NAMES), network.animate_masses(HISTORY, NAMES)
    assert list(film.data[1].x) == [tick.get_text() for tick in still.axes[-1].get_xticklabels()]
    assert film.layout.yaxis.title.text == still.axes[1].get_ylabel()
    low, high = film.layout.yaxis.range
    for axes, frame in zip(still.axes, film.frames, strict=True):
        learned = np.asarray(axes.collections[0].get_offsets())[:, 1]
        assert frame.data[0].y == pytest.approx(learned, abs=0.01)
        assert film.data[0].y == pytest.approx(axes.lines[0].get_ydata())
        assert low < learned.min() and learned.max() < high
