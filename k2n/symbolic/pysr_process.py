"""Start, keep and stop the one PySR worker that a process shares between its searches."""

import atexit
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from k2n.errors import InputError
from k2n.progress import track
from k2n.symbolic import pysr_worker

FIRST_START_S = 1800.0  # Julia compiles PySR once for each installation.
GRACE_S = 120.0  # It also compiles once for each set of operators.


def _launch(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The worker's command and environment, whether or not a conda environment is activated."""
    script = [pysr_worker.__file__, "serve", str(folder)]
    environment = {**os.environ, "JULIA_NUM_THREADS": "1", "TMPDIR": str(folder)}
    prefix = Path(sys.prefix)
    depot = prefix / "share" / "pysr" / "depot"
    if not depot.is_dir():
        return [sys.executable, "-P", *script], environment
    # conda's PySR keeps its compiled code only when Python runs inside Julia, not the reverse.
    environment |= {
        "PATH": os.pathsep.join([str(prefix / "bin"), os.environ.get("PATH", "")]),
        "JULIA_DEPOT_PATH": os.pathsep.join([str(prefix / "share" / "julia"), str(depot), ""]),
        "JULIA_PROJECT": f"@pysr-{version('pysr')}",
        "JULIA_LOAD_PATH": os.pathsep.join(["@", "@stdlib"]),
    }
    if (runtime := prefix / "lib" / "libstdc++.so.6").exists():
        environment["LD_PRELOAD"] = str(runtime)
    return [sys.executable, "-m", "julia.python_jl", *script], environment


class Worker:
    """A PySR process, started on first use. It dies with this one, however this one ends."""

    def __init__(self) -> None:
        self.guard: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def _start(self) -> None:
        self.stop()
        self._folder = Path(tempfile.mkdtemp(prefix="k2n-pysr-"))
        command, environment = _launch(self._folder)
        with (self._folder / "log").open("wb") as log:
            self.guard = subprocess.Popen(
                [sys.executable, "-P", pysr_worker.__file__, "guard", str(self._folder), *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,
            )

    def stop(self) -> None:
        """End the worker and everything that it started."""
        guard, self.guard = self.guard, None
        if guard:
            guard.communicate(b"\n")
            shutil.rmtree(self._folder, ignore_errors=True)

    def ask(self, request: dict[str, Any], time_limit_s: float) -> list[str]:
        """PySR's formulas for one request. An interrupt or an overrun kills the worker."""
        with self._lock:
            try:
                is_cold = self.guard is None or self.guard.poll() is not None
                if is_cold:
                    self._start()
                pysr_worker.post(self._folder / "request.json", request)
                reply = self._wait(time_limit_s + (FIRST_START_S if is_cold else GRACE_S))
            except BaseException:
                self.stop()
                raise
        if "error" in reply:
            raise _failure("failed", reply["error"])
        return list(reply["formulas"])

    def _wait(self, limit_s: float) -> dict[str, Any]:
        assert self.guard
        reply, start = self._folder / "reply.json", time.monotonic()
        for second in track(itertools.count(1), "PySR (seconds)"):
            while time.monotonic() < start + min(second, limit_s):
                if reply.exists():
                    message = json.loads(reply.read_text())
                    reply.unlink()
                    return dict(message)
                time.sleep(pysr_worker.POLL_S)
            if self.guard.poll() is not None or second >= limit_s:
                break
        log = (self._folder / "log").read_text(encoding="utf-8", errors="replace")
        raise _failure(f"gave no answer in {limit_s:.0f} s" if second >= limit_s else "died", log)


def _failure(what: str, log: str) -> InputError:
    last_lines = "\n".join(log.strip().splitlines()[-6:])
    return InputError(f"PySR {what}. The exhaustive engine needs no Julia.\n{last_lines}".strip())


WORKER = Worker()
atexit.register(WORKER.stop)
