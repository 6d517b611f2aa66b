"""Evaluating the bundled ephemeris, and reading a large trajectory table."""

import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from jplephem.spk import SPK

from benchmarks.timing import Row, seconds
from k2n.data import bundled
from k2n.data.export import ephemeris
from k2n.data.files import read_trajectories

EPOCHS, EPOCHS_PER_CALL = 578_000, 20_000
JPLEPHEM_CALLS = 2  # It is timed on this many calls and scaled up.
CSV_STOP = "1988-11-29"  # 32 bodies every 30 minutes from 1980 to this day make 5 million rows.


def evaluating() -> Row:
    """The paper's whole grid, against jplephem on the same file."""
    calls = np.array_split(np.arange(EPOCHS) * bundled.GRID_STEP_S, EPOCHS // EPOCHS_PER_CALL)

    def ours() -> None:
        for times_s in calls:
            bundled.at(times_s)

    def theirs() -> None:
        # Each series once, and positions and velocities only: less work than ours.
        with SPK.open(bundled.PATH) as kernel:
            for times_s in calls[:JPLEPHEM_CALLS]:
                for segment in kernel.segments:
                    segment.compute_and_differentiate(bundled.EPOCH_JD, times_s / bundled.DAY_S)

    ours_s, theirs_s = seconds(ours), seconds(theirs) * len(calls) / JPLEPHEM_CALLS
    tracemalloc.start()
    result_bytes = 3 * bundled.at(calls[0]).positions.nbytes
    working_mb = (tracemalloc.get_traced_memory()[1] - result_bytes) / 1e6
    tracemalloc.stop()
    return Row(
        "578,000 epochs × 32 bodies from the bundled ephemeris",
        ours_s,
        f"jplephem, scaled from {JPLEPHEM_CALLS * len(calls[0]):,} epochs",
        theirs_s,
        "no slower, in bounded memory",
        ours_s <= theirs_s,
        f"ours also gives accelerations; {working_mb:.0f} MB of memory beside the result",
    )


def reading() -> Row:
    """From a CSV file to checked snapshots, against pandas only parsing it."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "trajectories.csv")
        ephemeris(stop=CSV_STOP, out=path)
        ours_s = seconds(lambda: read_trajectories(path, max_snapshots=3000))
        theirs_s = seconds(lambda: pd.read_csv(path))
    return Row(
        "reading a 5-million-row trajectory CSV",
        ours_s,
        "pandas.read_csv",
        theirs_s,
        "within 2×",
        ours_s <= 2 * theirs_s,
        "ours includes every check and the derivatives",
    )


def run() -> list[Row]:
    """Both comparisons."""
    return [evaluating(), reading()]
