"""A server and a browser for the checks of the built site, which `make check-site` runs."""

import functools
import http.server
import threading
from urllib.parse import urlsplit

import pytest

from k2n.publish.pdf import chromium
from k2n.publish.sources import Book

BOOK = Book.find()
SITE = BOOK.build_folder / "html"
SCREENS = {
    "laptop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


class Visit:
    """A page, with all that went wrong in it and the size of all that it fetched."""

    def __init__(self, browser, address, path, screen="laptop", **options):
        self.faults, self.sizes = [], {}
        self.page = page = browser.new_page(**SCREENS[screen], **options)
        page.route(lambda url: not url.startswith(address), self.refuse)
        page.on("console", lambda note: note.type == "error" and self.faults.append(note.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("response", self.weigh)
        page.goto(address + path)
        page.evaluate("window.MathJax?.startup?.promise")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.page.close()

    def refuse(self, route):
        self.faults.append(f"asked the network for {route.request.url}")
        route.abort()

    def weigh(self, response):
        self.sizes[urlsplit(response.url).path] = int(response.headers.get("content-length", 0))
        if not response.ok:
            self.faults.append(f"{response.status} for {response.url}")

    def settle(self):
        """Wait out the frames in which observers answer a change of size."""
        for _ in range(4):
            self.page.evaluate("new Promise(requestAnimationFrame)")

    def unfold(self):
        """Open every fold and bring every interactive figure to life."""
        self.page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = 1)")
        for figure in self.page.locator("figure.interactive").all():
            figure.evaluate("figure => figure.scrollIntoView()")
            self.page.wait_for_selector(f"#{figure.get_attribute('id')}.live")
        self.settle()
        return self

    def those(self, selector, condition):
        """A few words on each element for which a condition on `e`, in JavaScript, holds."""
        words = "`${e.closest('[id]').id}: ${(e.textContent || e.outerHTML).trim().slice(0, 70)}`"
        return self.page.eval_on_selector_all(
            selector, f"all => all.filter(e => {condition}).map(e => {words})"
        )


@pytest.fixture(scope="module")
def browser():
    # Playwright would hide the scrollbars that readers on Windows and Linux see.
    with chromium(ignore_default_args=["--hide-scrollbars"]) as browser:
        yield browser


@pytest.fixture(scope="module")
def open_page(browser):
    assert (SITE / "index.html").exists(), "There is no site to check: run `make book` first."
    handler = functools.partial(QuietHandler, directory=SITE)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield functools.partial(Visit, browser, f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()


@pytest.fixture(scope="module", params=BOOK.chapters)
def chapter(request):
    return request.param
