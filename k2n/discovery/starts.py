"""The list of starts: a free curve for each function of the masses, from each guess at them."""

from itertools import product
from typing import NamedTuple

import numpy as np
import sympy
from scipy.optimize import minimize_scalar, nnls

from k2n.arrays import Array, body_rms, rms
from k2n.discovery.fit import LawFit, Model
from k2n.discovery.force_samples import Forces, measured_forces
from k2n.discovery.frames import Observations, anchored
from k2n.discovery.laws import MASS_FACTORS
from k2n.discovery.pair_regression import Pulls
from k2n.discovery.selection import better_frame, rank
from k2n.dynamics.forces import M1, M2
from k2n.dynamics.laws import CURVE_TERMS, LIGHTEST, Curve

POWERS = np.linspace(-4.9, 2.3, 19)
# Relative errors below which a body gains nothing more. The first keeps the scan's minimum wide,
# and the second makes it sharp.
SCAN_FLOORS = np.array([[0.05], [1e-3]])
FACTOR_POWERS = [sympy.Rational(halves, 2) for halves in (0, 2, 1, -2, -1, 4)]
WORTH_FITTING = 5.0  # Times the error of the best start.


class PowerScan(NamedTuple):
    """The pull ±s·r^`power` that fits best, with a free strength s for each body that pulls."""

    power: float
    masses: Array
    """The strengths, as ratios to the greatest."""
    error: float
    residuals: Array
    """(snapshots, all bodies, dimensions) in the table's own frame."""


class Start(NamedTuple):
    """The frame that fits best, with its power scan and its free curves, best first."""

    seen: Observations
    scan: PowerScan
    curves: list[LawFit]


def best_start(frames: list[Observations], pulls: Pulls, reaction_masses: Array) -> Start:
    """Fit free curves in each frame, and keep the frame in which they fit best."""
    guesses = []
    if np.isfinite(reaction_masses).all():
        measured = measured_factor(measured_forces(pulls, reaction_masses))
        factors = dict.fromkeys([*MASS_FACTORS, measured])
        guesses = [(factor, reaction_masses) for factor in factors]
    starts = []
    for seen in frames:
        scan = scan_powers(seen)
        # A better anchor is one whose own acceleration the scan can explain.
        better = anchored(seen.data, scan.residuals)
        if better and seen.anchor not in (None, better.anchor):
            seen, scan = better, scan_powers(better)
        starts.append(Start(seen, scan, fit_curves(seen, scan, guesses)))
    best = better_frame([start.curves[0] for start in starts])
    return next(start for start in starts if start.seen is best.seen)


def scan_powers(seen: Observations) -> PowerScan:
    """Try every power of distance. The strengths enter linearly, so this needs no start."""
    distances, directions = seen.geometry
    log_r, weights = np.log(distances / np.median(distances)), _relative_weights(seen)

    def scan(power: float) -> PowerScan:
        columns = (directions * np.exp(power * log_r)[..., None]).swapaxes(2, 3)
        rows = seen.seen(np.concatenate([columns, seen.data.accelerations[..., None]], axis=-1))
        rows *= weights[..., None] / np.sqrt(len(distances))
        rows = rows.swapaxes(0, 1).reshape(len(seen.bodies), -1, rows.shape[-1])
        errors = np.ones((1, len(rows)))
        for _ in range(3):  # A body that no power suits loses its say.
            signed = _one_signed_fit(np.concatenate(rows / errors[0, :, None, None]), seen.anchor)
            errors = np.hypot(np.linalg.norm(rows @ np.append(signed, -1.0), axis=1), SCAN_FLOORS)
        masses = np.maximum(np.abs(signed) / (np.abs(signed).max() + 1e-300), LIGHTEST)
        residuals = seen.data.accelerations - columns @ signed
        return PowerScan(power, masses / masses.max(), float(np.log(errors).mean()), residuals)

    best, step = min(map(scan, POWERS), key=lambda found: found.error).power, POWERS[1] - POWERS[0]
    bounds, options = (best - step, best + step), {"xatol": 1e-3}
    return scan(minimize_scalar(lambda p: scan(p).error, bounds=bounds, options=options).x)


def _one_signed_fit(rows: Array, favoured: int | None) -> Array:
    """Least squares for the last column, with all coefficients positive or all negative.

    Where columns are alike, as for two bodies seen from one of them, the `favoured` one takes all.
    """
    gram = rows.T @ rows
    norms = np.sqrt(np.diag(gram)) + 1e-150
    ridge = np.diag(np.where(np.arange(len(gram)) == favoured, 1e-13, 1e-10))
    triangle = np.linalg.cholesky(gram / np.outer(norms, norms) + ridge).T
    fits = [(nnls(triangle[:, :-1], s * triangle[:, -1], maxiter=9999), s) for s in (1, -1)]
    (coefficients, _), sign = min(fits, key=lambda fit: fit[0][1])
    return sign * coefficients * norms[-1] / norms[:-1]


def measured_factor(forces: Forces) -> sympy.Expr:
    """The factor (m1·m2)^p·(m1 + m2)^q that best leaves the measured forces one curve in r."""
    m1, m2, r = forces.inputs.values()
    basis, target = Curve(M1 * M2, 0.0, r).basis(r)[:, :8], forces.force / forces.size

    def misfit(powers: tuple[float, float]) -> float:
        p, q = map(float, powers)
        design = basis * ((m1 * m2) ** p * (m1 + m2) ** q / forces.size)[:, None]
        residuals = design @ np.linalg.lstsq(design, target, rcond=None)[0] - target
        return round(float(rms(residuals)), 3)

    p, q = min(product(FACTOR_POWERS, repeat=2), key=misfit)
    return (M1 * M2) ** p * (M1 + M2) ** q


def fit_curves(
    seen: Observations, scan: PowerScan, guesses: list[tuple[sympy.Expr, Array]]
) -> list[LawFit]:
    """Free curves, from the starts that promise most: at most one for each mass factor.

    The starts are the scan's strengths as masses, equal masses, and the `guesses` of a factor
    with masses.
    """
    starts = [(M1 * M2, scan.masses), *guesses]
    starts += [(factor, np.ones(len(scan.masses))) for factor in MASS_FACTORS]
    weights, ranked = _relative_weights(seen), []
    target = weights * seen.accelerations
    for factor, masses in starts:  # At given masses the curve is a linear fit.
        curve, reference = Curve(factor, scan.power, seen.geometry[0]), int(masses.argmax())
        values = np.append(np.zeros(CURVE_TERMS), np.delete(masses, reference))
        design = Model(curve, seen, reference).jacobian(values)[..., :CURVE_TERMS]
        design = (design * weights[..., None]).reshape(target.size, -1)
        series = np.linalg.lstsq(design, target.ravel(), rcond=1e-9)[0]
        error = _typical(target - (design @ series).reshape(target.shape))
        ranked.append((error, curve, series, masses))
    ranked.sort(key=lambda start: start[0])
    fits: dict[sympy.Expr, LawFit] = {}
    for error, curve, series, masses in ranked:
        if curve.factor not in fits and error <= WORTH_FITTING * ranked[0][0]:
            fits[curve.factor] = Model(curve, seen, int(masses.argmax())).fit(series, masses)
    return [entry.fit for entry in rank(list(fits.values()))]


def _relative_weights(seen: Observations) -> Array:
    """(snapshots, bodies, 1) weights under which every body has an equal say."""
    sizes = np.linalg.norm(seen.accelerations, axis=-1, keepdims=True)
    return 1 / (np.hypot(sizes, np.median(sizes, axis=0)) + 1e-300)


def _typical(residuals: Array) -> float:
    return float(np.exp(np.log(body_rms(residuals) + 1e-9).mean()))
