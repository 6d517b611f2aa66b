"""Newton's argument, against the results that he proves, and on planted laws."""

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from k2n.data import history
from k2n.errors import InputError
from k2n.kepler.newton import THETA, R, acceleration, in_distance, moon_fall_ft, power_law
from k2n.reference.history import NEWTON_MOON_FALL_FT
from k2n.symbolic import search

L, E, H = sympy.symbols("ell e h", positive=True)
COS = sympy.cos(THETA)


@pytest.mark.parametrize(
    ("orbit", "law"),
    [
        pytest.param(L / COS, 0, id="a straight line needs no force"),
        pytest.param(L * COS, -2 * H**2 * L**2 / R**5, id="proposition 7"),
        pytest.param(L * sympy.exp(E * THETA), -(H**2) * (1 + E**2) / R**3, id="proposition 9"),
        pytest.param(
            L / sympy.sqrt(1 - E * COS**2), H**2 * (E - 1) * R / L**4, id="proposition 10"
        ),
        pytest.param(L / (1 + E * COS), -(H**2) / (L * R**2), id="proposition 11"),
    ],
)
def test_each_orbit_gives_its_own_law(orbit, law):
    outward, sideways = acceleration(orbit, H / R**2)
    assert sideways == 0
    assert sympy.simplify(in_distance(outward, orbit) - law) == 0


def test_without_the_area_law_the_acceleration_matches_finite_differences():
    orbit, omega = 1.5 / (1 + 0.3 * COS), R**-1.5
    distance = sympy.lambdify(THETA, orbit)

    def velocity(angle, step=1e-5):
        ahead, behind = (distance(a) * np.exp(1j * a) for a in (angle + step, angle - step))
        return (ahead - behind) / (2 * step) * distance(angle) ** -1.5

    expected = (velocity(1.001) - velocity(0.999)) / 0.002 * distance(1.0) ** -1.5 / np.exp(1j)
    outward, sideways = (float(part.subs(THETA, 1.0)) for part in acceleration(orbit, omega))
    assert outward + 1j * sideways == pytest.approx(expected, rel=1e-5)
    assert abs(sideways) > 0.05 * abs(outward)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(-3, 3), st.floats(1e-3, 1e3))
def test_a_planted_exponent_is_recovered(exponent, scale):
    distances = np.array([0.4, 1, 2.2, 9])
    assert power_law(distances, scale * distances**exponent) == pytest.approx(
        (exponent, 0), abs=1e-9
    )


@pytest.mark.parametrize("exponent", [0.0, 1.2, 2.0])
def test_the_search_finds_no_third_law_where_another_was_planted(exponent):
    distances = history.third_law().distance[:6].to_numpy()
    periods = 365 * distances**exponent * np.random.default_rng(0).normal(1, 1e-3, 6)
    chosen = search({"a": distances}, periods, loss="relative", max_size=7).chosen
    slope, _ = power_law(distances, chosen.predict({"a": distances}))
    assert slope == pytest.approx(exponent, abs=0.01)


def test_the_moon_test():
    figures = history.moon_test()
    moon_ft, stone_ft = moon_fall_ft(figures)
    assert moon_ft == pytest.approx(NEWTON_MOON_FALL_FT, abs=1e-3)
    assert stone_ft == pytest.approx(figures["stone_fall_ft"], rel=1e-3)
    assert moon_fall_ft(figures, exponent=1)[1] == pytest.approx(stone_ft / 60)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="three or more"):
        power_law([1, 2], [1, 3])
    with pytest.raises(InputError, match="positive"):
        power_law([1, 2, 3], [1, -3, 5])
    with pytest.raises(InputError, match="never changes"):
        in_distance(H, L)
