"""The notebooks that readers and students download, for every chapter of the real book."""

import re
import subprocess
import sys

import nbformat
import pytest

from k2n.publish.downloads import download
from k2n.publish.markdown import without_dead_links
from k2n.publish.sources import Book, code_cells, tags, write_notebook

BOOK = Book.find()


@pytest.fixture(autouse=True)
def no_address(monkeypatch):
    monkeypatch.delenv("K2N_REPOSITORY", raising=False)


def test_a_download_says_what_to_install_labels_its_solutions_and_has_no_dead_link(chapter):
    notebook = download(BOOK, chapter)
    nbformat.validate(notebook)
    assert not code_cells(notebook) or "pip install" in notebook.cells[1].source
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert re.findall(r"\]\((?!https?:).*?\)", prose) == []
    for cell, following in zip(notebook.cells, notebook.cells[1:], strict=False):
        if "exercise" in tags(cell):
            name = re.match(r"### (Exercise [\d.]+)\n", cell.source)[1]
            assert following.source == f"**Solution to {name}**"


def test_a_students_copy_lacks_the_solutions_and_nothing_else(chapter):
    whole, students = download(BOOK, chapter), download(BOOK, chapter, solutions=False)
    kept = [cell.source for cell in whole.cells if "solution" not in tags(cell)]
    assert [cell.source for cell in students.cells if cell.source != "# Your answer"] == kept


def test_no_students_copy_uses_a_name_that_only_a_solution_defines(tmp_path):
    for name in BOOK.chapters:
        write_notebook(download(BOOK, name, solutions=False), tmp_path / f"{name}.ipynb")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F821"]
    finished = subprocess.run([*command, tmp_path], capture_output=True, encoding="utf-8")
    assert finished.returncode == 0, finished.stdout


def test_a_link_stays_only_if_it_leads_somewhere(tmp_path):
    (tmp_path / "law.ipynb").touch()
    text = "[a](law.ipynb#fig-x) [b](areas.ipynb) [c](#eq-y) [d](https://example.org/#z)"
    expected = "[a](law.ipynb) b c [d](https://example.org/#z)"
    assert without_dead_links(text, tmp_path) == expected
