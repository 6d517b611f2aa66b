"""Render executed chapters with Jupyter Book into a site that needs no network."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from importlib import resources
from pathlib import Path
from urllib.parse import quote, urlsplit

from k2n.errors import require
from k2n.publish import myst, search
from k2n.publish.downloads import download, how_to_install
from k2n.publish.execution import Chapter, note_of
from k2n.publish.folding import v4
from k2n.publish.markdown import anchor, inert
from k2n.publish.page import PLOTLY_TYPE
from k2n.publish.sources import Book, tags, write_notebook

# Colab opens notebooks only from GitHub; the workflow pushes the site's copies to this branch.
COLAB_BRANCH = "notebooks"


def render(book: Book, chapters: Sequence[Chapter], reasons: Mapping[str, str]) -> list[str]:
    """Replace the build's `html` folder, and return the warnings, each of which is a failure.

    A chapter that is not among `chapters` gets a page saying that it did not run, with any of
    the `reasons`.
    """
    stage, html = book.build_folder / "myst", book.build_folder / "html"
    for old in filter(Path.exists, (stage, html)):
        shutil.rmtree(old)
    problems = _stage(book, chapters, stage, reasons)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    command += [str(stage), "--warningiserror", "--keep-going", "--quiet"]
    command += ["--config", str(book.root / "_config.yml"), "--toc", str(book.root / "_toc.yml")]
    environment = os.environ | {"NO_COLOR": "1", "PYTHONUTF8": "1"}
    finished = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    if finished.returncode:
        # Jupyter Book follows Sphinx's warnings with a traceback of its own that adds nothing.
        report = (
            finished.stderr.rpartition("Traceback (most recent call last)")[0] or finished.stderr
        )
        problems.append(f"Jupyter Book, on the pages in {stage}:\n{report.strip()}")
    if (stage / "_build" / "html").exists():
        (stage / "_build" / "html").rename(html)
    if all((html / f"{name}.html").exists() for name in book.chapters):
        search.write_index(html, book.chapters)
    return problems


def launch_links(chapter: str, repository: dict[str, str]) -> dict[str, str]:
    """Where a reader can run a chapter: nowhere until the repository has an address."""
    url, links = repository["url"], {}
    if url:
        where = f"{quote(url, safe='')}/{quote(repository['branch'], safe='')}"
        links["Binder"] = f"https://mybinder.org/v2/git/{where}?labpath=book%2F{chapter}.ipynb"
    if urlsplit(url).hostname == "github.com":
        notebook = f"{urlsplit(url).path}/blob/{COLAB_BRANCH}/{chapter}.ipynb"
        links["Colab"] = f"https://colab.research.google.com/github{notebook}"
    return links


def _stage(
    book: Book, chapters: Sequence[Chapter], stage: Path, reasons: Mapping[str, str]
) -> list[str]:
    """Lay out Jupyter Book's sources. What is under `extra` is copied to the site as it is."""
    shutil.copytree(book.root / "book" / "_static", stage / "_static")
    bibliography = Path(shutil.copy(book.root / "book" / "references.bib", stage))
    (stage / "extra" / "plots").mkdir(parents=True)
    (stage / "figures").mkdir()
    plotly_js = resources.files(require("plotly", "book")) / "package_data" / "plotly.min.js"
    (stage / "extra" / "plots" / "plotly.min.js").write_bytes(plotly_js.read_bytes())

    anchors = Counter(label for chapter in chapters for label in myst.anchors_in(chapter))
    not_run = set(book.chapters) - {chapter.name for chapter in chapters}
    citations = re.findall(r"^@\w+\{(\w+),", bibliography.read_text(encoding="utf-8"), re.M)
    targets = myst.Targets(frozenset(anchors), frozenset(citations), bool(not_run))
    for chapter in chapters:
        _write_figures(chapter, stage)
        page = myst.page(book, chapter, targets, _ways_to_run(book, chapter, stage / "extra"))
        write_notebook(page, stage / f"{chapter.name}.ipynb")
    for name in not_run:
        text = f"# {name}\n\nThis chapter did not run in this build: `k2n build {name}` runs it."
        text += f"\n\n> {inert(reasons[name])}" if name in reasons else ""
        text += f"\n\n{_install_note(book)}"
        write_notebook(v4.new_notebook(cells=[v4.new_markdown_cell(text)]), stage / f"{name}.ipynb")
    return [f"{label} is named {count} times." for label, count in anchors.items() if count > 1]


def _write_figures(chapter: Chapter, stage: Path) -> None:
    for output in chapter.outputs():
        note = note_of(output)
        if note.get("kind") != "figure":
            continue
        label = anchor("figure", note["name"])
        png = base64.b64decode(note.get("still") or output.data["image/png"])
        (stage / "figures" / f"{label}.png").write_bytes(png)
        if plot := output.data.get(PLOTLY_TYPE):
            # A script rather than JSON, which a page opened from disk would not be let fetch.
            script = f"k2nPlots[{json.dumps(label)}] = {json.dumps(plot, separators=(',', ':'))};"
            (stage / "extra" / "plots" / f"{label}.js").write_text(script, encoding="utf-8")


def _install_note(book: Book) -> str:
    return myst.fold("install", "How to install k2n", how_to_install(book.repository))


def _ways_to_run(book: Book, chapter: Chapter, folder: Path) -> str:
    """Write a chapter's notebooks, and return the buttons that lead to them."""
    copies = {"notebooks": "Download notebook"}
    if any("solution" in tags(cell) for cell in chapter.notebook.cells):
        copies["students"] = "Download without solutions"
    links = []
    for kind, label in copies.items():
        path = f"{kind}/{chapter.name}.ipynb"
        write_notebook(download(book, chapter.name, solutions=kind != "students"), folder / path)
        links.append(f'<a href="{path}" download>{label}</a>')
    for service, url in launch_links(chapter.name, book.repository).items():
        links.append(f'<a href="{escape(url)}">Run on {service}</a>')
    install = _install_note(book)
    return f'<nav class="launch" aria-label="Run this page">{"".join(links)}\n\n{install}\n\n</nav>'
