"""The notebooks that a reader downloads, which must make sense far from the rest of the book."""

from itertools import groupby
from typing import Any

from k2n.publish.folding import v4
from k2n.publish.markdown import without_dead_links
from k2n.publish.sources import Book, code_cells, tags


def how_to_install(repository: dict[str, str]) -> str:
    """Markdown that says what a notebook needs."""
    where, command = (
        " To install it, run this in a clone of its repository:",
        'pip install ".[book]"',
    )
    if repository["url"]:
        where, command = " To install it, run:", f'pip install "{_requirement(repository)}"'
    return (
        f"The notebooks need Python 3.11 to 3.13 and the k2n package.{where}\n\n"
        f"```sh\n{command}\n```\n\nThen `jupyter lab NAME.ipynb` opens one, from any folder."
    )


def download(book: Book, chapter: str, solutions: bool = True) -> Any:
    """A chapter without outputs, with its exercises numbered as on its page.

    Without `solutions`, an empty cell follows each exercise.
    """
    notebook = book.notebook(chapter)
    cells, exercises = [], 0
    for solving, group in groupby(notebook.cells, lambda cell: "solution" in tags(cell)):
        if solving and not solutions:
            cells.append(v4.new_code_cell("# Your answer"))
            continue
        if solving:
            label = f"**Solution to {book.exercise(chapter, exercises)}**"
            cells.append(v4.new_markdown_cell(label, metadata={"tags": ["solution"]}))
        for cell in group:
            if cell.cell_type == "markdown":
                cell.source = without_dead_links(cell.source)
            if "exercise" in tags(cell):
                exercises += 1
                cell.source = f"### {book.exercise(chapter, exercises)}\n\n{cell.source}"
            cells.append(cell)
    notebook.cells = [cells[0], *(_set_up(book) if code_cells(notebook) else []), *cells[1:]]
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def _set_up(book: Book) -> list[Any]:
    cells = [v4.new_markdown_cell(f"**Before you run this.** {how_to_install(book.repository)}")]
    if book.repository["url"]:
        install = (
            'import importlib.util\n\nif importlib.util.find_spec("k2n") is None:  # as on Colab\n'
            f'    %pip install --quiet "{_requirement(book.repository)}"'
        )
        cells.append(v4.new_code_cell(install))
    return cells


def _requirement(repository: dict[str, str]) -> str:
    return "k2n[book] @ git+{url}@{branch}".format(**repository)
