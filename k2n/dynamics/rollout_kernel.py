"""The compiled inner loop of a rollout: a variable-step Störmer-Cowell method and its forces.

A polynomial through the last `ORDER` accelerations is integrated twice to predict a step, the
forces are evaluated once, and the residual corrects the step and sets the next one's length.
No law is compiled in, so Numba compiles this file once and caches it. The forces live here too,
because Numba does not notice when a cached function's callee changes in another file.
"""

from typing import NamedTuple

import numba
import numpy as np

from k2n.arrays import Array

ORDER = 10
SEGMENT_BITS = 4  # Each doubling of r² is cut into 2**4 segments, each with its own polynomial.
COEFFICIENTS = 8
OCTAVES = 128  # A pair feels nothing once it is 2**32 times closer or farther than at the start.
MANTISSA_BITS = 52
_INSIDE_BITS = MANTISSA_BITS - SEGMENT_BITS
_AXES = (np.uint32(0), np.uint32(1), np.uint32(2))  # Unsigned indices need no check for negatives.
CLOCK = np.dtype(
    [
        (name, np.float64)
        for name in ("time", "step", "longest", "shortest", "spare_steps", "tolerance")
    ]
    + [(name, np.int64) for name in ("order", "written", "unresolved", "coordinates", "steps_left")]
)

# Fused multiply-adds only: reordering sums would undo the compensation of round-off.
compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


class State(NamedTuple):
    """The integrator's memory. Vectors are flat, with three numbers to a body.

    After those `coordinates` may come their derivatives, (coordinates, parameters). They take the
    same steps, so they are exact for the path that is computed.
    """

    clock: Array
    """One `CLOCK` record."""
    now: Array
    """Rows: position, what rounding dropped from it, velocity."""
    trial: Array
    """The same rows at the end of the step being tried, then the acceleration there."""
    differences: Array
    """(ORDER + 1, 3 × bodies) scaled divided differences of past accelerations."""
    ages: Array
    """How long ago each past acceleration was evaluated."""
    weights: Array
    """Rows: each difference's share in the acceleration, velocity and position; workspace."""


class Table(NamedTuple):
    """Force over distance for each pair, as polynomials in r²; `rollout_table` fills it."""

    ends: Array
    """(pairs, 2) where each pair's bodies start in a flat vector."""
    inverse_masses: Array
    is_mutual: bool
    lowest_octaves: Array
    blocks: Array
    """(octaves, pairs) where in `polynomials` a doubling of r² starts; -1 if not yet there."""
    polynomials: Array
    slopes: Array
    """As `polynomials`, with a last axis: the pull's slopes in m1, m2 and each constant."""
    work: Array


class Corrections(NamedTuple):
    """Flattening and relativity as arrays; `corrections` explains them."""

    gm: Array
    oblate: Array
    shapes: Array
    """(oblate bodies, 5): the pole, J2·R² and J4·R⁴."""
    relativity: Array


class Seeds(NamedTuple):
    """The derivatives of the force's own numbers with respect to each parameter."""

    masses: Array
    constants: Array
    work: Array


@compiled
def set_pair_pulls(table: Table, trial: Array) -> bool:
    """Write the pair force's accelerations to `trial`; False if the table lacks a distance."""
    ends, inverse_masses, is_mutual, lowest_octaves, blocks, polynomials, _, work = table
    x, dropped, a = trial[0], trial[1], trial[3]
    # Three short loops let the processor overlap many pairs, which one long loop does not.
    for pair in range(len(ends)):
        i, j, square = ends[pair, 0], ends[pair, 1], 0.0
        for axis in _AXES:
            offset = (x[j + axis] - x[i + axis]) + (dropped[j + axis] - dropped[i + axis])
            work[pair, axis] = offset
            square += offset * offset
        work[pair, 4] = square
    for pair in range(len(ends)):
        # The bits of r² are its logarithm's whole part, the segment, and the place within it.
        bits = np.float64(work[pair, 4]).view(np.int64)
        octave = np.uint64((bits >> MANTISSA_BITS) - lowest_octaves[pair])
        work[pair, 3] = 0.0
        if octave >= OCTAVES:
            continue
        if blocks[octave, pair] < 0:
            return False
        row = np.uint64(blocks[octave, pair] + ((bits >> _INSIDE_BITS) & (2**SEGMENT_BITS - 1)))
        u = (bits & (2**_INSIDE_BITS - 1)) * 2.0 ** (1 - _INSIDE_BITS) - 1.0
        odd, even = polynomials[row, COEFFICIENTS - 1], polynomials[row, COEFFICIENTS - 2]
        for power in range(COEFFICIENTS - 3, 0, -2):
            odd = odd * (u * u) + polynomials[row, power]
            even = even * (u * u) + polynomials[row, power - 1]
        work[pair, 3] = even + odd * u
    for k in range(len(inverse_masses)):
        a[k] = 0.0
    for pair in range(len(ends)):
        i, j, pull = ends[pair, 0], ends[pair, 1], work[pair, 3]
        for axis in _AXES:
            force = pull * work[pair, axis]
            a[i + axis] += force
            if is_mutual:
                a[j + axis] -= force
    for k in range(len(inverse_masses)):
        a[k] *= inverse_masses[k]
    return True


@compiled
def set_variations(table: Table, seeds: Seeds, trial: Array) -> None:
    """The variational equations: write the derivatives of the accelerations to `trial`.

    It follows `set_pair_pulls`, on a table that holds each pair both ways round.
    """
    ends, inverse_masses, _, lowest_octaves, blocks, polynomials, slopes, work = table
    by_mass, by_constant, change, values = seeds[0], seeds[1], seeds[2][0], seeds[2][1]
    size, count = len(inverse_masses), by_mass.shape[1]
    x, a = trial[0, size:].reshape(size, count), trial[3, size:].reshape(size, count)
    a[:] = 0.0
    for pair in range(len(ends)):
        i, j = np.int64(ends[pair, 0]), np.int64(ends[pair, 1])
        dx, dy, dz = work[pair, 0], work[pair, 1], work[pair, 2]
        bits = np.float64(work[pair, 4]).view(np.int64)
        octave = np.uint64((bits >> MANTISSA_BITS) - lowest_octaves[pair])
        if octave >= OCTAVES:
            continue
        row = blocks[octave, pair] + ((bits >> _INSIDE_BITS) & (2**SEGMENT_BITS - 1))
        u = (bits & (2**_INSIDE_BITS - 1)) * 2.0 ** (1 - _INSIDE_BITS) - 1.0
        pull, steepness = work[pair, 3] * inverse_masses[i], 0.0
        for power in range(COEFFICIENTS - 1, 0, -1):
            steepness = steepness * u + power * polynomials[row, power]
        lowest_square = np.int64(bits >> MANTISSA_BITS << MANTISSA_BITS).view(np.float64)
        steepness *= 2.0 ** (SEGMENT_BITS + 2) / lowest_square * inverse_masses[i]
        for slope in range(slopes.shape[2]):
            values[slope] = 0.0
            for power in range(COEFFICIENTS - 1, -1, -1):
                values[slope] = values[slope] * u + slopes[row, power, slope]
        own, other = values[0], values[1]
        for k in range(count):  # The change in the pull over the distance.
            along = dx * (x[j, k] - x[i, k]) + dy * (x[j + 1, k] - x[i + 1, k])
            along += dz * (x[j + 2, k] - x[i + 2, k])
            change[k] = steepness * along + own * by_mass[i // 3, k] + other * by_mass[j // 3, k]
        for constant in range(len(by_constant)):
            value = values[2 + constant]
            for k in range(count):
                change[k] += value * by_constant[constant, k]
        for axis in range(3):
            offset = work[pair, axis]
            for k in range(count):
                a[i + axis, k] += pull * (x[j + axis, k] - x[i + axis, k]) + offset * change[k]


@compiled
def add_corrections(corrections: Corrections, trial: Array) -> None:
    """Add the accelerations from flattening and relativity to `trial`."""
    gm, oblate, shapes, relativity = corrections
    x, v, a = trial[0], trial[2], trial[3]
    for k in range(len(oblate)):
        i = 3 * oblate[k]
        px, py, pz, j2, j4 = shapes[k, 0], shapes[k, 1], shapes[k, 2], shapes[k, 3], shapes[k, 4]
        for j in range(0, len(x), 3):
            if j == i:
                continue
            dx, dy, dz = x[j] - x[i], x[j + 1] - x[i + 1], x[j + 2] - x[i + 2]
            inverse = 1.0 / np.sqrt(dx * dx + dy * dy + dz * dz)
            sine = (dx * px + dy * py + dz * pz) * inverse  # Of the latitude.
            s2, second, fourth = sine * sine, j2 * inverse**4, j4 * inverse**6
            outward = second * (7.5 * s2 - 1.5) + fourth * ((39.375 * s2 - 26.25) * s2 + 1.875)
            poleward = -sine * (3.0 * second + fourth * (17.5 * s2 - 7.5))
            for axis in range(3):
                field = outward * inverse * (x[j + axis] - x[i + axis]) + poleward * shapes[k, axis]
                a[j + axis] += gm[i // 3] * field
                a[i + axis] -= gm[j // 3] * field
    if len(relativity) == 0:
        return
    for i in range(0, len(x), 3):
        for j in range(i + 3, len(x), 3):
            dx, dy, dz = x[j] - x[i], x[j + 1] - x[i + 1], x[j + 2] - x[i + 2]
            ux, uy, uz = v[j] - v[i], v[j + 1] - v[i + 1], v[j + 2] - v[i + 2]
            inverse = 1.0 / np.sqrt(dx * dx + dy * dy + dz * dz)
            receding = (dx * ux + dy * uy + dz * uz) * inverse
            outward = inverse**3 * (
                relativity[0] * (gm[i // 3] + gm[j // 3]) * inverse
                + relativity[1] * (ux * ux + uy * uy + uz * uz)
                + relativity[2] * receding**2
            )
            forward = inverse**2 * relativity[3] * receding
            for axis in range(3):
                field = outward * (x[j + axis] - x[i + axis])
                field += forward * (v[j + axis] - v[i + axis])
                a[j + axis] += gm[i // 3] * field
                a[i + axis] -= gm[j // 3] * field


@compiled
def predict(state: State, step: float) -> None:
    """Set `trial` to the motion `step` from now, by integrating the polynomial."""
    clock, now, trial, differences, ages, weights = state
    order = clock[0].order
    # Repeated integrals of each Newton basis polynomial follow from those of the one before.
    integrals = weights[3]
    for q in range(order + 2):
        integrals[q] = 1.0 / (q + 1)
    weights[0, 0], weights[1, 0], weights[2, 0] = 1.0, step, 0.5 * step * step
    for j in range(order):
        reach, stride = (step + ages[j]) / ages[j + 1], step / ages[j + 1]
        for q in range(order + 1 - j):
            integrals[q] = reach * integrals[q] - stride * integrals[q + 1]
        weights[0, j + 1] = reach * weights[0, j]
        weights[1, j + 1], weights[2, j + 1] = step * integrals[0], step * step * integrals[1]
    size = now.shape[1]
    for k in range(size):
        trial[1, k] = trial[2, k] = 0.0
    for j in range(order - 1, -1, -1):
        for_velocity, for_position = weights[1, j], weights[2, j]
        for k in range(size):
            trial[1, k] += for_position * differences[j, k]
        for k in range(size):
            trial[2, k] += for_velocity * differences[j, k]
    for k in range(size):
        move = step * now[2, k] + (trial[1, k] + now[1, k])
        trial[0, k] = now[0, k] + move
        trial[1, k] = move - (trial[0, k] - now[0, k])
        trial[2, k] += now[2, k]


@compiled
def correct(state: State, times: Array, path: Array) -> None:
    """Accept or refuse the step in `trial`, choose the next, and write the `times` passed."""
    clocks, now, trial, differences, ages, weights = state
    clock = clocks[0]
    order, step, size = clock.order, clock.step, now.shape[1]
    residual = differences[order]
    for k in range(size):
        residual[k] = trial[3, k]
    for j in range(order):
        weight = weights[0, j]
        for k in range(size):
            residual[k] -= weight * differences[j, k]
    for_velocity = weights[1, order] / weights[0, order]
    for_position = weights[2, order] / weights[0, order]
    error = 0.0
    for k in range(clock.coordinates):
        error += residual[k] ** 2
    error = np.sqrt(error) * abs(for_velocity) / clock.tolerance

    # Short steps draw on a reserve that long ones refill, which bounds the work of any rollout.
    clock.spare_steps -= 1.0
    clock.steps_left -= 1
    is_forced = clock.spare_steps < 0 and abs(step) <= clock.shortest
    is_forced |= abs(step) < 1e-14 * abs(clock.time)
    if error > 100.0 and not is_forced:
        clock.step = (clock.time + 0.5 * step) - clock.time
        return
    clock.unresolved += error > 100.0
    clock.spare_steps += min(abs(step) / clock.shortest, 1e3)

    for k in range(size):
        now[0, k] = trial[0, k]
        now[1, k] = trial[1, k] + for_position * residual[k]
        now[2, k] = trial[2, k] + for_velocity * residual[k]
    for j in range(order - 1, -1, -1):
        weight = weights[0, j]
        for k in range(size):
            differences[j, k] = differences[j + 1, k] + weight * differences[j, k]
    for j in range(ORDER, 0, -1):
        ages[j] = ages[j - 1] + step
    clock.time += step
    clock.order = min(order + 1, ORDER)

    # Steps change gently, because a jolt to the spacing is amplified by the high order.
    growth = 1.2 if error < 1e-3 or is_forced else 1.02 if error < 0.1 else 1.0
    step *= 0.93 if error > 1.0 and not is_forced else growth
    clock.step = (clock.time + max(-clock.longest, min(step, clock.longest))) - clock.time

    while clock.written < len(times) and abs(times[clock.written]) <= abs(clock.time):
        predict(state, times[clock.written] - clock.time)
        for k in range(size):
            path[0, clock.written, k] = trial[0, k] + trial[1, k]
            path[1, clock.written, k] = trial[2, k]
        clock.written += 1


@compiled
def advance(
    state: State,
    table: Table,
    corrections: Corrections,
    seeds: Seeds,
    until: float,
    times: Array,
    path: Array,
) -> bool:
    """Step past the time `until`; False if the table must first grow to cover `state.trial`."""
    clock = state.clock[0]
    while abs(clock.time) < abs(until) and clock.steps_left:
        predict(state, clock.step)
        if not set_pair_pulls(table, state.trial):
            return False
        add_corrections(corrections, state.trial)
        if seeds.masses.shape[1]:
            set_variations(table, seeds, state.trial)
        correct(state, times, path)
    return True
