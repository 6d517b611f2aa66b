"""Every page of the built site on a touch screen 360 px wide."""

import pytest

from k2n.publish.pictures import LEGIBLE_PX

pytestmark = pytest.mark.site
FINGERTIP_PX = 44


@pytest.fixture(scope="module")
def visit(open_page, chapter):
    with open_page(f"{chapter}.html", "phone") as visit:
        yield visit.unfold()
        assert visit.faults == []


def test_the_page_does_not_scroll_sideways(visit):
    widths = visit.page.evaluate(
        "['html', '.bd-article-container'].map(name => document.querySelector(name).scrollWidth)"
    )
    assert max(widths) <= visit.page.viewport_size["width"]


def test_whatever_is_cut_off_shows_it(visit):
    everything = "article :not(svg *, mjx-assistive-mml, mjx-math *, select, input)"
    is_cut = "e.scrollWidth > e.clientWidth + 2 && getComputedStyle(e).overflowX !== 'visible'"
    has_arrow = "getComputedStyle(e.parentElement, '::after').backgroundImage.includes('svg')"
    assert visit.those(everything, f"e.checkVisibility() && {is_cut} && !{has_arrow}") == []
    visit.page.eval_on_selector_all(".cut > *", "all => all.forEach(e => e.scrollLeft = 1e4)")
    visit.settle()
    assert visit.those(".cut > *", has_arrow) == []


def test_the_labels_of_figures_are_legible(visit):
    needed = "parseFloat(getComputedStyle(e).getPropertyValue('--legible-width'))"
    assert visit.those("figure:not(.live) img", f"!(e.width >= {needed})") == []
    size = "parseFloat(getComputedStyle(e).fontSize) * Math.hypot(e.getScreenCTM().a, 0)"
    is_level = "e.textContent && !e.getScreenCTM().b"
    assert visit.those(".main-svg text", f"{is_level} && {size} < {LEGIBLE_PX}") == []


def test_controls_are_large_enough_to_tap(visit):
    controls = "main :is(button, summary, select, input, .launch a)"
    is_small = f"Math.min(e.offsetWidth, e.offsetHeight) < {FINGERTIP_PX}"
    assert visit.those(controls, f"e.checkVisibility() && {is_small}") == []
