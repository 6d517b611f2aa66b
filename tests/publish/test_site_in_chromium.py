"""The built site, as a reader's browser sees it. Run by `make check-site`, after `make book`."""

import functools
import io
import re
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from k2n.publish.execution import note_of
from k2n.publish.markdown import anchor
from k2n.publish.sources import Book, code_cells, read_notebook

pytestmark = pytest.mark.site
BOOK = Book.find()
SITE = BOOK.build_folder / "html"
LIMIT_BYTES = 5_000_000
MARKUP = r"\$|:::|\]\(|\B\*\*|\*\*\B|<!--|\\[a-z(\[]"
DRAWING = "plot => [...plot.querySelectorAll('.cartesianlayer, .polarlayer')].map(e => e.innerHTML)"


@pytest.fixture(scope="module")
def visit(open_page, chapter):
    with open_page(f"{chapter}.html", color_scheme="dark") as visit:
        yield visit.unfold()


def test_mathematics_is_typeset_and_no_markup_shows(visit):
    page = visit.page
    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents() == []
    article = BeautifulSoup(page.locator("article.bd-article").inner_html(), "html.parser")
    for literal in article.select("pre, code, mjx-container, svg, style"):
        literal.replace_with("x")
    assert re.findall(rf".{{0,30}}(?:{MARKUP}).{{0,30}}", article.get_text()) == []


def test_no_inline_formula_scrolls(visit):
    scrolls = "['auto', 'scroll'].includes(getComputedStyle(e).overflowX)"
    assert visit.those("span.math, span.math > *", scrolls) == []


def test_every_figure_fits_the_column(visit):
    assert visit.those("figure .cut", "e.matches('.more-right')") == []


def test_all_code_fits_the_column(visit):
    assert visit.those(".highlight-python pre", "e.scrollWidth > e.clientWidth") == []


def test_pictures_load_and_are_described(visit):
    pictures = visit.page.evaluate(
        "[...document.querySelectorAll('article img')].map(i => [i.src, i.alt, i.naturalWidth])"
    )
    assert [src for src, alt, width in pictures if len(alt.split()) < 4 or not width] == []


def test_dark_mode_keeps_the_brightness_of_colour_maps_and_night_skies(visit, chapter):
    def brightness(picture, box):
        left, low, right, high = np.multiply(box, 2 * picture.size)
        panel = picture.crop((left, picture.height - high, right, picture.height - low))
        return np.array(panel.convert("L").resize((8, 8), Image.Resampling.BOX), float)

    if not visit.page.locator("figure").count():
        return
    executed = read_notebook(BOOK.build_folder / "executed" / f"{chapter}.ipynb")
    for note in (note_of(output) for cell in code_cells(executed) for output in cell.outputs):
        for box in note.get("true_colour", []) if "still" not in note else []:
            label = anchor("figure", note["name"])
            picture = visit.page.locator(f"#{label} img")
            picture.evaluate("picture => picture.scrollIntoView({block: 'center'})")
            shown = Image.open(io.BytesIO(picture.screenshot()))
            drawn = Image.open(SITE / "_images" / f"{label}.png")
            assert np.median(abs(brightness(shown, box) - brightness(drawn, box))) < 16, label


def changes_the_drawing(plot, action):
    before = plot.evaluate(DRAWING)
    action()
    for _ in range(50):
        if plot.evaluate(DRAWING) != before:
            return True
        plot.page.wait_for_timeout(100)
    return False


def test_interactive_figures_respond(visit):
    for figure in visit.page.locator("figure.live").all():
        plot, actions = figure.locator(".js-plotly-plot"), []
        # Plotly's own controls are faint in dark mode, and deaf to a keyboard.
        assert not plot.locator(".slider-group, .updatemenu-header-group").count()
        for slider in figure.get_by_role("slider").all():
            key = "End" if slider.input_value() == "0" else "Home"
            actions.append(functools.partial(slider.press, key))
        for menu in figure.get_by_role("combobox").all():
            actions.append(functools.partial(menu.press, "End"))
        for action in actions:
            assert changes_the_drawing(plot, action), figure.get_attribute("id")
        if not actions:
            plot.locator(".scatterlayer .point").last.hover(force=True)
            plot.locator(".hoverlayer > *").first.wait_for()


def test_an_animation_plays_moves_its_clock_and_rewinds_for_a_new_view(visit):
    for figure in visit.page.locator("figure.live:has([aria-label=Play])").all():
        slider = figure.get_by_role("slider")
        slider.press("Home")
        visit.settle()
        plot, play = figure.locator(".js-plotly-plot"), figure.get_by_label("Play")
        assert changes_the_drawing(plot, play.click)
        if figure.evaluate("e => k2nPlots[e.id].layout.sliders[0].steps[0].method") == "animate":
            visit.page.wait_for_function("slider => slider.value > 0", arg=slider.element_handle())
        figure.get_by_label("Pause").click()
        for menu in figure.get_by_role("combobox").all():
            menu.select_option(index=0)
            visit.page.wait_for_timeout(300)
            assert slider.input_value() == "0"


def test_a_solution_is_numbered_as_its_exercise_and_folds_alone(visit):
    exercises = visit.page.locator(".exercise > .admonition-title").all_inner_texts()
    titles = visit.page.locator("details.solution > summary")
    assert titles.all_inner_texts() == [f"Solution to {name.strip()}" for name in exercises]
    for title in titles.all():
        title.get_by_text("Exercise").click()
        shut = visit.page.locator("details.solution:not([open]) > summary")
        assert shut.all_inner_texts() == [title.inner_text()]
        title.click()


def test_the_page_says_how_to_install_k2n(visit):
    assert "pip install" in visit.page.locator(".install").inner_text()


def test_the_page_is_small_and_loads_offline_without_errors(visit):
    assert visit.faults == []
    # The theme, MathJax and Plotly are fetched once for the whole site.
    shared = ("/_static/", "/plots/plotly.min.js")
    assert (
        sum(size for path, size in visit.sizes.items() if not path.startswith(shared)) < LIMIT_BYTES
    )


@functools.cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_internal_links_resolve(chapter):
    links = {link["href"] for link in parsed(SITE / f"{chapter}.html").select("a[href]")}
    for link in (link for link in links if not urlsplit(link).scheme):
        path, fragment = map(unquote, urldefrag(urljoin(f"{chapter}.html", link)))
        assert (SITE / path).is_file(), link
        assert not fragment or parsed(SITE / path).find(id=fragment), link


def test_without_javascript_every_figure_shows_its_still(open_page, chapter):
    with open_page(f"{chapter}.html", java_script_enabled=False) as visit:
        for title in visit.page.locator("details.solution:has(figure) > summary").all():
            title.dispatch_event("click")
        assert visit.page.locator("figure img:visible").count() == len(visit.those("figure", "1"))
