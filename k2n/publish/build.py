"""Build the book: papermill runs the chapters, then Jupyter Book renders them."""

import ast
import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from filelock import FileLock

from k2n.errors import InputError, require
from k2n.publish import site
from k2n.publish.execution import Chapter, ChapterError
from k2n.publish.ledger import Ledger
from k2n.publish.sources import Book, code_cells, declared_parameters

READS_LEDGER = ("index", "ledger")
TAKES_DATA = ("ephemeris", "network", "law", "masses", "shortcut")
# Long chapters start first, so that no core is left working alone at the end.
LONGEST_FIRST = (
    *("network", "controls", "ellipse", "masses", "your-data", "black-hole", "uranus"),
    *("areas", "newton", "residuals", "law", "neptune", "shortcut", "tycho"),
)


def build(
    chapters: Sequence[str] = (),
    *,
    seed: int = 0,
    engine: str = "exhaustive",
    data: str = "",
    parameters: Mapping[str, str] | None = None,
    jobs: int | None = None,
) -> bool:
    """Run the named chapters, or all, and render `_build/html`. Return whether all went well.

    `data` is a trajectory file for Part II, and `parameters` go to the chapters that declare
    them. `jobs` chapters run side by side, by default one for each core. A failed cell or a
    warning from Jupyter Book fails any build. A failed or missing claim fails a build of the
    whole book on the bundled data, and is only reported in others. A chapter whose data cannot be
    downloaded becomes a page that says so, except where the variable `CI` is set.
    """
    book = Book.find()
    for module in ("papermill", "jupyter_book"):
        require(module, "book")
    if jobs is not None and jobs < 1:
        raise InputError("The number of jobs must be at least 1.")
    wanted = _chosen(book, chapters)
    given = {"seed": seed, "engine": engine, "data": data, **(parameters or {})}
    pages, settings = _pages(book, wanted, given)
    book.build_folder.mkdir(parents=True, exist_ok=True)
    with FileLock(book.build_folder / "build.lock"):
        problems = _execute(book, pages, wanted, settings, jobs or joblib.cpu_count())
        ran = _executed(pages)
        left_out = {page.name: page.unavailable for page in pages if page.unavailable}
        _report("Rendering with Jupyter Book")
        problems += site.render(book, ran, left_out)
        ledger = Ledger.of(ran, settings)
        ledger.write(book.build_folder / "html" / "ledger.json")
    whole = wanted == set(book.chapters)
    is_complete = whole and not left_out
    findings = ledger.failures() + (ledger.gaps() if is_complete else [])
    readme = book.root / "README.md"
    if is_complete and seed == 0 and readme.exists():  # Its figures are those of the default seed.
        findings += ledger.misquotes(readme.read_text(encoding="utf-8"))
    _report(*problems, *findings)
    passed = not problems and not (findings and whole and not settings["data"])
    held = sum(claim.passed for claim in ledger.claims.values())
    first = Path(chapters[0]).stem if chapters else book.chapters[0]
    _report(
        f"{'Built' if passed else 'FAILED'}: {len(ran)} of {len(book.chapters)} pages; "
        f"{held} of {len(ledger.claims)} claims hold.",
        f"Open {book.build_folder / 'html' / first}.html",
    )
    return passed


def _chosen(book: Book, chapters: Sequence[str]) -> set[str]:
    names = {Path(chapter).stem for chapter in chapters} or set(book.chapters)
    if unknown := names - set(book.chapters):
        raise InputError(f"There is no chapter {min(unknown)!r} among: {', '.join(book.chapters)}.")
    if absent := [name for name in sorted(names) if not book.script(name).exists()]:
        raise InputError(f"_toc.yml lists {', '.join(absent)}, but book/ has no such script.")
    return names


def _pages(
    book: Book, wanted: set[str], given: dict[str, Any]
) -> tuple[list[Chapter], dict[str, Any]]:
    """Every chapter with the parameters that it takes, and the settings for the ledger."""
    settings = dict(given)
    if settings["data"]:
        if not Path(settings["data"]).exists():
            raise InputError(f"There is no data file {settings['data']}.")
        settings["data"] = str(Path(settings["data"]).resolve())
    pages, taken = [], {"seed", "engine", "data"}
    for name in (name for name in book.chapters if book.script(name).exists()):
        notebook = book.notebook(name)
        defaults = declared_parameters(notebook)
        keys = [
            key for key in settings if key in defaults and (key != "data" or name in TAKES_DATA)
        ]
        values = {key: _like(defaults[key], key, settings[key]) for key in keys}
        settings |= values
        pages.append(Chapter(name, notebook, values))
        taken |= set(keys) if name in wanted else set()
    if unknown := set(settings) - taken:
        raise InputError(f"No chapter in this build has a parameter {min(unknown)!r}.")
    return pages, settings


def _like(default: str, name: str, value: Any) -> Any:
    """Text from the command line, as a value of the same kind as the parameter's default."""
    if default.startswith(("'", '"')) or not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{name} takes a value such as {default}, not {value!r}.") from error


def _execute(
    book: Book, pages: list[Chapter], wanted: set[str], settings: dict[str, Any], jobs: int
) -> list[str]:
    """Run the wanted chapters, and restore any others whose last run still stands."""
    folder = book.build_folder / "executed"

    def bring_up_to_date(ledger: Path | None, page: Chapter) -> str:
        if page.restore(folder, ledger):
            _report(f"{page.name:<12}unchanged")
        elif page.name in wanted or not code_cells(page.notebook):
            try:
                page.run(folder, ledger)
            except ChapterError as error:
                if error.unavailable and not os.environ.get("CI"):
                    page.unavailable = error.unavailable
                    _report(f"{page.name:<12}left out. {error.unavailable}")
                    return ""
                _report(f"{page.name:<12}FAILED")
                return f"\nIn {page.name}: {error}\n"
            _report(f"{page.name:<12}{page.seconds:.0f} s")
        return ""

    rank = {name: place for place, name in enumerate(LONGEST_FIRST)}
    queue = sorted(pages, key=lambda page: rank.get(page.name, len(rank)))
    _report(f"Running chapters, {jobs} at a time, with the {settings['engine']} engine")
    with ThreadPoolExecutor(jobs) as pool:
        first = [page for page in queue if page.name not in READS_LEDGER]
        errors = list(pool.map(partial(bring_up_to_date, None), first))
        Ledger.of(_executed(pages), settings).write(folder / "ledger.json")
        last = [page for page in queue if page.name in READS_LEDGER]
        errors += pool.map(partial(bring_up_to_date, folder / "ledger.json"), last)
    return [error for error in errors if error]


def _executed(pages: list[Chapter]) -> list[Chapter]:
    return [page for page in pages if page.seconds is not None]


def _report(*lines: str) -> None:
    sys.stderr.write("".join(f"{line}\n" for line in lines))
