"""The site's search index: the prose of each section. `book/_static/searchtools.js` ranks them.

Sphinx's own index knows only which pages hold a word, not where or how often.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from k2n.errors import require

NOT_CONTENT = ".headerlink, .caption-number, .eqno, .launch a, .admonition-title, summary, style"


def write_index(html: Path, pages: Sequence[str]) -> None:
    """Replace the `searchindex.js` of a rendered site."""
    articles = {f"{page}.html": article_of(html / f"{page}.html") for page in pages}
    for article in list(articles.values())[1:]:  # Every page has the same note, and one will do.
        article.select_one(".install").extract()
    sections = [section for each in articles.items() for section in _sections(*each)]
    index = json.dumps(sections, ensure_ascii=False, separators=(",", ":"))
    # A script rather than JSON, which a page opened from disk would not be let fetch.
    (html / "searchindex.js").write_text(f"searchSections({index});", encoding="utf-8")


def article_of(path: Path) -> Any:
    """The content of a rendered page, without the theme around it, as a Beautiful Soup element."""
    page = require("bs4", "book").BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    return page.select_one("article.bd-article")


def _sections(file: str, article: Any) -> Iterator[dict[str, Any]]:
    for element in article.select(NOT_CONTENT):
        element.extract()
    for power in article.select("sup"):
        power.replace_with(rf"\(^{{{power.get_text()}}}\)")
    chapter = _text(article.h1)
    # Last first, so that a section gives up its subsections before it is read.
    for heading in article.select("h1, h2, h3")[::-1]:
        section = heading.parent.extract()
        minor = [_text(part.extract()) for part in section.select("pre, tr, .claim, .source > p")]
        yield {
            "link": file if heading.name == "h1" else f"{file}#{section['id']}",
            "chapter": chapter,
            "title": _text(heading),
            "prose": [_text(paragraph) for paragraph in section.select("p, dt")],
            "codeAndTables": " ".join(sorted(set(re.findall(r"\w+", " ".join(minor))))),
        }


def _text(element: Any) -> str:
    return " ".join(element.get_text().split())
