"""Run the benchmarks, or those named, and print a Markdown table of times and ratios."""

import platform
import sys
from importlib import import_module

import joblib

from benchmarks.timing import Row

SUBJECTS = "discovery orbits calibration search textbook mars rollout data book".split()  # noqa: SIM905


def line(row: Row) -> str:
    baseline = row.baseline
    ratio = ""
    if row.baseline_s is not None:
        baseline, speed = f"{baseline}: {_rounded(row.baseline_s)} s", row.baseline_s / row.ours_s
        ratio = f"{speed:,.1f}× faster" if speed >= 1 else f"{1 / speed:.1f}× slower"
    ours = "; ".join(filter(None, [f"{_rounded(row.ours_s)} s", row.note]))
    cells = row.work, ours, baseline, ratio, row.target, "yes" if row.met else "**no**"
    return f"| {' | '.join(cells)} |"


def _rounded(seconds: float) -> str:
    return f"{float(f'{seconds:.3g}'):,g}"


def main(subjects: list[str]) -> None:
    if unknown := set(subjects) - set(SUBJECTS):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from {', '.join(SUBJECTS)}.")
    print(f"{joblib.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| work | ours | baseline | ratio | target | met |\n|---|---|---|---|---|---|")
    for subject in subjects or SUBJECTS:
        for row in import_module(f"benchmarks.{subject}").run():
            print(line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
