"""The historical tables, against each other and against the IAU's planetary theory."""

import erfa
import numpy as np
import pytest

from k2n.data import history

NOON_1580_JD = 2298153.0 - 12.7 / 360  # Julian 1 January, at Uraniborg's longitude.
EQUINOX_1590_JD = NOON_1580_JD + 3652.5
EARTH, MARS = 3, 4


def true_longitude(days, from_earth):
    mars, earth = (erfa.plan94(NOON_1580_JD, days, body)["p"] for body in (MARS, EARTH))
    x, y, _ = erfa.ecm06(EQUINOX_1590_JD, 0.0) @ (mars - from_earth * earth).T
    return np.arctan2(y, x)


def residuals_arcmin(rows, from_earth):
    turn = rows.longitude_rad - true_longitude(rows.day.to_numpy(), from_earth)
    return 60 * np.abs(np.angle(np.exp(1j * turn), deg=True))


def test_sightings_match_the_real_mars_in_both_calendars():
    sightings = history.tycho_sightings()
    residuals = residuals_arcmin(sightings, from_earth=True)
    assert np.median(residuals) < 3
    assert np.median(residuals[sightings.season == 1600]) < 20  # Ten days would be some 200′.
    assert np.count_nonzero(residuals > 60) == 4


def test_oppositions_match_the_real_mars():
    residuals = residuals_arcmin(history.oppositions(), from_earth=False)
    assert np.median(residuals) < 3
    assert residuals.max() < 10  # A wrong day would be over 25′.


@pytest.mark.parametrize("longitude_deg", [347.7625, 346.125, 343.17083, 343.44167])
def test_a_sighting_written_twice_counts_once(longitude_deg):
    assert (history.tycho_log().longitude_deg == longitude_deg).sum() == 2
    assert (history.tycho_sightings().longitude_deg == longitude_deg).sum() == 1


def test_morning_hours_count_from_midnight():
    sightings = history.tycho_sightings().set_index("longitude_deg")
    # Written as 2 in the morning of 22 July, and elsewhere as 14 hours after noon on the 21st.
    assert sightings.day[347.7625] % 1 == pytest.approx(14 / 24)


def test_the_copy_with_an_hour_is_the_one_kept():
    assert history.tycho_sightings().set_index("longitude_deg").hour[212.16806] == 11.0167


def test_every_row_of_the_log_survives_or_is_a_repeat():
    log, kept = history.tycho_log(), history.tycho_sightings()
    assert len(log) == 149
    gaps = np.abs(log.longitude_deg.to_numpy()[:, None] - kept.longitude_deg.to_numpy())
    assert gaps.min(axis=1).max() < 2 * history.REPEAT_DEG


def test_maginis_three_rows_of_1591_are_credited_to_him():
    rows = history.tycho_sightings().query("observer == 'Magini'")
    assert list(rows.season) == [1591] * 3
    assert residuals_arcmin(rows, from_earth=True).max() < 10  # So their dates are Julian too.


def test_each_family_has_one_unit():
    bodies = history.third_law().groupby("centre")
    assert bodies.size().to_dict() == {"sun": 6, "jupiter": 4, "saturn": 5}
    assert (bodies.unit.nunique() == 1).all()
