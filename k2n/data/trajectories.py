"""The one type that every source of motion data becomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from k2n.arrays import Array, rms

if TYPE_CHECKING:
    from k2n.data.tracks import Track


class Unit(NamedTuple):
    """A unit as the input spells it, and its `size` in km, s or radians."""

    name: str
    size: float


KM, SECOND, NO_UNIT = Unit("km", 1.0), Unit("s", 1.0), Unit("", 1.0)


@dataclass(frozen=True, eq=False)
class Trajectories:
    """Snapshots of every body, in time order. All values are finite float64.

    Units are km and s if `has_units`, else the input's own. `positions`, `velocities` and
    `accelerations` have shape (snapshots, bodies, 2 or 3).
    """

    names: tuple[str, ...]
    times: Array
    """(snapshots,) offsets from `epoch_jd`, where there is one."""
    positions: Array
    velocities: Array
    accelerations: Array
    trusted: Array
    """(bodies,) False where a body's acceleration is unknown. It still pulls on the others."""
    errors: Array
    """(snapshots, bodies) the likely length of the error in each acceleration; 0 if exact."""
    holdout_start: float
    """Snapshots from this time on only judge a model."""
    has_units: bool = False
    epoch_jd: float | None = None
    source: str = ""
    warnings: tuple[str, ...] = ()
    has_error_bars: bool = False
    """Whether `errors` follow from error bars in the table, not from its scatter."""
    runs: tuple[tuple["Track", ...], ...] = ()
    """The rows as they were measured: for each run, one track for each of `names`."""
    length_unit: Unit = NO_UNIT
    """The input's own unit; so is `time_unit`."""
    time_unit: Unit = NO_UNIT

    @property
    def noise(self) -> Array:
        """(bodies,) the RMS of `errors`."""
        return rms(self.errors, axis=0)

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return f"Trajectories({len(self.names)} bodies, {len(self)} snapshots, {self.source!r})"

    def take(self, snapshots: Array | slice) -> "Trajectories":
        """Keep the snapshots that an index, mask or slice picks."""
        return replace(
            self,
            times=self.times[snapshots],
            positions=self.positions[snapshots],
            velocities=self.velocities[snapshots],
            accelerations=self.accelerations[snapshots],
            errors=self.errors[snapshots],
        )

    def select(self, names: Sequence[str]) -> "Trajectories":
        """Keep the named bodies, in the order given."""
        bodies = [self.names.index(name) for name in names]
        return replace(
            self,
            names=tuple(names),
            positions=self.positions[:, bodies],
            velocities=self.velocities[:, bodies],
            accelerations=self.accelerations[:, bodies],
            trusted=self.trusted[bodies],
            errors=self.errors[:, bodies],
            runs=tuple(tuple(run[body] for body in bodies) for run in self.runs),
        )

    def sample(self, count: int, seed: int = 0) -> "Trajectories":
        """At most `count` snapshots, drawn at random so that no orbit is met at one phase only."""
        if count >= len(self):
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), count, False)))

    def split(self) -> tuple["Trajectories", "Trajectories"]:
        """The training span and the hold-out."""
        is_held_out = self.times >= self.holdout_start
        return self.take(~is_held_out), self.take(is_held_out)
