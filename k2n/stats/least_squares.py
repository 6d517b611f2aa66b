"""The least-squares core: parameters and noise model together, by maximum likelihood.

It is iteratively reweighted Levenberg-Marquardt. Each step's linear problem is reduced to a small
triangle by QR, which SciPy then solves within the bounds.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from k2n.arrays import Array
from k2n.stats.noise import Noise, fit_gaussian, fit_noise

MAX_STEPS = 60
ROUND_OFF = 1e-12  # The least relative noise, and the least singular value that counts.


class Estimate(NamedTuple):
    """Fitted parameters, with what is needed to judge them."""

    values: Array
    covariance: Array
    """For independent residuals. It is huge along whatever the data leave free."""
    residuals: Array
    noise: Noise
    loss: float
    """Minus the log likelihood; infinite if the model is undefined at the start."""


@np.errstate(all="ignore")  # A bad trial step overflows, and is then rejected by its loss.
def least_squares(
    predict: Callable[[Array], Array],
    jacobian: Callable[[Array], Array],
    start: Array,
    observed: Array,
    sigma: Array | float = 0.0,
    lower: Array | float = -np.inf,
    *,
    signal: Array | None = None,
    robust: bool = True,
    enough: float = 1e-3,
    most_steps: int = MAX_STEPS,
) -> Estimate:
    """Fit `predict(values)` to `observed` (rows, groups, dimensions), from the values `start`.

    `jacobian(values)` has one more axis, the parameters. `sigma` is the known error of each
    coordinate, and broadcasts to (rows, groups). No value falls below its `lower` bound.

    Relative errors refer to `signal` (rows, groups), by default the length of `observed`. That
    biases a fit by twice the squared relative error, so pass a smooth one for very noisy rows.
    Without `robust` this is ordinary weighted least squares, with `sigma` up to a common factor.
    A robust fit ends when a step gains less than `enough` nats.
    """
    size = np.linalg.norm(observed, axis=-1)
    signal = size if signal is None else signal
    known = np.square(sigma) + (ROUND_OFF * (size + np.median(size, axis=0))) ** 2 + 1e-300
    noise_of, tolerance = (fit_noise, enough) if robust else (fit_gaussian, 1e-9)
    values = np.maximum(start, lower)
    residuals = observed - predict(values)
    noise, damping = noise_of(residuals, signal, known), 1e-16
    loss = noise.loss(residuals)
    if not np.isfinite(loss):
        return Estimate(values, np.full((len(start),) * 2, np.inf), residuals, noise, np.inf)
    for _ in range(most_steps):
        matrix, target, norms = _triangle(jacobian(values), residuals, noise.weights(residuals))
        before, gain, damping = loss, 0.0, min(damping, 1.0)
        while damping < 1e6:
            step = _step(matrix, target, damping, (lower - values) * norms)
            trial = np.maximum(values + step / norms, lower)
            trial_residuals = observed - predict(trial)
            if (change := loss - noise.loss(trial_residuals)) >= 0:
                values, residuals, gain = trial, trial_residuals, change
                damping = max(damping / 30, 1e-24)
                break
            if np.sum((matrix @ step) ** 2) < tolerance:  # No shorter step could gain anything.
                break
            damping = max(10 * damping, 1e-10)
        noise = noise_of(residuals, signal, known, noise)
        loss = noise.loss(residuals)
        if gain < tolerance and before - loss < max(tolerance * 10, 1e-5 * observed.size):
            break
    # Student's information is less than the weights suggest, and a fit shrinks its own residuals.
    nu_d = noise.degrees_of_freedom + observed.shape[-1]
    factor = (nu_d + 2) / nu_d * observed.size / max(observed.size - len(values), 1)
    _, singular, axes = np.linalg.svd(matrix)
    inverse = (axes.T / (singular**2 + ROUND_OFF**2)) @ axes / np.outer(norms, norms)
    return Estimate(values, factor * inverse, residuals, noise, loss)


def _triangle(jacobian: Array, residuals: Array, weights: Array) -> tuple[Array, Array, Array]:
    """A square system with the same sums of squares, and the norms that scale its columns to 1."""
    size = jacobian.shape[-1]
    rows = np.concatenate([jacobian, residuals[..., None]], axis=-1)
    rows *= np.sqrt(weights)[..., None, None]
    rows[~np.isfinite(rows)] = 0
    triangle = np.zeros((size + 1, size + 1))
    triangle[: residuals.size] = np.linalg.qr(rows.reshape(-1, size + 1), mode="r")
    norms = np.maximum(np.hypot.reduce(triangle[:, :-1], axis=0), 1e-140)
    return np.nan_to_num(triangle[:-1, :-1] / norms), triangle[:-1, -1], norms


def _step(matrix: Array, target: Array, damping: float, lower: Array) -> Array:
    damped = np.vstack([matrix, np.sqrt(damping) * np.eye(len(target))])
    target = np.concatenate([target, np.zeros(len(target))])
    step = np.linalg.lstsq(damped, target, rcond=None)[0]
    if not np.any(step < lower):
        return step
    from scipy.optimize import lsq_linear  # Slow to load, and most fits meet no bound.

    return lsq_linear(damped, target, (lower, np.inf), "bvls").x
