"""Start values for the constants of a formula that a user typed."""

from collections.abc import Mapping

import numpy as np

from k2n.arrays import Array
from k2n.symbolic.constants import Model

CHAINS, PROPOSALS, ROUNDS = 24, 40, 16


@np.errstate(all="ignore")
def random_starts(
    model: Model,
    inputs: Mapping[str, Array],
    target: Array,
    weights: Array,
    random: np.random.Generator,
) -> Array:
    """(starts, constants) from a random search, best first.

    Linear constants are solved, given ones held.
    """
    is_open, linear = np.isnan(model.values), list[int]()
    for i in np.flatnonzero(is_open).tolist():
        if not model.template.diff(model.constants[i]).has(
            *(model.constants[j] for j in [i, *linear])
        ):
            linear.append(i)
    # A constant is likely to be near a value or the range of a column, or a power of one.
    columns = np.array(list(inputs.values()))
    x = np.concatenate([columns.ravel(), np.ptp(columns, axis=1).repeat(len(weights))])
    shape = CHAINS, PROPOSALS, len(is_open)
    best, errors = np.ones((CHAINS, len(is_open))), np.full(CHAINS, np.inf)
    for turn in range(ROUNDS if is_open.sum() > len(linear) else 1):
        drawn = random.choice(x, shape) ** random.choice([1, 1, 1, 0, -1, -1, 2, -2], shape)
        drawn *= random.choice(target, shape) ** random.choice([0, 0, 0, 0, 1, -1], shape)
        drawn *= np.exp(random.normal(0, 2, shape) * random.integers(2, size=shape))
        drawn *= random.choice([1, 1, 1, -1], shape)
        nudged = best[:, None] * (
            1 + random.normal(size=shape) * 10 ** random.uniform(-4, 0, shape)
        )
        trials = np.where(random.random(shape) < (0.3 if turn else 1), drawn, nudged)
        trials = np.where(is_open, trials, model.values).reshape(CHAINS * PROPOSALS, -1)
        found = _projected(model, trials, linear, inputs, target, weights).reshape(shape[:2])
        pick = np.arange(CHAINS), found.argmin(axis=1)
        better = ~(errors < found[pick])
        best[better], errors[better] = trials.reshape(shape)[pick][better], found[pick][better]
    best = best[np.argsort(errors)]
    return best[np.sort(np.unique(best, axis=0, return_index=True)[1])]


def _projected(
    model: Model,
    trials: Array,
    linear: list[int],
    inputs: Mapping[str, Array],
    target: Array,
    weights: Array,
) -> Array:
    """Solve each trial's `linear` constants in place, and give its mean absolute residual."""
    trials[:, linear] = 0
    rest = weights * (target - model.predict(inputs, trials.T[..., None]))
    if linear:
        slopes = [model._replace(template=model.template.diff(model.constants[i])) for i in linear]
        basis = np.stack([weights * s.predict(inputs, trials.T[..., None]) for s in slopes], 1)
        norms = np.linalg.norm(basis, axis=2, keepdims=True)
        basis = np.nan_to_num(basis / norms, posinf=0, neginf=0)
        normal = basis @ basis.transpose(0, 2, 1) + 1e-12 * np.eye(len(linear))
        solved = np.linalg.solve(normal, basis @ rest[..., None])
        trials[:, linear], rest = (solved / norms)[..., 0], rest - (solved * basis).sum(axis=1)
    return np.nan_to_num(np.abs(rest).mean(axis=1) + 0 * trials.sum(axis=1), nan=np.inf)
