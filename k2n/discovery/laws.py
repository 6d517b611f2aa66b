"""The algebra of laws: a law's factor in the masses, its power of distance, and its size."""

from functools import cache

import sympy

from k2n.dynamics.forces import M1, M2, R
from k2n.symbolic.grammar import Grammar

MASS_FACTORS = (M1 * M2, M1 + M2, sympy.Integer(1))
OPERATORS = "+,-,*,/,^,exp"


@cache
def split_law(law: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """A law as its factor in the masses alone, and the rest."""
    free_of_r, rest = sympy.factor_terms(law).as_independent(R, as_Add=False)
    number, factor = free_of_r.as_independent(M1, M2, as_Add=False)
    return factor, number * rest


def count_nodes(law: sympy.Expr) -> int:
    """The size of a law. The `MASS_FACTORS` count alike, so the data alone choose among them."""
    factor, radial = split_law(law)
    return Grammar.of(OPERATORS).size(M1 * M2 * radial if factor in MASS_FACTORS else law)


def power_of(law: sympy.Expr) -> sympy.Expr | None:
    """The exponent of r, if the law is a power of r times something free of it."""
    r = sympy.Dummy(positive=True)  # Then SymPy joins powers of powers.
    radial = sympy.expand_power_base(law.xreplace({R: r}), force=True).as_independent(
        r, as_Add=False
    )[1]
    base, power = sympy.powsimp(radial).as_base_exp()
    return sympy.S.Zero if radial == 1 else power if base == r and not power.has(r) else None


@cache
def free_exponents(law: sympy.Expr) -> sympy.Expr:
    """The law with every power of distance as a constant to be fitted."""
    if (power := power_of(law)) is not None:
        return law.subs(R, 1) * R ** sympy.Float(float(power) or 1e-3)
    return law.replace(
        lambda node: node.is_Pow and node.exp.is_Rational and node.base.has(R),
        lambda node: node.base ** sympy.Float(node.exp),
    )


def with_one_scale(law: sympy.Expr, ratio: float = 1.0) -> sympy.Expr:
    """`ratio` times the law, with a constant that sets its size and none to spare."""
    scale, factors = law.as_coeff_mul(rational=False)
    scale *= ratio
    for total in factors:  # A sum with a constant on every term needs none in front.
        if total.is_Add and all(term.as_coeff_Mul()[0].is_Float for term in total.args):
            others = (factor for factor in factors if factor is not total)
            return sympy.Mul(*others, sympy.Add(*(scale * term for term in total.args)))
    return sympy.Mul(sympy.Float(scale * (1 + 1e-12)), *factors)  # Unlike any other constant.


def is_own_mass_idle(law: sympy.Expr) -> bool:
    """Whether a body's own mass cancels from its acceleration."""
    return not (split_law(law)[0] / M1).has(M1)


def is_newtonian(law: sympy.Expr) -> bool:
    """Whether a law is a number times m1·m2/r², whose constant is then G."""
    return bool((law * R**2 / (M1 * M2)).is_number)


def is_rival(law: sympy.Expr, best: sympy.Expr, gain: float) -> bool:
    """Whether a law that gains so many nats on the `best` is more than that with an idle term."""
    has_more = len(law.atoms(sympy.Float)) > len(best.atoms(sympy.Float))
    return gain > 1 or not (has_more and count_nodes(law) > count_nodes(best))
