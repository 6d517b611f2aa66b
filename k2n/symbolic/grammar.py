"""What a formula may be made of, what each part costs, and formulas as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.errors import InputError

BINARY = ("+", "-", "*", "/", "^")
FUNCTIONS = ("cos", "sin", "exp", "log", "sqrt")
DEFAULT_OPERATORS = BINARY + FUNCTIONS
SPELLINGS = {"**": "^", "pow": "^", "×": "*", "÷": "/", "−": "-", "ln": "log"}
# What a division and a function cost; everything else costs 1. "li" is Li et al. (2021).
COSTS = {"nodes": (1, 1), "li": (2, 4)}


@dataclass(frozen=True)
class Grammar:
    """The operators on offer, and the sizes of a division and of a function."""

    operators: tuple[str, ...]
    division: int = 1
    function: int = 1

    @classmethod
    def of(cls, operators: str | Iterable[str] | None, costs: str = "nodes") -> "Grammar":
        """Read operators given as "+,*,/,cos" or as a sequence; None means all of them."""
        if operators is None:
            operators = DEFAULT_OPERATORS
        if isinstance(operators, str):
            operators = operators.replace(",", " ").split()
        names = {SPELLINGS.get(name.lower(), name.lower()) for name in operators}
        unknown = sorted(names - set(DEFAULT_OPERATORS))
        if unknown or not names:
            problem = f"Unknown operator {unknown[0]!r}" if names else "No operator was given"
            raise InputError(f"{problem}. Choose from {' '.join(DEFAULT_OPERATORS)}.")
        if costs not in COSTS:
            raise InputError(f"Unknown costs {costs!r}. Choose from {', '.join(COSTS)}.")
        return cls(tuple(name for name in DEFAULT_OPERATORS if name in names), *COSTS[costs])

    def size(self, formula: sympy.Expr) -> int:
        """The size of a formula as SymPy holds it. A minus sign is free."""
        if formula.is_Atom:
            return 1
        if formula.is_Add:
            return sum(self.size(term) + 1 for term in formula.args) - 1
        if formula.is_Function:
            return self.function + self.size(formula.args[0])
        above: list[int] = []
        below: list[int] = []
        for factor in sympy.Mul.make_args(formula):
            base, power = factor.as_base_exp() if factor.is_Pow else (factor, sympy.S.One)
            if factor is sympy.S.NegativeOne:
                continue
            size = self.size(base)
            if not power.is_Rational:
                above.append(size + 1 + self.size(power))
                continue
            repeated = abs(power.p) * (size + 1 + (power.q > 1) * self.function) - 1
            size = min(repeated, size + 2) if "^" in self.operators else repeated
            (above if power > 0 else below).append(size)
        total = sum(above or [1]) + len(above or [1]) - 1
        return total + (self.division + sum(below) + len(below) - 1 if below else 0)


def _run(text: str, library: Any, variables: Sequence[Any]) -> Any:
    """Evaluate an engine's formula. It is written in x0, x1, ..., so it holds no user's text."""
    names = {name: getattr(library, name) for name in FUNCTIONS}
    names |= {f"x{index}": variable for index, variable in enumerate(variables)}
    return eval(text, {"__builtins__": {}}, names)


def text_values(text: str, columns: Array) -> Array:
    """An engine's formula on (inputs, rows) `columns`; NaN where it is undefined."""
    with np.errstate(all="ignore"):
        return np.broadcast_to(_run(text, np, list(columns)), columns.shape[1:])


def text_formula(text: str, names: Sequence[str]) -> sympy.Expr:
    """An engine's formula as SymPy, in plain symbols with the given names."""
    formula = sympy.sympify(_run(text, sympy, [sympy.Symbol(name) for name in names]))
    if not formula.has(sympy.cos, sympy.sin):
        return formula
    tidy = formula.replace(lambda part: part.func in (sympy.cos, sympy.sin), _nearest_phase)
    return tidy.replace(_is_negative_divisor, lambda part: -((-part.base) ** -1))


def _nearest_phase(wave: sympy.Expr) -> sympy.Expr:
    """The same wave, with its phase within a quarter turn of zero."""
    phase, rest = wave.args[0].as_coeff_Add()
    half_turns = round(float(phase) / np.pi)
    return (-1) ** (half_turns % 2) * wave.func(rest + phase - half_turns * np.pi)


def _is_negative_divisor(part: sympy.Expr) -> bool:
    return part.is_Pow and part.exp == -1 and part.base.could_extract_minus_sign()
