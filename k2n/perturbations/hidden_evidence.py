"""From trajectories to what the search needs: positions, and the known bodies' best orbits.

Every motion here is relative to one body, the origin, which comes first. A frame at rest in the
barycentre would betray the hidden body, because its pull on the origin points straight at it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from k2n.arrays import Array, body_rms
from k2n.data.primaries import primaries
from k2n.data.tracks import Track
from k2n.data.trajectories import Trajectories
from k2n.dynamics.laws import LIGHTEST
from k2n.errors import InputError
from k2n.orbits.fit import PRECISION, OrbitFit, fit_orbits
from k2n.orbits.measurements import Coordinates, NormalPoints
from k2n.orbits.model import Orbits
from k2n.orbits.windows import FEW_STEPS, ROUGHLY
from k2n.perturbations.hidden import Finding, fit_hidden_body
from k2n.perturbations.hidden_orbit import newtonian
from k2n.perturbations.hidden_scan import periods, scan_plane
from k2n.perturbations.linear import fit_linear
from k2n.perturbations.terms import inverse_square_columns

MASS_SNAPSHOTS, MOST_TIMES = 600, 5000
MOST_LAPS = 40  # Of the quickest body. The scan's work grows as the square of this.
POINTS_PER_LAP, FEWEST_POINTS = 12, 60
WINDOW_GROWTH = 4.0
WIDEST_MOON = 0.25  # Of its planet's distance from the origin: beyond any planet's Hill sphere.
MASS_SLACK = 1e-3  # Of the origin's mass: the prior on a mass that the data cannot yet fix.


@dataclass(frozen=True, eq=False)
class Evidence:
    """The centre of mass of each system, named for its main body, and a `start` for their fit."""

    names: tuple[str, ...]
    positions: Coordinates
    start: Orbits

    def between(self, first: float = -np.inf, last: float = np.inf) -> "Evidence":
        """With the positions of that span of time."""
        times = self.positions.times
        return replace(self, positions=self.positions.take((first <= times) & (times < last)))

    @cached_property
    def points(self) -> NormalPoints:
        """The positions, averaged over a small part of the quickest lap."""
        lap, span = periods(self.start).min(), np.ptp(self.positions.times)
        return NormalPoints(self.positions, min(lap / POINTS_PER_LAP, span / FEWEST_POINTS))

    def fit_known(self) -> OrbitFit:
        """Fit the states and masses, through growing windows so that no lap is miscounted."""
        orbits, reach = self.start, periods(self.start).min()
        assert orbits.priors
        free = orbits.priors.masses
        while reach < np.ptp(self.positions.times) / 2:
            window = self.between(orbits.epoch - reach, orbits.epoch + reach)
            steadied = orbits.with_priors(masses=np.minimum(free, orbits.masses + MASS_SLACK))
            if len(window.positions) > orbits.states.size:
                orbits = fit_orbits(steadied, window.points, ROUGHLY, FEW_STEPS).orbits
            reach *= WINDOW_GROWTH
        return fit_orbits(orbits.with_priors(masses=free), self.points)

    def fit_from_stretch(self, known: OrbitFit, halvings: int) -> OrbitFit:
        """Search for a body in the middle of the record, and follow it out to the ends."""
        epoch, times = known.orbits.epoch, self.positions.times
        reaches = 1.001 * np.abs(times - epoch).max() / 2 ** np.arange(halvings, -0.1, -0.5)
        first, *wider = (self.between(epoch - reach, epoch + reach).points for reach in reaches)
        known = fit_orbits(known.orbits, first)
        fit = fit_hidden_body(known, first, scan_plane(known)).fit
        for points in wider:
            fit = fit_orbits(fit.orbits, points, ROUGHLY, 2 * FEW_STEPS)
        return fit

    def residuals(self, fit: OrbitFit) -> Array:
        """The positions less those of a fit's orbits."""
        return self.positions.values - self.positions.predict(fit.orbits)

    def residual_rms(self, fit: OrbitFit) -> Array:
        """(systems,) of each coordinate, with `PRECISION` as a floor. The origin's is zero."""
        rows = self.positions
        squares = self.residuals(fit) ** 2 + (PRECISION * rows.scales) ** 2
        return np.sqrt(np.bincount(rows.bodies, squares) / np.bincount(rows.bodies).clip(1))

    def gains(self, finding: Finding) -> Array:
        """For each system but the origin, how many times smaller the body makes its residual."""
        return self.residual_rms(finding.known)[1:] / self.residual_rms(finding.fit)[1:]

    def is_noise(self, fit: OrbitFit) -> bool:
        """As for the fit itself, but on every row, where a quick pattern shows too."""
        rows = self.positions
        sizes = self.residual_rms(fit)[rows.bodies]
        return replace(fit, data=rows, residuals=self.residuals(fit), weights=sizes**-2).is_noise


def hide(data: Trajectories, body: str | None, origin: str) -> Trajectories:
    """The snapshots without `body` and its moons, as seen from `origin`. None hides nothing.

    To look for a hidden moon, take its planet as the origin.
    """
    check_names(data, origin, body)
    if body == origin:
        raise InputError(f"All motion is measured from {origin!r}, so it cannot be hidden.")
    centres = _planets(data.split()[0], data.names.index(origin))
    pairs = zip(data.names, centres, strict=True)
    others = [name for name, k in pairs if name != origin and body not in (name, data.names[k])]
    data = data.select([origin, *others])
    kinds = {kind: getattr(data, kind) for kind in ("positions", "velocities", "accelerations")}
    return replace(data, **{kind: rows - rows[:, :1] for kind, rows in kinds.items()})


def check_names(data: Trajectories, *names: str | None) -> None:
    """Refuse a name that is no body's."""
    for name in set(names) - {None, *data.names}:
        raise InputError(f"The data have no {name!r}. They hold: {', '.join(data.names)}.")


def rough_gm(data: Trajectories) -> Array:
    """Each body's GM, from the differences between those accelerations that are trusted."""
    few, trusted = data.split()[0].sample(MASS_SNAPSHOTS), np.flatnonzero(data.trusted)
    if len(trusted) < 2:
        raise InputError(
            "The search starts from the accelerations of two bodies or more, and "
            f"{len(trusted)} can be trusted. The rows may be too far apart, or too noisy."
        )
    pulls, observed = inverse_square_columns(few.positions), few.accelerations
    if len(data.names) == 2:  # Only their sum shows. It goes to the one that accelerates less.
        pulls = pulls * (np.arange(2) == body_rms(observed).argmin())
    relative = [rows[:, trusted[1:]] - rows[:, trusted[:1]] for rows in (pulls, observed)]
    return fit_linear(relative[0], relative[1], lower=0.0).values


def gather_evidence(remaining: Trajectories, beyond: str | None = None) -> Evidence:
    """Merge each planet with its moons, by masses from the accelerations of the training span.

    The planet `beyond`, and all inside its orbit, are merged with the origin. Of a long record,
    only the last `MOST_LAPS` laps of the quickest body before the hold-out are kept, and all after.
    """
    check_names(remaining, beyond)
    if len(remaining.runs) > 1:
        raise InputError("The search follows one run, and the data hold several. Give one of them.")
    gm, training = rough_gm(remaining), remaining.split()[0]
    centres, radii = _planets(training, 0), body_rms(training.positions)
    for _ in centres:  # A satellite's satellites belong to its system too.
        centres = centres[centres]
    if beyond:
        centres[radii[centres] <= radii[centres[remaining.names.index(beyond)]]] = 0
    main = np.unique(centres)
    if len(main) < 2:
        raise InputError("The search needs a body in orbit round the origin, and none remains.")
    is_member = main[:, None] == centres
    if not (system_gm := is_member @ gm)[0] > 0:
        raise InputError(
            f"The search needs a centre, but under the inverse square {remaining.names[0]!r} "
            "attracts nothing. `k2n.discover` can look for another law."
        )
    shares = is_member * gm / np.maximum(system_gm, np.finfo(float).tiny)[:, None]
    shares[np.arange(len(main)), main] += 1 - shares.sum(axis=1)  # If massless, the main body.
    shares -= shares[0]

    def start_at(row: int) -> Orbits:
        states = shares @ np.array([training.positions[row], training.velocities[row]])
        dimensions, ratios = states.shape[-1], np.maximum(system_gm / system_gm[0], LIGHTEST)
        states = np.pad(states, ((0, 0), (0, 0), (0, 3 - dimensions)))
        return newtonian(system_gm[0], ratios, states, training.times[row])

    first = training.times[-1] - MOST_LAPS * periods(start_at(-1)).min()
    start = start_at((training.times.searchsorted(first) + len(training) - 1) // 2)
    if len(main) == 2:  # One orbit shows only the sum of the two masses.
        start = start.with_priors(masses=[0.0, MASS_SLACK])
    assert start.priors
    is_flat = ~start.states.any(axis=(0, 1))  # Nothing leaves a plane that all move in.
    start = start.with_priors(states=np.where(is_flat, 0.0, start.priors.states))
    names = tuple(remaining.names[body] for body in main)
    return Evidence(names, _positions(remaining, shares, main, first), start)


def _planets(data: Trajectories, origin: int) -> Array:
    """(bodies,) the body that each one is a moon of, or its own number.

    Two planets at one distance from the origin accelerate toward each other as a pair would.
    """
    centres, x = primaries(data, excluding=origin), data.positions
    is_near = body_rms(x - x[:, centres]) < WIDEST_MOON * body_rms(x - x[:, [origin]])
    return np.where(is_near, centres, np.arange(len(centres)))


def _positions(data: Trajectories, shares: Array, main: Array, first: float) -> Coordinates:
    """Each system's position from the origin's, whenever its main body was measured after `first`.

    They come from the table's own rows, where there are any: snapshots have been smoothed.
    """
    snapshots = zip(data.names, data.positions.swapaxes(0, 1), strict=True)
    tracks = data.runs[0] if data.runs else [Track(n, data.times, {0: x}, {}) for n, x in snapshots]
    curves = [CubicSpline(track.times, track.vectors[0], extrapolate=False) for track in tracks]
    has_bars, parts = all(0 in track.sigmas for track in tracks), []
    for system, body in enumerate(main[1:], start=1):
        times = tracks[body].times[tracks[body].times >= first]
        times = times[:: 1 + len(times) // MOST_TIMES]
        values = np.einsum("b,btd->td", shares[system], [curve(times) for curve in curves])
        size = np.nanmedian(np.linalg.norm(values, axis=1))
        sigmas = np.full(len(times), size)
        if has_bars:
            bars = [np.interp(times, track.times, track.sigmas[0]) for track in tracks]
            sigmas = np.hypot(np.sqrt(shares[system] ** 2 @ np.square(bars)), PRECISION * size)
        # An axis that is zero throughout measures nothing.
        at, axes = np.nonzero(np.isfinite(values) & np.nan_to_num(values).any(axis=0))
        columns = times[at], values[at, axes], sigmas[at], has_bars, size, system, 3 * system + axes
        parts.append(np.broadcast_arrays(*columns, 0, system, axes))
    return Coordinates(*map(np.concatenate, zip(*parts, strict=True)))
