"""Symbolic regression: numbers in, a Pareto front of SymPy formulas out."""

from k2n.symbolic.front import Entry, Front
from k2n.symbolic.pysr_settings import pysr_options
from k2n.symbolic.regression import search

__all__ = ["Entry", "Front", "pysr_options", "search"]
