"""Thousands of small formulas evaluated at once, a few NumPy calls for each kind of step.

A program is a list of steps (operation, left, right, height). An operand of zero or more is a
row of the input table; a negative one counts back to an earlier step.

Constants are held free of units, so that the same start values suit data on any scale. In
`a + c*b`, and in the `c*a` inside a function, the number held is the size of the new term,
relative to `a` or to one, at a row of the data called its anchor.
"""

import numpy as np

from k2n.arrays import Array

MOST_CONSTANTS = 5
# How each step is written, with operands a and b and constant c.
TEXTS = {
    "mix": "({a} + {c}*{b})",
    "rate": "({c}*{a})",
    "^": "({a}**{c})",
    "flip": "({c}*{a})",
    **{op: f"({{a}}{op}{{b}})" for op in "+-*/"},
    **{name: f"{name}({{a}})" for name in ("cos", "sin", "exp", "log", "sqrt")},
}
NAMES = list(TEXTS)
CODES = {name: code for code, name in enumerate(NAMES)}
PADDING = len(NAMES)
_ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def run(
    steps: Array, held: Array, anchors: Array, table: Array, shifted: bool = False
) -> tuple[Array, Array, Array]:
    """Run (programs, length, 4) `steps` on the (1 + inputs, rows) `table`, whose row 0 is ones.

    Programs are padded at the front. Returns each one's two terms, (programs, rows), and its
    constants in the data's units. Unless the last step is a "mix", the second term is zero, or
    with `shifted` one.
    """
    programs, length = held.shape
    used = np.flatnonzero(steps[..., 0] != PADDING)
    op, left, right, height = steps.reshape(-1, 4)[used].T
    out = np.arange(len(used)) + len(table)
    left, right = np.where(left < 0, out + left, left), np.where(right < 0, out + right, right)
    constants, anchor = held.ravel()[used], anchors.ravel()[used]
    values = np.empty((len(table) + len(used), table.shape[1]))
    values[: len(table)] = table

    kind = (height * PADDING + op).astype(np.int16)
    order = np.argsort(kind, kind="stable")
    edges = np.flatnonzero(np.diff(kind[order], prepend=-1, append=-1)).tolist()
    for start, stop in zip(edges, edges[1:], strict=False):
        batch = order[start:stop]
        name, a = NAMES[op[batch[0]]], values.take(left[batch], axis=0)
        if name in _ARITHMETIC:
            _ARITHMETIC[name](a, values.take(right[batch], axis=0), out=a)
        elif name == "mix":
            at = anchor[batch]
            constants[batch] *= np.abs(values[left[batch], at] / values[right[batch], at])
            a += constants[batch, None] * values.take(right[batch], axis=0)
        elif name == "rate":
            constants[batch] /= np.abs(values[left[batch], anchor[batch]])
            a *= constants[batch, None]
        elif name == "flip":
            constants[batch] = np.sign(a[:, 0])
            a *= constants[batch, None]
        elif name == "^":
            np.exp(constants[batch, None] * np.log(a), out=a)
        else:
            getattr(np, name)(a, out=a)
        values[out[batch]] = a

    last = np.flatnonzero(used % length == length - 1)
    is_sum = op[last] == CODES["mix"]
    first = values.take(np.where(is_sum, left[last], out[last]), axis=0)
    second = values.take(np.where(is_sum, right[last], 0), axis=0) * (is_sum | shifted)[:, None]
    in_units = np.zeros(programs * length)
    in_units[used] = constants
    return first, second, in_units.reshape(programs, length)


def write(steps: Array, constants: Array) -> tuple[str, str | None]:
    """One program's two terms as Python text in x0, x1, ..., with constants in the data's units."""
    texts: list[str] = []
    for (op, left, right, _), constant in zip(steps.tolist(), constants.tolist(), strict=True):
        if op == PADDING:
            continue
        a, b = (texts[row] if row < 0 else f"x{row - 1}" if row else "1" for row in (left, right))
        number = int(constant) if NAMES[op] == "flip" else constant
        texts.append(TEXTS[NAMES[op]].format(a=a, b=b, c=f"({number!r})"))
    return (a, b) if NAMES[op] == "mix" else (texts[-1], None)
