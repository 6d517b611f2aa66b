"""From Kepler to Newton: laws of motion rediscovered from data.

The verbs load on first use, so that ``import k2n`` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from k2n.errors import InputError

if TYPE_CHECKING:
    from k2n.data.export import ephemeris
    from k2n.discovery.discover import discover
    from k2n.perturbations.hidden_search import find_hidden_body
    from k2n.saved import load
    from k2n.tabular.fit import fit

__all__ = ["InputError", "discover", "ephemeris", "find_hidden_body", "fit", "load"]

_VERB_MODULES = {
    "discover": "k2n.discovery.discover",
    "ephemeris": "k2n.data.export",
    "find_hidden_body": "k2n.perturbations.hidden_search",
    "fit": "k2n.tabular.fit",
    "load": "k2n.saved",
}


def __getattr__(name: str) -> Any:
    if name not in _VERB_MODULES:
        raise AttributeError(f"module 'k2n' has no attribute {name!r}")
    return getattr(import_module(_VERB_MODULES[name]), name)
