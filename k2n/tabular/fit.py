"""`k2n fit`: the method of Li et al. (2021) on any small table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import sympy

from k2n.arrays import Array, rms
from k2n.errors import InputError
from k2n.symbolic import Entry, Front
from k2n.symbolic.parse import parse
from k2n.symbolic.regression import check_engine
from k2n.tabular.measurement import Measurement, measure
from k2n.tabular.result import Errors, Fit
from k2n.tabular.rows import Rows, read_rows
from k2n.tabular.searches import ranked_candidates, tied
from k2n.tabular.selection import Candidate, is_flat
from k2n.tabular.typed import STEPS, fit_typed

HELD_OUT_SHARE, MOST_SEARCHED, MOST_TIES = 0.2, 2000, 5


def fit(
    table: str | Path | pd.DataFrame,
    target: str,
    inputs: Sequence[str] | None = None,
    *,
    sigma: str | float | None = None,
    formula: str | None = None,
    start: Mapping[str, float] | None = None,
    operators: str | None = None,
    augment: bool = False,
    seed: int = 0,
    engine: str = "exhaustive",
) -> Fit:
    """Find a short formula for the column `target` of a table, given as a file or a DataFrame.

    `inputs` are the columns it may use, by default all other columns of numbers, eight at most.
    `sigma` is the column of the target's error bars, unless its name says so, as `y_err` does;
    or one number, the error bar of every row.
    `operators` are any of + - * / ^ cos sin exp log sqrt, such as "+,*,/,cos"; the default is
    all. With `augment` a network learns the rows first, and its samples are searched.

    With a `formula`, such as "A*exp(-t/tau) + B", that one is fitted, and its score is set beside
    the search's best. Names that are not columns are its constants; `start` may hold first
    guesses, as in {"tau": 10}.

    A fifth of the rows is held out: it has no say in the choice, and gives the held-out error.
    The constants of the chosen formula are then fitted again on all rows, with error bars.
    """
    check_engine(engine)
    if seed < 0:
        raise InputError("The seed may not be negative.")
    if start and formula is None:
        raise InputError("Start values are for the constants of a --formula, and none was given.")
    typed = None if formula is None else parse(formula)
    mentioned = [] if typed is None else [symbol.name for symbol in typed.free_symbols]
    rows, name, warnings = read_rows(table, target, inputs, sigma, seed, mentioned)
    held_out = _held_out(rows, seed)
    training = rows.take(np.flatnonzero(~held_out)[:: 1 + len(held_out) // MOST_SEARCHED])

    ranked = ranked_candidates(training, operators, engine, augment, seed)
    best, *ties = tied(ranked, training)
    discovered = None
    if typed is not None:
        discovered, ties = best, []
        best = fit_typed(typed, start or {}, training, best.weights, seed)
    odds = sum(np.exp(best.score - tie.score) for tie in ties)  # Against the best.
    found = measure(best.model, rows) if typed is None else measure(best.model, rows, STEPS)
    front, errors = _front(ranked, best, found, rows, held_out, engine)
    return Fit(
        rows=rows,
        target=name,
        held_out=held_out,
        front=front,
        measured=found,
        score=best.score,
        is_flat=is_flat(best, rows),
        discovered=discovered,
        errors=errors,
        ties=[measure(tie.model, rows).model.formula for tie in ties[:MOST_TIES]],
        probability=float(1 / (1 + odds)) if typed is None else None,
        notes=warnings + _twins(rows, found.model.template),
        augmented=augment,
        seed=seed,
    )


@np.errstate(all="ignore")
def _front(
    ranked: list[Candidate],
    best: Candidate,
    found: Measurement,
    rows: Rows,
    held_out: Array,
    engine: str,
) -> tuple[Front, Errors]:
    """The candidates as a front, and the errors of the best. Outliers count in neither."""
    largest = np.abs(found.model.predict(rows.inputs)).max() or 1.0
    unit = {"weighted": 1.0, "absolute": found.sigma.max(), "relative": found.sigma.max() / largest}
    weights, names = np.nan_to_num(unit[found.loss] / found.sigma, nan=1.0), tuple(rows.inputs)
    seen, unseen = ~held_out & ~found.is_outlier, held_out & ~found.is_outlier

    def error(values: Array, where: Array = seen) -> float:
        return float(np.sqrt(np.sum((weights * (values - rows.target))[where] ** 2) / where.sum()))

    values = best.model.predict(rows.inputs)
    mean = np.average(rows.target, weights=seen * weights**2)
    errors = Errors(error(values), error(values, unseen), error(mean))
    entries = [Entry(1, errors.constant, sympy.Float(mean), names)]
    for _, size, model, _ in ranked:
        entries.append(Entry(size, error(model.predict(rows.inputs)), model.formula, names))
    front = Front.of(entries, rms(weights * rows.target), engine, found.loss, 0, 4)
    return front.choosing(Entry(best.size, errors.training, found.model.formula, names)), errors


def _held_out(rows: Rows, seed: int) -> Array:
    """A random fifth of the rows, sparing if it can those at the ends of an input's range."""
    count, columns = len(rows.target), rows.columns
    is_end = np.isin(np.arange(count), [columns.argmin(axis=1), columns.argmax(axis=1)])
    order = np.argsort(np.random.default_rng(seed).random(count) + is_end)
    return np.isin(np.arange(count), order[: int(HELD_OUT_SHARE * count)])


def _twins(rows: Rows, formula: sympy.Expr) -> list[str]:
    """Warn where the formula uses an input that rises and falls exactly with another."""
    names, used = list(rows.inputs), {symbol.name for symbol in formula.free_symbols}
    together = pd.DataFrame(rows.inputs).rank().corr().abs() > 1 - 1e-12
    return [
        f"In these rows {names[i]!r} fixes {names[j]!r}, so formulas in either fit equally well."
        for i, j in np.argwhere(np.triu(together, 1))
        if used & {names[i], names[j]}
    ]
