"""The live figures and the code of Part I, as a reader meets them. Run by `make check-site`."""

import re

import pytest

from k2n.reference import papers

pytestmark = pytest.mark.site
CHAPTERS = ["tycho", "ellipse", "areas", "newton"]
TERMS = [
    *("zodiac", "longitude", "equinox", "opposition", "season", "eccentricity", "perihelion"),
    *("mean anomaly", "residual", "Cauchy loss", "semi-major axis", "bootstrap", "layer", "epoch"),
    *("validation", "Jacobian", "Pareto front", "engine", "cliff", "conic", "semi-latus rectum"),
    *("harmonic", "phase", "aphelion", "standard error"),
]
# For each trace of dots: how many it has, and how many of them lie inside the axes.
DOTS = """plot => {
    const within = (value, name) => {
        const axis = plot._fullLayout[name.replace(/^(.)/, '$1axis')];
        return axis.d2p(value) >= 0 && axis.d2p(value) <= axis._length;
    };
    return plot._fullData.filter(t => t.visible === true && t.mode?.includes('markers')).map(t => [
        t.x.length, t.x.filter((x, k) => within(x, t.xaxis) && within(t.y[k], t.yaxis)).length
    ]);
}"""


def live(visit, name):
    figure = visit.unfold().page.locator(f"#fig-{name}")
    figure.scroll_into_view_if_needed()
    return figure.locator(".js-plotly-plot"), figure.locator("input[type=range]")


def slide(visit, slider, key):
    slider.press(key)
    visit.settle()


def zoom(visit, panel):
    box, mouse = panel.bounding_box(), visit.page.mouse
    mouse.move(box["x"] + 5, box["y"] + 5)
    mouse.down()
    mouse.move(box["x"] + 45, box["y"] + 35, steps=4)
    mouse.up()
    visit.settle()


def test_a_hidden_model_stays_hidden_in_the_next_season(open_page):
    with open_page("tycho.html") as visit:
        plot, slider = live(visit, "tycho-seasons")
        plot.locator(".legend .traces", has_text="circle").locator(".legendtoggle").click()
        visit.page.wait_for_function(
            "plot => plot.data[0].visible === 'legendonly'", arg=plot.element_handle()
        )
        before = plot.evaluate("plot => plot.data.at(-1).y")
        slide(visit, slider, "ArrowRight")
        assert plot.evaluate("plot => plot.data.at(-1).y") != before
        shown = plot.evaluate("p => p._fullData.filter(t => t.visible === true).map(t => t.name)")
        assert set(shown) == {"equant", "ellipse", "seen"}


@pytest.mark.parametrize("name", ["tycho-seasons", "ellipse-front", "areas-front"])
def test_after_a_zoom_the_next_step_shows_all_its_dots(open_page, name):
    with open_page(f"{name.partition('-')[0]}.html") as visit:
        plot, slider = live(visit, name)
        for panel in plot.locator(".nsewdrag").all():
            zoom(visit, panel)
        assert any(inside < drawn for drawn, inside in plot.evaluate(DOTS))
        slide(visit, slider, "ArrowLeft")
        assert all(inside == drawn for drawn, inside in plot.evaluate(DOTS))


def test_the_live_residuals_have_the_stills_symlog_axis(open_page):
    with open_page("tycho.html") as visit:
        plot, _ = live(visit, "tycho-seasons")
        ticks = plot.locator(".y2tick text").all()
        height = {tick.text_content(): tick.bounding_box()["y"] for tick in ticks}
        assert height["0"] - height["10"] == pytest.approx(height["10"] - height["100"], rel=0.2)


@pytest.mark.parametrize(
    ("chapter_name", "paper"),
    [("ellipse", papers.LI_DISTANCE_FRONT), ("areas", papers.LI_SPEED_FRONT)],
)
def test_a_live_front_has_the_papers_points_and_the_scores(open_page, chapter_name, paper):
    with open_page(f"{chapter_name}.html") as visit:
        plot, slider = live(visit, f"{chapter_name}-front")
        crosses = plot.evaluate("p => p.data.find(t => t.visible && t.name === 'the paper').y")
        assert crosses == list(paper.values())
        assert plot.locator(".textpoint", has_text="the paper").count() == 1
        assert plot.locator(".barlayer .point").count() == int(slider.get_attribute("max")) + 1


@pytest.mark.parametrize("name", [*CHAPTERS, "data"])
def test_shown_code_fits_the_column(open_page, name):
    is_too_wide = (
        "e.scrollWidth > e.clientWidth || e.textContent.split('\\n').some(s => [...s].length > 79)"
    )
    with open_page(f"{name}.html") as visit:
        visit.unfold()
        shown = "article pre:not(.tag_hide-input *, .claim *)"
        assert visit.page.locator(shown).count() > 0
        assert visit.those(shown, is_too_wide) == []


def test_each_term_is_set_in_italics_where_the_prose_first_uses_it(open_page):
    paragraphs = []
    for name in CHAPTERS:
        with open_page(f"{name}.html") as visit:
            prose = visit.page.locator("article p:not(figure *, .source *, .claim *, table *)")
            paragraphs += prose.evaluate_all("all => all.map(p => p.innerHTML)")
    text = re.sub(r"<(?!/?em>)[^>]*>", "", " ".join(" ".join(paragraphs).split()))
    firsts = {term: re.search(rf"(<em>)?\b{term}s?\b", text, re.IGNORECASE) for term in TERMS}
    assert [term for term, first in firsts.items() if not first[1]] == []
