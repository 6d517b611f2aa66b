"""The child processes that run PySR. This file is run as a script and imports nothing of k2n.

Requests and replies are JSON files in a private folder, because Julia reads standard input for
itself. Julia also keeps Python's threads from running, so it cannot watch for its parent's
death: a small guard process starts it, and kills it when the guard's own input closes.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

POLL_S = 0.02
# PySR 0.16's own settings, on which our results rest. Later releases changed each of these.
EVOLUTION = {
    "population_size": 33,
    "parsimony": 0.0032,
    "adaptive_parsimony_scaling": 20.0,
    "annealing": False,
    "fraction_replaced": 0.000364,
    "fraction_replaced_hof": 0.035,
    "crossover_probability": 0.066,
    "perturbation_factor": 0.076,
    "tournament_selection_n": 10,
    "tournament_selection_p": 0.86,
    "weight_add_node": 0.79,
    "weight_insert_node": 5.1,
    "weight_delete_node": 1.7,
    "weight_do_nothing": 0.21,
    "weight_mutate_constant": 0.048,
    "weight_mutate_operator": 0.47,
    "weight_randomize": 0.00023,
    "weight_simplify": 0.002,
    "batching": False,
}
CYCLES = 550


def post(path: Path, message: object) -> None:
    """Write a message so that its reader never sees half of it."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(message))
    draft.replace(path)


def guard(folder: Path, command: list[str]) -> None:
    """Run `command` until it ends or our input does; then end everything that it started."""
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd=folder)

    def end_with_parent() -> None:
        os.read(0, 1)
        child.kill()
        shutil.rmtree(folder, ignore_errors=True)

    watcher = threading.Thread(target=end_with_parent, daemon=True)
    watcher.start()
    child.wait()
    watcher.join(timeout=1)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # The guard leads a process group of its own.


def regressor(request: dict[str, Any]) -> Any:
    """PySR, serial, seeded and in 64 bits, with the options that this release understands."""
    import pysr

    options, major = EVOLUTION | request["options"], int(pysr.__version__.split(".")[0])
    if major == 0:
        options |= {"loss": request["loss"], "ncyclesperiteration": CYCLES}
        options |= {"procs": 0, "multithreading": False}
    else:
        options |= {"elementwise_loss": request["loss"], "ncycles_per_iteration": CYCLES}
        options |= {"parallelism": "serial", "weight_swap_operands": 0.0, "weight_rotate_tree": 0.0}
    if major >= 2:  # Its other default plugins anneal, and adapt the weights set above.
        options |= {"weight_mutate_feature": 0.0}
        options |= {"default_plugins": [pysr.AdaptiveParsimonyPlugin()]}
    options |= {"verbosity": 0, "progress": False, "temp_equation_file": True, "update": False}
    options |= {"precision": 64, "deterministic": True} | request["own"]
    limits = (options["constraints"] or {}).items()
    options["constraints"] = {op: tuple(n) if isinstance(n, list) else n for op, n in limits}
    return pysr.PySRRegressor(**options)


def serve(folder: Path) -> None:
    """Answer requests for as long as the guard allows."""
    import numpy as np

    mailbox = folder / "request.json"
    while True:
        while not mailbox.exists():
            time.sleep(POLL_S)
        request = json.loads(mailbox.read_text())
        mailbox.unlink()
        try:
            x, y, weights = (np.array(request[key]) for key in ("inputs", "target", "weights"))
            model = regressor(request).fit(x, y, weights=weights)
            post(folder / "reply.json", {"formulas": list(model.equations_["equation"])})
        except Exception:
            post(folder / "reply.json", {"error": traceback.format_exc()})


if __name__ == "__main__":
    role, place, *rest = sys.argv[1:]
    guard(Path(place), rest) if role == "guard" else serve(Path(place))
