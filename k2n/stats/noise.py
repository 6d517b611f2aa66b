"""The noise model of every fit: Student-t residuals, with a fitted variance.

    variance = known + a + b · signal²

`known` is the measurement's own variance. The discrepancy, a and b, is what the model lacks; it is
fitted for each group of rows, such as a body, by maximum likelihood (Lange et al. 1989).
Residuals are (rows, groups, dimensions). A table is one group of one dimension.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from k2n.arrays import Array

DEGREES_OF_FREEDOM = 4.0
GAUSSIAN = 1e9  # Degrees of freedom at which Student's distribution is the normal one.
UPDATES = 12


class Noise(NamedTuple):
    """The noise model, fitted to some residuals."""

    variance: Array
    """(rows, groups) the squared scale of each coordinate of a residual."""
    discrepancy: Array
    """(parts, groups) a and b."""
    degrees_of_freedom: float = DEGREES_OF_FREEDOM

    def z_squared(self, residuals: Array) -> Array:
        """(rows, groups) the squared length of each residual, in units of its scale."""
        return np.einsum("rgd,rgd->rg", residuals, residuals) / self.variance

    def weights(self, residuals: Array) -> Array:
        """(rows, groups) the least-squares weights under which an outlier has little say."""
        nu, d = self.degrees_of_freedom, residuals.shape[-1]
        return (nu + d) / (nu + self.z_squared(residuals)) / self.variance

    def losses(self, residuals: Array) -> Array:
        """(rows, groups) minus the log likelihood of each residual."""
        nu, d = self.degrees_of_freedom, residuals.shape[-1]
        tails = (nu + d) / 2 * np.log1p(self.z_squared(residuals) / nu)
        volume = d / 2 * np.log(nu * np.pi * self.variance) + lgamma(nu / 2) - lgamma((nu + d) / 2)
        return tails + volume

    def loss(self, residuals: Array) -> float:
        """Minus the log likelihood."""
        return float(self.losses(residuals).sum())


def fit_noise(residuals: Array, signal: Array, known: Array, start: Noise | None = None) -> Noise:
    """Fit the discrepancy. `signal` and `known` are (rows, groups), and `known` is positive.

    A `signal` of (parts, rows, groups) gives a variance of `known` plus a multiple of each square.
    """
    nu, d = DEGREES_OF_FREEDOM, residuals.shape[-1]
    squares = np.einsum("rgd,rgd->rg", residuals, residuals) / d
    parts = signal**2
    if signal.ndim < 3:
        parts = np.stack([np.ones_like(squares), np.broadcast_to(parts, squares.shape)])
    if start:  # A part that has died out must be able to come back.
        least = 1e-3 * _ratio(np.ones(()), np.max(parts / start.variance, axis=1))
        discrepancy = np.maximum(start.discrepancy, least)
    else:  # A fifth of the rows may be outliers, or all the others exact.
        ranks = len(squares) - np.ceil(0.2 * np.sum(parts > 0, axis=1)).astype(int).clip(1)
        ratios = np.sort(_ratio(squares, parts), axis=1)
        discrepancy = np.take_along_axis(ratios, ranks[:, None], axis=1)[:, 0] / 4
    for _ in range(UPDATES):
        # Each part grows by the ratio of the scatter found to the scatter expected where it acts.
        variance = known + np.einsum("krg,kg->rg", parts, discrepancy)
        found = (nu + d) * squares / (nu * variance + d * squares)
        found, expected = (np.einsum("krg,rg->kg", parts, x / variance) for x in (found, 1.0))
        discrepancy = discrepancy * _ratio(found, expected)
    return Noise(known + np.einsum("krg,kg->rg", parts, discrepancy), discrepancy)


def fit_gaussian(
    residuals: Array, signal: Array, known: Array, start: Noise | None = None
) -> Noise:
    """The noise of ordinary weighted least squares: normal, and `known` up to a common factor."""
    factor = max(float(np.mean(residuals**2 / known[..., None])), 1e-100)
    return Noise(factor * known + 1e-300, np.zeros((2, known.shape[1])), GAUSSIAN)


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.zeros(below.shape), where=below > 0)
