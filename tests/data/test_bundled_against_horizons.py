"""The bundled ephemeris against JPL Horizons, against jplephem, and against itself at the seams."""

import numpy as np
import pytest
from jplephem.spk import SPK

from k2n.arrays import body_rms
from k2n.data import bundled
from k2n.errors import InputError
from k2n.reference import horizons

# How far JPL's later solutions have moved each system since the bundled one of 2020.
TOLERANCES_KM = {"io": 2, "enceladus": 1, "titan": 1, "miranda": 750, "triton": 45, "charon": 6}


@pytest.mark.parametrize("body", horizons.POSITIONS_KM)
def test_positions_match_horizons(body):
    ours_km = bundled.at(bundled.seconds(horizons.DATE), [body]).positions[0, 0]
    assert np.linalg.norm(ours_km - horizons.POSITIONS_KM[body]) < TOLERANCES_KM.get(body, 0.1)


def test_states_match_jplephem_on_the_same_file():
    data = bundled.load(50)
    with SPK.open(bundled.PATH) as kernel:
        segments = {segment.target: segment for segment in kernel.segments}
        for index, target in enumerate(bundled.NAIF_IDS.values()):
            own = segments[target]
            chain = [own, segments[own.center]] if own.center else [own]
            days = (bundled.EPOCH_JD, data.times / 86400)
            km, km_d = np.sum([part.compute_and_differentiate(*days) for part in chain], axis=0)
            np.testing.assert_allclose(data.positions[:, index], km.T, rtol=0, atol=1e-4)
            np.testing.assert_allclose(data.velocities[:, index], km_d.T / 86400, rtol=0, atol=1e-8)


def test_acceleration_is_the_rate_of_change_of_velocity():
    times = np.random.default_rng(0).uniform(10, 1e9, 100).round()
    rate = (bundled.at(times + 1).velocities - bundled.at(times - 1).velocities) / 2
    accelerations = bundled.at(times).accelerations
    assert np.all(body_rms(rate - accelerations) < 1e-6 * body_rms(accelerations))


def test_nothing_jumps_at_the_seams():
    midnights = np.arange(1, 12054) * 86400.0  # Every segment ends on one of these.
    before, after = bundled.at(midnights - 2**-20), bundled.at(midnights)
    assert np.abs(after.positions - before.positions).max() < 1e-4
    jumps = np.linalg.norm(after.accelerations - before.accelerations, axis=2).max(axis=0)
    shares = dict(zip(bundled.BODIES, jumps / body_rms(after.accelerations), strict=True))
    assert shares.pop("nereid") < 5e-4  # Its acceleration is tiny and its source coarsely rounded.
    assert max(shares.values()) < 2e-5


def test_a_planet_stays_near_its_barycentre():
    names = ["earth", "moon", "earth barycentre"]
    earth, moon, centre = bundled.at(np.linspace(0, 1e9, 20), names).positions.transpose(1, 0, 2)
    ratio = np.linalg.norm(moon - centre, axis=1) / np.linalg.norm(earth - centre, axis=1)
    np.testing.assert_allclose(ratio, 81.30056822, rtol=1e-7)  # DE440's Earth-Moon mass ratio.


def test_load_draws_from_the_grid_and_holds_out_the_last_three_years():
    data = bundled.load(2000, seed=1)
    training, holdout = data.split()
    assert data.positions.shape == (2000, 32, 3)
    assert np.all(np.diff(data.times) > 0) and not np.any(data.times % 1800)
    assert training.times[-1] < bundled.seconds("2010-01-01") <= holdout.times[0]
    assert len(holdout) / len(data) == pytest.approx(3 / 33, abs=0.02)


def test_both_ends_are_covered_and_nothing_beyond():
    last_s = bundled.seconds("2013-01-01")
    assert np.isfinite(bundled.at([0, last_s]).accelerations).all()
    for time_s in (-1, last_s + 1, np.nan):
        with pytest.raises(InputError, match="1980-01-01 to 2013-01-01"):
            bundled.at([time_s])


def test_the_file_is_at_most_40_megabytes():
    assert bundled.PATH.stat().st_size <= 40e6
