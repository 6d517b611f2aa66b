"""The measurements that Kepler and Newton worked from.

Every rule that tidies them is here, and none consults an orbit. Times are in days from noon at
Uraniborg on 1 January 1580 of the Julian calendar.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from k2n.arrays import Array

FOLDER = Path(__file__).with_name("historical")
FIRST_YEAR, YEAR_D = 1580, 365.25
FIRST_DAY_JD = 2298153.0 - 12.7 / 360  # Day zero as a Julian date; Uraniborg is 12.7° east.
STAR_EPOCH_YEAR = 1590
PRECESSION_DEG_PER_YEAR = 51 / 3600  # Tycho's own value, which he took from the stars.
IN_BOHEMIA_FROM = "1599-06-01"  # Between the last sighting made elsewhere and the first made there.
GREGORIAN_LEAD_D = 10
REPEAT_DEG, REPEAT_D = 5 / 3600, 1.0
SEASON_GAP_D = 300


def tycho_log() -> pd.DataFrame:
    """The 149 geocentric longitudes of Mars in Tycho's books, with volume, page and `observer`."""
    log = read_shipped("tycho_mars")
    is_from_padua = (log.volume == 12) & log.page.between(148, 149)  # By the transcriber's notes.
    return log.assign(observer=np.where(is_from_padua, "Magini", "Tycho"))


def tycho_sightings() -> pd.DataFrame:
    """Tycho's log on one clock, with each sighting once.

    Hours count from noon, but from midnight on morning rows. A missing hour is taken as midnight,
    or as three o'clock on a morning row. Dates written after Tycho's move to Bohemia are read as
    Gregorian. Of rows within a day and five seconds of arc of each other one is kept, with an hour
    if any has one.

    The columns added are `day`, `year`, `longitude_rad` (against the stars, from the equinox of
    1590), `night` (a whole number) and `season` (the year in which that run of sightings ends).
    """
    log = tycho_log()
    is_morning = log.daypart.isin(["morning", "before_noon"])
    hours = log.hour.mask(is_morning, log.hour.fillna(3.0) - 12)
    hours = hours.mask(log.daypart == "after_midnight", log.hour + 12).fillna(12.0)
    calendar_d = GREGORIAN_LEAD_D * (log.date_julian >= IN_BOHEMIA_FROM)
    log = on_one_clock(log, hours / 24 - calendar_d)

    log = log.iloc[np.argsort(log.hour.isna().to_numpy(), kind="stable")]
    is_alike = (_gaps(log.day) < REPEAT_D) & (_gaps(log.longitude_deg) < REPEAT_DEG)
    is_repeat = np.tril(is_alike, -1).any(axis=1)
    sightings = log[~is_repeat].sort_values("day", kind="stable", ignore_index=True)

    run = (sightings.day.diff() > SEASON_GAP_D).cumsum()
    return sightings.assign(
        night=np.floor(sightings.day).astype(int),
        season=sightings.year.groupby(run).transform("max").astype(int),
    )


def oppositions() -> pd.DataFrame:
    """Kepler's twelve oppositions of Mars, with `day`, `year` and `longitude_rad` as for Tycho.

    At an opposition the Sun, the Earth and Mars are in line, so both planets have this longitude
    as seen from the Sun.
    """
    rows = read_shipped("mars_oppositions")
    return on_one_clock(rows, pd.to_timedelta(rows.after_noon + ":00") / pd.Timedelta(days=1))


def third_law() -> pd.DataFrame:
    """`period_d` and `distance` of six planets and nine moons; each `centre` has its own `unit`."""
    return read_shipped("third_law")


def moon_test() -> dict[str, float]:
    """The figures of Newton's Moon test, by names that carry their units. Feet are Paris feet."""
    return read_shipped("moon_test").set_index("quantity")["value"].to_dict()


def year_of(day: Array) -> Array:
    """The Julian year, with its fraction."""
    return FIRST_YEAR + day / YEAR_D


def read_shipped(name: str) -> pd.DataFrame:
    """One of the historical tables that come with k2n."""
    return pd.read_csv(FOLDER / f"{name}.csv", comment="#")


def on_one_clock(rows: pd.DataFrame, after_noon_d: pd.Series) -> pd.DataFrame:
    """Add each row's day number, and its longitude against the fixed stars."""
    # NumPy's calendar is Gregorian, but the two have the same leap days from 1504 to 1696.
    dates = np.array(rows.date_julian.tolist(), dtype="datetime64[D]")
    day = (dates - np.datetime64(f"{FIRST_YEAR}-01-01")).astype(float) + after_noon_d
    drift_deg = PRECESSION_DEG_PER_YEAR * (year_of(day) - STAR_EPOCH_YEAR)
    longitude_rad = np.radians(rows.longitude_deg - drift_deg)
    return rows.assign(day=day, year=year_of(day), longitude_rad=longitude_rad)


def _gaps(column: pd.Series) -> Array:
    values = column.to_numpy()
    return np.abs(values[:, None] - values)
