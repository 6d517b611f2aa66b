"""The whole built book, as it is printed."""

import pytest

from k2n.errors import InputError
from k2n.publish import pdf
from k2n.publish.search import article_of
from k2n.publish.sources import Book

BOOK = Book.find()


@pytest.fixture(scope="module")
def printed(browser):
    with pdf.typeset(BOOK, browser) as page:
        yield page


def those(page, selector, condition):
    words = "`${e.closest('[id]').id}: ${e.textContent.slice(0, 70)}`"
    return page.eval_on_selector_all(
        selector, f"all => all.filter(e => {condition}).map(e => {words})"
    )


@pytest.mark.site
def test_page_numbers_are_read_from_a_pdf_of_known_pages(browser):
    sheets = (f'<p id="s.{k}" style="break-after: page"><a href="#s.{k}">a</a>' for k in range(70))
    with browser.new_page() as page:
        page.set_content("".join(sheets))
        assert pdf.page_numbers(page.pdf()) == {f"s.{k}": k + 1 for k in range(70)}


@pytest.mark.site
def test_every_figure_table_and_solution_is_printed(printed):
    pages = [article_of(BOOK.build_folder / "html" / f"{name}.html") for name in BOOK.chapters]
    for kind in ("figure img", "table", ".claim", ".solution", "div.math"):
        count = sum(len(page.select(kind)) for page in pages)
        assert printed.locator(f"article {kind}:visible").count() == count, kind
    assert those(printed, "article img", "!e.naturalWidth") == []


@pytest.mark.site
def test_mathematics_is_typeset_and_nothing_crosses_the_margin(printed):
    assert those(printed, "article .math", "!e.querySelector('mjx-math')") == []
    crosses = "e.getBoundingClientRect().right > document.body.clientWidth + 1"
    assert those(printed, "table, img, mjx-math, code", crosses) == []
    assert those(printed, "pre", "e.scrollWidth > e.clientWidth") == []


@pytest.mark.site
def test_links_resolve_and_the_contents_give_the_final_page_numbers(printed):
    assert those(printed, "a[href^='#']", "!document.getElementById(e.hash.slice(1))") == []
    numbers = pdf.page_numbers(pdf.with_contents(printed))
    entries = printed.eval_on_selector_all(
        "nav a", "all => all.map(e => [e.hash.slice(1), Number(e.dataset.page)])"
    )
    assert entries == [[name, numbers[name]] for name, _ in entries]
    starts = [page for name, page in entries if name in BOOK.chapters]
    assert len(set(starts)) == len(BOOK.chapters)
    assert starts == sorted(starts)


def test_a_book_that_is_not_built_is_not_printed(tmp_path, monkeypatch):
    monkeypatch.setenv("K2N_BUILD_DIR", str(tmp_path))
    with pytest.raises(InputError, match="run `k2n build` first"):
        pdf.one_document(BOOK)
