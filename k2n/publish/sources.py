"""The book's sources in a checkout: its settings, its chapters, and their paired notebooks.

`python -m k2n.publish.sources` writes each chapter's output-free notebook beside its script.
"""

import ast
import os
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from k2n.errors import InputError, require

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@dataclass(frozen=True)
class Book:
    """A checkout that holds `_toc.yml`, `_config.yml` and `book/`."""

    root: Path

    @classmethod
    def find(cls) -> "Book":
        """The checkout that holds the working folder."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "_toc.yml").is_file() and (folder / "book").is_dir():
                return cls(folder)
        raise InputError("The book is built in a clone of k2n, and there is no _toc.yml here.")

    @property
    def build_folder(self) -> Path:
        """`_build`, or the folder that the environment variable `K2N_BUILD_DIR` names."""
        return Path(os.environ.get("K2N_BUILD_DIR") or self.root / "_build").resolve()

    @property
    def parts(self) -> dict[str, list[str]]:
        """The names of the pages under each part's caption. The opening page is in no part."""
        parts = self._yaml("_toc.yml")["parts"]
        return {part["caption"]: [entry["file"] for entry in part["chapters"]] for part in parts}

    @property
    def chapters(self) -> list[str]:
        """The names of all pages, in reading order."""
        return [self._yaml("_toc.yml")["root"], *chain(*self.parts.values())]

    @property
    def title(self) -> str:
        """The book's title."""
        return self._yaml("_config.yml")["title"]

    @property
    def author(self) -> str:
        """The book's author."""
        return self._yaml("_config.yml")["author"]

    @property
    def repository(self) -> dict[str, str]:
        """The repository's `url`, empty until it is configured, and its `branch`."""
        configured = self._yaml("_config.yml")["repository"]
        url = os.environ.get("K2N_REPOSITORY") or configured["url"]
        return {"url": url.rstrip("/").removesuffix(".git"), "branch": configured["branch"]}

    def exercise(self, chapter: str, count: int) -> str:
        """What the site calls a chapter's `count`th exercise, such as "Exercise 3.1"."""
        parts = [part for part in self._yaml("_toc.yml")["parts"] if part.get("numbered")]
        numbered = [entry["file"] for part in parts for entry in part["chapters"]]
        prefix = f"{numbered.index(chapter) + 1}." if chapter in numbered else ""
        return f"Exercise {prefix}{count}"

    def script(self, chapter: str) -> Path:
        """The percent script that is a chapter's source."""
        return self.root / "book" / f"{chapter}.py"

    def notebook(self, chapter: str) -> Any:
        """A chapter as a notebook without outputs, the same bytes for the same script."""
        text = self.script(chapter).read_text(encoding="utf-8")
        notebook = require("jupytext", "book").reads(text, fmt="py:percent")
        notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
        for number, cell in enumerate(notebook.cells):
            cell.id = f"cell-{number}"
            cell.metadata = {"tags": tags(cell)} if tags(cell) else {}
        return notebook

    def pair(self) -> None:
        """Write each chapter's notebook beside its script."""
        for script in filter(Path.exists, map(self.script, self.chapters)):
            paired = script.with_suffix(".ipynb")
            write_notebook(self.notebook(script.stem), paired)
            # Jupytext refuses to open a notebook that is newer than its script.
            os.utime(paired, (script.stat().st_atime, script.stat().st_mtime))

    def _yaml(self, name: str) -> Any:
        return require("yaml", "book").safe_load((self.root / name).read_text(encoding="utf-8"))


def tags(cell: Any) -> list[str]:
    """A cell's tags."""
    return list(cell.metadata.get("tags", []))


def code_cells(notebook: Any) -> list[Any]:
    """The cells that run."""
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def declared_parameters(notebook: Any) -> dict[str, str]:
    """The names that a notebook's `parameters` cell sets, with the source of each default."""
    source = "\n".join(cell.source for cell in notebook.cells if "parameters" in tags(cell))
    return {
        ast.unparse(statement.targets[0]): ast.unparse(statement.value)
        for statement in ast.parse(source).body
        if isinstance(statement, ast.Assign)
    }


def read_notebook(path: Path) -> Any:
    """Read a notebook file."""
    return require("nbformat", "book").read(path, as_version=4)


def write_notebook(notebook: Any, path: Path) -> None:
    """Write a notebook file, with the same line ends on every system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = require("nbformat", "book").writes(notebook) + "\n"
    path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    Book.find().pair()
