"""Findings set against JPL's masses. Bodies that have no published mass compare as NaN."""

from collections.abc import Sequence

import numpy as np

from k2n.arrays import Array
from k2n.dynamics.forces import M1, M2, FormulaForce, R
from k2n.reference.solar_system import GM_KM3_S2, MASS_RATIOS


def true_ratios(names: Sequence[str]) -> Array:
    """Each body's mass as a ratio to the Sun's."""
    return np.array([MASS_RATIOS.get(name, np.nan) for name in names])


def newton(names: Sequence[str]) -> FormulaForce:
    """Newton's law with JPL's masses, in km and s. A body with none weighs next to nothing."""
    masses = np.nan_to_num(true_ratios(names), nan=1e-20)
    return FormulaForce(GM_KM3_S2["sun"] * M1 * M2 / R**2, masses)


def _over_true(names: Sequence[str], masses: Array) -> Array:
    """Mass / true mass, each as a ratio to the heaviest body, which itself gets NaN."""
    true = true_ratios(names)
    ratios, heaviest = np.asarray(masses) / true, np.nanargmax(true)
    return np.where(np.arange(len(names)) == heaviest, np.nan, ratios / ratios[heaviest])


def mass_errors(names: Sequence[str], masses: Array) -> Array:
    """The relative error of each mass. A linear fit may give a negative one, and that counts."""
    return np.abs(_over_true(names, masses) - 1)


def decades_off(names: Sequence[str], masses: Array) -> float:
    """The median error of the masses, in powers of ten."""
    return float(np.nanmedian(np.abs(np.log10(_over_true(names, masses)))))
