"""Fit long arcs through growing windows of time, so that no lap is miscounted."""

from collections.abc import Sequence

import numpy as np

from k2n.orbits.fit import OrbitFit, fit_orbits, is_lost
from k2n.orbits.measurements import Measurements, NormalPoints
from k2n.orbits.model import Orbits
from k2n.progress import track

LEAST_GROWTH, MOST_GROWTH = 1.15, 4.0
MOST_WINDOWS = 16
HOPELESS = 40.0  # Nats behind the best.
ROUGHLY, FEW_STEPS = 0.5, 8  # Enough to start the next window from.


def grow(
    starts: Sequence[Orbits], data: Measurements, centre: float, reach: float, width: float = 0.0
) -> tuple[list[OrbitFit], float]:
    """Fit rival `starts` within `reach` of the time `centre`, and then ever further out.

    Each window ends where the best fit so far loses a body. Rivals that fall far behind are
    dropped. It stops early if even the best leaves more than noise, or if chaos keeps the steps
    short. Returns the last window's fits, best first, and its reach; there are none if no start
    can be followed. `width` is that of the
    `NormalPoints`.
    """
    apart = np.abs(data.times - centre)
    for window in track(range(MOST_WINDOWS), "Fitting orbits"):
        points = NormalPoints(data.take(apart <= reach), width)
        # From the middle, errors have half as long to grow.
        middle = (points.rows.times.min() + points.rows.times.max()) / 2
        fits = [fit_orbits(start.at(middle), points, ROUGHLY, FEW_STEPS) for start in starts]
        fits = sorted((fit for fit in fits if np.isfinite(fit.loss)), key=lambda fit: fit.loss)
        if not fits:
            break
        if fits[0].is_noise:
            fits = [fit for fit in fits if fit.loss < fits[0].loss + HOPELESS]
        if reach >= apart.max() or not fits[0].is_noise or window == MOST_WINDOWS - 1:
            break
        starts, nearest = [fit.orbits for fit in fits], apart[apart > reach].min()
        ahead = data.take((apart > reach) & (apart <= max(MOST_GROWTH * reach, nearest)))
        lost = ahead.times[is_lost(ahead, ahead.values - ahead.predict(starts[0]))]
        # One or two may be outliers.
        limit = np.append(np.unique(np.abs(lost - centre))[2:], MOST_GROWTH * reach)[0]
        reach = max(limit, LEAST_GROWTH * reach, nearest)
    return fits, min(reach, apart.max())
