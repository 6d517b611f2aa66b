"""Whether a fitted law holds, and if it does not, what the motion shows."""

from collections.abc import Sequence

import numpy as np

from k2n.arrays import Array, body_rms, rms
from k2n.discovery.fit import LawFit
from k2n.discovery.frames import Observations
from k2n.orbits.model import Orbits

MISFIT_LIMIT, UNEXPLAINED_ABOVE = 0.02, 0.3
BLOCK = 30
MOST_MISSED = 0.67
CLEARLY = 3.0  # Times the noise.


def relative_noise(seen: Observations) -> Array:
    """Each fitted body's noise as a share of its acceleration."""
    dimensions = seen.accelerations.shape[-1]
    return np.sqrt(dimensions * np.mean(seen.sigmas**2, axis=0)) / body_rms(seen.accelerations)


def is_misfit(errors: Array, noise: Array) -> Array:
    """Whether each relative error is both large and more than noise can excuse."""
    return ~(errors <= np.maximum(CLEARLY * noise, MISFIT_LIMIT))


def missed_bodies(fit: LawFit) -> Array:
    """Which of the fitted bodies a law misses, in training."""
    return is_misfit(fit.errors, relative_noise(fit.seen))


def is_reference_weighed(fit: LawFit, is_mass_factor_open: bool) -> bool:
    """Whether the heaviest body's mass is known, without which no ratio to it has a bound.

    It shows in that body's own motion. It also shows in a motion that its pull rules, if we know
    how the force depends on mass. A motion that the law misses shows nothing.
    """
    seen, follows = fit.seen, ~missed_bodies(fit)
    distances, directions = seen.geometry
    pulls = fit.force.pulls(distances)[..., fit.reference, None] * directions[:, :, fit.reference]
    sizes = body_rms(seen.accelerations)
    is_ruled = body_rms(seen.seen(pulls)) > sizes / 2
    # Seen from an anchor, its own acceleration may be a mere trace in a motion that fits well.
    reaction = fit.pull_sizes[fit.reference].max()
    reacts = (seen.bodies == fit.reference) & (reaction > CLEARLY * fit.discrepancy * sizes)
    return bool(np.any(follows & (reacts | is_ruled & (not is_mass_factor_open))))


def explains(seen: Observations, residuals: Array, errors: Array) -> bool:
    """Whether a third of the bodies or more follow a law, but for noise and quick wobbles.

    A planet whose moons are not in the table wobbles far quicker than its acceleration changes,
    and that averages away as noise does.
    """
    noise = relative_noise(seen)
    is_missed = is_misfit(errors, noise)
    if blocks := len(residuals) // BLOCK:
        both = np.array([residuals, seen.accelerations])[:, : blocks * BLOCK]
        left, signal = map(body_rms, both.reshape(2, blocks, BLOCK, *both.shape[2:]).mean(axis=2))
        is_slow = signal > 0.9 * body_rms(seen.accelerations)
        is_missed &= ~is_slow | is_misfit(left / signal, errors / np.sqrt(BLOCK))
    return bool(is_missed.mean() <= MOST_MISSED)


def holds(fit: LawFit, holdout: Observations, is_distance_open: bool) -> bool:
    """Whether a formula explains the training span, and predicts the hold-out."""
    later = holdout.residuals(fit.force)
    errors = body_rms(later) / body_rms(holdout.accelerations)
    # With a free exponent and free masses, a few bodies can be fitted by chance.
    if is_distance_open and not np.median(errors) < UNEXPLAINED_ABOVE:
        return False
    return bool(
        np.mean(fit.errors > UNEXPLAINED_ABOVE) <= MOST_MISSED
        and explains(fit.seen, fit.estimate.residuals, fit.errors)
        and explains(holdout, later, errors)
    )


def frame_notes(names: Sequence[str], orbits: Orbits) -> list[str]:
    """What a reader should know of the frame in which the motion was fitted."""
    if orbits.origins is None:
        still = np.flatnonzero(~orbits.acting.any(axis=1)).tolist()
        return [f"{names[body]} is held still, so its motion is not fitted." for body in still]
    return [
        "All the bodies share an acceleration, as if the origin moved or a distant body pulled, "
        f"so motion relative to {names[orbits.origins[0]]} was fitted."
    ]


def diagnose(curve: LawFit) -> str:
    """What the best free curve's residuals show, where no formula fits."""
    seen, left = curve.seen, min(float(np.median(curve.errors)), 1.0)
    noise = float(np.median(relative_noise(seen)))
    if CLEARLY * noise > max(left, MISFIT_LIMIT):
        return f"The accelerations are uncertain by {min(noise, 1):.0%}, and that hides the law."
    shown = f"Even a free curve for the force leaves {left:.0%} of the motion unexplained"
    if left > MISFIT_LIMIT and _may_be_projected(curve):
        return (
            f"{shown}, though what is left points along the separations. The table may hold an "
            "orbit that is seen in projection, as on the sky, whose true distances are longer. "
            "Give it as a sky table, of offsets from one body: time,body,dra,ddec."
        )
    if left < MISFIT_LIMIT or (left < UNEXPLAINED_ABOVE and _keeps_momenta(curve)):
        return "A force between pairs fits the motion, but no short formula was found for it."
    weights = np.sqrt(curve.estimate.noise.weights(curve.estimate.residuals))[..., None]
    if _alignment(weights * curve.estimate.residuals, seen.seen(seen.data.velocities)) < -0.3:
        return f"{shown}, and what is left opposes the velocities, as drag would."
    return f"{shown}. A body may be missing, or a force may act that is not between pairs."


def _may_be_projected(curve: LawFit) -> bool:
    """Projection keeps a force's direction, but not its dependence on the distance."""
    seen, directions = curve.seen, curve.seen.geometry[1]
    if directions[..., 2:].any():
        return False
    along = np.einsum("tbd,tbjd->tbj", curve.estimate.residuals, directions[:, seen.bodies])
    shares = rms(along, axis=0).max(axis=1) / body_rms(curve.estimate.residuals)
    return bool(np.median(shares) > 0.95)


def _keeps_momenta(curve: LawFit) -> bool:
    """Whether the forces left over have no sum and no torque, as any forces between pairs."""
    if len(curve.seen.bodies) < len(curve.masses):
        return False
    forces, positions = curve.masses[:, None] * curve.estimate.residuals, curve.seen.data.positions
    moments = np.einsum("tbd,tbe->tbde", positions - positions.mean(axis=1, keepdims=True), forces)
    torques = (moments - moments.swapaxes(2, 3)).reshape(*forces.shape[:2], -1)
    return all(rms(each.sum(axis=1)) < 0.7 * rms(each) for each in (forces, torques))


def _alignment(first: Array, second: Array) -> float:
    """The correlation between two series of vectors that most of the bodies are at or below."""
    products = np.einsum("tbd,tbd->b", first, second) / len(first)
    correlations = products / (body_rms(first) * body_rms(second) + 1e-300)
    return float(np.quantile(correlations, 0.5, method="higher"))
