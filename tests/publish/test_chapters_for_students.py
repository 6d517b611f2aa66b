"""What a student sees of the chapters on the solar system: short cells, and defined terms."""

import ast
import re

import pytest

from k2n.publish.execution import Chapter
from k2n.publish.folding import inputs
from k2n.publish.sources import Book, code_cells, tags

BOOK = Book.find()
CHAPTERS = ["ephemeris", "network", "law", "masses", "shortcut", "residuals"]
COLUMNS, LINES = 79, 12
# Each is set in italics or bold where the book first uses it.
TERMS = [
    *("snapshot", "barycentre", "residual", "hold-out", "edge model", "batch", "gradient"),
    *("optimiser", "learning rate", "radial part", "refit", "design matrix", "rollout"),
    *("free curve", "description length", "quadrupole", "decoy", "log odds", "rival", "perihelion"),
]
# Each has a standard term in its place, or once had two meanings.
RETIRED = ["miss", "merit", "node", "race", "racing", "held-out", "sigma", "spelling", "distilled"]


def shown_code(chapter):
    notebook = BOOK.notebook(chapter)
    page = Chapter(chapter, notebook, {})
    parts = [part for cell in code_cells(notebook) for part in inputs(cell, page)]
    return [part.source for part in parts if "hide-input" not in tags(part)]


def prose(chapter):
    """The Markdown and the arguments of `say`, without headings, code, mathematics and links."""
    pieces = []
    for cell in BOOK.notebook(chapter).cells:
        if cell.cell_type == "markdown":
            pieces.append(re.sub(r"(?m)^#.*", "", cell.source))
            continue
        for call in ast.walk(ast.parse(cell.source)):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "say":
                parts = getattr(call.args[0], "values", call.args)
                pieces += [part.value for part in parts if isinstance(part, ast.Constant)]
    return re.sub(
        r"`.*?`|\$\$.*?\$\$|\\\w+|\]\(.*?\)|<!--.*?-->", "", " ".join(" ".join(pieces).split())
    )


@pytest.mark.parametrize("chapter", [*CHAPTERS, "neptune", "uranus", "black-hole", "your-data"])
def test_shown_code_is_short_and_fits_the_column(chapter):
    cells = [[line for line in code.splitlines() if line] for code in shown_code(chapter)]
    assert cells
    assert [line for lines in cells for line in lines if len(line) > COLUMNS] == []
    assert [lines[0] for lines in cells if len(lines) > LINES] == []


@pytest.mark.parametrize("chapter", [*CHAPTERS, "departures"])
def test_a_chapter_imports_only_what_exists(chapter):
    for statement in ast.parse(BOOK.script(chapter).read_text(encoding="utf-8")).body:
        if isinstance(statement, ast.ImportFrom):
            exec(ast.unparse(statement), {})


@pytest.mark.parametrize("term", TERMS)
def test_a_term_is_marked_as_new_where_it_first_appears(term):
    text = " ".join(map(prose, CHAPTERS))
    first = re.search(rf"(\*?)\b{term}s?\b(\*?)", text, re.IGNORECASE)
    assert first[1] or first[2], text[first.start() - 60 : first.end() + 60]


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_retired_words_stay_out(chapter):
    assert re.findall(rf"\b(?:{'|'.join(RETIRED)})s?\b", prose(chapter), re.IGNORECASE) == []
