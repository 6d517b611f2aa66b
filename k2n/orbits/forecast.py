"""Continue fitted orbits from a plain record, so that a saved result predicts as a fresh one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from k2n.arrays import Array
from k2n.data.trajectories import Unit
from k2n.dynamics.laws import Formula
from k2n.errors import InputError
from k2n.orbits.model import Orbits
from k2n.orbits.sky import RECESSION, sky_path
from k2n.symbolic.parse import parse

if TYPE_CHECKING:
    import pandas as pd

MOST_PAIR_EVALUATIONS = 4e9  # Under a minute's work.
MOST_ROWS = 20_000_000


def record(orbits: Orbits, names: Sequence[str], units: tuple[Unit, Unit]) -> dict[str, Any]:
    """The orbits as JSON, with the table's `units` of length and time by their sizes in the law's.

    Add `dimensions` and `epoch_jd` for trajectories, or `frame_epoch` for a sky table.
    """
    assert isinstance(orbits.law, Formula)
    bodies = {
        name: {
            "mass": float(orbits.masses[body]),
            "position": orbits.states[0, body].tolist(),
            "velocity": orbits.states[1, body].tolist(),
            "pulls": bool(orbits.acting[:, body].any()),
            "is_pulled": bool(orbits.acting[body].any()),
        }
        for body, name in enumerate(names)
    }
    return {
        "law": str(orbits.law.expression(orbits.constants)),
        "epoch": float(orbits.epoch),
        "bodies": bodies,
        "origin": None if orbits.origins is None else names[orbits.origins[0]],
        "nuisance": orbits.nuisance.tolist(),
        "length_unit": list(units[0]),
        "time_unit": list(units[1]),
    }


def predict(stored: dict[str, Any], times: Any) -> "pd.DataFrame":
    """A table of every body at `times`, from a `record`."""
    import pandas as pd

    names, orbits = list(stored["bodies"]), _orbits(stored)
    given = pd.Series(np.ravel(times) if np.ndim(times) != 1 else times).reset_index(drop=True)
    if not 0 < len(given) * len(names) <= MOST_ROWS:
        raise InputError(f"Give at least one time, and ask for at most {MOST_ROWS:,} rows.")
    clock, label = _clock(given.rename("times"), stored)
    distinct, at = np.unique(clock, return_inverse=True)
    steps = int(MOST_PAIR_EVALUATIONS / (len(names) ** 2 + 200))
    (length, length_size), (time, time_size) = stored["length_unit"], stored["time_unit"]
    if "frame_epoch" in stored:
        names, labels = names[1:], [_labelled("dra", length), _labelled("ddec", length)]
        labels += ["rv [km/s]"] * bool(orbits.nuisance[RECESSION])
        values = sky_path(orbits, distinct, stored["frame_epoch"], steps)[..., : len(labels)]
    else:
        axes, speed = "xyz"[: stored["dimensions"]], f"{length}/{time}" if length and time else ""
        labels = [_labelled(v + x, unit) for v, unit in (("", length), ("v", speed)) for x in axes]
        path = orbits.path(distinct, most_steps=steps)[..., : len(axes), 0] / length_size
        values = np.dstack([path[:, 0], path[:, 1] * time_size])
    if not np.isfinite(values).all():
        raise InputError("The orbits cannot be followed so far: bodies collide, or it is too long.")
    rows = {label: given.repeat(len(names)).to_numpy(), "body": np.tile(names, len(given))}
    return pd.DataFrame(
        rows | dict(zip(labels, values[at].reshape(-1, len(labels)).T, strict=True))
    )


def _orbits(stored: dict[str, Any]) -> Orbits:
    def column(key: str) -> Array:
        return np.array([body[key] for body in stored["bodies"].values()])

    law, names = Formula(parse(stored["law"])), list(stored["bodies"])
    origin = stored["origin"]
    return Orbits(
        law,
        law.start,
        column("mass"),
        np.array([column("position"), column("velocity")]),
        stored["epoch"],
        np.array(stored["nuisance"]),
        column("is_pulled")[:, None] & column("pulls") & ~np.eye(len(names), dtype=bool),
        None if origin is None else np.full(len(names), names.index(origin)),
    )


def _clock(given: "pd.Series", stored: dict[str, Any]) -> tuple[Array, str]:
    """The times on the clock of the orbits, and the name for their column."""
    from k2n.data.bundled import DAY_S
    from k2n.data.cells import J2000_JD, check_cells, times_in
    from k2n.data.units import YEAR_S

    (unit, size), epoch_jd = stored["time_unit"], stored.get("epoch_jd")
    check_cells(given, given.isna().to_numpy(), "predict", "is empty")
    times, is_clock, is_dated = times_in(given, "predict")
    if epoch_jd is not None and is_clock == is_dated:
        if is_dated:
            return times - (epoch_jd - J2000_JD) * DAY_S, "time"
        return (times - epoch_jd) * DAY_S, "time [d]"
    if is_dated and "frame_epoch" in stored and unit == "yr":
        return (2000.0 + times / YEAR_S) * size, "time"
    if is_clock:
        wanted = "numbers on the table's own clock" if epoch_jd is None else "dates"
        raise InputError(f"Give the times as {wanted}.")
    return times * size, _labelled("time", unit)


def _labelled(name: str, unit: str) -> str:
    return f"{name} [{unit}]" if unit else name
