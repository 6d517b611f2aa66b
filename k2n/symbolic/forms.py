"""Every short formula, once: forms are built from smaller forms, size by size.

A form is a formula with its constants left open and its overall factor left out. With that
factor put back, its size is `Form.size + 2`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from k2n.symbolic.grammar import FUNCTIONS, Grammar
from k2n.symbolic.programs import CODES, MOST_CONSTANTS

Step = tuple[int, int, int, int]
Builder = Callable[..., "Form | None"]
SUMS = ("+", "-", "mix")
FAMILIES = {"cos": 1, "sin": 1, "exp": 2, "log": 4, "sqrt": 8, "^": 8}  # None nests in its own.
EQUALLY_PROMISING = 6  # The first few forms of a size are all built on alike.
_numbers = count()


@dataclass(slots=True, eq=False)
class Form:
    """A formula with open constants, as a program for `k2n.symbolic.programs`."""

    op: str
    parts: tuple["Form", ...]
    size: int
    steps: tuple[Step, ...]
    number: int
    row: int = -1  # Where the values are, if it is an input or the number one.
    height: int = 0
    constants: int = 0
    families: int = 0
    bare: bool = True  # Whether it can be written without a factor: x can, c/x cannot.
    free_power: bool = False  # Whether its reciprocal is the same form, as with x^c.
    members: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())  # Above and below, or + and -.
    fitted: tuple[list[float], list[int]] | None = None  # Each step's constant and anchor.


def leaf(row: int) -> Form:
    """Row 0 is the number one, whose formula is a lone constant; the inputs follow."""
    step = (CODES["*"], row, 0, 0)
    return Form("leaf", (), 1 if row else -1, (step,), next(_numbers), row, bare=row > 0)


ONE = leaf(0)


def _join(op: str, size: int, first: Form, second: Form = ONE) -> Form:
    left = first.steps if first.row < 0 else ()
    right = second.steps if second.row < 0 else ()
    height = max(first.height, second.height) + 1
    step = (CODES[op], -len(right) - 1 if left else first.row, -1 if right else second.row, height)
    constants = first.constants + second.constants + (op in ("mix", "^", "rate"))
    families = first.families | second.families | FAMILIES.get(op, 0)
    steps = (*left, *right, step)
    return Form(op, (first, second), size, steps, next(_numbers), -1, height, constants, families)


def _members(form: Form, ops: tuple[str, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return form.members if form.op in ops else ((form.number,), ())


class Catalogue:
    """The forms found so far. `pools` holds each size's, and the caller keeps them best first."""

    def __init__(self, inputs: int, grammar: Grammar) -> None:
        self.grammar = grammar
        self.pools: dict[int, list[Form]] = defaultdict(list)
        self._leaves = {-1: [ONE], 1: [leaf(row + 1) for row in range(inputs)]}
        self._seen: set[tuple[object, ...]] = set()
        self._open: set[int] = set()  # Forms with constants: two of these never cancel.
        self._powers: dict[int, int] = {}  # The base of each power.

    def grow(self, size: int, effort: float) -> tuple[list[Form], bool]:
        """New forms of one size, and whether they are all that there are.

        When `effort` will not cover them all, those made of the best-fitting parts come first.
        """
        forms, complete = list(self._leaves.get(size, ())), True
        for build, parts in self._recipes(size):
            if effort <= 0:
                complete = False
                break
            form = build(size, *parts)
            effort -= 0.01
            if form and form.constants <= MOST_CONSTANTS:
                forms.append(form)
                effort -= 1 if form.constants > (form.op == "mix") else 0.1
                if form.constants:
                    self._open.add(form.number)
        if "/" in self.grammar.operators:
            extra = self.grammar.division - 1  # c/s in place of c*s
            pool = self.pools[size - extra] if extra else forms
            forms = forms + [form for part in pool if (form := self._reciprocal(size, part))]
        return forms, complete

    def _recipes(self, size: int) -> Iterator[tuple[Builder, tuple[Form, ...]]]:
        """Each way to make this size from smaller forms, by the product of the parts' ranks."""
        operators, pools = self.grammar.operators, self.pools
        binary: list[tuple[Builder, int]] = [
            (partial(self._combine, op), self.grammar.division if op == "/" else 1)
            for op in operators
            if op in ("+", "-", "*", "/")
        ]
        if "+" in operators or "-" in operators:
            binary.append((self._mix, 3))
        unary: list[tuple[Builder, int]] = [(self._power, 2)] if "^" in operators else []
        for name in (name for name in operators if name in FUNCTIONS):
            unary.append((partial(self._function, name, False), self.grammar.function))
            if name in ("exp", "cos", "sin"):
                unary.append((partial(self._function, name, True), self.grammar.function + 2))
        groups = [(build, pools[size - cost], [ONE]) for build, cost in unary]
        groups += [
            (build, pools[left], pools[size - cost - left])
            for build, cost in binary
            for left in range(1, size - cost + 2)
            if left > 0 and (size - cost - left > 0 or build == self._mix)
        ]
        order = []
        for index, (_, firsts, seconds) in enumerate(groups):
            ranks = [np.maximum(np.arange(len(p)), EQUALLY_PROMISING) for p in (firsts, seconds)]
            product = np.multiply.outer(*ranks)
            first, second = np.nonzero(product < 20_000)
            order.append([product[first, second], np.full_like(first, index), first, second])
        table = np.concatenate(order, axis=1) if order else np.empty((4, 0), int)
        table = table[1:, np.argsort(table[0], kind="stable")]
        for start in range(0, table.shape[1], 2000):
            for index, i, j in table[:, start : start + 2000].T.tolist():
                build, firsts, seconds = groups[index]
                yield build, (firsts[i], seconds[j])

    def _is_new(self, *key: object) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    def _combine(self, op: str, size: int, first: Form, second: Form) -> Form | None:
        """A sum, difference, product or quotient that adds no constant."""
        is_sum = op in "+-"
        if not (first.bare and second.bare) or (op == "/" and second.free_power):
            return None
        if is_sum and (first.constants or second.constants):
            return None  # A term with constants inside gets a coefficient of its own: a "mix".
        kin = ("+", "-") if is_sum else ("*", "/")
        (up, down), other = _members(first, kin), _members(second, kin)
        inverse = op in "-/"
        up, down = tuple(sorted(up + other[inverse])), tuple(sorted(down + other[not inverse]))
        members = up + down
        if len(set(members)) < len(members):
            repeats = {n for n in members if members.count(n) > 1 and n not in self._open}
            if repeats and (is_sum or repeats & set(up) & set(down)):
                return None
        if not is_sum:
            bases = [self._powers[n] for n in members if n in self._powers]
            if bases and (len(set(bases)) < len(bases) or set(bases) & set(members)):
                return None  # x * x^c is x^c again.
        if not self._is_new(kin, *(sorted((up, down)) if is_sum else (up, down))):
            return None
        form = _join(op, size, first, second)
        form.members = (up, down)
        form.free_power = first.free_power and second.free_power
        return form

    def _mix(self, size: int, first: Form, second: Form) -> Form | None:
        """first + c * second."""
        terms = tuple(sorted(_members(first, ("mix",))[0] + _members(second, ("mix",))[0]))
        if second.op == "mix" or (second.bare and not first.bare and first.op != "mix"):
            return None
        if terms.count(second.number) > 1 and second.number not in self._open:
            return None
        if not self._is_new("mix", terms):
            return None
        form = _join("mix", size, first, second)
        form.members, form.bare = (terms, ()), first.bare
        return form

    def _power(self, size: int, base: Form, _: Form) -> Form | None:
        """base ^ c."""
        up, down = _members(base, ("*", "/"))
        is_whole_power = len(up) > 1 and len(set(up + down)) == 1 and not base.constants
        if not base.bare or is_whole_power or base.op == "exp" or base.families & FAMILIES["^"]:
            return None
        if not self._is_new("^", *sorted((up, down))):
            return None
        form = _join("^", size, _positive(base))
        form.free_power, self._powers[form.number] = True, base.number
        return form

    def _function(self, name: str, rate: bool, size: int, inner: Form, _: Form) -> Form | None:
        """f(inner), or with `rate` f(c * inner)."""
        shifted = inner.op == "mix" and ONE.number in inner.members[0]
        if inner is ONE or not (rate or inner.bare) or inner.families & FAMILIES[name]:
            return None
        if shifted and (name == "exp" or (name == "sin" and "cos" in self.grammar.operators)):
            return None  # The shift is an overall factor, or turns a sine into a cosine.
        if {name, inner.op} in ({"exp", "log"}, {"exp", "sqrt"}) and name != "exp":
            return None
        if rate:
            inner = _join("rate", size, inner)
        form = _join(name, size, _positive(inner) if name in ("log", "sqrt") else inner)
        form.free_power = rate and name == "exp"
        return form

    def _reciprocal(self, size: int, form: Form) -> Form | None:
        up, down = _members(form, ("*", "/"))
        if not form.bare or form.free_power or down or any(n in self._powers for n in up):
            return None
        inverse = _join("/", size, ONE, form)
        inverse.op, inverse.bare = "reciprocal", False
        return inverse


def _positive(form: Form) -> Form:
    """A sum may be written either way round at the same size; take the positive way."""
    return _join("flip", form.size, form) if form.op in SUMS else form
