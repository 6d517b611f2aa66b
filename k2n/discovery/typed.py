"""A law that the user types: reading it, start values for it, and the terms that it lacks."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy

from k2n.discovery.candidates import is_mutual
from k2n.discovery.conclusion import Ranked
from k2n.discovery.force_samples import Forces
from k2n.dynamics.forces import M1, M2, R
from k2n.dynamics.laws import Formula
from k2n.errors import InputError
from k2n.stats.rounding import Measured
from k2n.symbolic.constants import Model
from k2n.symbolic.parse import parse
from k2n.symbolic.starts import random_starts

MOST_CONSTANTS, POLISHED, STARTS = 12, 8, 3
DETECTED_ABOVE, LIMIT_AT = 3.0, 2.0  # Standard errors.


class Comparison(NamedTuple):
    """How a typed law fares against the search."""

    law: sympy.Expr
    """As it was fitted, whether it holds or not."""
    candidates: list[Ranked]
    """That law, and then the search's formulas, with their scores above its own."""
    held: Mapping[str, float] = {}
    """Constants that only shape a term which is absent, and the values at which they were held."""


def read_law(text: str, start: Mapping[str, float]) -> Model:
    """The law with its constants by name. Their values are NaN, or as `start` gives them."""
    law = parse(text)
    constants = sorted(law.free_symbols - {M1, M2, R}, key=str)
    names = list(map(str, constants))
    if not 0 < len(names) <= MOST_CONSTANTS:
        raise InputError(
            f"A law needs from 1 to {MOST_CONSTANTS} free constants, as G is in G*m1*m2/r**2. "
            "The masses are ratios, so its size must be free."
        )
    if unknown := sorted(set(start) - set(names)):
        raise InputError(f"The law has no constant {unknown[0]!r}. It has: {', '.join(names)}.")
    if not all(np.isfinite(list(start.values()))):
        raise InputError("Start values must be finite numbers.")
    model = Model(law, constants, np.array([start.get(name, np.nan) for name in names], float))
    if not is_mutual(model._replace(values=1.1 + np.arange(len(names)) / 7).formula):
        raise InputError(
            "The law must be the force between two bodies, and so be the same with m1 and m2 "
            "swapped, as G*m1*m2/r**2 is."
        )
    return model


@np.errstate(all="ignore")
def starting_formulas(model: Model, forces: Forces, seed: int) -> list[Formula]:
    """The law with a few sets of constants under which it follows some `forces`, best first."""
    rng, weights = np.random.default_rng(seed), 1 / forces.size
    found = {}
    for values in random_starts(model, forces.inputs, forces.force, weights, rng)[:POLISHED]:
        fitted = model._replace(values=values).fit(forces.inputs, forces.force, forces.size)[0]
        error = np.abs(weights * (fitted.predict(forces.inputs) - forces.force)).mean()
        if np.isfinite(error):
            found[tuple(f"{value:.1e}" for value in fitted.values)] = error, fitted.values
    best = [values for _, values in sorted(found.values(), key=lambda pair: pair[0])[:STARTS]]
    if not best:
        raise InputError("The law is undefined at these distances. Check it, or give start values.")
    return [Formula(model.template, dict(zip(model.constants, v, strict=True))) for v in best]


def upper_limits(formula: Formula, constants: Mapping[str, Measured]) -> dict[str, float]:
    """The 95% limit on the size of each constant that could be zero, and is not seen to differ."""
    may_vanish = formula.is_plain & ~formula.is_exponent
    return {
        name: abs(value) + LIMIT_AT * sigma
        for (name, (value, sigma)), flag in zip(constants.items(), may_vanish, strict=False)
        if flag and not abs(value) > DETECTED_ABOVE * sigma
    }


@np.errstate(all="ignore")
def values_to_hold(model: Model, absent: str, forces: Forces) -> dict[str, float]:
    """Values for the constants that only shape the `absent` one's term, such as its range.

    The data cannot fit them, and the limit on the term depends on them. They are the start values,
    or else the distances, or their inverses, at which the limit is tightest.
    """
    names, rest = list(map(str, model.constants)), model.template.subs(sympy.Symbol(absent), 0)
    idle = [k for k, c in enumerate(model.constants) if str(c) != absent and not rest.has(c)]
    formula = starting_formulas(model, forces, 0)[0]
    is_exponent, scales = formula.is_exponent, np.quantile(forces.r, [0.1, 0.5, 0.9])
    if not (idle and (formula.is_plain & ~is_exponent)[names.index(absent)]):
        return {}
    values = formula.values(formula.start) * (np.array(names) != absent)
    options = [
        [model.values[k]]
        if np.isfinite(model.values[k])
        else [values[k]] * int(is_exponent[k]) or [*scales, *(1 / scales)]
        for k in idle[:3]
    ]

    def variance(choice: tuple[float, ...]) -> float:
        values[idle[:3]] = choice
        slopes = model.jacobian(forces.inputs, values) / forces.size[:, None]
        own, others = slopes[:, names.index(absent)], np.delete(slopes, names.index(absent), 1)
        others = others / (np.linalg.norm(others, axis=0) + 1e-300)
        left = own - others @ np.linalg.lstsq(others, own, rcond=None)[0]
        return float(np.nan_to_num(1 / (left @ left), nan=np.inf, posinf=np.inf))

    best = min(product(*options), key=variance)
    return {names[k]: float(f"{value:.3g}") for k, value in zip(idle, best, strict=False)}
