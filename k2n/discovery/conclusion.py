"""What a discovery concludes, whether from accelerations or from an orbit fit."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import sympy

from k2n.arrays import Array
from k2n.dynamics.forces import FormulaForce
from k2n.dynamics.laws import Formula
from k2n.orbits.model import Orbits
from k2n.stats.rounding import Measured

DETERMINED_BELOW = 0.025


class Ranked(NamedTuple):
    """A fitted formula, with its relative error and its score above that of the chosen one."""

    formula: sympy.Expr
    size: int
    excess_error: float
    score: float


class Conclusion(NamedTuple):
    """A law that holds, with the masses, their errors and what limits them."""

    force: FormulaForce
    formula: Formula
    constants: dict[str, Measured]
    correlations: Array
    """(constants, constants)."""
    exponent: Measured | None
    """The power of r before rounding, if the law is a power."""
    mass_sigmas: Array
    gm: Measured | None
    """G times the total mass, for two bodies under an inverse square."""
    open_parts: list[str]
    rivals: list[sympy.Expr]
    """Other formulas that the data cannot tell from the law."""
    orbits: Orbits
    """The motion at the end of the data, from which to predict."""
    notes: list[str]
    missed: Mapping[str, float] = MappingProxyType({})
    """The training error of each body that the law misses, though it holds for the others."""
