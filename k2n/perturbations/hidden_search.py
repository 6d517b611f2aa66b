"""`k2n.find_hidden_body`: look for a body that a table of trajectories lacks."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from k2n.arrays import Array
from k2n.data import bundled
from k2n.data.files import Source, read_trajectories
from k2n.data.trajectories import Trajectories, Unit
from k2n.errors import InputError
from k2n.orbits.fit import PRECISION, OrbitFit, fit_orbits, is_lost
from k2n.perturbations.hidden import Finding, fit_hidden_body
from k2n.perturbations.hidden_evidence import MOST_LAPS, Evidence, gather_evidence, hide, rough_gm
from k2n.perturbations.hidden_scan import Scan, scan_plane
from k2n.stats.rounding import Measured
from k2n.stats.score import TIED_WITHIN

SNAPSHOTS, MOST_BODIES, MOST_SYSTEMS = 3000, 40, 12
MOST_LOST = 0.1  # The share of the positions that the known bodies' orbits may fail to follow.


@dataclass(frozen=True, eq=False, repr=False)
class HiddenBody:
    """The result of `find_hidden_body`. Print it for a summary.

    Each number is a `Measured`, with a `value` and a `sigma`, in the table's own units. Unless the
    body was `found`, they describe the best trial and mean nothing.
    """

    data: Trajectories
    """The table, as seen from the centre, which is its first body."""
    evidence: Evidence
    scan: Scan
    finding: Finding
    rival: OrbitFit
    """The known bodies alone, under a free power of distance."""

    @property
    def log_odds(self) -> float:
        """In nats, for the body against the better of no change and a changed exponent."""
        return min(self.finding.log_odds, self.finding.log_odds_over(self.rival))

    @property
    def found(self) -> bool:
        """Whether the odds are better than twenty to one."""
        return self.log_odds > TIED_WITHIN

    @property
    def mass_ratio(self) -> Measured:
        """Its mass over that of the centre, with whatever was merged into the centre."""
        return self.finding.mass

    @property
    def semi_major_axis(self) -> Measured:
        return self.finding.size.times(1 / self._units[0].size)

    @property
    def period(self) -> Measured:
        return self.finding.period.times(1 / self._units[1].size)

    @property
    def eccentricity(self) -> Measured:
        return self.finding.eccentricity

    def position(self, later: float = 0.0) -> tuple[Array, Array]:
        """Its place from the centre, and each coordinate's sigma, `later` than the last row."""
        (length, time), axes = self._units, slice(self.data.positions.shape[2])
        when = self.evidence.positions.times.max() + later * time.size
        place, covariance = self.finding.place(when)
        return place[axes] / length.size, np.sqrt(np.diag(covariance))[axes] / length.size

    def summary(self) -> str:
        """Whether a body was found; if so its mass, orbit and place; and what to beware of."""
        (length, time), centre, odds = self._units, self.data.names[0], f"{self.log_odds:.1f} nats"
        known, fit, is_noise = self.finding.known, self.finding.fit, self.evidence.is_noise
        if self.found:
            place = ", ".join(map(str, map(Measured, *self.position())))
            lines = [
                f"Found a hidden body (log odds {odds}; a claim needs {TIED_WITHIN:.0f}).",
                f"  mass over that of {centre!r}: {self.mass_ratio}",
                f"  semi-major axis: {self.semi_major_axis} {length.name}",
                f"  period: {self.period} {time.name}",
                f"  eccentricity: {self.eccentricity}",
                f"  place from {centre!r} at the last time: ({place}) {length.name}",
            ]
            for size in self.finding.aliases[:1]:
                other = f"{size / length.size:.3g} {length.name}".strip()
                lines.append(f"The orbit is open: a semi-major axis of {other} fits about as well.")
        else:
            near, far = self.scan.distances[[0, -1]] / length.size
            lines = [
                f"No hidden body found (log odds {odds}; a claim needs {TIED_WITHIN:.0f}).",
                f"  distances tried from {centre!r}: {near:.3g} to {far:.3g} {length.name}",
            ]
        if not self.found and is_noise(self.rival) and not is_noise(known):
            exponent = Measured(self.rival.orbits.constants[1], self.rival.sigmas.constants[1])
            lines.append(f"The inverse square does not fit, but the exponent {exponent} does.")
        elif not is_noise(fit if self.found else known):
            lines.append(
                "The residuals are more than noise, so some other body or force is missing"
                + ", or this is the wrong orbit. Its error bars allow for neither" * self.found
                + "."
            )
        if fit.first_time > self.data.times[0] + np.ptp(self.data.times) / MOST_LAPS:
            lines.append(f"Only the last {MOST_LAPS} laps of the quickest body were used.")
        return "\n".join(line.rstrip() for line in [*lines, *self.data.warnings])

    __repr__ = summary

    @property
    def _units(self) -> tuple[Unit, Unit]:
        return self.data.length_unit, self.data.time_unit


@threadpool_limits.wrap(limits=1)  # The matrices are small.
def find_hidden_body(
    source: Source | Trajectories | None = None,
    *,
    centre: str | None = None,
    beyond: str | None = None,
) -> HiddenBody:
    """Look for one body that is not in the table, by its pull on those that are.

    `source` is a trajectory table as for `discover`, of one run; its positions may be noisy. The
    bodies must attract by the inverse square and orbit a `centre`, by default the heaviest. Each
    planet is merged with its moons. To look for a moon, give only its planet, as the
    `centre`, the other moons and the Sun.

    The search starts from circles in the known bodies' plane, from 0.4 times the innermost distance
    to three times the outermost. Naming a planet as `beyond` merges it, and all inside it, with the
    centre: that makes a search of the outer parts quicker, and lets it use a longer record.
    Near a resonance with a known body, noisy data can be fitted by the wrong orbit.

    For example, `print(find_hidden_body("tracks.csv"))`.
    """
    if source is None:
        source = bundled.load(SNAPSHOTS)
    data = source if isinstance(source, Trajectories) else read_trajectories(source, SNAPSHOTS)
    if len(data.names) > MOST_BODIES:
        raise InputError(f"The search takes up to {MOST_BODIES} bodies, not {len(data.names)}.")
    data = replace(data, holdout_start=np.inf)
    data = hide(data, None, centre or data.names[rough_gm(data).argmax()])
    evidence = gather_evidence(data, beyond)
    if len(evidence.names) > MOST_SYSTEMS:
        raise InputError(
            f"The search follows up to {MOST_SYSTEMS} systems, not {len(evidence.names)}. "
            "Name an inner planet as `beyond`, to merge some with the centre."
        )
    known = evidence.fit_known()
    if is_lost(known.data, known.residuals).mean() > MOST_LOST:
        raise InputError(
            f"Orbits round {data.names[0]!r} under the inverse square cannot follow these bodies, "
            "and the search needs them as its start. `k2n.discover` can look for another law."
            + "".join(f"\n{warning}" for warning in data.warnings)
        )
    scan = scan_plane(known)
    rival = fit_orbits(known.orbits.with_priors(constants=[np.inf, np.inf, 0, 1]), evidence.points)
    finding = fit_hidden_body(known, evidence.points, scan)
    for halvings in (1, 2, 3):  # A shorter stretch has fewer orbits that mimic the true one.
        if evidence.is_noise(finding.fit) or finding.fit.relative_error < PRECISION:
            break
        fits = finding.fit, evidence.fit_from_stretch(known, halvings)
        best, other = sorted(fits, key=lambda fit: fit.loss)
        finding = Finding(known, best, [other, *finding.others])
    return HiddenBody(data, evidence, scan, finding, rival)
