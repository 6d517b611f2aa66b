"""Kepler's 28 positions of Mars, the data of Li et al. (2021)."""

import numpy as np
import pandas as pd

from k2n.data.history import on_one_clock, read_shipped


def load() -> pd.DataFrame:
    """Mars as seen from the Sun, 1582 to 1595: `longitude_deg`, `longitude_rad`, `distance_au`.

    `day` counts from noon on 1 January 1580 of the Julian calendar. The longitudes are Kepler's
    own, from the equinox of each date. These are positions that he computed, not sightings, and
    `difference_arcsec` is by how much each missed the sighting that he compared it with. Row 13,
    which the paper misdates by two months, is corrected.
    """
    rows = read_shipped("kepler_mars")
    rows = on_one_clock(rows, pd.to_timedelta(rows.after_noon + ":00") / pd.Timedelta(days=1))
    return rows.assign(longitude_rad=np.radians(rows.longitude_deg))
