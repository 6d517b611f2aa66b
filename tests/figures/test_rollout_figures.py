"""The rollout figures, on the bundled bodies and on others."""

import io
from dataclasses import replace

import numpy as np
import pytest

from k2n.data import bundled
from k2n.figures.rollouts import animate_rollouts, plot_rollout_errors, plot_rollouts, rollout_still


def sixty_days(bodies=None):
    truth = bundled.at(np.arange(0, 60 * 86400, 7200), bodies)
    drift = np.random.default_rng(0).normal(size=truth.positions.shape[1:]) * 1e-2
    path = truth.positions + truth.times[:, None, None] * drift
    return truth, dict.fromkeys(("network", "formula", "refit"), path)


def test_the_animation_is_small_and_offers_every_system():
    figure = animate_rollouts(*sixty_days())
    assert len(figure.to_json()) < 1.5e6
    menu = {button.label.split(":")[0] for button in figure.layout.updatemenus[0].buttons}
    assert menu == {"Sun", "Earth", "Jupiter", "Saturn", "Uranus", "Neptune", "Pluto"}


def test_the_error_curve_is_the_planted_drift():
    truth, _ = sixty_days(["sun", "jupiter", "io"])
    path = truth.positions + np.array([[0, 0, 0], [0, 0, 0], [30, 40, 0]])
    moons = plot_rollout_errors(truth, {"refit": path}).axes[1]
    assert moons.lines[0].get_ydata() == pytest.approx(50)


@pytest.mark.parametrize(
    ("names", "systems"), [(("sun", "saturn", "phoebe", "ceres"), 2), (("a", "b", "c", "d"), 1)]
)
def test_other_bodies_are_drawn(names, systems):
    truth, paths = sixty_days(["sun", "saturn", "iapetus", "mars"])
    truth = replace(truth, names=names)
    assert len(plot_rollouts(truth, paths, months=21).axes) == 3 * systems
    for figure in (rollout_still(truth, paths), plot_rollout_errors(truth, paths)):
        figure.savefig(io.BytesIO(), dpi=30)


def test_a_body_that_has_left_the_picture_is_counted():
    truth, _ = sixty_days(["sun", "jupiter", "io", "europa"])
    path = truth.positions.copy()
    path[1:, 2, 0] += 1e8
    paths = {"network": path, "refit": truth.positions}
    panels = plot_rollouts(truth, paths, months=1).axes
    assert [[text.get_text() for text in ax.texts] for ax in panels[2:]] == [["1 out of view"], []]
    first, *_, last = animate_rollouts(truth, paths).frames
    assert first.data[0].text == ("day 0",)
    assert last.data[0].text[0].endswith("<br>network: 1 out of view")
