"""Try an unseen body on every circle in the known bodies' plane, by first-order theory.

A small extra pull f moves the states z by Φ(t) ∫ Φ(s)⁻¹ (0, f(s)) ds, where Φ = ∂z(t)/∂z(epoch).
That is Lagrange's variation of constants. It needs one integration for all the trials, and serves
any kind of measurement.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.sparse import bsr_array

from k2n.arrays import Array, body_rms
from k2n.orbits.fit import OrbitFit
from k2n.orbits.model import COMPLEX_STEP, Orbits
from k2n.perturbations.hidden_orbit import Elements, Placement, pull_of
from k2n.progress import track

NEAREST, FARTHEST = 0.4, 3.0  # Times the least and the greatest distance of a measured body.
CROWDED = 0.15  # Within this share of a known orbit's size, a trial can mimic almost anything.
HOPELESS = 0.2  # Of the best trial's gain in likelihood.
LONGITUDES = 36
DISTANCE_STEP, PHASE_STEP = 0.04, 1.0  # Neighbouring circles differ by at most this; radians.
STEPS_PER_LAP, FEWEST_STEPS = 16, 200


class Scan(NamedTuple):
    """What one more body would explain, from each place at the `epoch`."""

    distances: Array
    longitudes: Array
    """Radians, from the x of `axes`."""
    epoch: float
    rates: Array
    """(distances,) radians for each unit of time."""
    explained: Array
    """(distances, longitudes) share of the weighted squares of the residuals."""
    masses: Array
    """(distances, longitudes) the mass that does so."""
    axes: Array
    radii: Array
    """Each known body's RMS distance from the origin."""

    def peaks(self, count: int) -> list[tuple[Elements, Placement]]:
        """The trials that explain more than their neighbours do, best first.

        A resonance shows at several longitudes, so after the first few each has its own distance,
        clear of the known orbits.
        """
        nearby = maximum_filter(self.explained, 3, mode=("nearest", "wrap"))
        gains = -np.log1p(-self.explained) * (self.explained == nearby)
        ranked = np.argsort(-gains, axis=None)[: max(np.sum(gains > HOPELESS * gains.max()), 1)]
        rows, columns = np.unravel_index(ranked, gains.shape)
        distinct, firsts = np.unique(rows, return_index=True)
        is_clear = np.abs(self.radii / self.distances[distinct, None] - 1).min(axis=1) > CROWDED
        kept = np.union1d(firsts[is_clear], np.arange(len(rows))[: count // 3])[:count]
        return [
            (
                Elements(np.log(self.masses[i, j]), np.log(self.distances[i]), self.longitudes[j]),
                Placement(self.axes, self.radii < self.distances[i]),
            )
            for i, j in zip(rows[kept], columns[kept], strict=True)
        ]


class Response:
    """How extra pulls at the `times` would change the weighted residuals of a refit of `known`."""

    def __init__(self, known: OrbitFit, times: Array) -> None:
        orbits, size = known.orbits, known.orbits.states[:, 1:].size
        is_state = orbits.split(np.zeros(len(known.priors), bool))
        is_state.states[:, 1:] = True
        by = orbits.derivatives(is_state.joined())
        path = orbits.path(times, by)
        self.states = path[..., 0].real
        transitions = path[:, :, 1:].imag.reshape(-1, size, size) / COMPLEX_STEP.imag
        self._kicks = np.linalg.inv(transitions)[..., size // 2 :] * (times[1] - times[0])
        self._before_epoch, roots = (
            times.searchsorted(orbits.epoch),
            np.sqrt(known.weights)[:, None],
        )
        # Each measurement sees the sum of the kicks before it, as a change in the starting states.
        slopes, rows = (roots * known.data.jacobian(orbits, by))[:, None], len(roots)
        blocks = slopes, times.searchsorted(known.data.times), np.arange(rows + 1)
        self._slopes = bsr_array(blocks, (rows, size * (len(times) + 1))).tocsr()
        # A refit would absorb whatever lies along the known parameters' own effects.
        self._absorbed = np.linalg.qr(roots * known.jacobian)[0]
        self.residuals = self._projected(roots * known.residuals[:, None])[:, 0]

    def __call__(self, pulls: Array) -> Array:
        """(rows, trials) from `pulls` (times, bodies but the origin, 3, trials)."""
        kicks = self._kicks @ pulls.reshape(len(pulls), -1, pulls.shape[-1])
        sums = np.concatenate([np.zeros_like(kicks[:1]), kicks.cumsum(axis=0)])
        sums -= sums[self._before_epoch].copy()
        return self._projected(self._slopes @ sums.reshape(-1, pulls.shape[-1]))

    def _projected(self, columns: Array) -> Array:
        return columns - self._absorbed @ (self._absorbed.T @ columns)


def scan_plane(known: OrbitFit, detail: int = 1) -> Scan:
    """Send a trial body round each circle, from each longitude, and find its best mass.

    The circles lie in the mean plane of the measured bodies, and are run the same way round.
    For a picture, `detail` puts the trials that many times closer together.
    """
    orbits, first, last = known.orbits, known.data.times.min(), known.data.times.max()
    measured = np.unique(known.data.bodies)  # type: ignore[attr-defined]
    steps = max(int(STEPS_PER_LAP * (last - first) / periods(orbits).min()), FEWEST_STEPS)
    times = first + (np.arange(steps) + 0.5) * (last - first) / steps
    response = Response(known, times)
    positions, gm = response.states[:, 0], np.exp(orbits.constants[0]) * orbits.masses
    radii, axes = body_rms(positions), _mean_plane(response.states[:, :, measured])
    angles = np.linspace(0, 2 * np.pi, detail * LONGITUDES, endpoint=False)

    def rate(distance: float) -> float:
        return np.sqrt(gm @ (radii < distance) / distance**3)

    distances = [NEAREST * radii[measured].min()]
    while (distance := distances[-1]) < FARTHEST * radii[measured].max():
        turned = rate(distance) * (last - first)
        distances.append(distance * (1 + min(DISTANCE_STEP, PHASE_STEP / (1.5 * turned)) / detail))
    overlaps, sizes = np.empty((2, len(distances), len(angles)))
    rates = np.array([rate(distance) for distance in distances])
    for row, distance in enumerate(track(distances, "Scanning for a hidden body")):
        inside = gm * (radii < distance)
        phases = np.exp(1j * rates[row] * (times - orbits.epoch))
        circles = distance * phases[:, None] * np.exp(1j * angles)
        centre = (inside @ positions / inside.sum())[..., None]
        trials = centre + axes[:2].T @ np.stack([circles.real, circles.imag], axis=1)
        changes = gm[0] * response(pull_of(trials, positions))
        overlaps[row], sizes[row] = response.residuals @ changes, np.square(changes).sum(axis=0)
    masses = np.maximum(overlaps / sizes, 1e-20)  # A mass cannot be negative.
    explained = (masses * overlaps).clip(0) / max(np.square(response.residuals).sum(), 1.0)
    return Scan(np.array(distances), angles, orbits.epoch, rates, explained, masses, axes, radii)


def periods(orbits: Orbits) -> Array:
    """The period of a circle at each body's starting distance from the origin."""
    gm = np.exp(orbits.constants[0]) * (1 + orbits.masses[1:])
    return 2 * np.pi * np.sqrt(np.linalg.norm(orbits.states[0, 1:], axis=-1) ** 3 / gm)


def _mean_plane(states: Array) -> Array:
    """Rows x, y and z, with z along the mean spin and x toward the first body's first place."""
    spins = np.cross(states[:, 0], states[:, 1]).mean(axis=0)
    spins /= np.linalg.norm(spins, axis=1, keepdims=True)
    pole = (spins * np.sign(spins @ spins[-1])[:, None]).sum(axis=0)
    forward = np.cross(pole, states[0, 0, 0])
    axes = np.array([np.cross(forward, pole), forward, pole])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)
