"""The conclusion that a fit to accelerations supports, with all that limits it."""

from dataclasses import replace

import numpy as np

from k2n.data.trajectories import Trajectories
from k2n.discovery import verdict
from k2n.discovery.conclusion import DETERMINED_BELOW, Conclusion
from k2n.discovery.fit import LawFit
from k2n.discovery.laws import is_newtonian, is_own_mass_idle, is_rival, split_law
from k2n.discovery.rounding import FinalLaw, correlations
from k2n.discovery.selection import EXACT, Scored, fits_clearly_worse, independent_samples, ties
from k2n.discovery.uncertainty import hidden_errors, unseen_companions
from k2n.orbits.model import Orbits
from k2n.stats.rounding import Measured


def conclude(
    data: Trajectories, final: FinalLaw, ranking: list[Scored], curve: LawFit
) -> Conclusion | None:
    """None if the law does not hold. `curve` is the best free curve, for comparison."""
    fit, seen = final.fit, final.fit.seen
    # The heaviest body may only be standing in for an unseen one that it circles.
    if np.isinf(unseen_companions(fit)[fit.reference]):
        return None
    if not verdict.holds(fit, replace(seen, data=data.split()[1]), final.is_distance_open):
        return None
    is_missed = verdict.missed_bodies(fit)
    bodies, errors = seen.bodies[is_missed], fit.errors[is_missed].tolist()
    missed = {data.names[body]: error for body, error in zip(bodies, errors, strict=True)}
    best = ranking[0]
    rivals = [
        e for e in ranking if is_rival(e.fit.force.law, best.fit.force.law, best.loss - e.loss)
    ]
    rival_laws = [rival.force.law for rival in ties(rivals)]
    # If a body's own mass does not cancel from its motion, that mass can fit any pull. Only the
    # reaction on the heaviest body then tests the law's factor in the masses.
    is_untested = not is_own_mass_idle(fit.force.law) and fit.reference in bodies
    factors = {split_law(law)[0] for law in (fit.force.law, *rival_laws)}
    is_open = {"masses": len(factors) > 1 or is_untested, "distance": final.is_distance_open}
    sigmas, orbits = final.mass_sigmas, last_orbits(data, fit)
    if not verdict.is_reference_weighed(fit, is_open["masses"]):
        sigmas = np.where(np.arange(len(sigmas)) == fit.reference, 0.0, np.inf)
    found = Conclusion(
        force=fit.force,
        formula=fit.law,
        constants=final.constants,
        correlations=correlations(fit.law, fit.estimate.covariance),
        exponent=final.exponent,
        mass_sigmas=sigmas,
        gm=_pair_gm(fit, orbits) if len(sigmas) == 2 and is_newtonian(fit.force.law) else None,
        open_parts=[part for part, flag in is_open.items() if flag],
        rivals=rival_laws,
        orbits=orbits,
        notes=[],
        missed=missed,
    )
    return found._replace(notes=_notes(data, fit, found, best, curve))


def last_orbits(data: Trajectories, fit: LawFit) -> Orbits:
    """The motion at the last snapshot, under a fitted law and in that fit's frame."""
    states = np.array([data.positions[-1], data.velocities[-1]])
    states = np.pad(states, ((0, 0), (0, 0), (0, 3 - states.shape[2])))
    anchor, pairs = fit.seen.anchor, ~np.eye(len(data.names), dtype=bool)
    if anchor is None:
        pairs[np.setdiff1d(np.flatnonzero(data.trusted), fit.seen.bodies)] = False
    origins = None if anchor is None else np.full(len(pairs), anchor)
    epoch = float(data.times[-1])
    return Orbits(fit.law, fit.constants, fit.masses, states, epoch, pairs=pairs, origins=origins)


def _pair_gm(fit: LawFit, orbits: Orbits) -> Measured:
    """Two bodies measure G times their total mass, even if they cannot share it out."""
    body, gm = fit.errors.argmin(), orbits.gm
    noise = fit.errors[body] / np.sqrt(independent_samples(fit)[body])
    return Measured(gm, abs(gm) * float(max(np.hypot(hidden_errors(fit)[body], noise), EXACT)))


def _notes(
    data: Trajectories, fit: LawFit, found: Conclusion, best: Scored, curve: LawFit
) -> list[str]:
    notes = verdict.frame_notes(data.names, found.orbits) + [
        f"The law that holds for the others misses the motion of {name} by {error:.0%}. It may "
        "be pulled by a body that is not in the data, or be sampled too coarsely."
        for name, error in found.missed.items()
    ]
    if fits_clearly_worse(best.fit, curve):
        notes.append(
            f"The formula is only approximate: it misses the typical body by {best.excess:.2g} "
            "of its acceleration, and a free curve for the force fits clearly better."
        )
    if (noise := np.median(verdict.relative_noise(fit.seen))) > verdict.MISFIT_LIMIT:
        notes.append(
            f"The accelerations are uncertain by {noise:.0%}, so the formula may be off by "
            "some per cent, and another form may be the true one."
        )
    undetermined = np.mean(~(found.mass_sigmas < DETERMINED_BELOW * fit.masses))
    if not found.missed and undetermined > 0.2 and np.median(fit.discrepancy) > EXACT:
        notes.append(
            "The residuals are above the noise, and that leaves masses undetermined. The "
            "bodies may be pulled by one that is not in the data, or may not be points."
        )
    return notes
