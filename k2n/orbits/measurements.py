"""What an orbit fit compares with: single numbers, each a function of the bodies' states."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from k2n.arrays import Array
from k2n.orbits.model import COMPLEX_STEP, Orbits, Parts

# Measurements this far apart could not follow the motion. It bounds the cost of a wild trial.
STEPS_PER_TIME, SPARE_STEPS = 200, 5000


@dataclass(frozen=True, eq=False)
class Measurements(ABC):
    """Every array has one row for each measured number. Each series is in time order."""

    times: Array
    values: Array
    sigmas: Array
    """The error bars. Where there are none, the errors' sizes relative to each other."""
    has_bars: Array
    scales: Array
    """The size of the motion, such as an orbit's radius. A residual as large has lost the body."""
    groups: Array
    """Whole numbers. Rows of one group share a factor on their errors, which is fitted."""
    series: Array
    """Whole numbers, one for each coordinate of each body. A series' errors may be correlated."""

    @abstractmethod
    def measure(self, path: Array, at: Array, nuisance: Array) -> Array:
        """(rows, k) what would be measured, from `path[at]` and the `nuisance` (n, k).

        The arguments may be complex, to carry derivatives: use no `abs`, `hypot` or `arctan2`.
        """

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: Array) -> Self:
        """Keep the rows that an index or a mask picks."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})

    @cached_property
    def _distinct(self) -> tuple[Array, Array]:
        return np.unique(self.times, return_inverse=True)

    def predict(self, orbits: Orbits) -> Array:
        """(rows,) the values under a model; NaN where it cannot be followed."""
        return self._measured(orbits, None, orbits.nuisance[:, None])[:, 0]

    def jacobian(self, orbits: Orbits, by: Parts) -> Array:
        """(rows, parameters) the derivatives of `predict`."""
        nuisance = orbits.nuisance[:, None] + COMPLEX_STEP * by.nuisance
        return self._measured(orbits, by, nuisance).imag / COMPLEX_STEP.imag

    @np.errstate(all="ignore")
    def _measured(self, orbits: Orbits, by: Parts | None, nuisance: Array) -> Array:
        times, at = self._distinct
        path = orbits.path(times, by, STEPS_PER_TIME * len(times) + SPARE_STEPS)
        return self.measure(path, at, nuisance)


@dataclass(frozen=True, eq=False)
class Coordinates(Measurements):
    """Positions (`orders` 0) and velocities (1) of `bodies`, along `axes`.

    Three nuisances, if there are any, are a steady acceleration that all the bodies share, as a
    distant mass would cause. It has acted for the time `elapsed`.
    """

    orders: Array
    bodies: Array
    axes: Array
    elapsed: Array | None = None

    def measure(self, path: Array, at: Array, nuisance: Array) -> Array:
        values = path[at, self.orders, self.bodies, self.axes]
        if self.elapsed is None or not len(nuisance):
            return values
        shares = np.where(self.orders, self.elapsed, self.elapsed**2 / 2)
        return values + shares[:, None] * nuisance[self.axes]


class NormalPoints:
    """The weighted means of each series over bins of time, which are far fewer than its rows.

    Predictions are averaged just as the rows are, so the bins bias nothing. Derivatives are taken
    once in each bin. With a `width` of zero, every row is its own point.
    """

    def __init__(self, rows: Measurements, width: float = 0.0) -> None:
        self.rows, self.points, self._blocks = rows, rows, None
        if not width:
            return
        bins = np.unique(np.floor(rows.times / width), return_inverse=True)[1]
        _, first, self._blocks = np.unique(
            rows.series * (bins.max() + 1) + bins, return_index=True, return_inverse=True
        )
        weights = rows.sigmas**-2.0
        totals = np.bincount(self._blocks, weights)
        self._shares = weights / totals[self._blocks]
        middles = np.bincount(bins, rows.times) / np.bincount(bins)
        self.points = replace(
            rows.take(first),
            times=middles[bins[first]],
            values=self._means(rows.values),
            sigmas=totals**-0.5,
        )

    def _means(self, values: Array) -> Array:
        return values if self._blocks is None else np.bincount(self._blocks, self._shares * values)

    def predict(self, orbits: Orbits) -> Array:
        """The value of each of the `points` under a model."""
        return self._means(self.rows.predict(orbits))
