"""The derivatives of a rollout, against finite differences, REBOUND and an invariant."""

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from k2n.dynamics.forces import M1, M2, R
from k2n.dynamics.laws import Curve, Formula, LawForce
from k2n.dynamics.sensitivities import Derivatives, integrate
from k2n.orbits.elements import elements
from k2n.orbits.model import Orbits

NEWTON = Formula(1.0 * M1 * M2 / R**2)
MASSES = np.array([1.0, 0.02, 0.005])
STATES = np.array([[[0, 0, 0], [1, 0, 0.1], [0, -2.1, 0]], [[0, 0, 0], [0, 0.9, 0], [0.7, 0, 0.1]]])
TIMES = np.linspace(-6, 9, 16)
CURVE = Curve(M1 * M2, -2.0, np.array([0.4, 4.0]), 3)


def path_and_slopes(law, vector, pairs=None):
    def split(values):
        constants, masses, states = np.split(values, [-21, -18])
        return constants, masses, states.reshape(2, 3, 3, *values.shape[1:])

    constants, masses, states = split(vector)
    by = Derivatives(*split(np.eye(len(vector))))
    return integrate(LawForce(law, constants, masses), states, TIMES, pairs, by)


@pytest.mark.parametrize(
    "law",
    [
        Formula(1.1 * M1 * M2 * R**-1.7),
        Formula(0.9 * (M1 + M2) * M1 * M2 * sympy.exp(-0.2 * R) / (R + 0.3 * M1 * M2)),
        CURVE,
    ],
)
@pytest.mark.parametrize("pairs", [None, np.tri(3, k=-1, dtype=bool)])
def test_every_derivative_matches_a_finite_difference(law, pairs):
    constants = np.array([0.6, 0.05, -0.02]) if law is CURVE else law.start
    vector = np.concatenate([constants, MASSES, STATES.ravel()])
    slopes = path_and_slopes(law, vector, pairs)[1]
    for k, step in enumerate(1e-6 * np.eye(len(vector))):
        after, before = (path_and_slopes(law, vector + s, pairs)[0] for s in (step, -step))
        size = np.abs(slopes[..., k]).max() + 1
        np.testing.assert_allclose(slopes[..., k], (after - before) / 2e-6, atol=2e-4 * size)


def test_a_mass_derivative_matches_rebound():
    rebound = pytest.importorskip("rebound")
    simulation = rebound.Simulation()
    for m, (x, y, z), (vx, vy, vz) in zip(MASSES, *STATES, strict=True):
        simulation.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    variation = simulation.add_variation()
    variation.particles[1].m = 1.0
    simulation.integrate(TIMES[-1])
    slopes = path_and_slopes(NEWTON, np.concatenate([NEWTON.start, MASSES, STATES.ravel()]))[1]
    theirs = [particle.xyz for particle in variation.particles]
    np.testing.assert_allclose(slopes[-1, 0, :, :, 2], theirs, atol=1e-6)


def test_the_flow_keeps_volume_in_phase_space():
    slopes = path_and_slopes(NEWTON, np.concatenate([NEWTON.start, MASSES, STATES.ravel()]))[1]
    np.testing.assert_allclose(np.linalg.det(slopes[..., 4:].reshape(-1, 18, 18)), 1, atol=1e-6)


def test_a_motion_that_would_take_too_long_is_not_a_number():
    path = integrate(
        LawForce(NEWTON, NEWTON.start, MASSES), STATES, np.array([1e-3, 1e9]), None, None, 500
    )
    assert np.isfinite(path[0][0]).all() and np.isnan(path[0][1]).all()


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(0.05, 0.9), st.floats(0.2, 2.9), *[st.floats(0.1, 6.1)] * 2, st.floats(-3, 3))
def test_elements_are_keplers_under_an_inverse_square(e, tilt, node, angle, anomaly):
    rebound = pytest.importorskip("rebound")
    simulation = rebound.Simulation()
    simulation.add(m=1.0)
    simulation.add(a=2.0, e=e, inc=tilt, Omega=node, omega=angle, M=anomaly)
    star = simulation.particles[1]
    states = np.array([[[0, 0, 0], star.xyz], [[0, 0, 0], star.vxyz]])[..., [1, 0, 2]]
    found = elements(Orbits(NEWTON, NEWTON.start, np.array([1.0, 1e-30]), states, 0.0), 1)
    expected = star.P, -anomaly / star.n, 2.0, e, *np.degrees([tilt, node, angle])
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)
