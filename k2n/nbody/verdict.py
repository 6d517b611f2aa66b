"""What the data settle and what they leave open: the law, each part of it, and each mass."""

from collections.abc import Sequence

import numpy as np
import sympy

from k2n.arrays import Array, body_rms
from k2n.data.trajectories import Trajectories
from k2n.nbody.forces import PairForce, separations
from k2n.nbody.pulls import Pulls, snapshot_weights
from k2n.nbody.refit import Refit, free_exponents
from k2n.nbody.trials import split_law

MISFIT_LIMIT = 0.02
HOPELESS = 0.3
WELL_ABOVE = 3.0
DETERMINED_BELOW = 0.025
NOISE_COHERENCE = 0.1
FINEST_DISTANCE_STEP = 0.005


def relative_noise(data: Trajectories) -> Array:
    """Each body's noise as a share of its acceleration; NaN where that is left out."""
    return data.noise / np.where(data.trusted, body_rms(data.accelerations), np.nan)


def is_misfit(errors: Array | float, noise: Array | float) -> Array:
    """Whether a relative error is both large and more than noise can excuse."""
    return np.asarray(errors > np.clip(WELL_ABOVE * noise, MISFIT_LIMIT, HOPELESS))


def law_holds(fit: Refit, holdout_errors: Array, data: Trajectories) -> bool:
    """Whether the typical body follows the law, in training and on the hold-out."""
    before, after = (np.nanmedian(relative_noise(part)) for part in data.split())
    limit = max(MISFIT_LIMIT, WELL_ABOVE * after)  # Bodies that part may end up lost in noise.
    return not is_misfit(np.nanmedian(fit.errors), before) and np.nanmedian(holdout_errors) <= limit


def unexplained_bodies(fit: Refit, data: Trajectories) -> Array:
    """Bodies whose motion a law misses, though it holds for most."""
    stands_out = fit.errors > 10 * np.nanmedian(fit.errors)
    return stands_out & is_misfit(fit.errors, relative_noise(data))


def mass_uncertainties(fit: Refit, data: Trajectories, rivals: Sequence[Refit] = ()) -> Array:
    """Relative uncertainty of each mass ratio, allowing for what the law gets wrong.

    Residuals that are not noise do not average away, so four things join the statistical error:
    the law's misfit on the body and on the reference body; a share of the worst that the misfit
    could do, so that a mass resting on effects below it is undetermined; the same for errors of
    differentiation; and the disagreement with `rivals`, other laws that fit as well.
    """
    reference = fit.masses.argmax()
    typical = np.nanmedian(fit.errors)
    own = np.fmax(fit.errors, typical)
    terms = [
        fit.mass_sigmas,
        np.minimum(own, MISFIT_LIMIT / 2) + _beyond_noise(own, data),
        np.full(len(own), min(own[reference], MISFIT_LIMIT / 2)),
        fit.leverage @ np.nan_to_num(fit.errors) * DETERMINED_BELOW,
        fit.leverage @ np.nan_to_num(relative_noise(data)) * NOISE_COHERENCE,
        *(np.log(rival.masses / rival.masses[reference] / fit.masses) for rival in rivals),
        _is_too_quick(fit.model, data).astype(float),
    ]
    sigmas = np.linalg.norm(terms, axis=0)
    sigmas[reference] = 0.0
    return sigmas


def _beyond_noise(errors: Array, data: Trajectories) -> Array:
    excuse = np.fmax(WELL_ABOVE * relative_noise(data), MISFIT_LIMIT / 2)
    return np.maximum(errors - excuse, 0.0)


def _is_too_quick(model: PairForce, data: Trajectories) -> Array:
    """Bodies left out that circle faster than any motion the data were seen to resolve.

    Their pull on others is then blurred or aliased too, and mimics a different mass.
    """
    distances, _ = separations(data.sample(50).positions)
    pulls = np.abs(model.pulls(distances))
    rates = np.median(np.sqrt((pulls + pulls.swapaxes(1, 2)) / distances), axis=0)
    rate = rates[np.arange(len(rates)), np.median(pulls, axis=0).argmax(axis=1)]
    return ~data.trusted & (rate > 1.2 * rate[data.trusted].max())


def is_distance_open(fit: Refit, pulls: Pulls) -> bool:
    """Whether pulls were measured at too few distances to test the law's dependence on r."""
    step = max(FINEST_DISTANCE_STEP, 5 * np.nanmedian(fit.errors))
    distinct, last = 0, -np.inf
    for log_r in np.sort(np.log(pulls.distances[pulls.is_measured])):
        if log_r - last > step:
            distinct, last = distinct + 1, log_r
    _, radial = split_law(free_exponents(fit.law))
    return distinct <= max(2, 1 + len(radial.atoms(sympy.Float)))


def describe_failure(pulls: Pulls, data: Trajectories) -> str:
    """What the motion shows, where no formula fits it."""
    left = float(np.nanmedian(pulls.unexplained))
    if not is_misfit(left, np.nanmedian(relative_noise(data))) and pulls.is_measured.any():
        return (
            f"Pulls along the separations, free for each pair, explain all but {left:.1%} of the "
            "motion, but no one short formula in the masses and the distance gives them."
        )
    seen = (
        f"Even free pulls along the separations leave {min(left, 1):.0%} of the motion unexplained"
    )
    residuals = (pulls.residuals * snapshot_weights(data.accelerations))[:, data.trusted]
    velocities = data.velocities[:, data.trusted]
    along = np.einsum("tnd,tnd->n", residuals, velocities) / len(data)
    with np.errstate(all="ignore"):
        alignment = np.nanmedian(along / (body_rms(residuals) * body_rms(velocities)))
    if alignment < -0.4:
        return f"{seen}, and what is left opposes the velocities, as drag would."
    if left > 0.8:
        return f"{seen}: the bodies do not appear to act on one another, or noise hides it."
    return f"{seen}. A heavy body may be missing, or a force may act that is not between pairs."
