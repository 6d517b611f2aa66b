"""The `exhaustive` engine: try every short formula, then build on those that fit best."""

import time
from collections.abc import Iterator

import numpy as np

from k2n import progress
from k2n.arrays import Array
from k2n.symbolic.forms import Catalogue, Form
from k2n.symbolic.problem import Findings, Found, Problem
from k2n.symbolic.programs import CODES, run, write
from k2n.symbolic.race import Field, Track, padded

WORK_PER_SIZE = 1200  # Roughly, nonlinear constants to fit, summed over the forms of one size.
STARTS_PER_SIZE, FEWEST_STARTS, MOST_STARTS = 6000, 9, 120
HEAT_ROWS, SEMIFINAL_ROWS, FINAL_ROWS = 20, 64, 1000
QUARTERFINALISTS, SEMIFINALISTS, FINALISTS = 200, 40, 5
FAVOURITES = 250  # Forms come best parts first, and the first few also get a bye past the heat.
SHIFT_HANDICAP = 3.0  # On the squared error, since the added constant is not yet paid for.
TRANSFORM_EFFORT = 0.3  # Most forms for 1/y and log y are also met as forms for y.
EXACT = 1e-22  # A sum of squares, as a share of the target's, that leaves nothing to explain.
GOLDEN = (5**0.5 - 1) / 2


def find(problem: Problem) -> Findings:
    """The best few formulas of each size. The same data always give the same answer."""
    # Every run of leading rows is spread over the target's range.
    ranks = np.argsort(problem.target, kind="stable")
    rows = ranks[np.argsort((np.arange(len(ranks)) + 0.5) * GOLDEN % 1)][:FINAL_ROWS]
    weights = problem.weights[rows] / np.linalg.norm((problem.weights * problem.target)[rows])
    table = np.vstack([np.ones(len(rows)), problem.columns[:, rows]])
    track = Track(table, problem.target[rows] * weights, weights)

    effort = problem.effort * (TRANSFORM_EFFORT if problem.transformed else 1)
    catalogue = Catalogue(len(problem.columns), problem.grammar)
    random, shapes = np.random.default_rng(0), set[bytes]()
    finalists: list[tuple[Form, Field]] = []
    complete_to, deadline = 0, time.monotonic() + problem.time_limit_s
    with np.errstate(all="ignore"):
        for size in progress.track(range(-1, problem.max_size - 1), "Trying formulas by size"):
            forms, complete = catalogue.grow(size, WORK_PER_SIZE * effort)
            complete_to = size + 2 if complete and complete_to == size + 1 else complete_to
            forms = _distinct(forms, track.first(HEAT_ROWS), shapes)
            if not forms:
                continue
            ranked, leaders = _race(forms, track, random, effort)
            catalogue.pools[size] = ranked
            finalists += leaders
            for form in ranked[:FINALISTS]:
                catalogue.credit(form)
            if any(field.error[0] < EXACT for _, field in leaders) or time.monotonic() > deadline:
                break
        return Findings(list(_final(finalists, track)), complete_to)


def _field(forms: list[Form]) -> Field:
    steps = padded([form.steps for form in forms], max(len(form.steps) for form in forms))
    held = np.ones(steps.shape[:2])
    return Field(np.arange(len(forms)), steps, held, np.zeros(held.shape, int), np.ones(len(held)))


def _distinct(forms: list[Form], track: Track, shapes: set[bytes]) -> list[Form]:
    """Drop forms without constants that are undefined, or a multiple of one already met."""
    fixed = [form for form in forms if not form.constants]
    if not fixed:
        return forms
    field = _field(fixed)
    values = run(field.steps, field.held, field.anchors, track.table)[0]
    values /= np.take_along_axis(values, np.abs(values).argmax(axis=1)[:, None], axis=1)
    kept = []
    for form, shape in zip(fixed, values.astype(np.float32), strict=True):
        key = shape.tobytes()
        # 1/x may stand in for no later form, since it cannot be used without its factor.
        if key not in shapes and not np.isnan(shape.sum()):
            kept.append(form)
            if form.bare or form.size < 0:
                shapes.add(key)
    return kept + [form for form in forms if form.constants]


def _inherited(form: Form) -> tuple[list[float], list[int]]:
    """The constants that fitted the form's parts; NaN for any that is new."""
    if form.row >= 0:
        return [], []
    if form.fitted:
        return form.fitted
    (held, anchors), (more, more_anchors) = map(_inherited, form.parts)
    return [*held, *more, np.nan], [*anchors, *more_anchors, 0]


def _starts(
    forms: list[Form], tries: Array, rows: int, random: np.random.Generator, effort: float
) -> Field:
    """Several runners for each form with constants: a third keep those of the form's parts."""
    field = _field(forms)
    is_open = field.free().any(axis=1)
    share = np.clip(STARTS_PER_SIZE * effort // max(is_open.sum(), 1), FEWEST_STARTS, MOST_STARTS)
    ops = field.steps[..., 0]
    # A frequency has many false minima.
    waves = (ops[:, :-1] == CODES["rate"]) & np.isin(ops[:, 1:], (CODES["cos"], CODES["sin"]))
    counts = np.where(is_open, int(share) * tries * (1 + waves.any(axis=1)), 1)
    old, old_anchors = np.full(ops.shape, np.nan), np.zeros(ops.shape, int)
    for index in np.flatnonzero(is_open).tolist():
        held, anchors = _inherited(forms[index])
        old[index, -len(held) :], old_anchors[index, -len(held) :] = held, anchors

    field = field[np.repeat(field.form, counts)]
    shape = field.held.shape
    size = np.exp(random.uniform(-1.2, 1.4, shape))
    size[:, :-1] *= np.where(waves[field.form], random.uniform(0.5, 6, size[:, 1:].shape), 1)
    size[(field.steps[..., 0] == CODES["^"]) & (random.random((shape[0], 1)) < 0.3)] *= 3
    field.held = size * random.choice((-1.0, 1.0), shape)
    field.anchors = random.integers(rows, size=shape)
    keep = ~np.isnan(old[field.form]) & (np.arange(shape[0]) % 3 == 0)[:, None]
    # Half of those are shaken, to part two copies of one form; a frequency must stay as it is.
    old = old[field.form] * np.exp(
        random.normal(0, 0.3, shape) * (np.arange(shape[0]) % 2)[:, None]
    )
    field.held[keep], field.anchors[keep] = old[keep], old_anchors[field.form][keep]
    return field


def _race(
    forms: list[Form], track: Track, random: np.random.Generator, effort: float
) -> tuple[list[Form], list[tuple[Form, Field]]]:
    """Rank the forms of one size, and pick the few that go on to be fitted on all rows."""
    # The first heat allows an added constant, or no part of a*f(x) + b would ever look promising.
    lenient, heat = track.first(HEAT_ROWS, shifted=True), track.first(HEAT_ROWS)
    tries = np.array([form.tries for form in forms])
    starts = lenient.judge(_starts(forms, tries, len(heat.target), random, effort))
    field = starts.best_of_each(tries * int(np.clip(600 * effort / len(forms), 2, 6)))
    field = lenient.improve(field, 5).best_of_each(2 * tries)
    favourites = np.flatnonzero([form.constants > 1 for form in forms])[: int(FAVOURITES * effort)]
    byes = heat.judge(starts[np.isin(starts.form, favourites)]).best_of_each(tries + 2)
    leaders = heat.improve(field.head(QUARTERFINALISTS) + byes, 12).best_of_each()
    leaders = leaders.head(SEMIFINALISTS)
    leaders = track.first(SEMIFINAL_ROWS).improve(leaders, 6).best_of_each()
    _remember(forms, field.best_of_each(), lenient, SHIFT_HANDICAP)
    _remember(forms, leaders, heat, 1.0)
    ranked = sorted((form for form in forms if form.error < np.inf), key=lambda form: form.error)

    # Two spellings of one formula fit equally well; they need only one place in the final.
    is_new = np.diff(leaders.error, prepend=-1.0) > 1e-6 * leaders.error
    chosen = np.flatnonzero(is_new & np.isfinite(leaders.error))[:FINALISTS]
    return ranked, [(forms[leaders.form[i]], leaders[np.array([i])]) for i in chosen]


def _remember(forms: list[Form], field: Field, track: Track, handicap: float) -> None:
    """Note on each form its best error so far, and the constants that gave it."""
    first, second, _ = run(field.steps, field.held, field.anchors, track.table, track.shifted)
    misses, a, b = track.project(first, second)
    # A sum's coefficient was solved, not held; put it where the sum's children will look.
    at = np.arange(len(a)), field.anchors[:, -1]
    is_sum = field.steps[:, -1, 0] == CODES["mix"]
    field.held[is_sum, -1] = (b / a * np.abs(second[at] / first[at]))[is_sum]
    errors = np.mean(misses**2, axis=1) * np.where(is_sum, 1, handicap)
    columns = field.form, errors, field.held, field.anchors
    for index, error, held, anchors in zip(*(column.tolist() for column in columns), strict=True):
        form = forms[index]
        if error < form.error:
            form.error, form.fitted = error, (held[-len(form.steps) :], anchors[-len(form.steps) :])


def _final(finalists: list[tuple[Form, Field]], track: Track) -> Iterator[Found]:
    """Fit the finalists on all rows, and write each out with its size."""
    if not finalists:
        return
    field = _field([form for form, _ in finalists])
    for index, (form, runner) in enumerate(finalists):
        length = len(form.steps)
        field.held[index, -length:] = runner.held[0, -length:]
        field.anchors[index, -length:] = runner.anchors[0, -length:]
    field = track.improve(field, 20, tolerance=1e-6)
    first, second, constants = run(field.steps, field.held, field.anchors, track.table)
    _, a, b = track.project(first, second)
    for index, (form, _) in enumerate(finalists):
        if not np.isfinite(field.error[index] + b[index] / a[index] + constants[index, :-1].sum()):
            continue
        one, other = write(field.steps[index], constants[index])
        rest = f" + {float(b[index] / a[index])!r}*{other}" if other else ""
        yield Found(form.size + 2, float(a[index]), one + rest, form.bare)
