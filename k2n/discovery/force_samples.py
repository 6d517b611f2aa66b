"""Tables of forces for a search: measured, read off a free curve, or a network's messages."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import sympy

from k2n.arrays import Array
from k2n.discovery.fit import LawFit
from k2n.discovery.pair_regression import Pulls
from k2n.dynamics.forces import MATTERS_ABOVE, FormulaForce, PairForce
from k2n.dynamics.laws import Curve, LawForce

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
    acting = fit.seen.data.trusted[:, None] & ~np.eye(len(fit.masses), dtype=bool)
    force = LawForce(fit.law, fit.constants, fit.masses)
    return sampled_curve(force, fit.estimate.covariance, fit.seen.geometry[0], acting, seed)


def felt_pairs(
    force: PairForce, distances: Array, acting: Array, seed: int = 0
) -> tuple[Array, Array, Array]:
    """Random bodies i and j of those `acting`, where j's pull on i matters, and their distances."""
    pulls = np.abs(force.pulls(distances)) * acting
    shares = (pulls / (pulls.max(axis=2, keepdims=True) + 1e-300)).mean(axis=0)
    rng = np.random.default_rng(seed)
    first, second = rng.choice(np.argwhere(shares > min(MATTERS_ABOVE, shares.max() / 2)), ROWS).T
    return first, second, distances[rng.integers(len(pulls), size=ROWS), first, second]


def sampled_force(force: PairForce, distances: Array, acting: Array) -> Forces:
    """A formula's force on the `felt_pairs`."""
    first, second, r = felt_pairs(force, distances, acting)
    values = force.force(force.masses[first], force.masses[second], r)
    return Forces(first, second, r, values, local_sizes(values), force.masses, "formula")


def sampled_curve(
    curve: LawForce, covariance: Array, distances: Array, acting: Array, seed: int = 0
) -> Forces:
    """A free curve's force on the pairs `acting` (i, j), at some of their `distances` (t, i, j).

    The first rows of `covariance` are those of the curve's coefficients.
    """
    assert isinstance(curve.law, Curve)
    first, second, r = felt_pairs(curve, distances, acting, seed)
    basis, terms = curve.law.basis(r), len(curve.constants)
    radial = basis @ curve.constants
    # Where the curve is less certain than usual, it counts for less.
    variance = np.abs(np.sum(basis @ covariance[:terms, :terms] * basis, axis=1))
    sizes = np.hypot(local_sizes(radial), np.sqrt(variance / np.median(variance / radial**2)))
    masses, unit = curve.masses / curve.masses.max(), curve.masses.max()
    m1, m2 = curve.masses[[first, second]]
    factor = FormulaForce(curve.law.factor, masses).force(m1, m2, r) / unit
    return Forces(first, second, r, factor * radial, factor * sizes, masses, "free curve")


def radial_forces(messages: "pd.DataFrame", masses: Array) -> Forces:
    """The part of each message that lies along the separation."""
    along = sum(messages[f"f{axis}"] * messages[axis] for axis in "xyz") / messages["r"]
    first, second, r = (messages[name].to_numpy() for name in ("first", "second", "r"))
    force = along.to_numpy()
    return Forces(first, second, r, force, local_sizes(force), masses, "network")
