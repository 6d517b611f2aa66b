"""The formula that a user types: its columns, its constants, and start values for them."""

from collections.abc import Mapping

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.data.error_bars import without_unit
from k2n.errors import InputError
from k2n.symbolic.constants import Model
from k2n.symbolic.starts import random_starts
from k2n.tabular.measurement import measure
from k2n.tabular.rows import Rows
from k2n.tabular.selection import NODES, Candidate, by_score, scored

MOST_ROWS = 150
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
    starts = random_starts(model, some.inputs, some.target, weights[picked], random)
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
