"""Laws of force with free constants: a formula, or a free curve in distance."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import sympy
from numpy.polynomial.chebyshev import chebval, chebvander

from k2n.arrays import Array
from k2n.dynamics.forces import M1, M2, PairForce, R

CURVE_TERMS = 14
LOG_LIMIT = 700.0
LIGHTEST = 1e-30  # A mass that pulls on nothing, but can still be divided by.


@cache
def _compiled(expression: sympy.Expr, constants: tuple[sympy.Symbol, ...] = ()) -> Any:
    """Functions of m1, m2, r and the constants: the pull, and its slopes in all but r."""
    pull, arguments = expression / M1, (M1, M2, R, *constants)
    slopes = [pull.diff(symbol) for symbol in (M1, M2, *constants)]
    return [sympy.lambdify(arguments, f, np, cse=True, docstring_limit=0) for f in (pull, slopes)]


def _may_vanish(law: sympy.Expr, constant: sympy.Symbol) -> bool:
    without = law.subs(constant, 0)
    return without != 0 and not without.has(sympy.zoo, sympy.nan)


class Formula:
    """A law in m1, m2 and r whose floating-point numbers are to be fitted.

    `template` has the symbols `constants` in their place. Exponents are fitted as they are, and
    other constants by their logarithms, in which c·r^p is far nearer to linear.
    """

    def __init__(self, law: sympy.Expr, named: Mapping[sympy.Symbol, float] | None = None) -> None:
        """With `named` constants, the law is their template, and its own numbers stay fixed."""
        self.is_typed = named is not None
        if named is None:
            # Equal numbers stay equal: that keeps m1^p·m2^p symmetric.
            numbers = dict.fromkeys(n for n in sympy.preorder_traversal(law) if n.is_Float)
            named = dict(zip(sympy.symbols(f"c1:{len(numbers) + 1}"), numbers, strict=True))
            law = law.xreplace({number: name for name, number in named.items()})
        self.template, self.constants = law, tuple(named)
        exponents = {x for power in law.atoms(sympy.Pow) for x in power.exp.free_symbols}
        self.is_exponent = np.array([symbol in exponents for symbol in named], bool)
        # A typed constant may turn out to be zero, or of either sign, if the law allows that.
        may_vanish = np.array([self.is_typed and _may_vanish(law, c) for c in named], bool)
        self.is_plain = self.is_exponent | may_vanish
        values = np.array(list(named.values()), float)
        self.signs = np.sign(values)
        self.start = np.where(self.is_plain, values, np.log(np.abs(values) + 1e-300))

    def values(self, fitted: Array) -> Array:
        """The constants, from the numbers that are fitted for them."""
        # An idle constant of the search's may shrink to nothing, but a typed one may be a divisor.
        logs = np.clip(fitted, -LOG_LIMIT if self.is_typed else -np.inf, LOG_LIMIT)
        return np.where(self.is_plain, fitted, self.signs * np.exp(logs))

    def starting_at(self, fitted: Array) -> "Formula":
        """The same formula, with other numbers to start a fit from."""
        moved = copy(self)
        moved.start = fitted
        return moved

    def expression(self, fitted: Array) -> sympy.Expr:
        numbers = map(sympy.Float, self.values(fitted))
        return self.template.xreplace(dict(zip(self.constants, numbers, strict=True)))

    def pull(self, fitted: Array, m1: Array, m2: Array, r: Array) -> Array:
        """The acceleration of the mass `m1` toward `m2`."""
        pull = _compiled(self.template, self.constants)[0](m1, m2, r, *self.values(fitted))
        return np.broadcast_to(pull, r.shape)

    def slopes(self, fitted: Array, m1: Array, m2: Array, r: Array) -> tuple[Array, ...]:
        """The derivatives of `pull` in m1, in m2, and along a last axis in the fitted numbers."""
        values = self.values(fitted)
        slopes = _compiled(self.template, self.constants)[1](m1, m2, r, *values)
        own, other, *rest, _ = np.broadcast_arrays(*slopes, r)
        return own, other, np.stack(rest, axis=-1) * np.where(self.is_plain, 1.0, values)

    def on(self, r: Array) -> tuple[Callable[..., Array], Callable[..., tuple[Array, ...]]]:
        """`pull` and `slopes` at the distances (t, i, j), as functions of constants and masses."""
        return (
            lambda fitted, masses: self.pull(fitted, masses[:, None], masses, r),
            lambda fitted, masses: self.slopes(fitted, masses[:, None], masses, r),
        )


class Curve:
    """A `factor` in the masses, times r^`power`, times a Chebyshev series in log r.

    Its methods are those of `Formula`, with the series' coefficients as the fitted numbers.
    """

    def __init__(
        self, factor: sympy.Expr, power: float, r: Array, terms: int = CURVE_TERMS
    ) -> None:
        self.factor, self.power, self.terms = factor, power, terms
        self.middle = np.sqrt(r.min() * r.max())
        self.half_span = max(np.log(r.max() / self.middle), 1e-4)

    def basis(self, r: Array) -> Array:
        """(..., terms) each term's function of distance."""
        log_r = np.log(r / self.middle)
        series = chebvander(log_r / self.half_span, self.terms - 1)
        return np.ascontiguousarray(series * np.exp(self.power * log_r)[..., None])

    def pull(self, fitted: Array, m1: Array, m2: Array, r: Array) -> Array:
        log_r = np.log(r / self.middle)
        radial = chebval(log_r / self.half_span, fitted) * np.exp(self.power * log_r)
        return _compiled(self.factor)[0](m1, m2, r) * radial

    def slopes(
        self, fitted: Array, m1: Array, m2: Array, r: Array, basis: Array | None = None
    ) -> tuple[Array, ...]:
        pull, slopes = _compiled(self.factor)
        basis = self.basis(r) if basis is None else basis
        (own, other), radial = slopes(m1, m2, r), basis @ fitted
        return own * radial, other * radial, basis * np.asarray(pull(m1, m2, r))[..., None]

    def on(self, r: Array) -> tuple[Callable[..., Array], Callable[..., tuple[Array, ...]]]:
        pull, basis = _compiled(self.factor)[0], self.basis(r)
        return (
            lambda fitted, masses: pull(masses[:, None], masses, r) * (basis @ fitted),
            lambda fitted, masses: self.slopes(fitted, masses[:, None], masses, r, basis),
        )


@dataclass(eq=False)
class LawForce(PairForce):
    """A `law` with these fitted `constants` and `masses`."""

    law: Formula | Curve
    constants: Array
    masses: Array

    def force(self, m1: Array, m2: Array, r: Array) -> Array:
        return m1 * self.law.pull(self.constants, m1, m2, r)

    def slopes(self, m1: Array, m2: Array, r: Array) -> Array:
        """(..., 2 + constants) the derivatives of the first body's acceleration."""
        own, other, rest = self.law.slopes(self.constants, m1, m2, r)
        return np.concatenate([own[..., None], other[..., None], rest], axis=-1)
