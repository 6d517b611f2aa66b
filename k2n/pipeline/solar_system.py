"""The runs on the solar system that several chapters share. `data` is a file, or empty."""

import time

from k2n.discovery.discover import find_law, load, with_orbit_fit
from k2n.discovery.proposals import search_messages
from k2n.discovery.result import Discovery
from k2n.graphnet.messages import read_messages
from k2n.graphnet.runs import Run, train
from k2n.pipeline.cache import cached
from k2n.symbolic import Front


@cached
def network_runs(data: str = "", seed: int = 0) -> tuple[list[Run], float]:
    """`train` on the training span, and the seconds that it took."""
    training, started = load(data or None, seed).split()[0], time.monotonic()
    return train(training, seed=seed), time.monotonic() - started


@cached
def message_fronts(data: str = "", seed: int = 0, engine: str = "exhaustive") -> list[Front]:
    """`search_messages` on the messages of the best of `network_runs`."""
    network = network_runs(data, seed)[0][0].network
    messages = read_messages(network, load(data or None, seed).split()[0], seed)
    return search_messages(messages, network.masses, engine, seed)


@cached
def discovery(data: str = "", seed: int = 0) -> Discovery:
    """`discover`, with every other option at its default."""
    return with_orbit_fit(find_law(load(data or None, seed), seed=seed))
