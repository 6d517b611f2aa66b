"""The interactive figure of Tycho's sightings."""

from dataclasses import replace

import numpy as np
import pytest

from k2n.data import history
from k2n.figures.seasons import season_explorer, season_still
from k2n.kepler.orbits import SHAPES
from k2n.kepler.sightings import mean_orbits

SIGHTINGS = history.tycho_sightings()


@pytest.fixture(scope="module")
def skies():
    skies = {name: mean_orbits(shape, history.oppositions()) for name, shape in SHAPES.items()}
    return {
        name: sky._replace(planet=replace(sky.planet, size_au=1.5)) for name, sky in skies.items()
    }


def test_each_step_of_the_slider_shows_its_own_season(skies):
    figure = season_explorer(skies, SIGHTINGS, first=1591)
    slider = figure.layout.sliders[0]
    assert len(slider.steps) == SIGHTINGS.season.nunique()
    assert {trace.name for trace in figure.data} == {*SHAPES, "seen"}
    assert slider.steps[slider.active].args[0]["y"] == [list(trace.y) for trace in figure.data]
    for step in slider.steps:
        rows, data = SIGHTINGS[SIGHTINGS.season == int(step.label)], step.args[0]
        np.testing.assert_allclose(data["y"][-1], np.degrees(rows.longitude_rad))
        residuals = skies["circle"].residuals(rows)
        np.testing.assert_allclose(data["customdata"][1], residuals, rtol=0, atol=0.05)


def test_residuals_lie_between_the_right_ticks_live_and_still(skies):
    figure = season_explorer(skies, SIGHTINGS, first=1591)
    axis, dots = figure.layout.yaxis2, figure.data[1]
    labels = [float(text.replace("−", "-")) for text in axis.ticktext]
    assert list(np.digitize(dots.y, axis.tickvals)) == list(np.digitize(dots.customdata, labels))
    below = season_still(figure).axes[1]
    assert tuple(below.get_yticks()) == axis.tickvals
    assert tuple(below.lines[1].get_ydata()) == dots.y
