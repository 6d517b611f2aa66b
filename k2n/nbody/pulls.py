"""Step one: measure how hard each body pulls on each other, assuming no law.

A body's acceleration is regressed on the directions to all the others, each times a free curve in
distance. The problem is linear, so every pull comes with an error bar.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from k2n.arrays import Array, body_rms
from k2n.data.trajectories import Trajectories
from k2n.nbody.curves import MAX_TERMS, QUANTILES, Curves
from k2n.nbody.weighing import BLOCKS, jackknife_error
from k2n.progress import track

MEASURED_BELOW = 0.05
FALLBACK_TERMS = (MAX_TERMS, 8, 6, 5, 4, 3, 2)
RIDGE = 1e-13
MAX_EQUATIONS = 2500


class Equations(NamedTuple):
    """All of one body's snapshots in a few rows.

    For pulls `p` at the curves' nodes, the body's squared relative error is
    `|matrix @ p - target|² + rest`.
    """

    matrix: Array
    target: Array
    rest: float


@dataclass(frozen=True)
class Pulls:
    """Acceleration of body i toward body j, read at several distances: arrays (readings, i, j)."""

    curves: Curves
    values: Array
    sigmas: Array
    """Infinite where body i's acceleration is unknown."""
    residuals: Array
    """(snapshots, bodies, dimensions) the acceleration that no pair law could explain."""
    unexplained: Array
    """(bodies,) the residual as a share of each body's acceleration; NaN if that is unknown."""
    equations: dict[int, Equations]

    @property
    def distances(self) -> Array:
        return self.curves.quantiles

    @cached_property
    def sizes(self) -> Array:
        """The scale on which to judge each reading."""
        is_clear = self.sigmas < MEASURED_BELOW * np.abs(self.values)
        return local_sizes(self.values, is_clear)

    @cached_property
    def is_measured(self) -> Array:
        return self.sigmas < MEASURED_BELOW * self.sizes

    @property
    def is_silent(self) -> Array:
        """(bodies,) True for a body that is not seen to pull on any other."""
        return ~self.is_measured.any(axis=(0, 1))


def local_sizes(values: Array, counts: Array) -> Array:
    """|value|, but if those that count change sign, never far below the median along axis 0.

    A relative error means nothing where a force passes through zero.
    """
    repelling = np.mean(values[counts] < 0) if counts.any() else 0.0
    if min(repelling, 1 - repelling) < 0.03:
        return np.abs(values)
    return np.hypot(values, np.median(np.abs(values), axis=0))


def snapshot_weights(accelerations: Array) -> Array:
    """Weights (..., 1) that stop a few close encounters from drowning all other snapshots."""
    sizes = np.linalg.norm(accelerations, axis=-1, keepdims=True)
    typical = np.median(sizes, axis=0)
    return np.divide(typical, np.hypot(typical, sizes / 3), np.ones_like(sizes), where=typical > 0)


def typical_size(vectors: Array) -> Array:
    """Each body's RMS of (snapshots, bodies, dimensions) `vectors`, with rare peaks tamed."""
    return body_rms(vectors * snapshot_weights(vectors))


def measure_pulls(data: Trajectories, seed: int = 0) -> Pulls:
    """Measure every pull on every trusted body."""
    curves = Curves.covering(data)
    values, sigmas = np.zeros(curves.quantiles.shape), np.full(curves.quantiles.shape, np.inf)
    residuals, equations = np.zeros_like(data.accelerations), {}
    unexplained = np.full(len(data.names), np.nan)
    moving = np.flatnonzero(data.trusted & (body_rms(data.accelerations) > 0))
    rng = np.random.default_rng(seed)
    for body in track(moving, "Measuring pulls"):
        design, target = curves.design(data, body), data.accelerations[:, body]
        weights = snapshot_weights(target)
        weights /= np.linalg.norm(weights * target)
        regression = _Regression(design * weights[..., None], target * weights)
        factor, coefficients = regression.fit(np.arange(design.shape[-1]))
        residuals[:, body] = target - design @ coefficients
        unexplained[body] = np.linalg.norm(residuals[:, body] * weights)

        typical = np.median(np.linalg.norm(target, axis=1))
        values[:, body], sigmas[:, body] = _read(regression, curves, body, typical)
        sigmas[:, body, body] = np.inf

        rows = _at_most(MAX_EQUATIONS // len(moving), factor, rng)
        equations[int(body)] = Equations(
            curves.at_nodes(body, rows), rows @ coefficients, unexplained[body] ** 2
        )
    return Pulls(curves, values, sigmas, residuals, unexplained, equations)


def factorise(gram: Array) -> Array:
    """Cholesky triangle of a normal matrix, which bodies seen in one direction make singular."""
    ridge = RIDGE * np.trace(gram) / len(gram)
    return cholesky(gram + ridge * np.eye(len(gram)), check_finite=False)


class _Regression:
    """One body's normal equations, by blocks of time, for a target of unit length."""

    def __init__(self, design: Array, target: Array) -> None:
        self.rows = np.concatenate([design, target[..., None]], axis=-1).reshape(target.size, -1)
        self.grams = [block.T @ block for block in np.array_split(self.rows, BLOCKS)]

    def fit(self, terms: Array, without: int | None = None) -> tuple[Array, Array]:
        """The normal matrix's triangle and the coefficients, perhaps `without` one block."""
        gram = np.sum([g for block, g in enumerate(self.grams) if block != without], axis=0)
        factor = factorise(gram[np.ix_(terms, terms)])
        return factor, cho_solve((factor, False), gram[terms, -1], check_finite=False)

    def read(self, terms: Array, reader: Array) -> tuple[Array, Array]:
        """`reader @ coefficients`, and the larger of its formal and its jackknife error."""
        factor, coefficients = self.fit(terms)
        misses = self.rows[:, terms] @ coefficients - self.rows[:, -1]
        scatter = max(np.linalg.norm(misses), 1e-9) / np.sqrt(max(len(misses) - len(terms), 1))
        spread = solve_triangular(factor, reader.T, trans="T", check_finite=False)
        variants = np.array([reader @ self.fit(terms, block)[1] for block in range(BLOCKS)])
        errors = np.maximum(scatter * np.linalg.norm(spread, axis=0), jackknife_error(variants))
        return reader @ coefficients, errors


def _read(regression: _Regression, curves: Curves, body: int, typical: float) -> Array:
    """A body's readings and their errors, (2, readings, partners).

    On a short or noisy track one free curve can stand in for another, and none is measured.
    Stiffer curves are then tried, until the measured pulls account for much of the motion.
    """
    degrees, reader = np.nonzero(curves.used(body))[1], _reader(curves, body)
    attempts = []
    for most in sorted({min(most, degrees.max() + 1) for most in FALLBACK_TERMS}, reverse=True):
        terms = np.flatnonzero(degrees < most)
        found = np.reshape(regression.read(terms, reader[:, terms]), (2, len(QUANTILES), -1))
        clear = np.where(found[1] < MEASURED_BELOW * np.abs(found[0]), found[0], 0.0)
        attempts.append((np.median(np.linalg.norm(clear, axis=1)), np.count_nonzero(clear), found))
        if attempts[-1][0] > typical / 3:
            break
    return max(attempts, key=lambda attempt: attempt[:2])[2]


def _reader(curves: Curves, body: int) -> Array:
    """The matrix that takes a body's coefficients to its readings, (readings × partners, terms)."""
    partner, degree = np.nonzero(curves.used(body))
    basis = curves.basis(body, curves.quantiles[:, body])
    reader = np.zeros((*basis.shape[:2], len(partner)))
    reader[:, partner, np.arange(len(partner))] = basis[:, partner, degree]
    return reader.reshape(-1, len(partner))


def _at_most(count: int, rows: Array, rng: np.random.Generator) -> Array:
    """Random mixtures of too many rows keep every sum of squares, on average."""
    if len(rows) <= count:
        return rows
    return rng.normal(size=(count, len(rows))) @ rows / np.sqrt(count)
