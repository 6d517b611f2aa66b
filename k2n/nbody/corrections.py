"""A pair force with the two things that it leaves out: flattened bodies and relativity."""

from dataclasses import dataclass, field

import numpy as np

from k2n.arrays import Array
from k2n.nbody.forces import PairForce
from k2n.nbody.rollout_kernel import Corrections, add_corrections

NO_CORRECTIONS = Corrections(np.empty(0), np.empty(0, np.int64), np.empty((0, 5)), np.empty(0))


@dataclass(frozen=True, eq=False)
class Flattening:
    """The bulge of body number `body` about the unit vector `pole`.

    Orbits fix only the products J2·R² and J4·R⁴, never the radius R itself.
    """

    body: int
    pole: Array
    j2_r2: float
    j4_r4: float = 0.0


@dataclass(frozen=True, eq=False)
class CorrectedForce:
    """`pair` plus flattening and velocity terms, in three dimensions. `gm` is each body's GM.

    `relativity` is empty, or holds four coefficients. They multiply GM/r² times, in turn: GM/r, v²
    and ṙ² pointing away from the source, and ṙ times the relative velocity. Einstein's values for
    a light body near a heavy one are (4, -1, 0, 4)/c². Every term has an equal reaction.
    """

    pair: PairForce
    gm: Array
    flattenings: tuple[Flattening, ...] = ()
    relativity: Array = field(default_factory=lambda: np.empty(0))

    def packed(self) -> Corrections:
        """The corrections as the arrays that compiled code takes."""
        shapes = [(*shape.pole, shape.j2_r2, shape.j4_r4) for shape in self.flattenings]
        return Corrections(
            np.array(self.gm, dtype=float),
            np.array([shape.body for shape in self.flattenings], dtype=np.int64),
            np.array(shapes, dtype=float).reshape(-1, 5),
            np.array(self.relativity, dtype=float),
        )

    def corrections(self, positions: Array, velocities: Array) -> Array:
        """The accelerations beyond those of `pair`."""
        packed = self.packed()
        trials = np.zeros((len(positions), 4, positions[0].size))
        trials[:, 0] = positions.reshape(len(positions), -1)
        trials[:, 2] = velocities.reshape(len(positions), -1)
        for trial in trials:
            add_corrections(packed, trial)
        return trials[:, 3].reshape(positions.shape)

    def accelerations(self, positions: Array, velocities: Array) -> Array:
        """The pair force's accelerations and the corrections together."""
        pulls = self.pair.accelerations(positions, velocities)
        return pulls + self.corrections(positions, velocities)
