"""The figures of Part I show what their captions say."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path

from k2n.data import history
from k2n.figures import tycho
from k2n.figures.front import explore_front, plot_front
from k2n.kepler.orbits import SHAPES
from k2n.kepler.sightings import fit_sightings
from k2n.symbolic import search

SIGHTINGS = history.tycho_sightings()


@pytest.fixture(scope="module")
def sky():
    return tycho.sky_tracks(SIGHTINGS)


def crosses_itself(line):
    points = line.get_xydata()
    middle = len(points) // 2
    return Path(points[: middle - 1]).intersects_path(Path(points[middle + 1 :]), filled=False)


def test_the_first_figure_shows_a_loop_and_a_zigzag(sky):
    _, loop, zigzag = sky.axes
    assert crosses_itself(loop.lines[0]) and not crosses_itself(zigzag.lines[0])


def test_the_guide_lines_run_through_the_sightings():
    gaps_deg = []
    for _, rows in SIGHTINGS.dropna(subset="latitude_deg").groupby("season"):
        seen = rows.longitude_deg + 1j * rows.latitude_deg
        gaps_deg.extend(abs(tycho.modern_track_deg(rows.day.to_numpy()) - seen))
    assert np.median(gaps_deg) < 5 / 60


def test_no_year_on_the_strip_of_sky_overlaps_another(sky):
    FigureCanvasAgg(sky).draw()
    pairs = combinations(sky.axes[0].texts, 2)
    assert [(a, b) for a, b in pairs if a.get_window_extent().overlaps(b.get_window_extent())] == []


def test_no_residual_is_clipped():
    skies = {name: fit_sightings(s, SIGHTINGS, history.oppositions()) for name, s in SHAPES.items()}
    (axes,) = tycho.residuals_by_year(skies, SIGHTINGS, 1596).axes
    drawn, (low, high) = np.concatenate([line.get_ydata() for line in axes.lines]), axes.get_ylim()
    assert low < drawn.min() and drawn.max() < high


def test_the_live_front_has_the_papers_points_and_the_scores_of_its_still():
    inputs, paper = {"x": np.linspace(1, 2, 30)}, {3: 0.2, 5: 0.01}
    target = np.exp(inputs["x"])
    front = search(inputs, target, operators="+,*", max_size=5)
    errors, scores = plot_front(front, paper=paper).axes
    live = explore_front(front, inputs, target, paper=paper)
    for step in live.layout.sliders[0].steps:
        shown = {t.name: t for t, on in zip(live.data, step.args[0]["visible"], strict=True) if on}
        assert list(shown["score"].y) == [bar.get_height() for bar in scores.patches]
        assert list(shown["the paper"].y) == list(errors.lines[-1].get_ydata()) == [0.2, 0.01]
