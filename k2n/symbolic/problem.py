"""What an engine is given and what it hands back."""

from dataclasses import dataclass
from typing import NamedTuple

from k2n.arrays import Array
from k2n.symbolic.grammar import Grammar


@dataclass(frozen=True)
class Problem:
    """Make `weights * (formula(columns) - target)` small. `columns` is (inputs, rows)."""

    columns: Array
    target: Array
    weights: Array
    grammar: Grammar
    max_size: int
    seed: int
    time_limit_s: float
    effort: float


class Findings(NamedTuple):
    """Formulas as (size, Python text in x0, x1, ...), and the size up to which all were tried."""

    formulas: list[tuple[int, str]]
    complete_to: int = 0
