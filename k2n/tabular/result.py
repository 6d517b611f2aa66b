"""What `k2n fit` returns: a formula with error bars, and the verdict on it."""

import builtins
import keyword
import re
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sympy

from k2n.arrays import Array
from k2n.stats.rounding import EXACT, with_error
from k2n.symbolic import Front
from k2n.symbolic.front import latex, rounded
from k2n.tabular.measurement import Measurement
from k2n.tabular.rows import Rows
from k2n.tabular.selection import Candidate

FORMAT = 1
CLOSE = 0.02  # A formula that lacks fit, but leaves only this share of the spread, is approximate.


class Errors(NamedTuple):
    """RMS errors: the formula's, and the best constant's."""

    training: float
    held_out: float
    constant: float


def as_text(formula: sympy.Expr) -> str:
    """Text that `sympy.sympify` reads back. A name it would misread is written `Symbol('E')`."""

    def is_plain(name: str) -> bool:
        is_taken = keyword.iskeyword(name) or hasattr(sympy, name) or hasattr(builtins, name)
        return name.isascii() and name.isidentifier() and not is_taken

    quoted = {
        symbol: sympy.Symbol(f"Symbol({symbol.name!r})")
        for symbol in formula.free_symbols
        if not is_plain(symbol.name)
    }
    return str(formula.xreplace(quoted))


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


@dataclass(frozen=True, repr=False)
class Fit:
    """A formula for the column `target`. `ties` are other formulas that fit as well.

    `score` is its description length, and `probability` that of its form among all that tie.
    If it was typed it has no `probability`, and `discovered` is the search's best.
    """

    rows: Rows
    target: str
    held_out: Array
    front: Front
    measured: Measurement
    score: float
    is_flat: bool  # Whether a constant scores about as well.
    discovered: Candidate | None
    errors: Errors
    ties: list[sympy.Expr]
    probability: float | None
    notes: list[str]
    augmented: bool
    seed: int

    @property
    def formula(self) -> sympy.Expr:
        """The chosen formula in the columns' names, with its constants fitted on all rows."""
        return self.front.chosen.formula

    @property
    def template(self) -> sympy.Expr:
        """The formula with the names of `constants` in place of their values."""
        model, names = self.measured.model, map(sympy.Symbol, self.constants.index)
        return model.template.xreplace(dict(zip(model.constants, names, strict=True)))

    @property
    def constants(self) -> pd.DataFrame:
        """Each constant's `value` and its standard error `sigma`, which assumes the formula."""
        model = self.measured.model
        names = [constant.name for constant in model.constants]
        while set(names) & {self.target, *self.rows.inputs}:
            names = [f"c{name}" for name in names]
        numbers = {"value": model.values, "sigma": model.sigmas}
        return pd.DataFrame(numbers, index=pd.Index(names, name="constant"))

    @property
    @np.errstate(all="ignore")
    def correlations(self) -> pd.DataFrame:
        """The correlation coefficient of each pair of constants."""
        names, sigmas = self.constants.index, np.sqrt(np.diag(self.measured.covariance))
        return pd.DataFrame(self.measured.covariance / sigmas / sigmas[:, None], names, list(names))

    @property
    def outliers(self) -> list[int]:
        """The rows left out of the fit: lines of the file, or labels of the DataFrame."""
        return sorted(self.rows.lines[self.measured.is_outlier].tolist())

    @property
    def chi2(self) -> float | None:
        """χ² without the outliers, on `dof` degrees of freedom; None without error bars."""
        return _finite(self.measured.chi2) if self.rows.sigma.any() else None

    @property
    def dof(self) -> int | None:
        """Rows that are not outliers, less constants; None without error bars."""
        return self.measured.dof if self.rows.sigma.any() else None

    def predict(self, table: Any) -> Array:
        """The formula's value for each row of a DataFrame or mapping that has the inputs."""
        return self.measured.model.predict({name: table[name] for name in self.rows.inputs})

    @property
    def _failure(self) -> str:
        training, _, constant = self.errors
        if not np.isfinite(self.measured.chi2):
            return "is undefined on a row that was held out"
        if self.is_flat and not self.discovered and np.ptp(self.rows.target):
            return "does no better than a constant"
        if self.measured.lacks_fit and self.dof:
            return "leaves larger residuals than the error bars allow"
        if self.measured.lacks_fit and training > CLOSE * constant:
            return f"leaves {training / constant:.0%} of the spread, in a pattern and not as noise"
        return ""

    @property
    def fits(self) -> bool:
        """Whether the formula passes the lack-of-fit test, or is a close approximation."""
        return not self._failure

    @property
    def is_likely(self) -> bool:
        """Whether the formula fits, and is likelier than all its ties together."""
        return self.fits and (self.probability is None or self.probability > 0.5)

    @property
    def message(self) -> str:
        """Why no formula fits, or how far its ties put the form in doubt; otherwise empty."""
        if self.probability is None:
            advice = "If it should, give --start values: this may be a false minimum."
            return "" if self.fits else f"The formula does not fit. It {self._failure}. {advice}"
        if not self.fits:
            return f"No short formula fits. The best {self._failure}."
        if not self.ties:
            return ""
        doubt = "Other forms fit these rows as well."
        if not self.is_likely:
            doubt = "The rows do not determine the form: read this one as a curve, not as a law."
        return (
            f"{doubt} Among those found, it has a probability of {self.probability:.0%}. "
            "To test a theory, use --formula."
        )

    @property
    def warnings(self) -> list[str]:
        """Everything that limits the result, in plain sentences."""
        notes = list(self.notes)
        if lines := self.outliers:
            listed = ", ".join(map(str, lines[:20])) + ", ..." * (len(lines) > 20)
            notes.append(f"Left out as outliers: line{'s' * (len(lines) > 1)} {listed}.")
        if self.fits:
            notes += [f"Another formula fits equally well: {rounded(tie)}" for tie in self.ties]
            if self.measured.lacks_fit:
                notes.append("The formula is approximate: what it leaves is small, but not noise.")
            if not np.isfinite(self.measured.model.sigmas).all():
                notes.append("The rows do not fix every constant separately.")
        return list(map(_printable, notes))

    def findings(self) -> list[str]:
        """The constants with their error bars, the `quality` and any rival's score, as text."""
        lines, table = [], self.correlations
        if (self.fits or self.discovered) and len(table):
            lines.append(f"That is {self.template}, with")
            lines += [f"{name} = {with_error(c, s)}" for name, c, s in self.constants.itertuples()]
            if pairs := [f"{a}, {b} {table.at[a, b]:+.3f}" for a, b in combinations(table, 2)]:
                lines.append(f"Correlations: {'; '.join(pairs)}.")
        lines += self.quality()
        if rival := self.discovered:
            lines.append(
                f"Description length {self.score:.1f} nats, against {rival.score:.1f} for the "
                f"search's best, {rounded(rival.model.formula)}. Less is better."
            )
        return list(map(_printable, lines))

    @property
    def is_exact(self) -> bool:
        """Whether the formula leaves nothing but the rounding of floating point."""
        return max(self.errors[:2]) <= EXACT * self.errors.constant

    def quality(self) -> list[str]:
        """The formula's errors and size, and how the rows were weighted."""
        lines = []
        if self.dof:
            lines.append(f"χ² = {self.measured.chi2:.4g} on {self.dof} degrees of freedom.")
        route, count = "through a network" if self.augmented else "directly", self.held_out.sum()
        held_out = f"{count} held-out {'row' if count == 1 else 'rows'}"
        lines.append(
            f"Exact to rounding, on {held_out} and on the other {len(self.held_out) - count}."
            if self.is_exact
            else f"RMS {self.front.loss} error {self.errors.held_out:.3g} on {held_out} and "
            f"{self.errors.training:.3g} on the other {len(self.held_out) - count}; a constant "
            f"has {self.errors.constant:.3g}."
        )
        if self.front.loss == "relative" and not self.is_exact:
            lines.append("The scatter grows with the value, so larger values count for less.")
        route = f"typed, and rivals searched {route}" if self.discovered else f"searched {route}"
        lines.append(f"Size {self.front.chosen.size}; {route} by the {self.front.engine} engine.")
        return lines

    def summary(self) -> str:
        """The verdict if there is a doubt, then the formula and the findings, as text."""
        equation = _printable(f"{self.target} = {rounded(self.formula, 6)}")
        return "\n".join([self.message, equation, *self.findings()]).lstrip()

    def to_json(self) -> dict[str, Any]:
        """What `result.json` holds. `formula` is null if none fits; `best` is there regardless."""
        rival = self.discovered
        return {
            "format": FORMAT,
            "message": self.message,
            "formula": as_text(self.formula) if self.fits else None,
            "best": as_text(self.formula),
            "fits": self.fits,
            "probability": self.probability,
            "target": self.target,
            "inputs": list(self.rows.inputs),
            "template": as_text(self.template),
            "constants": {
                name: {"value": float(value), "sigma": _finite(sigma)}
                for name, value, sigma in self.constants.itertuples()
            },
            "correlations": {
                name: {other: _finite(value) for other, value in column.items()}
                for name, column in self.correlations.items()
            },
            "chi2": self.chi2,
            "dof": self.dof,
            "outliers": self.outliers,
            "description_length": self.score,
            "discovered": rival
            and {"formula": as_text(rival.model.formula), "description_length": rival.score},
            "loss": self.front.loss,
            "holdout_error": _finite(self.errors.held_out),
            "training_error": _finite(self.errors.training),
            "ties": [as_text(tie) for tie in self.ties],
            "front": [
                {"size": e.size, "formula": as_text(e.formula), "error": e.error, "score": e.score}
                for e in self.front.entries
            ],
            "warnings": self.warnings,
            "engine": self.front.engine,
            "augment": self.augmented,
            "seed": self.seed,
        }

    def __repr__(self) -> str:
        return self.summary()

    def _repr_markdown_(self) -> str:
        equation = f"$${latex(sympy.Symbol(self.target))} = {latex(self.formula)}$$"
        bullets = self.findings() + self.warnings
        escaped = (re.sub(r"[^\w .,;=±-]", lambda mark: f"&#{ord(mark[0])};", b) for b in bullets)
        listed = "\n".join(f"- {line}" for line in escaped)
        return f"{self.message}\n\n{equation}\n\n{listed}".lstrip()


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
