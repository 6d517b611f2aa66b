"""The solar system's animations: on the site, and under Plotly's own controls as in a notebook."""

import numpy as np
import pytest
from playwright.sync_api import expect

from k2n.data import bundled
from k2n.figures.answers import true_ratios
from k2n.figures.network import animate_masses
from k2n.figures.rollouts import animate_rollouts

pytestmark = pytest.mark.site
PLOT = "document.querySelector('.js-plotly-plot')"


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_choosing_a_system_stops_the_rollout_and_rewinds_it(page):
    truth = bundled.at(np.arange(0, 90 * 86400, 7200), ["sun", "earth", "moon", "jupiter", "io"])
    page.set_content(animate_rollouts(truth, {"refit": truth.positions}).to_html(auto_play=False))
    clock, grip = page.locator(".textpoint text"), page.locator(".slider-grip-rect")
    expect(clock).to_have_text("day 0")
    at_start, reach = grip.bounding_box()["x"], page.evaluate(f"{PLOT}.layout.xaxis.range[1]")

    page.locator(".updatemenu-button").first.click(force=True)
    page.wait_for_function(f"{PLOT}.layout.sliders[0].active > 3")
    page.locator(".updatemenu-header").click(force=True)
    page.wait_for_timeout(500)  # the menu slides open
    page.locator(".updatemenu-dropdown-button", has_text="Sun").click(force=True)

    expect(clock).to_have_text("day 0")
    page.wait_for_timeout(1000)  # a film that still played would have moved on
    expect(clock).to_have_text("day 0")
    assert grip.bounding_box()["x"] == pytest.approx(at_start, abs=1)
    assert page.evaluate(f"{PLOT}.layout.xaxis.range[1]") > 100 * reach
    page.locator(".updatemenu-button").first.click(force=True)
    expect(clock).not_to_have_text("day 0")


def test_on_the_site_a_new_system_starts_at_day_zero_on_its_own_axes(open_page):
    with open_page("masses.html") as visit:
        film = visit.unfold().page.locator("#fig-masses-film")
        clock, plot = film.locator(".textpoint text"), film.locator(".js-plotly-plot")
        reach = plot.evaluate("plot => plot.layout.xaxis.range[1]")
        film.get_by_label("Play").click()
        expect(clock).not_to_have_text("day 0", timeout=30_000)
        film.get_by_role("combobox").select_option(label="Sun: Mercury to Mars")
        wider = "([plot, reach]) => plot.layout.xaxis.range[1] > 100 * reach"
        visit.page.wait_for_function(wider, arg=[plot.element_handle(), reach])
        visit.page.wait_for_timeout(1000)  # a film that still played would have moved on
        expect(clock).to_have_text("day 0")
        assert visit.faults == []


def test_the_film_of_the_masses_has_a_key(page):
    names = ("sun", "earth", "moon")
    figure = animate_masses({0: np.ones(3), 25: true_ratios(names)}, names)
    page.set_content(figure.to_html(auto_play=False))
    expect(page.locator(".legendtext")).to_have_text(["JPL", "learned"])
    expect(page.locator(".xtick")).to_have_text(["Sun", "Earth", "Moon"])
