"""What every benchmark shares: a stopwatch and a row of the table."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One comparison. `baseline_s` is None where the target is an absolute limit."""

    work: str
    ours_s: float
    baseline: str
    baseline_s: float | None
    target: str
    met: bool
    note: str = ""


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
