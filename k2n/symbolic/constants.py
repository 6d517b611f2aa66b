"""Refit a formula's constants by least squares, with their error bars."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sympy
from scipy.optimize import least_squares

from k2n.arrays import Array, rms


class Refitted(NamedTuple):
    """`template` is `formula` with the symbols in `constants` in place of their `values`."""

    formula: sympy.Expr
    template: sympy.Expr
    constants: list[sympy.Symbol]
    values: Array
    sigmas: Array
    error: float  # The RMS of the weighted residuals.


def evaluate(formula: sympy.Expr, inputs: Mapping[str, Array]) -> Array:
    """The formula at each row of `inputs`, whatever its symbols are called."""
    stand_ins = {sympy.Symbol(name): sympy.Symbol(f"x{i}") for i, name in enumerate(inputs)}
    function = sympy.lambdify(list(stand_ins.values()), formula.xreplace(stand_ins), "numpy")
    columns = [np.asarray(inputs[name], float) for name in inputs]
    with np.errstate(all="ignore"):
        return np.broadcast_to(function(*columns), columns[0].shape)


def refit(
    formula: sympy.Expr, inputs: Mapping[str, Array], target: Array, weights: Array
) -> Refitted:
    """Adjust every Float in `formula` to make `weights * (formula - target)` smallest.

    The error bars take the scatter from the residuals. They are infinite for constants that
    the data cannot tell apart, and the formula is left alone if it is undefined on any row.
    """
    numbers: dict[sympy.Symbol, float] = {}

    def opened(part: sympy.Expr) -> sympy.Expr:
        if part.is_Float:
            numbers[symbol := sympy.Dummy(f"c{len(numbers) + 1}")] = float(part)
            return symbol
        return part.func(*map(opened, part.args)) if part.args else part

    template = opened(formula)
    constants, start = list(numbers), np.array(list(numbers.values()))
    symbols = [*map(sympy.Symbol, inputs), *constants]
    stand_ins = {symbol: sympy.Symbol(f"x{i}") for i, symbol in enumerate(symbols)}
    function = sympy.lambdify(list(stand_ins.values()), template.xreplace(stand_ins), "numpy")
    columns = [np.asarray(inputs[name], float) for name in inputs]
    norm = np.linalg.norm(weights * target) or 1.0
    unit = np.where(start == 0, 1.0, np.abs(start))

    def misses(values: Array) -> Array:
        return weights * (function(*columns, *values) - target)

    def residuals(scaled: Array) -> Array:
        return np.nan_to_num(np.clip(misses(scaled * unit) / norm, -1e6, 1e6), nan=1e6)

    values, sigmas = start, np.full(len(start), np.inf)
    with np.errstate(all="ignore"):
        if not np.any(misses(start)):
            sigmas[:] = 0
        if 0 < len(start) < len(target) and 0 < np.abs(residuals(start / unit)).max() < 1e6:
            found = least_squares(residuals, start / unit, method="lm", x_scale="jac", max_nfev=400)
            values = found.x * unit
            norms = np.linalg.norm(found.jac, axis=0) + 1e-300
            _, singular, axes = np.linalg.svd(found.jac / norms, full_matrices=False)
            scatter = np.sqrt(2 * found.cost / (len(target) - len(start)))
            spread = np.linalg.norm(axes.T / np.maximum(singular, 1e-12), axis=1)
            sigmas = np.where(spread < 1e7, scatter * spread / norms * unit, np.inf)
        error = float(rms(misses(values)))
    fitted = {symbol: sympy.Float(value) for symbol, value in zip(constants, values, strict=True)}
    return Refitted(template.xreplace(fitted), template, constants, values, sigmas, error)
