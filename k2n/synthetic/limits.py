"""The least error with which any method could weigh the bodies of a simulated world."""

import numpy as np

from k2n.arrays import Array
from k2n.dynamics.laws import Formula, LawForce
from k2n.dynamics.rollout import rollout
from k2n.synthetic.worlds import World

STEP = 1e-7


def cramer_rao(world: World, sigma: float) -> Array:
    """The Cramér-Rao limit on each mass ratio, from positions with the error `sigma`.

    The law's form is known; its floating-point numbers and the starting states are not. The
    derivatives are finite differences, so that they owe nothing to the orbit fit's.
    """
    data, masses, law = world.data, world.model.masses, Formula(world.model.law)
    start = np.array([data.positions[0], data.velocities[0]])
    vector = np.concatenate([law.start, masses, start.ravel()])

    def positions(values: Array) -> Array:
        constants, weights, states = np.split(values, np.cumsum([len(law.start), len(masses)]))
        x, v = states.reshape(start.shape)
        return rollout(LawForce(law, constants, weights), x, v, data.times, 1e-13)[0].ravel()

    steps = np.delete(STEP * np.eye(len(vector)), len(law.start) + masses.argmax(), axis=0)
    slopes = np.array([positions(vector + h) - positions(vector - h) for h in steps]).T / (2 * STEP)
    norms = np.linalg.norm(slopes, axis=0)
    limits = sigma * np.linalg.norm(np.linalg.pinv(slopes / norms), axis=1) / norms
    return np.insert(limits[len(law.start) :][: len(masses) - 1], masses.argmax(), 0.0)
