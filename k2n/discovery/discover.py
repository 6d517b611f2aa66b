"""From trajectories to a law and masses: the steps of a discovery, in order."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from k2n.data import bundled
from k2n.data.sky import SkyTable
from k2n.data.trajectories import Trajectories
from k2n.discovery.comparison import with_typed_law
from k2n.discovery.fit import fit_formula
from k2n.discovery.frames import candidate_frames, rough_frames
from k2n.discovery.mass_ratios import masses_by_reaction
from k2n.discovery.pair_regression import measure_pulls
from k2n.discovery.proposals import power_fits, propose, propose_from_network
from k2n.discovery.refinement import can_sharpen, refine
from k2n.discovery.result import Discovery
from k2n.discovery.rounding import finish
from k2n.discovery.selection import better_frame, ties
from k2n.discovery.sky import SkyDiscovery, discover_on_sky
from k2n.discovery.starts import best_start
from k2n.discovery.typed import read_law
from k2n.errors import InputError
from k2n.symbolic.regression import check_engine

if TYPE_CHECKING:
    from k2n.data import files
    from k2n.graphnet.force import NetworkForce
    from k2n.graphnet.recipes import Recipe

Source: TypeAlias = "files.Source | Trajectories | SkyTable | None"

SNAPSHOTS = 3000
PAPER_SNAPSHOTS = 150_000
FEWEST_SNAPSHOTS = 10
# The work of a fit grows with snapshots times pairs.
PAIRS_TO_CHOOSE, PAIRS_TO_FINISH = 60_000, 500_000


def discover(
    source: Source = None,
    *,
    law: str | None = None,
    start: Mapping[str, float] | None = None,
    seed: int = 0,
    engine: str = "exhaustive",
    recipe: "str | Recipe" = "k2n",
    device: str = "cpu",
    checkpoint: str | Path | None = None,
    max_steps: int | None = None,
) -> Discovery | SkyDiscovery:
    """Find the pair force and the masses behind trajectories, or behind a sky table.

    `source` is a file, several files, a DataFrame or arrays `(times, positions)`; without it, the
    bundled solar system. `engine` is "exhaustive" or "pysr". If no short formula fits, the result's
    `law` is None.

    A `law` such as "G*m1*m2/r**n" is fitted in place of the search's best, and compared with it.
    Every name but m1, m2 and r is a free constant, for which `start` may hold a first guess.

    The default `recipe` measures the forces by regression. With "network" they come from the graph
    network of Lemos et al. (2023), trained in seconds on `device`; with "paper" it is trained as
    they did, for hours, saving itself to the file `checkpoint` and resuming from there.
    `max_steps` sets the length of either training. Your own `Recipe` trains as "network" does.

    For example, `discover("tracks.csv").masses` is a table of ratios to the heaviest body.
    """
    check_engine(engine)
    if isinstance(recipe, str) and recipe not in ("k2n", "network", "paper"):
        raise InputError(f"Unknown recipe {recipe!r}. Choose k2n, network or paper.")
    if recipe == "k2n" and (device != "cpu" or max_steps):
        raise InputError("A device and a step limit are for the network and paper recipes only.")
    if checkpoint and recipe != "paper":
        raise InputError("A checkpoint is for the paper recipe only.")
    if (law is not None and recipe != "k2n") or (start and law is None):
        raise InputError("A law is for the default recipe only, and start values are for a law.")
    typed = None if law is None else read_law(law, start or {})
    if recipe == "paper":
        from k2n.graphnet.runs import PaperRun  # torch is slow to load

        # A checkpoint belongs to its snapshots, so a file's are drawn alike for every seed.
        is_file = not (source is None or isinstance(source, Trajectories))
        data = load(source, 0 if is_file else seed, PAPER_SNAPSHOTS)
        run = PaperRun(data.split()[0], seed, device)
        network = run.run(Path(checkpoint) if checkpoint else None, max_steps)
        return find_law(data.sample(SNAPSHOTS, seed), engine, seed, network)
    seen = observations(source, seed)
    if isinstance(seen, SkyTable) and recipe == "k2n":
        on_sky = discover_on_sky(seen, engine, seed)
        return with_typed_law(on_sky, typed, with_orbit_fit) if typed else on_sky
    data = load(seen, seed)
    if recipe != "k2n":
        from k2n.graphnet.recipes import NETWORK
        from k2n.graphnet.runs import train

        chosen = NETWORK if isinstance(recipe, str) else recipe
        chosen = replace(chosen, steps=max_steps or chosen.steps)
        best = train(data.split()[0], chosen, seed, device=device)[0]
        return find_law(data, engine, seed, best.network)
    found = with_orbit_fit(find_law(data, engine, seed))
    return with_typed_law(found, typed, with_orbit_fit) if typed else found


# The matrices are small: more threads gain a tenth on an idle machine, and lose far more on a
# busy one.
@threadpool_limits.wrap(limits=1)
@np.errstate(all="ignore")  # A hopeless formula overflows, and is then rejected by its loss.
def find_law(
    data: Trajectories,
    engine: str = "exhaustive",
    seed: int = 0,
    network: "NetworkForce | None" = None,
) -> Discovery:
    """A whole discovery. Formulas come from the messages of `network`, if there is one."""
    training = data.split()[0]
    pulls = measure_pulls(training)
    reaction_masses = masses_by_reaction(pulls)
    frames = candidate_frames(sample(training, PAIRS_TO_CHOOSE, seed))
    result = Discovery(data, pulls, engine, seed, network)
    if not frames or result.is_untrained:
        return result
    start = best_start(frames, pulls, reaction_masses)
    if network:
        search = propose_from_network(network, training, start, engine, seed)
    else:
        search = propose(pulls, reaction_masses, start, engine, seed)
    if not search.ranking:
        return replace(result, start=start)
    best = search.ranking[0].fit
    if best.seen is not frames[0]:  # A formula may need no anchor, though a free curve did.
        best = better_frame([fit_formula(best.force.law, best.masses, frames[0]), best])
    seen = replace(best.seen, data=sample(training, PAIRS_TO_FINISH, seed))
    fit = fit_formula(best.force.law, best.masses, seen, best.shared_discrepancy)
    final = finish(fit, [search.ranking[0].fit, *ties(search.ranking)]) if fit.is_finite else None
    return replace(result, start=start, search=search, final=final)


@threadpool_limits.wrap(limits=1)
@np.errstate(all="ignore")
def with_orbit_fit(result: Discovery) -> Discovery:
    """The discovery finished by an orbit fit, wherever that sharpens it."""
    data, ranking = result.data, result.search.ranking if result.search else []
    fits = [entry.fit for entry in ranking]
    if not can_sharpen(data, result.start.curves[0] if result.start else None):
        return result
    if not (result.typed or (data.trusted.all() and fits)):
        fits[1:1] = power_fits(rough_frames(data))
    found = refine(data, fits, result.engine, result.seed)
    if found is None:
        return replace(result, is_orbit_fit_defeated=result.conclusion is not None)
    if result.conclusion and not found.improves_on(result.conclusion):
        return replace(result, is_orbit_fit_defeated=len(data.runs) == 1)
    return replace(result, refinement=found)


def observations(
    source: Source = None, seed: int = 0, snapshots: int = SNAPSHOTS
) -> Trajectories | SkyTable:
    """A sky table, or a random few thousand snapshots of trajectories, however many there are."""
    if seed < 0:
        raise InputError(f"The seed must be zero or more, not {seed}.")
    if source is None:
        return bundled.load(snapshots, seed)
    if isinstance(source, Trajectories | SkyTable):
        return source.sample(snapshots, seed) if isinstance(source, Trajectories) else source
    from k2n.data.files import read_observations  # pandas is slow to load

    return read_observations(source, snapshots, seed)


def load(source: Source = None, seed: int = 0, snapshots: int = SNAPSHOTS) -> Trajectories:
    """The snapshots that a discovery on trajectories uses."""
    data = observations(source, seed, snapshots)
    if isinstance(data, SkyTable):
        raise InputError(f"{data.source} holds offsets on the sky, and this needs trajectories.")
    training, holdout = data.split()
    if len(training) < FEWEST_SNAPSHOTS or not len(holdout):
        raise InputError(
            f"Only {len(data)} times have every body's acceleration. A discovery needs "
            f"{FEWEST_SNAPSHOTS} to train on and one more to judge by; hundreds are better."
        )
    return data


def sample(data: Trajectories, pairs: int, seed: int = 0) -> Trajectories:
    """As many random snapshots as hold about this many pairs of bodies."""
    return data.sample(max(pairs // len(data.names) ** 2, 20 + pairs // 10_000), seed)
