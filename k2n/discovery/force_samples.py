"""Tables of forces for a search: measured, read off a free curve, or a network's messages."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.discovery.fit import LawFit, Model
from k2n.discovery.pair_regression import Pulls
from k2n.dynamics.forces import MATTERS_ABOVE, FormulaForce
from k2n.dynamics.laws import Curve

if TYPE_CHECKING:
    import pandas as pd

ROWS = 300


class Forces(NamedTuple):
    """Estimates of the force on the bodies `first` from the bodies `second`, `r` away."""

    first: Array
    second: Array
    r: Array
    force: Array
    size: Array
    """The scale on which to judge each force."""
    masses: Array
    source: str

    @property
    def inputs(self) -> dict[str, Array]:
        return {"m1": self.masses[self.first], "m2": self.masses[self.second], "r": self.r}

    def values(self, law: sympy.Expr) -> Array:
        """A formula's value on each row."""
        return FormulaForce(law, self.masses).force(*self.inputs.values())


def local_sizes(values: Array) -> Array:
    """|values|, but never far below their median if they change sign.

    A relative error means nothing where a force passes through zero.
    """
    if min(np.sum(values < 0), np.sum(values > 0)) <= 0.03 * len(values):
        return np.abs(values)
    return np.hypot(values, np.median(np.abs(values)))


def measured_forces(pulls: Pulls, masses: Array, seed: int = 0) -> Forces:
    """The measured pulls that matter, between bodies of known mass, as forces."""
    sizes = np.where(pulls.is_measured, np.abs(pulls.values), 0.0)
    matters = sizes > MATTERS_ABOVE * sizes.max(axis=2, keepdims=True)
    # Each edge counts both ways round, so the search sees that the force is symmetric.
    matters = (matters | matters.swapaxes(1, 2)) & pulls.is_measured
    matters &= np.isfinite(masses * masses[:, None])
    at, first, second = np.random.default_rng(seed).permutation(np.argwhere(matters))[:ROWS].T
    r, forces = pulls.distances[at, first, second], masses[first] * pulls.values[at, first, second]
    return Forces(first, second, r, forces, local_sizes(forces), masses, "measured")


def curve_forces(fit: LawFit[Curve], seed: int = 0) -> Forces:
    """A free curve's force, at distances where it carries a fair share of some acceleration."""
    pulls = np.abs(Model(fit.law, fit.seen, fit.reference).pulls(fit.estimate.values))
    pulls *= 1 - np.eye(len(fit.masses))
    shares = (pulls / (pulls.max(axis=2, keepdims=True) + 1e-300)).mean(axis=0)
    shares[~fit.seen.data.trusted] = 0.0
    rng = np.random.default_rng(seed)
    first, second = rng.choice(np.argwhere(shares > min(MATTERS_ABOVE, shares.max() / 2)), ROWS).T
    r = fit.seen.geometry[0][rng.integers(len(pulls), size=ROWS), first, second]
    basis, terms = fit.law.basis(r), len(fit.constants)
    radial = basis @ fit.constants
    # Where the curve is less certain than usual, it counts for less.
    variance = np.abs(np.sum(basis @ fit.estimate.covariance[:terms, :terms] * basis, axis=1))
    sizes = np.hypot(local_sizes(radial), np.sqrt(variance / np.median(variance / radial**2)))
    masses = fit.masses / fit.masses.max()
    factor = FormulaForce(fit.law.factor, masses).force(fit.masses[first], fit.masses[second], r)
    factor = factor / fit.masses.max()
    return Forces(first, second, r, factor * radial, factor * sizes, masses, "free curve")


def radial_forces(messages: "pd.DataFrame", masses: Array) -> Forces:
    """The part of each message that lies along the separation."""
    along = sum(messages[f"f{axis}"] * messages[axis] for axis in "xyz") / messages["r"]
    first, second, r = (messages[name].to_numpy() for name in ("first", "second", "r"))
    force = along.to_numpy()
    return Forces(first, second, r, force, local_sizes(force), masses, "network")
