"""Run a chapter with papermill, unless the same code has already run on the same inputs."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from k2n.errors import UnavailableError, require
from k2n.pipeline import cache
from k2n.publish.sources import code_cells, read_notebook, tags, write_notebook

# Chapters run side by side, so each keeps to one core.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
KERNEL_SETTINGS = {"TQDM_DISABLE": "1", "JUPYTER_PREFER_ENV_PATH": "1", "PYTHONUTF8": "1"}


class ChapterError(Exception):
    """A cell raised an exception, or the kernel died. The message holds the traceback."""

    @property
    def unavailable(self) -> str:
        """The message of the `UnavailableError` that the cell raised; empty for any other."""
        return "".join(str(self).split(f"\n{UnavailableError.__name__}: ")[1:][-1:]).strip()


@dataclass
class Chapter:
    """A chapter and its parameters. Once it has run, its notebook holds the outputs."""

    name: str
    notebook: Any
    parameters: dict[str, Any]
    seconds: float | None = None
    unavailable: str = ""
    """Why its data could not be had, if that stopped it."""

    def restore(self, folder: Path, ledger: Path | None = None) -> bool:
        """Take the outputs of an earlier run, if there is one with the same key."""
        path = folder / f"{self.name}.ipynb"
        record = read_notebook(path) if path.exists() else None
        if record is None or record.metadata.k2n.key != self._key(ledger):
            return False
        self._adopt(record)
        return True

    def run(self, folder: Path, ledger: Path | None = None) -> None:
        """Run in a fresh kernel and an empty folder, and keep the executed notebook in `folder`."""
        key, start = self._key(ledger), time.perf_counter()
        with tempfile.TemporaryDirectory(prefix="k2n-", ignore_cleanup_errors=True) as scratch:
            record = self._papermill(Path(scratch), ledger)
            record.metadata["k2n"] = {"key": key, "seconds": round(time.perf_counter() - start, 1)}
        write_notebook(record, folder / f"{self.name}.partial")
        (folder / f"{self.name}.partial").replace(folder / f"{self.name}.ipynb")
        self._adopt(record)

    def outputs(self) -> Iterator[Any]:
        """All outputs, in order."""
        return (output for cell in code_cells(self.notebook) for output in cell.outputs)

    def notes(self, *kinds: str) -> list[Any]:
        """What `k2n.publish.page` noted about the outputs of these kinds."""
        return [note for note in map(note_of, self.outputs()) if note.get("kind") in kinds]

    def _key(self, ledger: Path | None) -> str:
        code = [cell.source for cell in code_cells(self.notebook)]
        inputs = cache.by_content({**self.parameters, "the ledger": ledger})
        return joblib.hash(json.dumps([code, self.parameters, inputs, cache.fingerprint()]), "sha1")

    def _adopt(self, record: Any) -> None:
        ran = [cell for cell in code_cells(record) if "injected-parameters" not in tags(cell)]
        for cell, executed in zip(code_cells(self.notebook), ran, strict=True):
            cell.outputs = executed.outputs
        self.seconds = record.metadata["k2n"]["seconds"]

    def _papermill(self, scratch: Path, ledger: Path | None) -> Any:
        source, result = scratch / "source.ipynb", scratch / "result.ipynb"
        write_notebook(self.notebook, source)
        if not code_cells(self.notebook):
            return read_notebook(source)
        (scratch / "work").mkdir()
        command = [sys.executable, "-m", "papermill", str(source), str(result)]
        command += ["--parameters_yaml", require("yaml", "book").safe_dump(self.parameters)]
        command += ["--no-progress-bar", "--no-request-save-on-cell-execute", "--log-level=ERROR"]
        environment = os.environ | ONE_THREAD | KERNEL_SETTINGS | {"K2N_LEDGER": str(ledger or "")}
        environment["K2N_CACHE"] = str(cache.folder().resolve())
        finished = subprocess.run(
            command, cwd=scratch / "work", env=environment, capture_output=True, encoding="utf-8"
        )
        if finished.returncode:
            # What comes before the last rule is papermill's own traceback, not the chapter's.
            report = re.split(r"PapermillExecutionError: \s*-+\s", finished.stderr)[-1]
            raise ChapterError(re.sub(r"\x1b\[[\d;]*m", "", report).strip())
        return read_notebook(result)


def note_of(output: Any) -> dict[str, Any]:
    """What `k2n.publish.page` noted about an output; empty for any other output."""
    return output.get("metadata", {}).get("k2n", {})
