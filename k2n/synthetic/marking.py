"""Mark a discovery against the simulated world that it came from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from k2n.arrays import rms
from k2n.discovery.force_samples import local_sizes
from k2n.discovery.result import Discovery
from k2n.dynamics.forces import overall_error
from k2n.synthetic.worlds import World

TOLERANCE = 0.01
WRONG_FORCE, WRONG_MASS = 0.02, 0.1


class Marks(NamedTuple):
    """How a discovery compares with the truth; errors are NaN where no law was reported."""

    outcome: str
    """"recovered", "partly" (nothing reported is wrong), "no law" or "wrong"."""
    acceleration_error: float = np.nan
    force_error: float = np.nan
    mass_error: float = np.nan
    z_scores: tuple[float, ...] = ()
    """Each mass's error over its stated sigma."""


def mark(world: World, found: Discovery) -> Marks:
    """Recovered means held-out accelerations and every mass within 1%, all determined.

    Wrong means that a determined mass is 10% off, or that its pull on the others is 2% off.
    """
    if found.law is None or found.force is None or found.forces is None:
        return Marks("no law")
    data = world.data.select(found.names)
    truth = replace(
        world.model, masses=world.model.masses[[world.data.names.index(n) for n in found.names]]
    )
    acceleration_error = overall_error(found.force, data.split()[1])

    rows = found.forces
    ours, true = (
        model.force(model.masses[rows.first], model.masses[rows.second], rows.r)
        / model.masses[rows.first]
        for model in (found.force, truth)
    )
    is_determined = np.array([record["determined"] for record in found.mass_records.values()])
    misses = (ours - true) / local_sizes(true)
    force_error = float(rms(misses * is_determined[rows.second]))

    ratios = truth.masses / truth.masses[found.force.masses.argmax()]
    mass_errors = np.abs(found.force.masses / ratios - 1)
    if force_error > WRONG_FORCE or np.any(mass_errors[is_determined] > WRONG_MASS):
        outcome = "wrong"
    elif max(acceleration_error, mass_errors.max()) < TOLERANCE and is_determined.all():
        outcome = "recovered"
    else:
        outcome = "partly"
    masses = found.masses.loc[list(found.names)]
    z_scores = ((masses["ratio"] - ratios) / masses["sigma"])[masses["sigma"] > 0]
    return Marks(
        outcome, acceleration_error, force_error, float(mass_errors.max()), tuple(z_scores)
    )
