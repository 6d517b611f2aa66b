"""`k2n discover --law`, on simulated systems."""

import numpy as np
import pytest
import sympy

import k2n
from k2n.dynamics.forces import M1, M2, R
from k2n.report.discovery import discovery_report
from k2n.synthetic.binaries import draw_binary
from k2n.synthetic.worlds import simulate

YUKAWA = "G*m1*m2/r**2*(1 + a*exp(-r/L))"
NEWTON = simulate(0.8 * M1 * M2 / R**2, 3, seed=1)


def z_scores(result, **true):
    constants = result.constants.loc[list(true)]
    return ((constants["value"] - list(true.values())) / constants["sigma"]).abs()


@pytest.mark.parametrize("noise", [0.0, 1e-3])
def test_a_yukawa_term_that_is_present_is_measured(noise):
    world = simulate(0.8 * M1 * M2 / R**2 * (1 + 0.05 * sympy.exp(-R / 1.5)), 4, seed=1)
    result = k2n.discover(world.table(False, noise), law=YUKAWA)
    np.testing.assert_allclose(result.constants["value"][["G", "a", "L"]], [0.8, 0.05, 1.5], 0.01)
    assert z_scores(result, G=0.8, a=0.05, L=1.5).max() < 4
    assert result.candidates[1].score > 0 and "nats worse" in result.summary()


def test_one_that_is_absent_gets_an_upper_limit():
    result = k2n.discover(NEWTON.table(False, 1e-3), law=YUKAWA, start={"L": 2.0})
    stored = result.to_json()["constants"]
    assert abs(stored["a"]["value"]) < stored["a"]["upper_limit"] < 1e-3
    assert stored["L"] == {"value": 2.0, "sigma": None}
    assert "not detected" in result.summary() and "with L = 2 held" in discovery_report(result)


def test_errors_and_their_correlation_match_the_scatter_over_fresh_noise():
    world = simulate(0.8 * M1 * M2 / R**2, 2, seed=1, snapshots=200)
    fits = [k2n.discover(world.table(False, 1e-3, k), law="G*m1*m2/r^n") for k in range(8)]
    z = np.array([z_scores(fit, G=0.8, n=2.0) for fit in fits])
    assert 0.5 < np.sqrt(np.mean(z**2)) < 1.6
    assert all(fit.exponent["value"] == -fit.constants["value"]["n"] for fit in fits)
    assert np.diag(fits[0].correlations) == pytest.approx(1)


def test_a_law_that_is_wrong_is_refused_with_its_score():
    result = k2n.discover(NEWTON.table(), law="G*m1*m2/r**3")
    assert result.law is None and "does not fit" in result.message and "better" in result.message


def test_on_the_sky():
    binary = draw_binary(4)
    assert z_scores(k2n.discover(binary.table, law="G*m1*m2*r**p"), p=binary.exponent).max() < 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"law": "m1*m2/r**2"}, "free constants"),
        ({"law": "G*m2/r**2"}, "swapped"),
        ({"law": "__import__('os')"}, "Cannot read"),
        ({"law": "G/r", "start": {"n": 2}}, "no constant 'n'"),
        ({"start": {"n": 2}}, "are for a law"),
        ({"law": "G/r", "recipe": "network"}, "default recipe"),
    ],
)
def test_a_bad_law_is_refused_before_any_work(options, cause):
    with pytest.raises(k2n.InputError, match=cause):
        k2n.discover("no such file", **options)


def test_a_law_is_fitted_to_tracks_too_sparse_to_differentiate():
    world = simulate(M1 * M2 / R**2, 3, seed=140_000)
    table = world.table(False, 1e-3).groupby("body").nth(slice(None, None, 7))
    assert z_scores(k2n.discover(table, law="G*m1*m2/r**n"), G=1.0, n=2.0).max() < 4
