"""What every discovery shows its user: the law and the masses, as text, tables and JSON."""

import textwrap
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.data.trajectories import Unit
from k2n.discovery.conclusion import DETERMINED_BELOW, Conclusion, Ranked
from k2n.discovery.laws import split_law
from k2n.discovery.typed import Comparison, upper_limits
from k2n.dynamics.forces import FormulaForce, R
from k2n.errors import InputError
from k2n.orbits import forecast
from k2n.saved import FORMAT, as_table, mass_table
from k2n.stats.score import TIED_WITHIN
from k2n.symbolic.front import latex, rounded

if TYPE_CHECKING:
    import pandas as pd

OPEN_PARTS = {
    "masses": "How the force depends on the masses is open: other functions of them fit as well. "
    "The formula holds for these bodies only.",
    "distance": "How the force depends on distance is open: the range of distances is too narrow, "
    "for these errors, to fix its shape. The formula holds at those distances only.",
}


class Findings(ABC):
    """The part of a result that is alike for trajectories and for a sky table."""

    engine: str
    seed: int
    typed: Comparison | None

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The bodies."""

    @property
    @abstractmethod
    def conclusion(self) -> Conclusion | None:
        """None if no formula holds."""

    @abstractmethod
    def _diagnosis(self) -> str:
        """Why the search found no law."""

    @abstractmethod
    def _ranking(self) -> list[Ranked]: ...

    @property
    @abstractmethod
    def distance_range(self) -> tuple[float, float] | None:
        """The distances at which the force was seen to act. Outside them the law is untested."""

    @property
    @abstractmethod
    def holdout_error(self) -> dict[str, float | None]:
        """The relative error on the last tenth of the data, of the `law` and of any `network`."""

    @property
    @abstractmethod
    def chi_squared(self) -> dict[str, float]:
        """`chi2` and `dof`, if the table had error bars."""

    @property
    @abstractmethod
    def units(self) -> tuple[Unit, Unit]:
        """The law's units of length and time. Their names are empty if the table gave none."""

    @property
    @abstractmethod
    def input_units(self) -> tuple[Unit, Unit]:
        """The table's own, with their sizes in `units`."""

    @abstractmethod
    def _forecast(self, conclusion: Conclusion) -> dict[str, Any]:
        """All that `predict` needs."""

    @abstractmethod
    def _details(self) -> list[str]:
        """The last lines of `findings`, ending with the size of the data."""

    @abstractmethod
    def _notes(self) -> list[str]:
        """Warnings about the data, and about steps that failed."""

    def _own_fields(self) -> dict[str, Any]:
        return {}

    def _rough_masses(self) -> Array:
        return np.ones(len(self.names))

    @property
    def law(self) -> sympy.Expr | None:
        """The force in m1, m2 and r, positive when it attracts; None if no formula fits."""
        return self.conclusion.force.law if self.conclusion else None

    @property
    def message(self) -> str:
        """Why there is no law; empty if there is one."""
        if self.conclusion:
            return ""
        if self.typed:
            best = f"At its best it is F = {rounded(self.typed.law, 4)}."
            return " ".join(["The law that you gave does not fit.", best, *self._compared()])
        return self._diagnosis()

    @property
    def candidates(self) -> list[Ranked]:
        """The formulas that were fitted, the chosen or typed one first."""
        return self.typed.candidates if self.typed else self._ranking()

    @property
    def law_in_input_units(self) -> sympy.Expr | None:
        """The law with lengths and times in the table's own units."""
        length, time = (unit.size for unit in self.input_units)
        if self.law is None or length == time == 1:
            return self.law
        return self.law.xreplace({R: length * R}) * (time**2 / length)

    @property
    def exponent(self) -> dict[str, Any] | None:
        """The `value` and `sigma` of the power of r, unrounded; None if the law is no power."""
        return (
            self.conclusion and self.conclusion.exponent and self.conclusion.exponent.record()
        ) or None

    @property
    def gm(self) -> dict[str, Any] | None:
        """The `value` and `sigma` of G times the mass of a pair under an inverse square."""
        return (self.conclusion and self.conclusion.gm and self.conclusion.gm.record()) or None

    @property
    def constants(self) -> "pd.DataFrame":
        """The `value` and `sigma` of each constant of the law; NaN for no bound."""
        return as_table(self._constant_records(), "constant")

    @property
    def correlations(self) -> "pd.DataFrame":
        """The correlation between the errors of each two constants."""
        import pandas as pd

        return pd.DataFrame(self.to_json()["correlations"])

    @property
    def open_parts(self) -> list[str]:
        """Which of "masses" and "distance" the data leave open in the law."""
        return self.conclusion.open_parts if self.conclusion else []

    @cached_property
    def mass_records(self) -> dict[str, dict[str, Any]]:
        """Each body's `ratio` to the heaviest, its `sigma`, and whether it is `determined`."""
        found = self.conclusion
        ratios = found.force.masses if found else self._rough_masses()
        sigmas = found.mass_sigmas if found else np.full(len(ratios), np.inf)
        return {
            # A sigma near the heaviest body's mass bounds nothing: either might be the heavier.
            name: {
                "ratio": float(ratio),
                "sigma": float(sigma) if sigma < 1 / 3 else None,
                "determined": bool(sigma < DETERMINED_BELOW * ratio),
            }
            for name, ratio, sigma in zip(self.names, ratios, sigmas, strict=True)
        }

    @property
    def masses(self) -> "pd.DataFrame":
        """`mass_records` as a table, heaviest first. A sigma is NaN where there is no bound."""
        return mass_table(self.mass_records)

    @property
    def reference_body(self) -> str:
        return max(self.names, key=lambda name: self.mass_records[name]["ratio"])

    @cached_property
    def warnings(self) -> list[str]:
        """Everything that limits the result, in plain sentences."""
        notes = [*self._notes(), *(OPEN_PARTS[part] for part in self.open_parts)]
        if not self.conclusion:
            return notes
        own = split_law(self.law)[0]
        others = [law for law in self.conclusion.rivals if split_law(law)[0] == own]
        others = [law for law in others if not self._is_law_respelled(law)]
        rivals = [f"Another formula fits as well: {rounded(law, 4)}" for law in others[:2]]
        return notes + self.conclusion.notes + rivals

    def predict(self, times: Any) -> "pd.DataFrame":
        """Where the bodies are at any `times`, as a table like the input and in its units.

        Times are numbers on the table's own clock, or dates if it had dates. For example,
        `result.predict([10.0, 10.5])`.
        """
        if not self.conclusion:
            raise InputError("No law was found, so there is nothing to predict with.")
        return forecast.predict(self._forecast(self.conclusion), times)

    def findings(self) -> list[str]:
        """A few sentences on the result, all but the formula itself."""
        found = self.conclusion
        if not (found and self.distance_range):
            return [self._details()[-1], self.message]
        (length, time), (own_length, own_time) = self.units, self.input_units
        near, far = self.distance_range
        named = f" In {length.name} and {time.name}." * bool(length.name and time.name)
        measured = f"measured from r = {near:.3g} to {far:.3g} {length.name}".strip()
        lines = [f"Positive attracts; {measured}.{named}"]
        if self.law_in_input_units is not self.law:
            law = rounded(self.law_in_input_units, 6)
            lines.append(f"In {own_length.name} and {own_time.name}: F = {law}.")
        if found.exponent and found.exponent.sigma < np.inf:
            lines.append(f"Exponent of r, fitted freely: {found.exponent}.")
        if found.gm:
            unit = f" {length.name}³/{time.name}²" * bool(named)
            lines.append(f"GM of the two together: {found.gm}{unit}.")
        if self.typed:
            lines += self._typed_constants() + self._compared()
        if self.chi_squared:
            lines.append("χ² = {chi2:.0f} on {dof} degrees of freedom.".format(**self.chi_squared))
        known = {name: e for name, e in self.holdout_error.items() if e is not None}
        if errors := ", ".join(f"{name} {100 * e:.2g}%" for name, e in known.items()):
            lines.append(f"Hold-out error: {errors}.")
        return lines + self._details()

    def _is_law_respelled(self, other: sympy.Expr) -> bool:
        """Whether a formula has the law's values, even far outside the distances measured."""
        assert self.distance_range
        r = np.geomspace(self.distance_range[0] / 10, self.distance_range[1] * 10, 9)
        own, theirs = (FormulaForce(law, r).force(r**0, r**0, r) for law in (self.law, other))
        return bool(np.mean(np.isclose(own, theirs, rtol=0.01, atol=0)) > 0.8)  # It may cross zero.

    def _constant_records(self) -> dict[str, dict[str, Any]]:
        if not (found := self.conclusion):
            return {}
        records = {name: value.record() for name, value in found.constants.items()}
        for name, limit in upper_limits(found.formula, found.constants).items():
            records[name]["upper_limit"] = limit if limit < np.inf else None
        held = self.typed.held if self.typed else {}
        return records | {name: {"value": value, "sigma": None} for name, value in held.items()}

    def _typed_constants(self) -> list[str]:
        assert self.conclusion and self.typed
        constants, held = self.conclusion.constants, self.typed.held
        limits, names = upper_limits(self.conclusion.formula, constants), list(constants)
        at = ", ".join(f"{name} = {value:g}" for name, value in held.items())
        lines = [
            f"{name} = {constants[name]}"
            + (f": not detected, so |{name}| < {limits[name]:.2g} (95%)" if is_limited else "")
            + f", with {at} held" * bool(at and is_limited)
            + "."
            for name in names
            for is_limited in [limits.get(name, np.inf) < np.inf]
        ]
        pairs = [
            f"{names[i]} and {names[j]} {self.conclusion.correlations[i, j]:+.3f}"
            for i, j in zip(*np.triu_indices(len(names), 1), strict=True)
        ]
        return lines + [f"Correlations: {', '.join(pairs)}."] * bool(pairs)

    def _compared(self) -> list[str]:
        """The typed law's score beside that of the search's best."""
        return [
            f"The search's best formula, {rounded(rival.formula, 4)}, scores "
            f"{abs(rival.score):.1f} nats {'better' if rival.score < 0 else 'worse'}"
            f"{', which is a tie' * (abs(rival.score) < TIED_WITHIN)}."
            for rival in self.candidates[1:2]
        ]

    def summary(self) -> str:
        """The formula and `findings`, as plain text."""
        law = [] if self.law is None else [f"F = {rounded(self.law, 6)}"]
        return "\n".join(law + self.findings())

    def to_json(self) -> dict[str, Any]:
        """The contents of `result.json`."""
        found, (length, time) = self.conclusion, self.units
        constants, rows = (found.constants, found.correlations.tolist()) if found else ({}, [])
        return {
            "format": FORMAT,
            "law": None if self.law is None else str(self.law),
            "template": str(found.formula.template) if found else None,
            "constants": self._constant_records(),
            "correlations": {
                name: dict(zip(constants, row, strict=True))
                for name, row in zip(constants, rows, strict=True)
            },
            "exponent": self.exponent,
            "gm": self.gm,
            "distance_pc": None,
            "reference_body": self.reference_body,
            "masses": self.mass_records,
            "holdout_error": self.holdout_error,
            **self.chi_squared,
            "units": {"length": length.name, "time": time.name} if length.name else None,
            "r_range": self.distance_range,
            "open": self.open_parts,
            "left_out": [],
            "candidates": [
                row._asdict() | {"formula": str(row.formula)} for row in self.candidates
            ],
            **self._own_fields(),
            "forecast": self._forecast(found) if found else None,
            "message": self.message,
            "warnings": self.warnings,
            "engine": self.engine,
            "seed": self.seed,
        }

    def __repr__(self) -> str:
        return self.summary()

    def _repr_markdown_(self) -> str:
        law = [] if self.law is None else [f"$$F = {latex(self.law, 6)}$$"]
        lines = self.findings() + [f"Warning: {note}" for note in self.warnings]
        lines = [textwrap.fill(line, 80, subsequent_indent="  ") for line in lines]
        # As a code block, in which a body's name cannot be taken for markup.
        return "\n\n".join([*law, textwrap.indent("\n".join(lines), " " * 4)])
