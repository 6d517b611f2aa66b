"""Open the `result.json` of either command again."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from k2n.errors import InputError
from k2n.symbolic.constants import evaluate
from k2n.symbolic.parse import parse

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
FORMULAS = ("law", "formula", "best", "template")
# What a file of this format may lack, because k2n did not always write it.
OPTIONAL: dict[str, Any] = dict.fromkeys(
    ("exponent", "template", "chi2", "dof", "gm", "distance_pc")
)


class SavedResult:
    """A stored result. Each field of its `result.json` is an attribute.

    Formulas are SymPy expressions, and `masses` and `constants` are DataFrames.
    """

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        vars(self).update(OPTIONAL | fields)
        vars(self).update({name: parse(fields[name]) for name in FORMULAS if fields.get(name)})
        self.constants = as_table(fields.get("constants", {}), "constant")
        if "masses" in fields:
            self.masses = mass_table(fields["masses"])

    def predict(self, at: Any) -> Any:
        """As the fresh result does: from a table of inputs for a fit, at times for a discovery."""
        if "best" in self._fields:
            return evaluate(vars(self)["best"], {name: at[name] for name in self._fields["inputs"]})
        if not self._fields.get("forecast"):
            cause = (
                "It holds no orbits; run k2n discover again" if self._fields["law"] else "No law"
            )
            raise InputError(f"This result cannot predict. {cause}.")
        from k2n.orbits.forecast import predict  # The integrator is slow to load.

        return predict(self._fields["forecast"], at)

    def to_json(self) -> dict[str, Any]:
        """The contents of the file, as they are."""
        return self._fields

    def __repr__(self) -> str:
        found = self._fields.get("law") or self._fields.get("formula") or self._fields["message"]
        return f"SavedResult({found!r})"


def load(folder: str | Path) -> SavedResult:
    """The result that `k2n discover` or `k2n fit` wrote to `folder`; or name its `result.json`.

    Its formulas are read as mathematics, and never run. For example, `load("solar").masses`.
    """
    path = Path(folder, "result.json") if Path(folder).is_dir() else Path(folder)
    try:
        fields = json.loads(path.read_text(encoding="utf-8-sig"))
        if fields["format"] > FORMAT:
            raise InputError(f"{path} comes from a later version of k2n. Upgrade to open it.")
        if not fields.keys() & {"law", "formula"}:
            raise KeyError
        return SavedResult(fields)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (KeyError, TypeError, UnicodeError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged, or is no result of k2n.") from error


def mass_table(records: dict[str, dict[str, Any]]) -> "pd.DataFrame":
    """The bodies' masses as a table, heaviest first."""
    return as_table(records, "body").sort_values("ratio", ascending=False)


def as_table(records: dict[str, dict[str, Any]], index: str) -> "pd.DataFrame":
    """Records that each have a `sigma`, as a table with NaN for a null one."""
    import pandas as pd

    table = pd.DataFrame.from_dict(records, orient="index").rename_axis(index)
    return table.astype({"sigma": float}) if records else pd.DataFrame(columns=["value", "sigma"])
