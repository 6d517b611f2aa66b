"""The `pysr` engine: the genetic search of Cranmer (2023), run in a child process."""

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.symbolic.constants import refit
from k2n.symbolic.grammar import BINARY, FUNCTIONS, Grammar, text_formula
from k2n.symbolic.problem import Findings, Found, Problem
from k2n.symbolic.pysr_process import WORKER
from k2n.symbolic.pysr_settings import IN_FORCE

ITERATIONS = 20
MOST_ROWS = 200
SPARE_SIZE = 4  # Evolution needs room for detours, which SymPy then often simplifies away.
SQUARES = "L2DistLoss()"
# Equal to SQUARES near a good fit, but it still gives a lead when a guess is decades off.
LOG_RATIO = "k2n_loss(f, y, w) = w * (log(abs(f / y) + 1e-100)^2 + (f * y < 0 ? 100 : 0))"


def _typical(values: Array) -> float:
    return float(np.exp(np.mean(np.log(np.abs(values[values != 0]))))) if values.any() else 1.0


def find(problem: Problem) -> Findings:
    """PySR's front, in the caller's units and with its constants refitted on all rows."""
    grammar, target, weights = problem.grammar, problem.target, problem.weights
    rows = np.random.default_rng(problem.seed).permutation(len(target))[:MOST_ROWS]
    weights = weights / weights.max()
    if weights.min() < 0.03:
        rows = rows[target[rows] != 0] if target[rows].any() else rows
        loss, unit, emphasis = LOG_RATIO, _typical(target), (weights * target)[rows] ** 2
    else:  # PySR weighs error against size properly only if the target's spread is not small.
        loss, unit, emphasis = SQUARES, float(np.std(target)) or 1.0, weights[rows] ** 2
    # Inputs of ordinary size are left alone: a rescaled angle would need one more constant.
    scales = [s if not 1e-2 < (s := _typical(column)) < 1e2 else 1 for column in problem.columns]

    functions = [name for name in grammar.operators if name in FUNCTIONS]
    binary = [name for name in grammar.operators if name in BINARY]
    sizes = dict.fromkeys(functions, grammar.function) | {"/": grammar.division}
    options = {
        "binary_operators": binary or ["*"],
        "unary_operators": functions,
        "constraints": {"^": (-1, 1)} if "^" in binary else {},
        "nested_constraints": {name: {name: 0} for name in functions} or None,
        "complexity_of_operators": {op: n for op, n in sizes.items() if op in grammar.operators},
        "maxsize": max(problem.max_size + SPARE_SIZE, 7),
        "niterations": max(1, round(ITERATIONS * problem.effort)),
        "populations": 15,
        "timeout_in_seconds": problem.time_limit_s,
        "random_state": problem.seed % 2**32,
    }
    options["complexity_of_operators"] = options["complexity_of_operators"] or None
    request = {
        "inputs": (problem.columns.T[rows] / scales).tolist(),
        "target": (target[rows] / unit).tolist(),
        "weights": (emphasis / emphasis.mean()).tolist(),
        "loss": loss,
        "options": options,
        "own": dict(IN_FORCE.get()),
    }

    names = [f"x{index}" for index in range(len(scales))]
    inputs = dict(zip(names, problem.columns, strict=True))
    unscale = {x: x / s for x, s in zip(map(sympy.Symbol, names), scales, strict=True)}
    formulas = []
    for text in WORKER.ask(
        request, IN_FORCE.get().get("timeout_in_seconds") or problem.time_limit_s
    ):
        formula = unit * text_formula(text.replace("^", "**"), names).xreplace(unscale)
        formula = formula.xreplace({sympy.E: sympy.Float(np.e)})  # From exp(x/x).
        if not formula.has(sympy.I, sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
            formulas.append(_factored(refit(formula, inputs, target, weights).formula, grammar))
    return Findings(formulas)


def _factored(formula: sympy.Expr, grammar: Grammar) -> Found:
    """Take a factor out of the formula, if some term's coefficient leaves a smaller shape."""
    size, terms = grammar.size(formula), sympy.Add.make_args(formula)
    for term in terms:
        factor, rest = term.as_coeff_Mul()
        if factor:
            shape = sympy.Add(rest, *(other / factor for other in terms if other is not term))
            if grammar.size(shape) == size - 2:
                return Found(size, float(factor), str(shape), bare=True)
    return Found(size, 1.0, str(formula), bare=False)
