"""Findings set against JPL's masses. Bodies that have no published mass compare as NaN."""

from collections.abc import Sequence

import numpy as np

from k2n.arrays import Array
from k2n.reference.solar_system import MASS_RATIOS


def true_ratios(names: Sequence[str]) -> Array:
    """Each body's mass as a ratio to the Sun's."""
    return np.array([MASS_RATIOS.get(name, np.nan) for name in names])


def mass_errors(names: Sequence[str], masses: Array) -> Array:
    """Relative error of each mass, as a ratio to the heaviest known body, which itself gets NaN."""
    true = true_ratios(names)
    heaviest = np.nanargmax(true)
    errors = np.abs(masses / masses[heaviest] / (true / true[heaviest]) - 1)
    errors[heaviest] = np.nan
    return errors


def decades_off(names: Sequence[str], masses: Array) -> float:
    """The median of |log10(mass / true mass)|, with ratios taken as in `mass_errors`."""
    true = true_ratios(names)
    logs = np.log10(masses / true)
    heaviest = np.nanargmax(true)
    return float(np.nanmedian(np.abs(np.delete(logs, heaviest) - logs[heaviest])))
