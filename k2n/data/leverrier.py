"""Le Verrier's sightings of Uranus, and the modern tables that are needed to read them.

Times are Julian years, lengths are in au, and vectors are heliocentric, on the axes of the ICRS.
UT stands for TT: they differed by under 20 s, in which Uranus moves 0.04″.
"""

import erfa
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from k2n.arrays import Array
from k2n.data.history import read_shipped

DISCOVERY_YEAR = 1781  # Until Herschel saw its disc, observers took Uranus for a star.
GALLE_YEAR = float(erfa.epj(2395563.5, 0.0))  # The night of 23 September 1846.
GAUSS_CONSTANT = 0.01720209895  # The root of the Sun's GM, in au and days.
LIGHT_AU_YR = erfa.DC * erfa.DJY
JUPITER, SATURN = 5, 6  # As `erfa.plan94` numbers them.


def sightings() -> pd.DataFrame:
    """The 279 rows of Le Verrier's table in time order, with their `year`.

    `ra_deg` and `dec_deg` are apparent places, for the equator and equinox of the date. Some
    declinations are missing. The file's header gives the credits.
    """
    rows = read_shipped("leverrier_uranus").sort_values("jd_ut", ignore_index=True)
    return rows.assign(year=erfa.epj(rows.jd_ut.to_numpy(), 0.0))


def earth(years: ArrayLike) -> Array:
    """(..., 2, 3) the Earth's position and velocity."""
    # The bare function gives no warning before 1900. By 1690 its error is still under 100 km.
    return _states(erfa.ufunc.epv00(*erfa.epj2jd(years))[0])


def giants(years: Array) -> Array:
    """(years, 2, 2, 3) positions and velocities of Jupiter and Saturn (Simon et al. 1994)."""
    return _states(erfa.plan94(*erfa.epj2jd(years[:, None]), [JUPITER, SATURN])).swapaxes(1, 2)


def equator_of_date(years: ArrayLike) -> Array:
    """(..., 3, 3) rows toward that date's equinox, 90° east of it, and its celestial pole."""
    return erfa.pnm06a(*erfa.epj2jd(years))


def ecliptic_of_date(years: ArrayLike) -> Array:
    """As `equator_of_date`, for the plane of the Earth's orbit."""
    return erfa.ecm06(*erfa.epj2jd(years))


def _states(motion: Array) -> Array:
    return np.stack([motion["p"], motion["v"] * erfa.DJY], axis=-2)
