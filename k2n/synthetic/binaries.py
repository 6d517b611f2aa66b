"""Simulated bodies round a centre, as a telescope and a spectrograph would record them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

KM_S = 4.740470464  # In an au a year.


class Binary(NamedTuple):
    """A simulated sky table, under the acceleration `strength`·r^`exponent` in au and years."""

    table: pd.DataFrame
    exponent: float
    strength: float
    distance_pc: float


def draw_binary(
    seed: int,
    exponent: float | None = None,
    positions: int | None = None,
    velocities: int | None = None,
    turns: float | None = None,
    noise: float | None = None,
    bodies: int = 1,
) -> Binary:
    """A random orbit, seen from a random side at random times. What is not given is drawn.

    That is an exponent from -2.8 to -0.5, or -2 for a third of the draws; 15 to 40 positions over
    1 to 3 turns; velocities for half the draws; and noise of 0.1% to 1% of the orbit's size.
    SciPy integrates the motion, so that it owes nothing to k2n's integrator.
    """
    rng = np.random.default_rng(seed)
    drawn = -2.0 if rng.random() < 1 / 3 else -round(rng.uniform(0.5, 2.8), 2)
    exponent = drawn if exponent is None else exponent
    positions, turns = positions or int(rng.integers(15, 41)), turns or rng.uniform(1, 3)
    drawn = int(rng.integers(8, 21)) * (rng.random() < 0.5)
    velocities = drawn if velocities is None else velocities
    noise, distance = noise or 10 ** rng.uniform(-3, -2), 10 ** rng.uniform(1, 2)
    size, period = 10 ** rng.uniform(0.5, 1.5, 2)
    strength = (2 * np.pi / period) ** 2 * size ** (1 - exponent)

    def motion(_: float, y: np.ndarray) -> np.ndarray:
        return np.append(y[3:], -strength * np.linalg.norm(y[:3]) ** (exponent - 1) * y[:3])

    tables = []
    for body, a in enumerate(size * 1.6 ** np.arange(bodies)):
        near, far = a * (1 + rng.uniform(0.15, 0.8) * np.array([-1, 1]))
        depth = strength * (np.log(far / near) if exponent == -1 else 0.0)
        depth = depth or strength * (far ** (exponent + 1) - near ** (exponent + 1)) / (
            exponent + 1
        )
        speed = np.sqrt(2 * depth / (near**-2 - far**-2)) / far
        start = Rotation.random(None, rng).apply([[far, 0, 0], [0, speed, 0]]).ravel()
        times = period * (rng.random() + turns * rng.random(positions + velocities))
        path = solve_ivp(
            motion, (0, times.max()), start, "DOP853", None, True, rtol=1e-11, atol=1e-12
        )
        x, y, _, _, _, vz = path.sol(times)
        sigmas = noise * np.array([1000 * size / distance] * 2 + [KM_S * 2 * np.pi * size / period])
        values = np.column_stack([1000 * x / distance, 1000 * y / distance, KM_S * vz + 20.0])
        is_given = (np.arange(len(times)) < positions)[:, None] == [True, True, False]
        sigmas = np.where(is_given, sigmas, np.nan)
        values = np.hstack([values + sigmas * rng.normal(size=values.shape), sigmas])
        columns = [f"{n}{e} [{u}]" for e in ("", "_err") for n, u in _COLUMNS]
        table = pd.DataFrame(values, columns=columns).dropna(axis=1, how="all")
        tables.append(
            pd.DataFrame({"time [yr]": 1990 + times, "body": f"star {body + 1}"}).join(table)
        )
    return Binary(pd.concat(tables, ignore_index=True), exponent, strength, distance)


_COLUMNS = ("dra", "mas"), ("ddec", "mas"), ("rv", "km/s")
