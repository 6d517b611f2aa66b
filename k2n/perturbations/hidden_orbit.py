"""Known bodies under the inverse square, and one more that is placed by its orbital elements.

Every motion is relative to the first body, the origin, and every mass is a ratio to its mass.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from k2n.arrays import Array
from k2n.dynamics.forces import M1, M2, R
from k2n.dynamics.laws import Formula
from k2n.orbits.model import Orbits, Parts

# The last factor is 1 + p·(L/r)²: in their plane, a flattened centre or merged inner planets.
# The fitted numbers are log G, the exponent, log L² and p.
LAW = Formula(1.0 * M1 * M2 * R**-2.0 * (1 + 3.0 / R**2) ** 0.5)
STRONGEST_QUADRUPOLE = 1e-3  # Its prior, as a share of the pull on the innermost body.
FREEDOM = 0.3  # The prior on stretch and tilt. It steadies a short arc, and gives way to data.


class Elements(NamedTuple):
    """A mass and an orbit, as numbers that a fit may move at will.

    They are the modified equinoctial elements of Walker et al. (1985), which are regular for a
    circle, with the eccentricity stretched so that every value gives a closed orbit.
    """

    log_mass: Array | float
    log_size: Array | float
    """Of the semi-major axis."""
    longitude: Array | float
    stretch_x: Array | float = 0.0
    """The eccentricity vector over √(1 - e²)."""
    stretch_y: Array | float = 0.0
    tilt_x: Array | float = 0.0
    """tan(i/2), along the ascending node."""
    tilt_y: Array | float = 0.0

    def state(self, gm: Array | float) -> Array:
        """(2, 3, ...) position and velocity about a centre of this GM. Numbers may be complex."""
        squeeze = 1 / np.sqrt(1 + self.stretch_x**2 + self.stretch_y**2)
        e_x, e_y = squeeze * self.stretch_x, squeeze * self.stretch_y
        latus = np.exp(self.log_size) * squeeze**2
        cos, sin, q, p = np.cos(self.longitude), np.sin(self.longitude), self.tilt_x, self.tilt_y
        x = np.array([1 - p**2 + q**2, 2 * p * q, -2 * p]) / (1 + p**2 + q**2)
        y = np.array([2 * p * q, 1 + p**2 - q**2, 2 * q]) / (1 + p**2 + q**2)
        position = latus / (1 + e_x * cos + e_y * sin) * (cos * x + sin * y)
        return np.array([position, np.sqrt(gm / latus) * ((cos + e_x) * y - (sin + e_y) * x)])


ELEMENTS = len(Elements._fields)


@dataclass(frozen=True, eq=False)
class Placement:
    """The tie that sets the last body from the last nuisances, which are its `Elements`."""

    axes: Array
    """(3, 3) the rows are the x, y and z from which the elements count."""
    is_inside: Array
    """(known bodies,) those whose centre of mass it orbits."""

    def __call__(self, parts: Parts) -> Parts:
        elements, known = Elements(*parts.nuisance[-ELEMENTS:]), parts.states[:, :-1]
        mass, inside = np.exp(elements.log_mass), parts.masses[:-1] * self.is_inside[:, None]
        total = inside.sum(axis=0)
        own = elements.state(np.exp(parts.constants[0]) * (total + mass))
        state = np.einsum("sak,ad->sdk", own, self.axes)
        state += np.einsum("sbdk,bk->sdk", known, inside / total)
        masses = np.vstack([parts.masses[:-1], mass])
        return parts._replace(masses=masses, states=np.concatenate([known, state[:, None]], axis=1))


def newtonian(origin_gm: float, masses: Array, states: Array, epoch: float) -> Orbits:
    """Bodies under the inverse square. The exponent and the origin's mass and state are held."""
    l_squared = STRONGEST_QUADRUPOLE * np.square(states[0, 1:]).sum(axis=1).min()
    constants = np.array([np.log(origin_gm), -2.0, np.log(l_squared), 0.0])
    orbits = Orbits(LAW, constants, masses, states, epoch, origins=np.zeros(len(masses), int))
    free = np.where(np.arange(len(masses)) == 0, 0.0, np.inf)
    return orbits.with_priors(constants=[np.inf, 0, 0, 1], masses=free, states=free[:, None])


def with_body(known: Orbits, elements: Elements, placement: Placement, circular: bool) -> Orbits:
    """`known` and one more body, whose elements are free. A `circular` one keeps its stretch."""
    assert known.priors

    def extended(parts: Parts, nuisance: Array) -> Parts:
        masses, states = np.append(parts.masses, 0), np.pad(parts.states, ((0, 0), (0, 1), (0, 0)))
        return Parts(parts.constants, masses, states, np.append(parts.nuisance, nuisance))

    parts = extended(known.parts, np.array(elements))
    stretch = 0.0 if circular else FREEDOM
    priors = extended(known.priors, np.array([np.inf] * 3 + [stretch] * 2 + [FREEDOM] * 2))
    origins = np.zeros(len(parts.masses), int)
    more = replace(known, **parts._asdict(), origins=origins, priors=priors, tie=placement)
    return more.with_vector(parts.joined())


def pull_of(sources: Array, positions: Array) -> Array:
    """Pull of a unit GM on each body, less its pull on the first.

    `sources` are (times, 3, trials) and `positions` (times, bodies, 3).
    """
    offsets = sources[:, None] - positions[..., None]
    squares = np.einsum("tbdk,tbdk->tbk", offsets, offsets)
    pulls = offsets / (squares * np.sqrt(squares))[:, :, None]
    return pulls[:, 1:] - pulls[:, :1]
