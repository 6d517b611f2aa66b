"""Links and searches in the built site lead to the right place."""

import re
from urllib.parse import quote

import pytest

from k2n.publish.search import article_of
from k2n.publish.sources import Book

pytestmark = pytest.mark.site
SITE = Book.find().build_folder / "html"
RESULTS = "#search-results li"


def is_in_view(page, selector):
    """Whether an element starts below the header and in the upper half of the screen."""
    box = page.locator(selector).bounding_box()
    return box and 45 <= box["y"] < page.viewport_size["height"] / 2


@pytest.mark.parametrize("screen", ["laptop", "phone"])
def test_links_land_on_live_figures_and_on_claims_with_their_code(open_page, chapter, screen):
    targets = article_of(SITE / f"{chapter}.html").select("figure.interactive, .claim")[::-1]
    if not targets:
        return
    with open_page(f"{chapter}.html#{targets[0]['id']}", screen) as visit:
        for target in targets:
            place, page = f"#{target['id']}", visit.page
            page.evaluate("place => location.hash = place", place)
            page.wait_for_selector(f"{place}.live, {place}.claim details[open]")
            visit.settle()
            at_the_end = "scrollY + innerHeight > document.body.scrollHeight - 2"
            assert is_in_view(page, place) or page.evaluate(at_the_end), place
            if target.name != "figure":
                code = page.locator(f"{place} pre")
                assert "claim(" in code.inner_text()
                assert code.bounding_box()["y"] + 50 < page.viewport_size["height"], place


def test_a_reader_who_scrolls_away_from_a_target_is_not_pulled_back(open_page):
    with open_page("ledger.html#tab-ledger-figures") as visit:
        visit.settle()
        visit.page.evaluate("scrollTo(0, 0)")
        visit.settle()
        visit.page.evaluate("document.querySelector('.install').open = true")
        visit.settle()
        assert visit.page.evaluate("scrollY") == 0


def results(open_page, query):
    with open_page(f"search.html?q={quote(query)}") as visit:
        found = visit.page.eval_on_selector_all(
            RESULTS,
            "all => all.map(e => [e.firstChild.getAttribute('href'), e.lastChild.innerText])",
        )
        assert visit.faults == []
        return found


@pytest.mark.parametrize(
    ("query", "page"),
    [("relativity", "residuals"), ("equants", "tycho"), ("Bibliography", "references")],
)
def test_search_puts_a_subjects_own_chapter_first_and_quotes_its_prose(open_page, query, page):
    link, excerpt = results(open_page, query)[0]
    assert link.startswith(f"{page}.html#")
    assert re.fullmatch(r"[^\\#]+\.", excerpt)


def test_search_finds_a_section_of_every_page_by_its_heading(open_page, chapter):
    article = article_of(SITE / f"{chapter}.html")
    heading = article.select_one("h2:not(:has(.math))") or article.h1
    place = f"#{heading.parent['id']}" if heading.name == "h2" else ""
    links = [link for link, _ in results(open_page, f"{article.h1.text} {heading.text}")]
    assert f"{chapter}.html{place}" in links[:3]


@pytest.mark.parametrize("query", ["<img src=x> zzzz", "((", " "])
def test_a_search_for_nothing_finds_nothing(open_page, query):
    assert results(open_page, query) == []
