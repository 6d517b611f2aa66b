"""A blind search for the orbit behind some dots on the sky, under any power of distance.

Apart from its size and orientation, a bound orbit has four numbers: the power, the eccentricity,
the pace and the phase. Size and orientation enter the offsets linearly, as the Thiele-Innes
constants do for Kepler's ellipse, so a random search has only those four to cover.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from k2n.arrays import Array

POWERS = -2.95, 1.5  # No orbit stays bound under a steeper force.
MOST_ECCENTRIC, FEWEST_TURNS, MOST_TURNS = 0.98, 0.03, 8.0
TRIALS, CHAINS, PROPOSALS, ROUNDS = 20_000, 250, 8, 14
MOST_DOTS, CELLS = 30, 20
_EDGES = np.linspace(0, np.pi, CELLS + 1)  # Of the eccentric anomaly, from pericentre out.
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2


class Guess(NamedTuple):
    """An orbit under the acceleration `strength`·r^`power`, as its state at the time `epoch`."""

    power: float
    strength: float
    epoch: float
    state: Array
    """(2, 3) position and velocity. Its mirror image in the sky fits the dots as well."""


class _Shapes(NamedTuple):
    """Orbits of unit size and strength, one for each trial."""

    places: Array
    """(trials, times) in the orbit's plane, as complex numbers."""
    rate: Array
    """Their own time that passes in the span of the dots."""
    speed: Array
    """At apocentre."""
    apocentre: Array
    """The place of one near the middle of the span."""
    since: Array
    """The share of the span from that apocentre to the middle."""


def scan_dots(
    times: Array,
    offsets: Array,
    count: int,
    rng: np.random.Generator,
    powers: tuple[float, float] = POWERS,
    penalty: Callable[[Array, Array], Array] | None = None,
) -> list[Guess]:
    """The `count` most promising orbits through `offsets` (times, 2), best first.

    `penalty(r, acceleration)` may add to the logarithm of a trial's residual, to favour a force
    that is already known.
    """
    picked = np.unique(np.linspace(0, len(times) - 1, MOST_DOTS).round().astype(int))
    middle, span = (times[0] + times[-1]) / 2, times[-1] - times[0]
    phases, dots = (times[picked] - middle) / span, offsets[picked]
    low = np.array([powers[0], 0.01, FEWEST_TURNS, -np.inf])
    high = np.array([powers[1], MOST_ECCENTRIC, MOST_TURNS, np.inf])

    def errors(trials: Array) -> Array:
        shapes = _shapes(trials, phases)
        axes, residuals = _projected(shapes.places, dots)
        found = np.log(np.abs(residuals).mean(axis=(1, 2)) + 1e-300)
        if penalty:
            size = np.linalg.norm(axes[:, 0], axis=1)
            found += penalty(size, size * (shapes.rate / span) ** 2)
        return np.nan_to_num(found, nan=np.inf)

    draws = rng.random((TRIALS, 4)) ** [1.3, 0.8, 2, 1]  # Orbits vary most where these crowd.
    trials = np.column_stack([low[:3] + draws[:, :3] * (high - low)[:3], draws[:, 3]])
    found = errors(trials)
    best, least = trials[np.argsort(found)[:CHAINS]], np.sort(found)[:CHAINS]
    for _ in range(ROUNDS):
        steps = rng.normal(size=(CHAINS, PROPOSALS, 4)) * [0.6, 0.3, 0.15, 0.15]
        trials = best[:, None] + steps * 10 ** rng.uniform(-1.7, 0, (CHAINS, PROPOSALS, 1))
        trials = trials.clip(low, high)
        found = errors(trials.reshape(-1, 4)).reshape(CHAINS, PROPOSALS)
        pick = np.arange(CHAINS), found.argmin(axis=1)
        better = found[pick] < least
        best[better], least[better] = trials[pick][better], found[pick][better]
    best = best[np.argsort(least)]
    # One from each neighbourhood in power and pace, so that rival solutions are all tried.
    cells = np.round(np.column_stack([best[:, 0] / 0.6, best[:, 2] / 0.4]))
    best = best[np.sort(np.unique(cells, axis=0, return_index=True)[1])[:count]]
    return _guesses(best, phases, dots, middle, span)


@np.errstate(all="ignore")
def _shapes(trials: Array, phases: Array) -> _Shapes:
    """Trials are (power, eccentricity, turns in the span, radial phase at its middle)."""
    power, e, turns, phase = trials.T[..., None]
    r, ends = 1 - e * np.cos(_MIDDLES), 1 + e * [-1, 1]
    potential, at_ends = (radii ** (power + 1) / (power + 1) for radii in (r, ends))
    spin = np.sqrt(2 * np.diff(at_ends) / -np.diff(ends**-2))
    energy = at_ends[:, :1] + (spin / ends[:, :1]) ** 2 / 2
    steps = e * np.sin(_MIDDLES) / np.sqrt(2 * (energy - potential) - (spin / r) ** 2)
    steps = np.nan_to_num(steps * np.pi / CELLS, nan=1.0, posinf=1.0)
    time, angle = np.pad(np.cumsum([steps, steps * spin / r**2], axis=2), ((0, 0), (0, 0), (1, 0)))
    half_period, half_angle = time[:, -1:], angle[:, -1:]
    cycles = turns * np.pi / half_angle
    # Half-periods since the nearest pericentre. One table holds all the trials, side by side.
    laps = phase % 1 + cycles * phases
    halves, shift = 2 * (laps - laps.round()), 2 * np.arange(len(trials))[:, None]
    table = 1 - e * np.cos(_EDGES) + 1j * angle
    found = np.interp(np.abs(halves) + shift, (time / half_period + shift).ravel(), table.ravel())
    angles = 2 * half_angle * laps.round() + np.sign(halves) * found.imag
    apocentre, since = (1 + e) * np.exp(1j * half_angle), (phase % 1 - 0.5) / cycles
    rest = 2 * half_period * cycles, spin / (1 + e), apocentre, since
    return _Shapes(found.real * np.exp(1j * angles), *(values[:, 0] for values in rest))


@np.errstate(all="ignore")
def _projected(places: Array, dots: Array) -> tuple[Array, Array]:
    """The plane's axes (trials, 2, 3) that fit best, of equal length, and the residuals."""
    plane = np.stack([places.real, places.imag], axis=1)
    gram = plane @ plane.swapaxes(1, 2) + 1e-9 * np.eye(2)
    seen = np.linalg.solve(np.nan_to_num(gram), plane @ dots)
    (aa, ab), (_, bb) = np.einsum("tad,tbd->abt", seen, seen)
    depth = np.sqrt(bb - aa - 2j * ab)  # What makes the two axes square and equally long.
    axes = np.dstack([seen, np.column_stack([depth.real, depth.imag])])
    return axes, dots - plane.swapaxes(1, 2) @ seen


def _guesses(trials: Array, phases: Array, dots: Array, middle: float, span: float) -> list[Guess]:
    shapes = _shapes(trials, phases)
    axes, rate, place = _projected(shapes.places, dots)[0], shapes.rate / span, shapes.apocentre
    state = np.column_stack([place, 1j * place / np.abs(place) * shapes.speed * rate])
    states = np.stack([state.real, state.imag], axis=-1) @ axes
    strengths = np.linalg.norm(axes[:, 0], axis=1) ** (1 - trials[:, 0]) * rate**2
    return list(map(Guess, trials[:, 0], strengths, middle - shapes.since * span, states))
