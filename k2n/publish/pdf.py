"""Print the built site as one PDF, with Chromium.

`python -m k2n.publish.pdf` writes `k2n.pdf` in the build folder, from the pages of the last build.
"""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata, resources
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jinja2
import matplotlib

from k2n.errors import InputError, require
from k2n.publish.ledger import Ledger
from k2n.publish.search import article_of
from k2n.publish.sources import Book

BROWSERS = ("chromium", "google-chrome", "chromium-browser")
OLDEST_CHROMIUM = 131  # the first that prints CSS's page numbers
SCREEN_ONLY = ".launch, .install, .headerlink, .tag_hide-input, details.code, style"


def print_book(book: Book) -> Path:
    """Write the PDF and return its path."""
    path = book.build_folder / "k2n.pdf"
    with chromium() as browser:
        path.write_bytes(with_contents(typeset(book, browser)))
    return path


@contextmanager
def chromium(**options: Any) -> Iterator[Any]:
    """The Chromium or Chrome that is on the `PATH`, or else Playwright's own."""
    api = require("playwright.sync_api", "pdf")
    with api.sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, BROWSERS)), None)
        if not program and not Path(playwright.chromium.executable_path).exists():
            raise InputError(
                "This needs chromium or google-chrome on the PATH. "
                f'Or run: "{sys.executable}" -m playwright install chromium'
            )
        yield playwright.chromium.launch(executable_path=program, **options)


def typeset(book: Book, browser: Any) -> Any:
    """A browser page that holds the whole book, ready to print."""
    if int(browser.version.partition(".")[0]) < OLDEST_CHROMIUM:
        raise InputError(f"Page numbers need Chromium {OLDEST_CHROMIUM}, not {browser.version}.")
    source = book.build_folder / "print.html"
    source.write_text(one_document(book), encoding="utf-8")
    page = browser.new_page()
    page.goto(source.as_uri(), timeout=0)
    page.evaluate("prepare()")
    return page


def with_contents(page: Any) -> bytes:
    """The PDF of a typeset book. It is printed twice, first to learn where its sections fall."""
    options = {"prefer_css_page_size": True, "print_background": True}
    page.evaluate("fillContents", page_numbers(page.pdf(**options)))
    return page.pdf(outline=True, tagged=True, **options)


def page_numbers(pdf: bytes) -> dict[str, int]:
    """The page, counted from 1, of each link target in a PDF that Chromium wrote.

    Chromium leaves a PDF's dictionaries uncompressed, and numbers the pages' objects in order.
    """
    text = pdf.decode("latin-1")
    pages = sorted(map(int, re.findall(r"(\d+) 0 obj\s*<</Type /Page\b", text)))
    targets = re.findall(r"/([\w.-]+) \[(\d+) 0 R /XYZ", text)
    return {name: pages.index(int(number)) + 1 for name, number in targets}


def one_document(book: Book) -> str:
    """The title page, the contents and every page of the site, as HTML."""
    site = book.build_folder / "html"
    if not all((site / f"{name}.html").exists() for name in book.chapters):
        raise InputError(f"There is no whole site in {site}: run `k2n build` first.")
    build = Ledger.read(site / "ledger.json").build
    if absent := ", ".join(name for name in book.chapters if name not in build["seconds"]):
        print(f"Did not run in the last build, and so not in the PDF: {absent}.", file=sys.stderr)
    template = resources.files("k2n.publish").joinpath("print.html.j2").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        book=book,
        chapters={name: _chapter(site, name) for name in book.chapters},
        build=build,
        absent=absent,
        version=metadata.version("k2n"),
        # Matplotlib's fonts are on every machine that can build the book.
        fonts=Path(matplotlib.get_data_path(), "fonts", "ttf").as_uri(),
    )


def _chapter(site: Path, name: str) -> Any:
    """A page's content with its solutions last, and with names that are unique in the book."""
    article = article_of(site / f"{name}.html")
    for element in article.select(SCREEN_ONLY):
        element.extract()
    for solution in article.select("details.solution"):
        solution.name, solution.summary.name = "div", "p"
        article.append(solution)
    for element in article.select("[id]"):
        element["id"] = f"{name}.{element['id']}"
    for picture in article.select("img[src^='_images/']"):
        picture["src"] = f"html/{picture['src']}"
    for link in article.select("a[href]"):
        address = urlsplit(link["href"])
        if address.scheme:
            continue
        if address.path and not address.path.endswith(".html"):  # a file beside the site's pages
            link.unwrap()
            continue
        page = address.path.removesuffix(".html") or name
        link["href"] = f"#{page}.{address.fragment}" if address.fragment else f"#{page}"
    article["id"] = name
    return article


if __name__ == "__main__":
    try:
        print(print_book(Book.find()))
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
