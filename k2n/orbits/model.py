"""Everything that an orbit fit can vary: the law, the masses, the starting states and nuisances."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from k2n.arrays import Array
from k2n.dynamics.laws import Curve, Formula, LawForce

# f(x + ih) = f(x) + ih·f'(x) to rounding, so formulas need no derivatives of their own.
COMPLEX_STEP = 1e-60j
ROUGH_TOLERANCE = 1e-8  # Derivatives only steer a fit, and this halves their steps.
LOOSE_EXPONENT, LOOSE_LOGARITHM = 3.0, 100.0


class Parts(NamedTuple):
    """One number for each of a model's, or an array of them along further axes."""

    constants: Array
    masses: Array
    states: Array
    nuisance: Array

    def joined(self) -> Array:
        """The parts as one vector."""
        states = self.states.reshape(-1, *self.states.shape[3:])
        return np.concatenate([self.constants, self.masses, states, self.nuisance])


@dataclass(frozen=True, eq=False)
class Orbits:
    """Bodies that move under a law, from given `states` at the time `epoch`."""

    law: Formula | Curve
    constants: Array
    """As the law fits them: for a formula, its exponents and the logarithms of the others."""
    masses: Array
    states: Array
    """(2, bodies, 3) positions and velocities."""
    epoch: float
    nuisance: Array = field(default_factory=lambda: np.empty(0))
    """Whatever else the measurements depend on, such as a distance or an offset."""
    pairs: Array | None = None
    """(i, j) whether body j pulls on body i. By default, every body pulls on every other."""
    origins: Array | None = None
    """(bodies,) if the frame rides on a body, that one. Its own path is then a straight line."""
    priors: Parts | None = None
    """How far a fit may expect to move each number: 0 holds it, and infinity leaves it free."""
    tie: Callable[[Parts], Parts] | None = None
    """Sets held numbers from the others. It gets complex parts with one more axis."""

    @property
    def parts(self) -> Parts:
        return Parts(self.constants, self.masses, self.states, self.nuisance)

    @property
    def force(self) -> LawForce:
        return LawForce(self.law, self.constants, self.masses)

    @property
    def acting(self) -> Array:
        """`pairs`, written out."""
        return ~np.eye(len(self.masses), dtype=bool) if self.pairs is None else self.pairs

    @property
    def gm(self) -> float:
        """Under an inverse square, G times the total mass of the bodies that pull."""
        constant = self.law.pull(self.constants, *np.ones((3, 1)))[0]
        return float(constant * self.masses[self.acting.any(axis=0)].sum())

    def split(self, vector: Array) -> Parts:
        """The inverse of `Parts.joined`."""
        ends = np.cumsum([part.size for part in self.parts])[:-1]
        constants, masses, states, nuisance = np.split(vector, ends)
        return Parts(constants, masses, states.reshape(2, -1, 3, *vector.shape[1:]), nuisance)

    def with_priors(self, **priors: ArrayLike) -> "Orbits":
        """With other `priors` for the parts named. Any that were never set are infinite."""
        known = self.priors or Parts(*(np.full(part.shape, np.inf) for part in self.parts))
        given = {k: np.broadcast_to(v, getattr(self, k).shape) for k, v in priors.items()}
        return replace(self, priors=known._replace(**given))

    def with_law(self, law: Formula) -> "Orbits":
        """Under another formula, from its own constants, with priors that only keep them finite."""
        priors = np.select(
            [law.is_exponent, law.is_plain], [LOOSE_EXPONENT, np.inf], LOOSE_LOGARITHM
        )
        return replace(self, law=law, constants=law.start).with_priors(constants=priors)

    def with_vector(self, vector: Array) -> "Orbits":
        """With the numbers of `Parts.joined`."""
        parts = self.split(vector[:, None])
        parts = self.tie(parts) if self.tie else parts
        return replace(self, **{k: part[..., 0].real for k, part in parts._asdict().items()})

    def derivatives(self, is_free: Array) -> Parts:
        """How each number changes with each of those in the vector that are free."""
        steps = np.eye(len(is_free))[:, is_free]
        if not self.tie:
            return self.split(steps)
        tied = self.tie(self.split(self.parts.joined()[:, None] + COMPLEX_STEP * steps))
        return Parts(*(part.imag / COMPLEX_STEP.imag for part in tied))

    def path(self, times: Array, by: Parts | None = None, most_steps: int = -1) -> Array:
        """(times, 2, bodies, 3, 1) positions and velocities at rising `times`.

        With derivatives `by`, there is one complex step along the last axis for each parameter.
        """
        # Numba is slow to load, and a discovery on clean data integrates nothing.
        from k2n.dynamics.sensitivities import TOLERANCE, Derivatives, integrate

        elapsed, seeds = times - self.epoch, Derivatives(*by[:3]) if by else None
        tolerance = ROUGH_TOLERANCE if by else TOLERANCE
        arguments = self.pairs, seeds, most_steps, tolerance
        path, slopes = integrate(self.force, self.states, elapsed, *arguments)
        path = path[..., None]
        if by:
            path, real = COMPLEX_STEP * slopes, path
            path.real = real
        if self.origins is None:
            return path
        x, v = (self.states[..., None] + (COMPLEX_STEP * by.states if by else 0))[:, self.origins]
        line = np.stack(np.broadcast_arrays(x + elapsed[:, None, None, None] * v, v), axis=1)
        return path - path[:, :, self.origins] + line

    def at(self, epoch: float) -> "Orbits":
        """The same motion, started from another time."""
        return replace(self, epoch=epoch, states=self.path(np.array([epoch]))[0, ..., 0])
