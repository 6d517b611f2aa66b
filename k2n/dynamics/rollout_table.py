"""Any pair force as a table that the compiled rollout can read.

At fixed masses each pair's force is a curve in distance alone. It is interpolated to about one
part in 10¹⁴, one doubling of r² at a time, and only where the bodies go. A formula and a network
therefore roll out equally fast, and a new law needs no compiling.
"""

from collections.abc import Callable

import numpy as np

from k2n.arrays import Array
from k2n.dynamics.forces import PAIRS_PER_CHUNK, PairForce
from k2n.dynamics.rollout_kernel import COEFFICIENTS, MANTISSA_BITS, OCTAVES, SEGMENT_BITS, Table

FEW_PAIRS = 6
_SEGMENTS = 2**SEGMENT_BITS
_EXPONENT_BIAS = 1023
# Chebyshev points that include both ends, so that neighbouring segments meet.
_NODES = -np.cos(np.linspace(0.0, np.pi, COEFFICIENTS))
_SQUARES = 1.0 + (np.arange(_SEGMENTS)[:, None] + (_NODES + 1.0) / 2.0) / _SEGMENTS
_TO_POLYNOMIAL = np.linalg.inv(np.vander(_NODES, increasing=True)).T


class ForceTable:
    """A growing `table` of `model`, with no pull stronger than `largest_acceleration`.

    Its `positions` are (2, bodies, 3): the coordinates, and what rounding dropped from them. Only
    the `pairs` (i, j) that are True act, j on i; by default all. `slopes(m1, m2, r)` gives the
    derivatives of the pull that the variational equations need.
    """

    def __init__(
        self,
        model: PairForce,
        positions: Array,
        largest_acceleration: float,
        pairs: Array | None = None,
        slopes: Callable[[Array, Array, Array], Array] | None = None,
    ) -> None:
        self._model, self._largest_acceleration, self._slopes = model, largest_acceleration, slopes
        masses = np.asarray(model.masses, dtype=float)
        pairs = ~np.eye(len(masses), dtype=bool) if pairs is None else pairs
        self._first, self._second = np.nonzero(pairs)
        m1, m2, r = masses[self._first], masses[self._second], np.sqrt(self._squares(positions))
        is_mutual = slopes is None and np.array_equal(pairs, pairs.T)
        if is_mutual := is_mutual and np.allclose(
            model.force(m1, m2, r), model.force(m2, m1, r), 1e-13, 0.0
        ):
            self._first, self._second = np.nonzero(np.triu(pairs))
        count = slopes(m1, m2, r).shape[-1] if slopes else 0
        self._rows = 0
        self.table = Table(
            ends=3 * np.column_stack([self._first, self._second]).astype(np.uint32),
            inverse_masses=np.repeat(1.0 / masses, 3),
            is_mutual=bool(is_mutual),
            lowest_octaves=self._octaves(positions) - OCTAVES // 2,
            blocks=np.full((OCTAVES, len(self._first)), -1, dtype=np.int32),
            polynomials=np.empty((0, COEFFICIENTS)),
            slopes=np.empty((0, COEFFICIENTS, count)),
            work=np.empty((len(self._first), 5)),
        )
        self.cover(positions)

    def cover(self, positions: Array) -> None:
        """Tabulate every pair around its distance in `positions`."""
        table = self.table
        reach = max(1, FEW_PAIRS // len(self._first))  # A call costs as much as a few octaves.
        nearby = self._octaves(positions) - table.lowest_octaves
        nearby = (nearby[:, None] + np.arange(-reach, reach + 1)).clip(0, OCTAVES - 1)
        pairs, columns = np.nonzero(np.take_along_axis(table.blocks.T, nearby, 1) < 0)
        octaves = nearby[pairs, columns]
        rows = self._rows + _SEGMENTS * len(pairs)
        if rows > len(table.polynomials):
            grown = [
                np.empty((2 * rows, *old.shape[1:])) for old in (table.polynomials, table.slopes)
            ]
            grown[0][: self._rows] = table.polynomials[: self._rows]
            grown[1][: self._rows] = table.slopes[: self._rows]
            self.table = table = table._replace(polynomials=grown[0], slopes=grown[1])
        table.blocks[octaves, pairs] = np.arange(self._rows, rows, _SEGMENTS)
        chunk = PAIRS_PER_CHUNK // _SQUARES.size
        for start in range(0, len(pairs), chunk):
            self._interpolate(pairs[start : start + chunk], octaves[start : start + chunk])

    def _squares(self, positions: Array) -> Array:
        offsets = (positions[:, self._second] - positions[:, self._first]).sum(axis=0)
        return np.einsum("pd,pd->p", offsets, offsets)

    def _octaves(self, positions: Array) -> Array:
        return self._squares(positions).view(np.int64) >> MANTISSA_BITS

    def _interpolate(self, pairs: Array, octaves: Array) -> None:
        exponents = self.table.lowest_octaves[pairs] + octaves - _EXPONENT_BIAS
        r = np.sqrt(2.0 ** exponents[:, None] * _SQUARES.ravel())
        masses = np.asarray(self._model.masses, dtype=float)
        m1, m2 = masses[self._first[pairs], None], masses[self._second[pairs], None]
        limit = self._largest_acceleration * np.minimum(m1, m2)
        force = np.nan_to_num(np.asarray(self._model.force(m1, m2, r), dtype=float))
        values = (force.clip(-limit, limit) / r).reshape(-1, COEFFICIENTS)
        # Interpolating the change along a segment, not the value, keeps round-off small.
        polynomials = (values - values[:, :1]) @ _TO_POLYNOMIAL
        polynomials[:, 0] += values[:, 0]
        rows = slice(self._rows, self._rows + len(values))
        self.table.polynomials[rows], self._rows = polynomials, rows.stop
        if self._slopes:
            slopes = self._slopes(m1, m2, r) / r[..., None]
            self.table.slopes[rows] = _TO_POLYNOMIAL.T @ slopes.reshape(
                len(values), COEFFICIENTS, -1
            )
