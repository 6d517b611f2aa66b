"""`k2n discover` as users run it: against the paper's recipe, and as its input grows."""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import psutil

import k2n
from benchmarks.timing import Row, seconds
from k2n.discovery.candidates import JOINT_SIZE, search_jointly
from k2n.discovery.discover import load
from k2n.discovery.force_samples import measured_forces
from k2n.discovery.laws import OPERATORS
from k2n.discovery.mass_ratios import masses_by_reaction
from k2n.discovery.pair_regression import measure_pulls
from k2n.graphnet.recipes import PAPER
from k2n.graphnet.training import Training
from k2n.reference.papers import LEMOS_STEPS
from k2n.symbolic import search
from k2n.synthetic.worlds import draw_world

TIMED_STEPS = 200
COMMAND = [sys.executable, "-m", "k2n"]


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        return [
            *_start_up(),
            *_solar_system(scratch),
            _force_law(),
            *_growth(scratch),
        ]


def process(*command: object) -> tuple[float, float]:
    """A command's wall time, and the most memory that it was seen to hold, in GB."""
    start, peak = time.perf_counter(), 0
    child = psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.01)
    return time.perf_counter() - start, peak / 1e9


def _discover(scratch: Path, *words: object) -> tuple[float, float, bool]:
    taken_s, peak_gb = process(*COMMAND, "discover", *words, "--out", scratch)
    return taken_s, peak_gb, json.loads((scratch / "result.json").read_text())["law"] is not None


def _start_up() -> list[Row]:
    commands = {
        "k2n --help": [*COMMAND, "--help"],
        "import k2n": [sys.executable, "-c", "import k2n"],
    }
    times = {work: min(process(*words)[0] for _ in range(3)) for work, words in commands.items()}
    return [
        Row(work, taken_s, "", None, "0.3 s", taken_s <= 0.3) for work, taken_s in times.items()
    ]


def _solar_system(scratch: Path) -> list[Row]:
    taken_s, peak_gb, found = _discover(scratch)
    work, met = "k2n discover, bundled data, whole process", found and taken_s <= 6
    default = Row(work, taken_s, "", None, "6 s", met, f"{peak_gb:.2f} GB")

    taken_s, _, found = _discover(scratch, "--recipe", "network")
    paper = Training(load().split()[0], PAPER)
    paper.step()
    paper_s = seconds(lambda: [paper.step() for _ in range(TIMED_STEPS)])
    paper_s *= LEMOS_STEPS / TIMED_STEPS
    baseline = f"the authors' {LEMOS_STEPS:,} steps, from {TIMED_STEPS}"
    met = found and paper_s >= 500 * taken_s and taken_s <= 60
    return [
        default,
        Row("the same, --recipe network", taken_s, baseline, paper_s, "500× faster; 60 s", met),
    ]


def _force_law() -> Row:
    pulls = measure_pulls(load().split()[0])
    messages = measured_forces(pulls, masses_by_reaction(pulls))
    ours_s = seconds(lambda: search_jointly(messages), repeats=3)
    work, target = "force law from the measured pulls, exhaustive", "5× faster"
    if find_spec("pysr") is None:
        return Row(work, ours_s, "PySR is not installed", None, target, False)

    find = partial(search, operators=OPERATORS, max_size=JOINT_SIZE, engine="pysr")
    pysr = partial(find, messages.inputs, messages.force, weights=1 / messages.size)
    pysr(effort=0.05)  # Start Julia, and compile for these operators.
    times = []
    for seed in range(3):
        for effort in (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2):
            start = time.perf_counter()
            front = pysr(seed=seed, effort=effort)
            if front.entries[-1].error < 0.01:
                break
        times.append(time.perf_counter() - start)
    pysr_s = sorted(times)[1]
    baseline = "warm PySR, the shortest run that finds it; median of 3 seeds"
    return Row(work, ours_s, baseline, pysr_s, target, pysr_s >= 5 * ours_s)


def _growth(scratch: Path) -> list[Row]:
    """Simulated worlds that nothing was tuned to."""
    path, rows = scratch / "world.csv", []
    calls = {
        "command": lambda: _discover(scratch, path)[0],
        "Python call": lambda: seconds(lambda: k2n.discover(path)),
    }
    before_s: dict[str, float] = {}
    for snapshots in (2_000, 20_000, 200_000):
        draw_world(90_001, "screened", 5, 3, snapshots).table().to_csv(path, index=False)
        for interface, call in calls.items():
            work, taken_s = f"5 bodies, {snapshots:,} times, {interface}", call()
            if interface in before_s:
                tenth = "a tenth of the times", before_s[interface]
                rows.append(
                    Row(work, taken_s, *tenth, "3× slower at most", taken_s <= 3 * tenth[1])
                )
            else:
                rows.append(Row(work, taken_s, "", None, "10 s", taken_s <= 10))
            before_s[interface] = taken_s
    draw_world(90_002, "spring", 200, 3).table().to_csv(path, index=False)
    taken_s, peak_gb, found = _discover(scratch, path)
    met = found and taken_s <= 180 and peak_gb <= 3
    return [
        *rows,
        Row("200 bodies, command", taken_s, "", None, "180 s; 3 GB", met, f"{peak_gb:.2f} GB"),
    ]
