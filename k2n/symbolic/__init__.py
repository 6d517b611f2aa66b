"""Symbolic regression: numbers in, a Pareto front of SymPy formulas out."""

from k2n.symbolic.front import Entry, Front
from k2n.symbolic.regression import search

__all__ = ["Entry", "Front", "search"]
