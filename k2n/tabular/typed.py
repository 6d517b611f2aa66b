"""The formula that a user types: its columns, its constants, and start values for them."""

from collections.abc import Mapping

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.data.error_bars import without_unit
from k2n.errors import InputError
from k2n.symbolic.constants import Model
from k2n.tabular.measurement import measure
from k2n.tabular.rows import Rows
from k2n.tabular.selection import NODES, Candidate, by_score, scored

CHAINS, PROPOSALS, ROUNDS, MOST_ROWS = 24, 40, 16, 150
ATTEMPTS = 4
STEPS = 2000  # Strongly correlated constants lie along a long, curved valley.


def fit_typed(
    formula: sympy.Expr, start: Mapping[str, float], rows: Rows, weights: Array, seed: int
) -> Candidate:
    """Fit a parsed formula from many starts. Every name that is no input is a constant."""
    columns = {without_unit(name): name for name in rows.inputs} | {n: n for n in rows.inputs}
    names = sorted({symbol.name for symbol in formula.free_symbols} - set(columns))
    if unknown := sorted(set(start) - set(names)):
        raise InputError(f"The formula has no constant {unknown[0]!r}. It has: {', '.join(names)}.")
    if len(names) > len(weights) - 2:
        raise InputError(f"There are too few rows for the formula's {len(names)} constants.")
    template = formula.xreplace({sympy.Symbol(a): sympy.Symbol(b) for a, b in columns.items()})
    given = np.array([start.get(name, np.nan) for name in names], float)
    model = Model(template, list(map(sympy.Symbol, names)), given)
    random = np.random.default_rng(seed)
    # Numbers merge, so that 2*pi*sqrt(L/g) costs what c*sqrt(L) does.
    merged = model._replace(values=1 + random.random(len(names))).formula.subs(sympy.pi, np.pi)
    size = min(NODES.size(template), NODES.size(merged))
    best = _attempt(model, size, rows, weights, random)
    for _ in range(ATTEMPTS - 1):  # A lack of fit may only mean a local minimum.
        if best.score < np.inf and not (
            np.isnan(given).any() and measure(best.model, rows).lacks_fit
        ):
            break
        best = min(best, _attempt(model, size, rows, weights, random), key=by_score)
    if best.score == np.inf:
        raise InputError("The formula is undefined on some rows. Check it, or give --start values.")
    return best


def _attempt(
    model: Model, size: int, rows: Rows, weights: Array, random: np.random.Generator
) -> Candidate:
    """The best fit from one set of random starts. Values of `model` that are not NaN are given."""
    picked = random.permutation(len(weights))[:MOST_ROWS]
    some = rows.take(picked)
    starts = _starts(model, some, weights[picked], random)
    found = [scored(model._replace(values=values), size, some) for values in starts]
    # The score prefers the lowest alias of a frequency. A width may have either sign: prefer +.
    chosen = min(found, key=lambda c: c.score + 0.3 * np.sum(c.model.values < 0))
    if chosen.score == np.inf:
        return chosen
    polished = chosen.model.fit(
        some.inputs, some.target, 1 / chosen.weights, robust=False, most_steps=STEPS
    )
    values = polished[0].values
    best, plus = (scored(model._replace(values=v), size, rows) for v in (values, np.abs(values)))
    return plus if plus.score < best.score + 0.1 and not np.any(model.values < 0) else best


@np.errstate(all="ignore")
def _starts(model: Model, rows: Rows, weights: Array, random: np.random.Generator) -> Array:
    """(starts, constants) from a random search. Linear constants are solved, given ones held."""
    is_open, linear = np.isnan(model.values), list[int]()
    for i in np.flatnonzero(is_open):
        if not model.template.diff(model.constants[i]).has(
            *(model.constants[j] for j in [i, *linear])
        ):
            linear.append(i)
    # A constant is likely to be near a value or the range of a column, or a power of one.
    x = np.concatenate([rows.columns.ravel(), np.ptp(rows.columns, axis=1).repeat(len(weights))])
    shape = CHAINS, PROPOSALS, len(is_open)
    best, errors = np.ones((CHAINS, len(is_open))), np.full(CHAINS, np.inf)
    for turn in range(ROUNDS if is_open.sum() > len(linear) else 1):
        drawn = random.choice(x, shape) ** random.choice([1, 1, 1, 0, -1, -1, 2, -2], shape)
        drawn *= random.choice(rows.target, shape) ** random.choice([0, 0, 0, 0, 1, -1], shape)
        drawn *= np.exp(random.normal(0, 2, shape) * random.integers(2, size=shape))
        drawn *= random.choice([1, 1, 1, -1], shape)
        nudged = best[:, None] * (
            1 + random.normal(size=shape) * 10 ** random.uniform(-4, 0, shape)
        )
        trials = np.where(random.random(shape) < (0.3 if turn else 1), drawn, nudged)
        trials = np.where(is_open, trials, model.values).reshape(CHAINS * PROPOSALS, -1)
        found = _projected(model, trials, linear, rows, weights).reshape(shape[:2])
        pick = np.arange(CHAINS), found.argmin(axis=1)
        better = ~(errors < found[pick])
        best[better], errors[better] = trials.reshape(shape)[pick][better], found[pick][better]
    return np.unique(best, axis=0)


def _projected(model: Model, trials: Array, linear: list[int], rows: Rows, weights: Array) -> Array:
    """Solve each trial's `linear` constants in place, and give its mean absolute residual."""
    trials[:, linear] = 0
    rest = weights * (rows.target - model.predict(rows.inputs, trials.T[..., None]))
    if linear:
        slopes = [model._replace(template=model.template.diff(model.constants[i])) for i in linear]
        basis = np.stack([weights * s.predict(rows.inputs, trials.T[..., None]) for s in slopes], 1)
        norms = np.linalg.norm(basis, axis=2, keepdims=True)
        basis = np.nan_to_num(basis / norms, posinf=0, neginf=0)
        normal = basis @ basis.transpose(0, 2, 1) + 1e-12 * np.eye(len(linear))
        solved = np.linalg.solve(normal, basis @ rest[..., None])
        trials[:, linear], rest = (solved / norms)[..., 0], rest - (solved * basis).sum(axis=1)
    return np.nan_to_num(np.abs(rest).mean(axis=1) + 0 * trials.sum(axis=1), nan=np.inf)
