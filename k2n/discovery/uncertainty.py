"""Error bars of a fitted law's constants and masses, allowing for what the law gets wrong."""

import numpy as np
from scipy.special import exprel

from k2n.arrays import Array, body_rms, rms
from k2n.discovery.fit import NOISE_UNDERESTIMATE, SHARED_AT_MOST, LawFit, Model
from k2n.discovery.selection import POINT_MASS_TOLERANCE, independent_samples
from k2n.discovery.verdict import MISFIT_LIMIT, UNEXPLAINED_ABOVE, relative_noise
from k2n.stats.covariance import correlated_variances, sensitivities
from k2n.stats.least_squares import Estimate
from k2n.stats.score import DISCREPANCY_SAMPLES

# On a nearly circular orbit an error in the force is mostly absorbed by a mass, and leaves a
# residual that is this many times smaller.
HIDDEN_PER_VISIBLE = 30.0
HIDDEN_COMPANIONS = 0.01


def standard_errors(fit: LawFit) -> tuple[Array, Array]:
    """The sigma of each of `fit.constants` as fitted, and of each mass; infinite for no bound.

    Variances add up: that of the residuals, as they are correlated in time; those of errors in the
    forces, which the fit has absorbed; for exponents, that of a flattening too slight to see; and
    for masses, that of unseen bodies close to a seen one.
    """
    estimate, model = fit.estimate, Model(fit.law, fit.seen, fit.reference)
    jacobian = model.jacobian(estimate.values)
    sensitivity = sensitivities(estimate, jacobian)
    pulls = model.pulls(estimate.values) * (1 - np.eye(len(fit.masses)))
    variances = correlated_variances(sensitivity, estimate.residuals)
    is_mass = np.arange(len(variances)) >= len(fit.constants)
    variances = np.maximum(variances, _with_steady_pulls(estimate, jacobian) * is_mass)
    shares, log_r = _pair_discrepancy(fit), np.log(fit.seen.geometry[0])
    # The error may also rise or fall over the distances that the pair covers.
    tilts = (
        np.minimum(shares, MISFIT_LIMIT)
        / 10
        * (log_r - log_r.mean(axis=0))
        / (log_r.std(axis=0) + 1e-12)
    )
    for errors in (shares, tilts):
        shifts = _shifts(fit, sensitivity, errors * pulls)
        variances += np.square(shifts + shifts.swapaxes(0, 1)).sum(axis=(0, 1)) / 2
    # And a part of what one body's residuals show may lie hidden along its own acceleration.
    own = fit.seen.spread(fit.discrepancy, 0.0)[:, None] * pulls
    variances += np.square(_shifts(fit, sensitivity, own).sum(axis=1)).sum(0) / DISCREPANCY_SAMPLES
    constants, masses = np.split(np.sqrt(variances), [len(fit.constants)])
    if fit.law.is_exponent.any():
        shifts = _shifts(fit, sensitivity, _unseen_flattening(fit)[:, None] * pulls).sum(axis=1)
        mimicked = np.linalg.norm(shifts[:, : len(constants)], axis=0)
        constants = np.hypot(constants, mimicked * fit.law.is_exponent)

    companions = unseen_companions(fit)
    companions = np.hypot(companions, companions[fit.reference])
    masses = np.hypot(np.insert(masses, fit.reference, 0.0), fit.masses * companions)
    # An uncertain exponent scales masses by a factor, so three sigmas reach further than they seem.
    reach = constants[fit.law.is_exponent].max(initial=0) * np.ptp(log_r)
    with np.errstate(all="ignore"):
        masses *= exprel(3 * np.minimum(reach, masses / fit.masses).clip(max=200))
    masses[fit.reference] = 0.0
    return constants, masses


def _with_steady_pulls(estimate: Estimate, jacobian: Array) -> Array:
    """Each value's squared error, were every body free to feel a steady pull from an unseen one.

    Over a short span a slow body's pull is steady too, and would take the credit.
    """
    weights = estimate.noise.weights(estimate.residuals)
    means = np.einsum("tb,tbdv->bdv", weights / weights.sum(axis=0), jacobian)
    sensitivity = sensitivities(estimate, jacobian - means)
    shifts = np.einsum("tbdv,tbd->v", sensitivity, estimate.residuals)
    return shifts**2 + correlated_variances(sensitivity, estimate.residuals)


def _shifts(fit: LawFit, sensitivity: Array, pulls: Array) -> Array:
    """(i, j, values) how far each value would move if the pull of j on i changed by `pulls`."""
    seen = fit.seen
    on_bodies = np.zeros((len(pulls), len(fit.masses), *sensitivity.shape[2:]))
    on_bodies[:, seen.bodies] = sensitivity
    if seen.anchor is not None:
        on_bodies[:, seen.anchor] = -sensitivity.sum(axis=1)
    vectors = (pulls[..., None] * seen.geometry[1]).transpose(1, 2, 0, 3)
    on_bodies = on_bodies.swapaxes(0, 1).reshape(len(vectors), -1, sensitivity.shape[-1])
    return vectors.reshape(*vectors.shape[:2], -1) @ on_bodies


def hidden_errors(fit: LawFit) -> Array:
    """The share by which the force on each fitted body may be off, by its residuals."""
    hidden = np.minimum(HIDDEN_PER_VISIBLE * _locked_share(fit) * fit.discrepancy, SHARED_AT_MOST)
    return np.max([hidden, fit.discrepancy, fit.shared_discrepancy], axis=0)


def _pair_discrepancy(fit: LawFit) -> Array:
    """(i, j) the share by which each pair's force may be off, by its bodies' residuals."""
    sizes, primaries = fit.pull_sizes, fit.primaries
    hidden = hidden_errors(fit)
    # An error in a force would show in each of its bodies, as far as that force rules the body.
    shares = sizes / (sizes.max(axis=1, keepdims=True) + 1e-300)
    bounds = fit.seen.spread(hidden, np.inf)[:, None] / (shares + 1e-100)
    own = fit.seen.spread(hidden, float(np.median(hidden)))
    discrepancy = np.minimum(np.minimum(bounds, bounds.T), np.maximum(own, own[:, None]))
    # A pair that circles faster than any that is resolved has a blurred force.
    rates = np.sqrt((sizes + sizes.T) / np.median(fit.seen.geometry[0], axis=0))
    trusted = np.flatnonzero(fit.seen.data.trusted)
    is_blurred = rates > 1.2 * rates[trusted, primaries[trusted]].max()
    is_blurred[np.ix_(trusted, trusted)] = False
    return np.where(is_blurred, 1.0, discrepancy)


def _locked_share(fit: LawFit) -> Array:
    """The share of each body's residual that its primary, were it no point, could have left.

    That part is out of the orbit's plane, or is radial and in step with the distance.
    """
    bodies, residuals = fit.seen.bodies, fit.estimate.residuals
    if fit.law.is_exponent.any():  # A free exponent absorbs that part, so all the rest stands in.
        return np.ones(len(bodies))
    r, toward = (part[:, bodies, fit.primaries[bodies]] for part in fit.seen.geometry)
    wave = (r - r.mean(axis=0)) / (r.std(axis=0) + 1e-300)
    in_step = np.einsum("tbd,tbd,tb->b", residuals, toward, wave) / len(r)
    normals = np.linalg.eigh(np.einsum("tbd,tbe->bde", toward, toward))[1][..., 0]
    across = rms(np.einsum("tbd,bd->tb", residuals, normals), axis=0) * (toward.shape[-1] == 3)
    return np.hypot(in_step, across) / (body_rms(residuals) + 1e-300)


def _unseen_flattening(fit: LawFit) -> Array:
    """The share by which each body's primary, being no point, may pull harder unnoticed.

    Between orbits that looks like another exponent. Within one it shows only as far as the
    distance varies, and noise may hide it there.
    """
    log_r = np.log(fit.seen.geometry[0][:, np.arange(len(fit.masses)), fit.primaries])
    unresolved = relative_noise(fit.seen) / np.sqrt(independent_samples(fit))
    unresolved = fit.seen.spread(unresolved, np.median(unresolved))
    return np.minimum(unresolved / (log_r.std(axis=0) + 1e-12), POINT_MASS_TOLERANCE)


def unseen_companions(fit: LawFit) -> Array:
    """The share of each fitted mass that may belong to unseen bodies near it.

    They would pull on the body itself at least as hard as, seen from afar, they pull on others.
    If most of its motion is unexplained, it may be a mere satellite of what is really pulling.
    """
    data, anchor = fit.seen.data, fit.seen.anchor
    predicted = fit.force.accelerations(data.positions, data.velocities)
    residuals, noise = data.accelerations - predicted, data.noise
    if anchor is not None:
        residuals, noise = residuals - residuals[:, [anchor]], np.hypot(noise, noise[anchor])
    excess = body_rms(residuals) ** 2 - NOISE_UNDERESTIMATE * noise**2 * data.trusted
    strongest = np.max([body_rms(predicted), body_rms(residuals), fit.pull_sizes.max(axis=0)], 0)
    shares = np.sqrt(excess.clip(0)) / (strongest + 1e-300)
    return np.where(shares > UNEXPLAINED_ABOVE, np.inf, np.minimum(shares, HIDDEN_COMPANIONS))
