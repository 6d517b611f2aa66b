"""What a discovery on trajectories returns: each step's product, and the verdict on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from k2n.arrays import Array, rms
from k2n.data.trajectories import KM, SECOND, Trajectories, Unit
from k2n.discovery import verdict
from k2n.discovery.conclusion import Conclusion, Ranked
from k2n.discovery.findings import Findings
from k2n.discovery.force_samples import Forces
from k2n.discovery.from_accelerations import conclude
from k2n.discovery.from_orbits import ranked
from k2n.discovery.pair_regression import Pulls
from k2n.discovery.proposals import Search
from k2n.discovery.refinement import DEFEATED, Refinement
from k2n.discovery.rounding import FinalLaw
from k2n.discovery.starts import Start
from k2n.discovery.typed import Comparison
from k2n.dynamics.forces import M1, M2, FormulaForce, R, body_errors
from k2n.dynamics.laws import LIGHTEST
from k2n.errors import InputError
from k2n.orbits import forecast

if TYPE_CHECKING:
    import pandas as pd

    from k2n.graphnet.force import NetworkForce

LEARNED_BELOW = 0.25


@dataclass(frozen=True, repr=False)
class Discovery(Findings):
    """A law of force and the masses, with everything that led to them."""

    data: Trajectories
    pulls: Pulls
    engine: str
    seed: int
    network: "NetworkForce | None" = None
    start: Start | None = None
    search: Search | None = None
    final: FinalLaw | None = None
    """The chosen formula's fit to the accelerations."""
    refinement: Refinement | None = None
    """The orbit fit, if the result rests on one."""
    is_orbit_fit_defeated: bool = False
    typed: Comparison | None = None
    is_refuted: bool = False
    """Whether a typed law fails to follow the orbits, which the search's law does follow."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    @cached_property
    def conclusion(self) -> Conclusion | None:
        found = self.refinement.conclusion if self.refinement else None
        if not (found or self.is_refuted) and self.final and self.search and self.start:
            found = conclude(self.data, self.final, self.search.ranking, self.start.curves[0])
        if not (found and found.gm) or found.mass_sigmas.max() < 1 / 3:
            return found
        # Two bodies that cannot be weighed apart measure only their GM, so that is the constant.
        masses = np.where(found.mass_sigmas > 0, LIGHTEST, 1.0)
        force = FormulaForce(found.gm.value * M1 * M2 / R**2, masses)
        return found._replace(force=force, constants=dict.fromkeys(found.constants, found.gm))

    @property
    def force(self) -> FormulaForce | None:
        """The best formula with its masses, as a model of motion, even if it does not hold."""
        if self.refinement:
            return self.refinement.conclusion.force
        return self.final.fit.force if self.final else None

    @property
    def forces(self) -> Forces | None:
        """The forces among which a formula was last looked for."""
        search = self.refinement.search if self.refinement else self.search
        return search.forces if search else None

    def messages(self) -> "pd.DataFrame":
        """The graph network's forces, as they were searched: one row for each sampled edge.

        It has the bodies `first` and `second`, their learned masses `m1` and `m2`, the separation
        `x`, `y`, `z` and its length `r`, and the force `fx`, `fy`, `fz` on the first.
        """
        if self.network is None:
            raise InputError('Only a discovery with recipe="network" or "paper" has messages.')
        from k2n.graphnet.messages import read_messages

        table, names = read_messages(self.network, self.data.split()[0], self.seed), self.names
        return table.assign(**{end: np.take(names, table[end]) for end in ("first", "second")})

    @cached_property
    def body_errors(self) -> dict[str, Array]:
        """Each body's hold-out error under the network, if there is one, and under the formula."""
        holdout = self.data.split()[1]
        errors = {"network": body_errors(self.network, holdout)} if self.network else {}
        if self.final and self.force:
            errors["law"] = replace(self.final.fit.seen, data=holdout).errors(self.force)
        return errors

    @cached_property
    def is_untrained(self) -> bool:
        """Whether there is a network, and it has not learned the training span."""
        if self.network is None:
            return False
        errors = body_errors(self.network, self.data.split()[0].sample(300))
        return not np.sqrt(np.nanmean(errors**2)) < LEARNED_BELOW

    @property
    def left_out(self) -> list[str]:
        """The bodies whose motion is not fitted, or is not explained by the law."""
        missed = self.conclusion.missed if self.conclusion else {}
        is_known = dict(zip(self.names, self.data.trusted | bool(self.refinement), strict=True))
        return [name for name in self.names if name in missed or not is_known[name]]

    @property
    def holdout_error(self) -> dict[str, float | None]:
        """The RMS of `body_errors` over the bodies that are not left out.

        After an orbit fit, that of the forecast positions, as a share of the motion's size.
        """
        counts = ~np.isin(self.names, self.left_out)
        errors = {name: e[counts & ~np.isnan(e)] for name, e in self.body_errors.items()}
        totals = {name: float(rms(e)) for name, e in errors.items() if len(e)}
        totals |= {"law": self.refinement.holdout_error} if self.refinement else {}
        return {
            k: totals[k] if totals.get(k, np.inf) < np.inf else None for k in ("network", "law")
        }

    def _ranking(self) -> list[Ranked]:
        if self.refinement:
            return ranked(self.refinement.search)
        ranking = self.search.ranking if self.search else []
        return [
            Ranked(e.fit.force.law, e.fit.nodes, e.excess, e.score - ranking[0].score)
            for e in ranking
        ]

    @property
    def distance_range(self) -> tuple[float, float] | None:
        if self.forces is None:
            return None
        r = np.append(self.forces.r, self.pulls.distances[self.pulls.is_measured])
        return float(r.min()), float(r.max())

    @cached_property
    def chi_squared(self) -> dict[str, float]:
        """In training: of the rows themselves after an orbit fit, and else of the accelerations."""
        if self.refinement:
            return self.refinement.fit.chi_squared(self.refinement.points.rows)
        if not (self.final and self.data.has_error_bars):
            return {}
        estimate, sigmas = self.final.fit.estimate, self.final.fit.seen.sigmas
        chi2 = float(np.sum((estimate.residuals / sigmas[..., None]) ** 2))
        return {"chi2": chi2, "dof": estimate.residuals.size - len(estimate.values)}

    @property
    def units(self) -> tuple[Unit, Unit]:
        return (KM, SECOND) if self.data.has_units else self.input_units

    @property
    def input_units(self) -> tuple[Unit, Unit]:
        return self.data.length_unit, self.data.time_unit

    def _diagnosis(self) -> str:
        if self.is_untrained:
            return "The network has not learned the motion, so its messages hold no law."
        if self.start is None:
            return "No short formula fits. No body has an acceleration that can be measured."
        return f"No short formula fits. {verdict.diagnose(self.start.curves[0])}"

    def _rough_masses(self) -> Array:
        masses = self.start.curves[0].masses if self.start else np.ones(len(self.names))
        return masses / masses.max()

    def _forecast(self, conclusion: Conclusion) -> dict[str, Any]:
        return forecast.record(conclusion.orbits, self.names, self.input_units) | {
            "dimensions": self.data.positions.shape[2],
            "epoch_jd": self.data.epoch_jd,
        }

    def _own_fields(self) -> dict[str, Any]:
        return {
            "left_out": self.left_out,
            "method": "orbits" if self.refinement else "accelerations",
        }

    def _details(self) -> list[str]:
        determined = sum(record["determined"] for record in self.mass_records.values()) - 1
        how = ", finished by an orbit fit" * bool(self.refinement)
        return [
            f"{determined} of {len(self.names) - 1} masses determined, as ratios to "
            f"{self.reference_body}.",
            f"{len(self.names)} bodies, {len(self.data)} snapshots, {self.engine} engine{how}.",
        ]

    def _notes(self) -> list[str]:
        notes = list(self.data.warnings)
        if self.refinement:  # It follows the bodies whose accelerations could not be had.
            notes = [note for note in notes if not note.startswith("The acceleration of")]
        return notes + [DEFEATED] * self.is_orbit_fit_defeated
