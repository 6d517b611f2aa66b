"""Fit long arcs through growing windows of time, so that no lap is miscounted."""

from collections.abc import Sequence

import numpy as np

from k2n.orbits.fit import OrbitFit, fit_orbits
from k2n.orbits.measurements import Measurements, NormalPoints
from k2n.orbits.model import Orbits
from k2n.progress import track

LEAST_GROWTH, MOST_GROWTH = 1.15, 4.0
MOST_WINDOWS, MOST_RETREATS = 20, 2
ASTRAY = 0.05  # A share of the motion's size, from which a few steps still bring a fit back.
HOPELESS = 40.0  # Nats behind the best.
ROUGHLY, FEW_STEPS = 0.5, 10  # Enough to start the next window from.


def grow(
    starts: Sequence[Orbits], data: Measurements, centre: float, reach: float, width: float = 0.0
) -> list[OrbitFit]:
    """Fit rival `starts` within `reach` of the time `centre`, and then ever further out.

    Each window ends where the best fit so far goes astray, and shrinks if its fit fails. Rivals
    that fall far behind are dropped. It stops early if even the best leaves more than noise, or if
    chaos keeps the steps short. `width` is that of the `NormalPoints`.

    Returns the last window's fits, best first; none if no start can be followed.
    """
    apart, reached, retreats = np.abs(data.times - centre), 0.0, 0
    for _ in track(range(MOST_WINDOWS), "Fitting orbits"):
        reach = min(reach, apart.max())
        points = NormalPoints(data.take(apart <= reach), width)
        # From the middle, errors have half as long to grow.
        middle = (points.rows.times.min() + points.rows.times.max()) / 2
        fits = [fit_orbits(start.at(middle), points, ROUGHLY, FEW_STEPS) for start in starts]
        fits = sorted((fit for fit in fits if np.isfinite(fit.loss)), key=lambda fit: fit.loss)
        if not (fits and fits[0].is_noise):
            if not reached or (retreats := retreats + 1) > MOST_RETREATS:
                break
            reach = np.sqrt(reach * reached)
            continue
        fits = [fit for fit in fits if fit.loss < fits[0].loss + HOPELESS]
        if reach == apart.max():
            break
        starts, reached = [fit.orbits for fit in fits], reach
        reach = max(_foreseen(starts[0], data, centre, reach), apart[apart > reach].min())
    return fits


def _foreseen(orbits: Orbits, data: Measurements, centre: float, reach: float) -> float:
    """How far from `centre` the orbits that were fitted within `reach` stay near the data."""
    rows = data.take(np.abs(data.times - centre) <= MOST_GROWTH * reach)
    apart, errors = np.abs(rows.times - centre), np.abs(rows.values - rows.predict(orbits))
    noise = np.median((errors / rows.sigmas)[apart <= reach]) * rows.sigmas
    is_astray = (apart > reach) & ~(errors < ASTRAY * rows.scales + 6 * noise)
    # One or two may be outliers.
    limit = np.append(np.unique(apart[is_astray])[2:], MOST_GROWTH * reach)[0]
    return max(limit, LEAST_GROWTH * reach)
