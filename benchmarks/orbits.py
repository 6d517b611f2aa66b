"""The orbit fit: against SciPy over REBOUND, from blind starts, and on fresh simulated binaries."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import rebound
from scipy.optimize import least_squares

import k2n
from benchmarks.discovery import COMMAND, process
from benchmarks.timing import Row, seconds
from k2n.arrays import Array
from k2n.data import s2
from k2n.data.files import read_trajectories
from k2n.dynamics.forces import M1, M2, R
from k2n.dynamics.laws import Formula
from k2n.errors import UnavailableError
from k2n.orbits.fit import fit_orbits
from k2n.orbits.model import Orbits
from k2n.orbits.tracks import coordinates
from k2n.synthetic.binaries import draw_binary
from k2n.synthetic.limits import cramer_rao
from k2n.synthetic.worlds import World, simulate

FIRST_SEED, BINARIES, WORLDS = 140_000, 200, 20
NEWTON, YUKAWA = 1.0 * M1 * M2 / R**2, "G*m1*m2/r**2*(1 + a*exp(-r/L))"


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return [
            *(_against_rebound(bodies) for bodies in (2, 5, 10)),
            *_timings(Path(folder)),
            _binaries(),
            _limits(),
        ]


def _noisy(seed: int, bodies: int, sigma: float, stride: int = 1) -> tuple[World, pd.DataFrame]:
    world = simulate(NEWTON, bodies, seed=seed)
    world = replace(world, data=world.data.take(slice(None, None, stride)))
    table = world.table(velocities=False)
    table[list("xyz")] += np.random.default_rng(seed).normal(0, sigma, (len(table), 3))
    return world, table


def _against_rebound(bodies: int, sigma: float = 1e-3) -> Row:
    """From the same rough start. SciPy is timed on plain least squares, which suits it best.

    Its last short way, to the optimum of our loss, is not timed.
    """
    world, table = _noisy(FIRST_SEED, bodies, sigma, stride=7)
    data, rng = world.data, np.random.default_rng(0)
    middle, masses = len(data) // 2, world.model.masses * np.append(1, [1.1] * (bodies - 1))
    states = np.array([data.positions[middle], data.velocities[middle]])
    states += rng.normal(0, sigma / 10, states.shape)
    law = Formula(NEWTON)
    start = Orbits(law, law.start, masses, states, data.times[middle])
    start = start.with_priors(masses=np.append(0, [np.inf] * (bodies - 1)))
    rows = coordinates(read_trajectories(table.assign(sigma=sigma)).runs[0], np.ones((2, bodies)))
    fit, observed = fit_orbits(start, rows), table[list("xyz")].to_numpy().reshape(-1, bodies, 3)

    def residuals(shifted: Array) -> Array:
        values = shifted - 10
        path, (x, v) = np.empty(observed.shape), values[bodies:].reshape(states.shape)
        for leg in (range(middle, len(data)), range(middle - 1, -1, -1)):
            simulation = rebound.Simulation()
            simulation.G = np.exp(values[0])
            for m, place, speed in zip([1.0, *values[1:bodies]], x, v, strict=True):
                simulation.add(m=m, **dict(zip(_STATE, [*place, *speed], strict=True)))
            for row in leg:
                simulation.integrate(data.times[row] - data.times[middle])
                simulation.serialize_particle_data(xyz=path[row])
        return ((path - observed) / sigma).ravel()

    def student(values: Array) -> Array:
        z = residuals(values)
        return np.sign(z) * np.sqrt(5 * np.log1p(z**2 / 4))

    found: list[Array] = []
    # MINPACK's finite differences are relative, so it needs values that are not near zero.
    first = 10 + np.concatenate([law.start, masses[1:], states.ravel()])
    peer = partial(least_squares, method="lm", x_scale="jac", ftol=1e-5)
    peer_s = seconds(lambda: found.append(peer(residuals, first).x))
    found[0] = peer(student, found[0], ftol=1e-9).x - 10
    ours_s = seconds(lambda: fit_orbits(start, rows), 3)
    apart = np.max(np.abs(found[0][1:bodies] - fit.orbits.masses[1:]) / fit.sigmas.masses[1:])
    ours = np.concatenate([fit.orbits.constants, fit.orbits.masses[1:], fit.orbits.states.ravel()])
    # Finite differences stall a little short of the optimum, so ours may be the lower loss.
    lower = np.sum(student(found[0] + 10) ** 2 - student(ours + 10) ** 2) / 2
    work = f"orbit fit, {bodies} bodies, {len(data)} times"
    note = f"masses agree to {apart:.1f}σ, and our loss is {lower:.1f} nats lower"
    baseline = "SciPy over IAS15, finite differences"
    met = 3 * ours_s < peer_s and apart < 1 and lower > -0.1
    return Row(work, ours_s, baseline, peer_s, "3× faster", met, note)


_STATE = "x", "y", "z", "vx", "vy", "vz"


def _timings(scratch: Path) -> list[Row]:
    def both(work: str, table: pd.DataFrame, limit_s: float, law: str | None = None) -> list[Row]:
        table.to_csv(scratch / "table.csv", index=False)
        words = (
            "discover",
            scratch / "table.csv",
            "--out",
            scratch,
            *(["--law", law] if law else []),
        )
        return [
            timed(f"{work}, command", lambda: process(*COMMAND, *words), limit_s),
            timed(f"{work}, Python call", lambda: k2n.discover(table, law=law), limit_s),
        ]

    def timed(work: str, call: Callable[[], object], limit_s: float) -> Row:
        taken_s = seconds(call)
        return Row(work, taken_s, "", None, f"{limit_s:g} s", taken_s <= limit_s)

    try:
        rows = both("S2 from a blind start", s2.load(), 5)
    except UnavailableError as error:
        rows = []
        print(error, file=sys.stderr)
    small, large = _noisy(FIRST_SEED, 3, 1e-3, 7)[1], _noisy(FIRST_SEED, 10, 1e-3)[1]
    rows += both("3 noisy bodies, 286 times", small, 10)
    rows += both("the same, with a typed Yukawa law", small, 10, YUKAWA)
    rows += both("10 noisy bodies, 2,000 times", large, 30)
    rows += both("the same, with a typed Yukawa law", large, 60, YUKAWA)
    saved, end = k2n.load(scratch), large["time"].max()
    for count in (10, 100_000):
        ahead = partial(saved.predict, np.linspace(end, 2 * end, count))
        rows.append(timed(f"predict those 10 bodies at {count:,} times", ahead, 2))
    for bodies in (4, 8):
        table = _noisy(FIRST_SEED, bodies, 1e-4)[1].query(f"body != 'body {bodies}'")
        search = partial(k2n.find_hidden_body, table)
        rows.append(timed(f"find a hidden body beside {bodies - 1} others", search, 30))
    return rows


def _binary(seed: int) -> tuple[float, float, bool]:
    binary = draw_binary(seed)
    result = k2n.discover(binary.table)
    z = [
        (found["value"] - true) / (found["sigma"] or np.inf) if found else np.nan
        for found, true in (
            (result.exponent, binary.exponent),
            (result.distance_pc, binary.distance_pc),
        )
    ]
    return z[0], z[1], result.law is not None and "distance" not in result.open_parts


def _binaries() -> Row:
    tasks, found = [joblib.delayed(_binary)(FIRST_SEED + n) for n in range(BINARIES)], []
    taken_s = seconds(lambda: found.extend(joblib.Parallel(-1)(tasks)))
    exponents, distances, is_firm = np.abs(found).T
    recovered, wrong = np.sum(is_firm * (exponents < 3)), np.sum(is_firm * ~(exponents < 5))
    worst = np.nanmax([exponents, distances])
    spread = [np.sqrt(np.nanmean(z**2)) for z in (exponents, distances)]
    note = (
        f"{recovered:.0f} recovered, {wrong:.0f} confidently wrong; RMS z {spread[0]:.2f} in the "
        f"exponent and {spread[1]:.2f} in the distance; the worst {worst:.1f}σ"
    )
    met = recovered >= 0.9 * BINARIES and not wrong
    return Row(f"{BINARIES} simulated binaries", taken_s, "", None, "90%; none wrong", met, note)


def _limit(seed: int, sigma: float = 3e-3) -> Array:
    """Each mass's stated and actual error, over its Cramér-Rao limit."""
    world, table = _noisy(seed, 5, sigma, stride=7)
    masses = k2n.discover(table).masses.loc[list(world.data.names)]
    errors = np.array([masses["sigma"], masses["ratio"] - world.model.masses])
    return errors[:, 1:] / cramer_rao(world, sigma)[1:]


def _limits() -> Row:
    tasks, found = [joblib.delayed(_limit)(FIRST_SEED + n) for n in range(WORLDS)], []
    taken_s = seconds(lambda: found.extend(joblib.Parallel(-1)(tasks)))
    stated, actual = np.hstack(found)
    note = (
        f"stated errors {np.median(stated):.2f} times the Cramér-Rao limit, at most "
        f"{stated.max():.2f}; RMS actual errors {np.sqrt(np.mean(actual**2)):.2f} times"
    )
    met = bool(np.all(stated < 2) and np.mean(actual**2) < 4)
    return Row(f"{WORLDS} noisy systems of 5 bodies", taken_s, "", None, "within 2×", met, note)
