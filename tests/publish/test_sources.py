"""The real book's sources."""

import re

import pytest

from k2n.publish import api
from k2n.publish.execution import Chapter
from k2n.publish.folding import inputs
from k2n.publish.sources import Book, code_cells, declared_parameters, read_notebook, tags

BOOK = Book.find()
APPENDICES = ("departures", "ledger", "data", "api", "references")


def test_the_contents_list_every_script():
    assert {path.stem for path in (BOOK.root / "book").glob("*.py")} == set(BOOK.chapters)


@pytest.mark.parametrize("chapter", BOOK.chapters)
def test_the_paired_notebook_is_in_step_and_has_no_outputs(chapter):
    def content(notebook):
        return [(cell.source, tags(cell), cell.get("outputs")) for cell in notebook.cells]

    paired = read_notebook(BOOK.script(chapter).with_suffix(".ipynb"))
    assert content(paired) == content(BOOK.notebook(chapter)), "Run `make notebooks`."
    assert paired.metadata.kernelspec.name == "python3"


@pytest.mark.parametrize("chapter", BOOK.chapters)
def test_a_chapter_is_a_plain_notebook_with_the_usual_parameters(chapter):
    notebook = BOOK.notebook(chapter)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert prose.startswith("# ")
    assert re.findall(r"(?:```|:::)\{\w+|\{[\w:]+\}`", prose) == []
    if code_cells(notebook):
        assert {"seed", "engine", "data"} <= set(declared_parameters(notebook))


@pytest.mark.parametrize("chapter", [name for name in BOOK.chapters[1:] if name not in APPENDICES])
def test_a_chapter_has_two_or_three_exercises_each_with_a_solution(chapter):
    marks = "".join((tags(cell) or ["-"])[0][0] for cell in BOOK.notebook(chapter).cells)
    assert marks.count("e") == marks.count("es") in (2, 3)


def test_the_reference_gives_signatures_and_docstrings_but_nothing_private():
    text = api.describe("k2n.publish.page.show") + api.describe("k2n.saved.SavedResult")
    assert "**`to_json`** `() → dict[str, Any]`" in text
    assert "The `caption` states the point" in text
    assert "**`_" not in text


def test_shown_code_fits_the_column(chapter):
    page = Chapter(chapter, BOOK.notebook(chapter), {})
    parts = [part for cell in code_cells(page.notebook) for part in inputs(cell, page)]
    lines = [line for part in parts if not tags(part) for line in part.source.split("\n")]
    assert [line for line in lines if len(line) > 79] == [], "Break these, or fold their cells."
