"""The built site, as a reader's browser sees it. Run by `make check-site`, after `make book`."""

import functools
import http.server
import re
import shutil
import threading
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from k2n.publish.sources import Book

pytestmark = pytest.mark.site
BOOK = Book.find()
SITE = BOOK.build_folder / "html"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1400, "height": 900}
LIMIT_BYTES = 5_000_000
MARKUP = r"\$|:::|\]\(|\B\*\*|\*\*\B|<!--|\\[a-z(\[]"
DRAWING = "plot => [...plot.querySelectorAll('.cartesianlayer, .polarlayer')].map(e => e.innerHTML)"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def address():
    assert (SITE / "index.html").exists(), "There is no site to check: run `make book` first."
    handler = functools.partial(QuietHandler, directory=SITE)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser")))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(found, None))


class Visit:
    """A page, with all that went wrong in it and the size of all that it fetched."""

    def __init__(self, browser, address, path, **options):
        self.faults, self.sizes, self.address = [], {}, address
        self.page = page = browser.new_page(viewport=DESKTOP, **options)
        page.route(lambda url: not url.startswith(address), self.refuse)
        page.on("console", lambda note: note.type == "error" and self.faults.append(note.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("response", self.weigh)
        page.goto(address + path)
        page.evaluate("window.MathJax?.startup?.promise")

    def refuse(self, route):
        self.faults.append(f"asked the network for {route.request.url}")
        route.abort()

    def weigh(self, response):
        self.sizes[urlsplit(response.url).path] = int(response.headers.get("content-length", 0))
        if not response.ok:
            self.faults.append(f"{response.status} for {response.url}")

    def plots(self):
        for title in self.page.locator(".solution.toggle-hidden > .admonition-title").all()[::-1]:
            title.dispatch_event("click")
        for figure in self.page.locator("figure.interactive").all():
            figure.evaluate(
                "figure => figure.scrollIntoView({behavior: 'instant', block: 'center'})"
            )
            self.page.wait_for_selector(f"#{figure.get_attribute('id')}.live")
            yield figure.locator(".js-plotly-plot")


@pytest.fixture(scope="module", params=BOOK.chapters)
def visit(request, browser, address):
    visit = Visit(browser, address, f"{request.param}.html")
    yield visit
    visit.page.close()


def test_mathematics_is_typeset_and_no_markup_shows(visit):
    page = visit.page
    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents() == []
    article = BeautifulSoup(page.locator("article.bd-article").inner_html(), "html.parser")
    for literal in article.select("pre, code, mjx-container, svg, style"):
        literal.replace_with("x")
    assert re.findall(rf".{{0,30}}(?:{MARKUP}).{{0,30}}", article.get_text()) == []


def test_pictures_load_and_are_described(visit):
    pictures = visit.page.evaluate(
        "[...document.querySelectorAll('article img')].map(i => [i.src, i.alt, i.naturalWidth])"
    )
    assert [src for src, alt, width in pictures if len(alt.split()) < 4 or not width] == []


def changes_the_drawing(plot, control):
    before = plot.evaluate(DRAWING)
    control.click(force=True)
    for _ in range(50):
        if plot.evaluate(DRAWING) != before:
            return True
        plot.page.wait_for_timeout(100)
    return False


def test_interactive_figures_respond(visit):
    for plot in visit.plots():
        answers = []
        for menu in plot.locator(".updatemenu-header").all():
            menu.click(force=True)
            visit.page.wait_for_timeout(500)  # the menu slides open
            answers.append(
                changes_the_drawing(plot, plot.locator(".updatemenu-dropdown-button").last)
            )
        for slider in plot.locator(".slider-rail-touch-rect").all():
            answers.append(changes_the_drawing(plot, slider))
        if buttons := plot.locator(".updatemenu-button").all():
            answers.append(any(changes_the_drawing(plot, button) for button in buttons))
        if not answers:
            plot.locator(".scatterlayer .point").last.hover(force=True)
            plot.locator(".hoverlayer > *").first.wait_for()
        assert all(answers), plot.locator("xpath=ancestor::figure").get_attribute("id")


def test_nothing_scrolls_sideways_on_a_phone(visit):
    list(visit.plots())
    visit.page.set_viewport_size(PHONE)
    visit.page.wait_for_timeout(300)
    widths = visit.page.evaluate(
        "['html', '.bd-article-container'].map(name => document.querySelector(name).scrollWidth)"
    )
    visit.page.set_viewport_size(DESKTOP)
    assert max(widths) <= PHONE["width"]


def test_the_page_is_small_and_loads_offline_without_errors(visit):
    list(visit.plots())
    assert visit.faults == []
    # The theme, MathJax and Plotly are fetched once for the whole site.
    shared = ("/_static/", "/plots/plotly.min.js")
    assert (
        sum(size for path, size in visit.sizes.items() if not path.startswith(shared)) < LIMIT_BYTES
    )


@functools.cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.mark.parametrize("chapter", BOOK.chapters)
def test_internal_links_resolve(chapter):
    links = {link["href"] for link in parsed(SITE / f"{chapter}.html").select("a[href]")}
    for link in (link for link in links if not urlsplit(link).scheme):
        path, fragment = map(unquote, urldefrag(urljoin(f"{chapter}.html", link)))
        assert (SITE / path).is_file(), link
        assert not fragment or parsed(SITE / path).find(id=fragment), link


@pytest.mark.parametrize("chapter", BOOK.chapters)
def test_without_javascript_every_figure_shows_its_still(browser, address, chapter):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(f"{address}{chapter}.html")
        assert page.locator("figure img:visible").count() == page.locator("figure").count()


def test_search_finds_a_page(browser, address):
    visit = Visit(browser, address, "search.html?q=Bibliography")
    visit.page.locator("ul.search a[href^='references.html']").first.wait_for()
    assert visit.faults == []
