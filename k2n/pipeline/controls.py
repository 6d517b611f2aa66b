"""Controls: the discovery on simulated worlds with other laws."""

from collections.abc import Iterable
from typing import NamedTuple

import joblib

from k2n.discovery.discover import discover
from k2n.discovery.result import Discovery
from k2n.progress import track
from k2n.synthetic.marking import Marks, mark
from k2n.synthetic.worlds import World, draw_world


class Case(NamedTuple):
    """A simulated world to draw, and the noise on its positions as a share of their spread."""

    seed: int
    kind: str | None = None
    bodies: int | None = None
    noise: float = 0.0


class Outcome(NamedTuple):
    """A case, with what came of it."""

    case: Case
    world: World
    found: Discovery
    marks: Marks


def run_case(case: Case) -> Outcome:
    """Simulate a world, hand `discover` its positions alone, and mark the result."""
    world = draw_world(case.seed, case.kind, case.bodies)
    found = discover(world.table(velocities=False, noise=case.noise, seed=case.seed))
    assert isinstance(found, Discovery)
    return Outcome(case, world, found, mark(world, found))


def sweep(cases: Iterable[Case], jobs: int = -1) -> list[Outcome]:
    """`run_case` on each case, by default on every core."""
    tasks = [joblib.delayed(run_case)(case) for case in cases]
    outcomes = joblib.Parallel(jobs, return_as="generator")(tasks)
    return list(track(outcomes, "Simulated worlds", total=len(tasks)))
