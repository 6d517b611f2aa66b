"""JPL's ephemeris of 32 bodies from 1980 to 2013, as it ships with the package.

The file holds Chebyshev series of position. Velocities and accelerations are their exact
derivatives, so no law of motion enters. `scripts/build_ephemeris.py` rebuilds it, and
`solar_system.NOTICE.txt` gives its sources.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jplephem.spk import SPK
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from k2n.arrays import Array
from k2n.data.trajectories import KM, SECOND, Trajectories
from k2n.errors import InputError

PATH = Path(__file__).with_name("solar_system.bsp")
FIRST_DATE, HOLDOUT_DATE, LAST_DATE = "1980-01-01", "2010-01-01", "2013-01-01"
EPOCH = datetime.fromisoformat(FIRST_DATE)
EPOCH_JD = 2444239.5
DAY_S = 86400.0
AU_KM = 149_597_870.7  # IAU 2012 Resolution B2.
GRID_STEP_S = 1800.0
EPOCHS_PER_CHUNK = 1024  # Small enough that a chunk's polynomials stay in the processor's cache.

NAIF_IDS = {
    **{"sun": 10, "mercury": 199, "venus": 299, "earth": 399, "moon": 301, "mars": 4},
    **{"jupiter": 599, "io": 501, "europa": 502, "ganymede": 503, "callisto": 504},
    **{"saturn": 699, "mimas": 601, "enceladus": 602, "tethys": 603, "dione": 604},
    **{"rhea": 605, "titan": 606, "hyperion": 607, "iapetus": 608},
    **{"uranus": 799, "ariel": 701, "umbriel": 702, "titania": 703, "oberon": 704, "miranda": 705},
    **{"neptune": 899, "triton": 801, "nereid": 802, "proteus": 808, "pluto": 999, "charon": 901},
}
BODIES = tuple(NAIF_IDS)
_PLANETS = ("mercury", "venus", "earth", "mars", "jupiter", "saturn", "uranus", "neptune", "pluto")
BARYCENTRE_IDS = {f"{planet} barycentre": order for order, planet in enumerate(_PLANETS, start=1)}
ALL_IDS = NAIF_IDS | BARYCENTRE_IDS


class _Series(NamedTuple):
    """One body's position about `centre`, as equal segments that begin at `start_s`."""

    centre: int
    start_s: float
    segment_s: float
    coefficients_km: Array  # (segments, 3, terms)


def seconds(date: str) -> float:
    """Seconds from the epoch, 1980-01-01 00:00, to an ISO date or date and time, both in TDB."""
    try:
        return (datetime.fromisoformat(date) - EPOCH).total_seconds()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read the date {date!r}. Write it as 2010-01-31 or 2010-01-31T12:00, "
            "with no time zone: dates are in TDB."
        ) from error


def date_of(time_s: float) -> str:
    """The ISO date and time, in TDB, that lies `time_s` seconds after the epoch."""
    return (EPOCH + timedelta(seconds=float(time_s))).isoformat()


def at(times_s: ArrayLike, bodies: Sequence[str] | None = None) -> Trajectories:
    """Barycentric ICRF states, in km and s, at `times_s` seconds from the epoch.

    `bodies` defaults to all 32. A planet's whole system is also offered, by a name such as
    "jupiter barycentre".
    """
    names = BODIES if bodies is None else tuple(bodies)
    targets = [ALL_IDS[name_of(name)] for name in names]
    times = np.atleast_1d(np.asarray(times_s, dtype=float))
    check_range(times)
    states = np.empty((3, len(times), len(names), 3))
    for start in range(0, len(times), EPOCHS_PER_CHUNK):
        chunk = slice(start, start + EPOCHS_PER_CHUNK)
        states[:, chunk] = _states(times[chunk], targets)
    return Trajectories(
        names=names,
        times=times,
        positions=states[0],
        velocities=states[1],
        accelerations=states[2],
        trusted=np.ones(len(names), dtype=bool),
        errors=np.zeros((len(times), len(names))),
        holdout_start=seconds(HOLDOUT_DATE),
        has_units=True,
        length_unit=KM,
        time_unit=SECOND,
        epoch_jd=EPOCH_JD,
        source="bundled JPL ephemeris",
    )


def load(snapshots: int = 4000, seed: int = 0) -> Trajectories:
    """All bodies at `snapshots` random epochs of the 30-minute grid, held out from 2010 on."""
    epochs = round(seconds(LAST_DATE) / GRID_STEP_S) + 1
    chosen = np.random.default_rng(seed).choice(epochs, min(snapshots, epochs), replace=False)
    return at(np.sort(chosen) * GRID_STEP_S)


def name_of(body: str) -> str:
    """The bundled name of a body, from its name in any case or from its NAIF id."""
    wanted = body.lower().replace("barycenter", "barycentre")
    for name, naif_id in ALL_IDS.items():
        if wanted in (name, str(naif_id)):
            return name
    raise InputError(f"The bundled ephemeris has no {body!r}. It holds: {', '.join(BODIES)}.")


def check_range(times_s: Array) -> None:
    """Refuse times that the file does not cover."""
    if not np.all((times_s >= 0) & (times_s <= seconds(LAST_DATE))):
        raise InputError(
            f"A date is outside the bundled ephemeris, which covers {FIRST_DATE} to {LAST_DATE}."
        )


@cache
def _series() -> dict[int, _Series]:
    """Every series in the file, by NAIF id. The coefficients stay on disk until they are read."""
    series = {}
    with SPK.open(PATH) as kernel:
        for segment in kernel.segments:
            start_jd, segment_days, coefficients = segment.load_array()
            series[segment.target] = _Series(
                segment.center,
                (start_jd - EPOCH_JD) * DAY_S,
                segment_days * DAY_S,
                coefficients.transpose(1, 0, 2),
            )
    return series


def _states(times_s: Array, targets: Sequence[int]) -> Array:
    """Position, velocity and acceleration: (3, times, targets, 3)."""
    series = _series()
    needed = {*targets, *(series[target].centre for target in targets)} - {0}
    states, grid = {0: np.zeros((len(times_s), 3, 3))}, None
    # Bodies on one grid of segments share their polynomials, made for the longest series first.
    for target in sorted(needed, key=lambda t: (series[t][1:3], -series[t][3].shape[2])):
        _, start_s, segment_s, coefficients_km = series[target]
        terms = coefficients_km.shape[2]
        if grid != (start_s, segment_s):
            grid, index = (start_s, segment_s), ((times_s - start_s) // segment_s).astype(int)
            basis = _chebyshev_basis(times_s - (start_s + index * segment_s), segment_s, terms)
        states[target] = basis[:, :, :terms] @ coefficients_km[index].transpose(0, 2, 1)
    barycentric = [states[target] + states[series[target].centre] for target in targets]
    return np.stack(barycentric).transpose(2, 1, 0, 3)


def _chebyshev_basis(elapsed_s: Array, segment_s: float, terms: int) -> Array:
    """Chebyshev polynomials and their first two time derivatives: (times, 3, terms)."""
    polynomials = chebyshev.chebvander(2 * elapsed_s / segment_s - 1, terms - 1)
    return (polynomials @ _derivative_matrices(segment_s, terms)).reshape(-1, 3, terms)


@cache
def _derivative_matrices(segment_s: float, terms: int) -> Array:
    """Side by side, the matrices that differentiate a series no times, once and twice."""
    once = np.zeros((terms, terms))
    once[:-1] = chebyshev.chebder(np.eye(terms), scl=2 / segment_s)
    return np.hstack([np.eye(terms), once, once @ once])
