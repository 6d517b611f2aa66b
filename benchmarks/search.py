"""The exhaustive engine against warm PySR: Mars's ellipse from r(θ)."""

from importlib.util import find_spec

from benchmarks.timing import Row, seconds
from k2n.kepler.augment import sample
from k2n.kepler.ellipse import read_ellipse
from k2n.pipeline.mars import DISTANCE_SEARCH, distance_rows, search_distance, trained
from k2n.reference.papers import KEPLER_ECCENTRICITY
from k2n.symbolic import pysr_engine, search

SEEDS, PYSR_ITERATIONS = 20, 60


def run() -> list[Row]:
    """Each seed has its own validation rows, network and samples."""
    times, found = [], 0
    for seed in range(SEEDS):
        rows = distance_rows(seed)
        theta, distance_au = sample(trained(rows, seed), rows.x, seed=seed)
        fronts = []
        uncached = search_distance.__wrapped__
        times.append(seconds(lambda: fronts.append(uncached(theta, distance_au))))  # noqa: B023
        ellipse = read_ellipse(theta, fronts[0].chosen.predict({"theta": theta}))
        miss = abs(ellipse.eccentricity - KEPLER_ECCENTRICITY)
        found += ellipse.misfit_au < 1e-9 and miss < 1.5e-4
    ours_s, note = sorted(times)[SEEDS // 2], f"found on {found} of {SEEDS} seeds"

    work, target = "ellipse from r(θ), exhaustive", "10× faster; 20 of 20 seeds"
    if find_spec("pysr") is None:
        return [Row(work, ours_s, "PySR is not installed", None, target, False, note)]

    def pysr(iterations: int, transforms: bool) -> None:
        effort = iterations / pysr_engine.ITERATIONS
        options = {"effort": effort, "transforms": transforms, "engine": "pysr"}
        search({"theta": theta}, distance_au, **DISTANCE_SEARCH, **options)

    pysr(1, transforms=False)  # Start Julia, and compile for these operators.
    pysr_s = seconds(lambda: pysr(PYSR_ITERATIONS, transforms=True))
    baseline = f"warm PySR, {PYSR_ITERATIONS} iterations on each of y, 1/y and log y"
    met = pysr_s >= 10 * ours_s and found == SEEDS
    return [Row(work, ours_s, baseline, pysr_s, target, met, note)]
