"""From a sky table to fitted orbits under a free power of distance, with no start values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import sympy

from k2n.arrays import Array, rms
from k2n.data.sky import SkyTable
from k2n.dynamics.forces import M1, M2, R
from k2n.dynamics.laws import LIGHTEST, Formula
from k2n.errors import InputError
from k2n.orbits.fit import OrbitFit, fit_orbits
from k2n.orbits.model import Orbits
from k2n.orbits.sky import (
    ANGLE,
    DRIFT,
    NUISANCES,
    OFFSET,
    RECESSION,
    SPEED,
    VELOCITIES,
    SkyOffsets,
    sky_offsets,
)
from k2n.orbits.sky_scan import POWERS, Guess, scan_dots
from k2n.orbits.windows import HOPELESS, ROUGHLY, grow

GUESSES, KEPT = 6, 3
FEWEST_DOTS = 12  # In a stretch that is worth a scan of its own.
LOOSE = 10.0  # Times the size of the motion: a prior that only keeps a free depth finite.


def fit_sky(table: SkyTable, seed: int = 0) -> list[OrbitFit]:
    """The distinct solutions that the search finds, best first, in the table's own units.

    The bodies weigh nothing, and only the centre pulls. The best-observed is fitted first, and
    each other then joins with the help of the force found so far.
    """
    rng, data = np.random.default_rng(seed), sky_offsets(table)
    is_seen = ~np.isnan(table.values[:, 0])
    order = np.argsort(-np.bincount(table.bodies[is_seen]), kind="stable")
    fits: list[OrbitFit] = []
    for count, body in enumerate(order, start=1):
        own, rows = (
            table.take(is_seen & (table.bodies == body)),
            np.isin(data.bodies - 1, order[:count]),
        )
        if not (np.ptp(own.times) and np.ptp(own.values[:, :2], axis=0).any()):
            raise InputError(
                f"{table.source}: the times or offsets of {table.names[body]!r} never change."
            )
        found: list[OrbitFit] = []
        for dots in _stretches(own):
            guesses = _guesses(dots, fits, rng)
            starts = [_joined(known, g, body + 1, table, data) for known, g in guesses]
            if len(dots) < len(own):
                stretch = data.take(data.bodies == body + 1), dots.times[[0, -1]].mean()
                alone = [_only(start, [body + 1]) for start in starts]
                grown = grow(alone, *stretch, np.ptp(dots.times) / 2)
                starts = [fit.orbits for fit in grown]
            starts = [_only(start, order[:count] + 1) for start in starts]
            found = distinct([*found, *refit(starts, data.take(rows))])
            if found and found[0].is_noise:
                break
        if not (fits := found[:KEPT]):
            break
    return fits


def refit(starts: Sequence[Orbits], data: SkyOffsets) -> list[OrbitFit]:
    """Fit each start roughly, and then finish those that are not hopeless."""
    rough = distinct([fit_orbits(start, data, ROUGHLY, 12) for start in starts])
    return distinct([fit_orbits(fit.orbits, data) for fit in rough])


def distinct(fits: Sequence[OrbitFit]) -> list[OrbitFit]:
    """The fits that may be right, best first, without those that repeat a better one."""
    kept: list[OrbitFit] = []
    for fit in sorted((fit for fit in fits if np.isfinite(fit.loss)), key=lambda fit: fit.loss):
        is_new = not any(_coincide(fit, other) for other in kept)
        if is_new and (not kept or fit.loss < kept[0].loss + HOPELESS):
            kept.append(fit)
    return kept


def in_better_frame(fits: Sequence[OrbitFit], data: SkyOffsets) -> list[OrbitFit]:
    """The fits as they are, or with the frame's offset and drift if Akaike's criterion asks.

    That is lenient on purpose: a needless nuisance only widens the errors, but a missing one
    biases the result.
    """
    freed = refit([with_free_frame(fit.orbits) for fit in fits], data)
    if not freed:
        return list(fits)
    gain = (fits[0].loss - freed[0].loss) / np.median(freed[0].correlation_times)
    spare = len(data) - freed[0].jacobian.shape[1] - 1
    extra = freed[0].jacobian.shape[1] - fits[0].jacobian.shape[1]
    # With Hurvich and Tsai's (1989) correction for few measurements.
    return freed if gain * spare * (spare + extra) > extra * len(data) ** 2 else list(fits)


def with_free_frame(orbits: Orbits) -> Orbits:
    """The same orbits, in a frame whose offset and drift are to be fitted too."""
    assert orbits.priors
    nuisance = orbits.priors.nuisance.copy()
    nuisance[OFFSET] = nuisance[DRIFT] = np.inf
    return orbits.with_priors(nuisance=nuisance)


def in_km_and_s(orbits: Orbits, second: float) -> Orbits:
    """Orbits in a table's units, of which that of time is so many seconds, at their distance."""
    assert orbits.priors and isinstance(orbits.law, Formula)
    km = np.exp(orbits.nuisance[SPEED]) * second
    law = orbits.law.expression(orbits.constants).xreplace({R: R / km}) * (km / second**2)
    sizes, nuisance = np.array([km, km / second])[:, None, None], orbits.nuisance.copy()
    nuisance[[ANGLE, SPEED]], nuisance[DRIFT] = (-np.log(km), 0.0), nuisance[DRIFT] / second
    priors = orbits.priors.nuisance.copy()
    priors[[ANGLE, SPEED]] = priors[[SPEED, ANGLE]]
    moved = replace(orbits, states=orbits.states * sizes, epoch=orbits.epoch * second)
    moved = replace(moved, nuisance=nuisance).with_law(Formula(law))
    return moved.with_priors(states=orbits.priors.states * sizes, nuisance=priors)


def _coincide(fit: OrbitFit, other: OrbitFit) -> bool:
    forms = [getattr(each.orbits.law, "template", None) for each in (fit, other)]
    if forms[0] != forms[1] or fit.jacobian.shape != other.jacobian.shape:
        return False
    apart = np.abs(fit.orbits.constants - other.orbits.constants)
    return bool(np.all(apart < np.minimum(other.sigmas.constants, 0.1) + 1e-6))


def _stretches(dots: SkyTable) -> Iterator[SkyTable]:
    """All the dots, and then ever shorter stretches where they are densest.

    A scan follows only a few turns.
    """
    count = len(dots)
    yield dots
    while (count := count // 3) >= FEWEST_DOTS:
        first = int(np.argmin(dots.times[count - 1 :] - dots.times[: 1 - count]))
        yield dots.take(slice(first, first + count))
    yield dots  # A second random search may do what the first did not.


def _guesses(
    dots: SkyTable, known: Sequence[OrbitFit], rng: np.random.Generator
) -> list[tuple[Orbits | None, Guess]]:
    """Orbits through one body's dots, each with the fit of other bodies that it would join."""
    scanned = dots.times, dots.values[:, :2]
    if not known:
        return [(None, guess) for guess in scan_dots(*scanned, GUESSES, rng)]
    guesses: list[tuple[Orbits | None, Guess]] = []
    for fit in known:
        power, spread = fit.orbits.constants[1], 2 * fit.sigmas.constants[1]

        def penalty(r: Array, pull: Array, fit: OrbitFit = fit) -> Array:
            slopes = np.column_stack([np.ones_like(r), np.log(r)])
            variance = np.sum(slopes @ fit.covariance[:2, :2] * slopes, axis=1) + 0.1**2
            return np.log1p((np.log(pull) - slopes @ fit.orbits.constants) ** 2 / variance) / 2

        low, high = np.clip([power - spread, power + spread], *POWERS)
        found = scan_dots(*scanned, 2, rng, (low, high), penalty)
        mirrors = product(found, [1, -1] if fit.data.groups.any() else [1])
        guesses += [(fit.orbits, g._replace(state=g.state * [1, 1, s])) for g, s in mirrors]
    return guesses


def _joined(
    known: Orbits | None, guess: Guess, body: int, table: SkyTable, data: SkyOffsets
) -> Orbits:
    """Orbits in which `body` starts as guessed. Until their turn, the other bodies rest."""
    count = len(table.names) + 1
    law = Formula(sympy.Float(guess.strength) * M1 * M2 * R ** sympy.Float(guess.power))
    masses, states = np.append(1.0, np.full(count - 1, LIGHTEST)), np.zeros((2, count, 3))
    states[:, body] = guess.state
    alone = Orbits(law, law.start, masses, states, guess.epoch, np.zeros(NUISANCES))
    alone = _only(alone.with_law(law), [body]).at(known.epoch if known else table.times.mean())
    if known:
        states = np.where(np.arange(count)[:, None] == body, alone.states, known.states)
        alone = replace(known, states=states)
    own = data.take((data.bodies == body) & (data.groups == VELOCITIES))
    if not len(own) or (known and known.nuisance[SPEED]):
        return alone
    # The velocities tell which of the mirror images is right, and how large a unit of speed is.
    speeds = np.nan_to_num(own.predict(_only(alone, [body])))
    slope = (speeds - speeds.mean()) @ own.values / (np.var(speeds) * len(own) + 1e-300)
    slope = slope or own.scales[0] / (rms(speeds) + 1e-300)
    nuisance, priors = np.zeros((2, NUISANCES))
    nuisance[[SPEED, RECESSION]] = np.log(abs(slope)), np.mean(own.values - slope * speeds)
    priors[[ANGLE, SPEED, RECESSION]] = 0.0, LOOSE, np.inf
    states = alone.states.copy()
    states[:, body, 2] *= np.sign(slope)
    return replace(alone, states=states, nuisance=nuisance).with_priors(nuisance=priors)


def _only(orbits: Orbits, bodies: Sequence[int] | Array) -> Orbits:
    """Orbits in which the centre pulls on these `bodies` alone, and only they are fitted."""
    pairs = np.zeros((len(orbits.masses),) * 2, bool)
    pairs[bodies, 0] = True
    sizes = LOOSE * np.linalg.norm(orbits.states, axis=2, keepdims=True) * pairs[:, :1]
    is_fitted = orbits.priors and orbits.nuisance[SPEED]
    nuisance = orbits.priors.nuisance if orbits.priors and is_fitted else 0.0
    return replace(orbits, pairs=pairs).with_priors(masses=0.0, states=sizes, nuisance=nuisance)
