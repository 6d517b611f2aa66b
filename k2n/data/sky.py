"""Bodies seen on the sky, as offsets from a centre that has no rows of its own."""

from dataclasses import dataclass, replace

from k2n.arrays import Array
from k2n.data.trajectories import Unit


@dataclass(frozen=True, eq=False)
class SkyTable:
    """One row for each sighting, in time order. NaN marks what a row does not hold.

    Times and offsets keep the table's own units. Where there are radial velocities, both units
    are known.
    """

    names: tuple[str, ...]
    bodies: Array
    """(rows,) indices into `names`."""
    times: Array
    values: Array
    """(rows, 3) the offset to the east, that to the north, and km/s away from the observer."""
    sigmas: Array
    """(rows, 3) their error bars. A column of the table has them on all its values or on none."""
    error_angles: Array
    """(rows,) radians east of north. The second error bar lies in this direction, and the first
    across it: 0 for `dra` and `ddec`, and the position angle for `sep` and `pa`."""
    angle_unit: Unit | None = None
    time_unit: Unit | None = None
    source: str = ""
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: Array | slice) -> "SkyTable":
        """Keep the rows that an index, mask or slice picks."""
        arrays = ("bodies", "times", "values", "sigmas", "error_angles")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})
