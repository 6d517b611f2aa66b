"""Recovery and calibration of `k2n discover`, on parts of the solar system and simulated worlds.

`python -m benchmarks.calibration FIRST_SEED [COUNT]` prints the figures for other draws.
"""

import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
import sympy

import k2n
from benchmarks.timing import Row, seconds
from k2n.data import bundled
from k2n.dynamics.forces import M1, M2, R
from k2n.figures.style import MOONS
from k2n.reference.solar_system import GM_KM3_S2
from k2n.synthetic.worlds import draw_world, simulate

FIRST_SEED, COUNT = 150_000, 100
# The bundled file implies other masses than JPL publishes, by this share.
FILE_DIFFERS = {"pluto": 0.004, "charon": 0.004, "triton": 0.004, "proteus": 1.0}
KINDS = ("noise",) * 10 + ("missing body",) * 4 + ("flattening",) * 3 + ("two bodies",) * 3


class Case(NamedTuple):
    """A table, with its true masses and the true law's dependence on r."""

    kind: str
    table: pd.DataFrame
    masses: dict[str, float]
    law: sympy.Expr


def draw_part(seed: int) -> Case:
    """Some bundled bodies, for a month to ten years, from the barycentre or from one of them."""
    rng = np.random.default_rng(seed)
    bodies = {str(body) for body in rng.choice(bundled.BODIES, rng.integers(0, 5))}
    if rng.random() < 0.7:
        bodies.add("sun")
    if rng.random() < 0.5:
        bodies |= {body for body in bundled.BODIES if body in (*MOONS, "mercury", "venus", "mars")}
        bodies -= {body for body in sorted(bodies - {"sun"}) if rng.random() < 0.4}
    while len(bodies) < 2 or rng.random() < 0.5:
        planet = str(rng.choice(list(MOONS)))
        bodies |= {planet, *(moon for moon in MOONS[planet] if rng.random() < 0.7)} - {"phoebe"}
    days = round(30 * 122 ** rng.random())
    start = datetime(1980, 1, 1) + timedelta(days=int(rng.integers(12_000 - days)))
    dates = (date.isoformat() for date in (start, start + timedelta(days=days)))
    names = [str(name) for name in rng.permutation(sorted(bodies))]
    table = k2n.ephemeris(*dates, f"{round(1.2 * days)}m", ",".join(names))
    if rng.random() < 0.5:
        columns = table.columns[2:]
        table[columns] -= table.groupby("time [d]")[columns].transform("first")
    return Case("part", table, {name: GM_KM3_S2.get(name, np.nan) for name in names}, R**-2)


def draw_simulated(seed: int) -> Case:
    """Positions alone: with noise, without a light body, round a flattened one, or of two."""
    rng, kind = np.random.default_rng([seed, 1]), KINDS[seed % len(KINDS)]
    bodies = 2 if kind == "two bodies" else int(rng.integers(3, 7))
    noise = 10 ** rng.uniform(-6, -3) * (kind == "noise" or rng.random() < 0.5)
    if kind in ("missing body", "flattening"):
        j2_r2 = 10 ** rng.uniform(-5, -3) * (kind == "flattening")
        world = simulate(M1 * M2 / R**2, bodies + 1, seed=seed, j2_r2=j2_r2)
    else:
        world = draw_world(seed, bodies=bodies)
    table, names = world.table(velocities=False, noise=noise, seed=seed), world.data.names
    if kind == "missing body":
        table = table[table["body"] != rng.choice(names[1:])]
    masses = dict(zip(names, world.model.masses, strict=True))
    return Case(kind, table, masses, world.model.law.subs({M1: 1, M2: 1}))


def judge(case: Case, result: dict[str, Any]) -> dict[str, Any]:
    """A `result.json` against the truth: the outcome for the law, and each stated mass's z."""
    zs, reference = [], result["reference_body"]
    for name, mass in result["masses"].items():
        true = case.masses[name] / case.masses[reference]
        if name != reference and mass["sigma"] is not None and np.isfinite(true):
            allowed = true * (FILE_DIFFERS.get(name, 0) + FILE_DIFFERS.get(reference, 0))
            zs.append(max(abs(mass["ratio"] - true) - allowed, 0) / (mass["sigma"] or 1e-300))
    determined = sum(mass["determined"] for mass in result["masses"].values()) - 1
    if result["law"] is None:
        return {"kind": case.kind, "outcome": "no law", "z": [], "determined": 0}
    # The true law has the same shape in r, to rounding or, if it has constants, to the noise.
    found, r = sympy.sympify(result["law"]).subs({M1: 1, M2: 1e-3}), np.array(result["r_range"])
    r = np.geomspace(*r, 50)
    ours, true = (np.broadcast_to(sympy.lambdify(R, law)(r), r.shape) for law in (found, case.law))
    size = np.abs(true) if np.ptp(np.sign(true)) == 0 else np.abs(true).max()
    ours, true = ours / size, true / size
    error = np.abs(ours * (ours @ true) / (ours @ ours) - true).max()
    if error < (0.01 if case.law.atoms(sympy.Float) else 1e-9):
        outcome = "right"
    else:
        is_said = "distance" in result["open"] or any(
            "approximate" in warning or "fits as well" in warning for warning in result["warnings"]
        )
        outcome = "other, and said so" if is_said else "wrong"
    return {"kind": case.kind, "outcome": outcome, "z": zs, "determined": determined}


def run_case(draw: Callable[[int], Case], seed: int) -> dict[str, Any]:
    case = draw(seed)
    try:
        return judge(case, k2n.discover(case.table).to_json())
    except k2n.InputError:
        return {"kind": case.kind, "outcome": "refused", "z": [], "determined": 0}


def summary(outcomes: pd.DataFrame) -> tuple[str, bool]:
    """The figures for some cases, and whether they meet the targets."""
    z = np.concatenate(outcomes["z"].tolist())
    counts = ", ".join(f"{n} {name}" for name, n in outcomes["outcome"].value_counts().items())
    text = (
        f"laws: {counts}; {outcomes['determined'].sum()} masses determined; of {len(z)} sigmas "
        f"{np.mean(z < 3):.1%} within 3σ, the worst {z.max():.1f}σ"
    )
    met = np.mean(z < 3) >= 0.97 and z.max() < 6
    if plain := outcomes["z"][outcomes["kind"] == "noise"].tolist():
        rms = np.sqrt(np.mean(np.concatenate(plain) ** 2))
        return f"{text}; RMS z {rms:.2f} with plain noise", met and 0.5 < rms < 1.5
    return text, met and not (outcomes["outcome"] == "wrong").any()


def run(first_seed: int = FIRST_SEED, count: int = COUNT) -> list[Row]:
    rows = []
    for work, draw in (("parts of the solar system", draw_part), ("worlds", draw_simulated)):
        tasks = [joblib.delayed(run_case)(draw, first_seed + n) for n in range(count)]
        outcomes: list[dict[str, Any]] = []
        taken_s = seconds(lambda: outcomes.extend(joblib.Parallel(-1)(tasks)))  # noqa: B023
        note, met = summary(pd.DataFrame(outcomes))
        rows.append(Row(f"{count} {work}", taken_s, "", None, "97% within 3σ, all 6σ", met, note))
    return rows


if __name__ == "__main__":
    for row in run(*map(int, sys.argv[1:])):
        print(f"{row.work}, {row.ours_s:.0f} s: {row.note}")
