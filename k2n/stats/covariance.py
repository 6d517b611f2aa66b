"""Error bars for a fit whose residuals are correlated in time.

A fitted value is a weighted sum of the observations, and so is its error. Other such sums, with
the weights tapered by slow cosines, are still in the residuals and show how large that error is
likely to be (Lazarus et al. 2018). What varies at other rates than the weights does not count.
"""

from collections.abc import Sequence

import numpy as np

from k2n.arrays import Array
from k2n.stats.least_squares import ROUND_OFF, Estimate

TAPERS, SLOWEST_TAPERS = 10, 2


def sensitivities(estimate: Estimate, jacobian: Array) -> Array:
    """(rows, groups, dimensions, values) how far each value moves with each observation."""
    roots = np.sqrt(estimate.noise.weights(estimate.residuals))[..., None, None]
    rows = (np.nan_to_num(jacobian) * roots).reshape(-1, jacobian.shape[-1])
    norms = np.linalg.norm(rows, axis=0) + 1e-140
    left, singular, right = np.linalg.svd(rows / norms, full_matrices=False)
    inverse = left @ (right / np.hypot(singular, ROUND_OFF)[:, None] / norms)
    # Student's weights change with the residuals, which adds to every sensitivity.
    factor = 1 + 2 / (estimate.noise.degrees_of_freedom + jacobian.shape[2])
    return factor * roots * inverse.reshape(jacobian.shape)


def correlated_variances(sensitivity: Array, residuals: Array) -> Array:
    """The variance of each value, from residuals (rows, groups, dimensions) in time order.

    The fit has absorbed whatever part of an error lay along the sensitivities, so the residuals'
    other directions stand in for it. Slow errors do not average away, so the slowest tapers count
    alone if they show more than the rest; errors shared by the groups add up, if that is more.
    """
    rows, groups, dimensions = residuals.shape
    phases = np.pi * np.arange(min(TAPERS, rows))[:, None] * (np.arange(rows) + 0.5) / rows
    tapers = np.cos(phases) * np.where(phases[:, :1] > 0, np.sqrt(2), 1)
    tapered = np.einsum("kt,tgd->gkdt", tapers, residuals).reshape(groups, -1, rows)
    sums = tapered @ sensitivity.swapaxes(0, 1).reshape(groups, rows, -1)
    sums = sums.reshape(groups, len(tapers), dimensions**2, -1)
    powers = np.array([np.square(sums).sum(axis=(0, 2)), np.square(sums.sum(axis=0)).sum(axis=1)])
    powers /= min(dimensions, 2)  # Orbits, and errors with them, tend to lie in a plane.
    return np.max([powers.mean(axis=1), powers[:, :SLOWEST_TAPERS].mean(axis=1)], axis=(0, 1))


def autocorrelation_time(series: Sequence[Array]) -> float:
    """How many successive values of these series count as one, by Geyer's (1992) estimate.

    It sums the autocorrelations two lags at a time, for as long as they stand above chance.
    """
    longest, count = max(map(len, series)), sum(map(len, series))
    power = sum(np.abs(np.fft.rfft(values, 2 * longest + 2)) ** 2 for values in series)
    covariances = np.fft.irfft(power)
    pairs = (covariances[1:longest:2] + covariances[2 : longest + 1 : 2]) / covariances[0]
    return float(1 + 2 * np.sum(pairs * np.cumprod(pairs > 2 * np.sqrt(2 / count))))
