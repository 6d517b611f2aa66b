"""Everything in which the paper's training and ours differ."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from k2n.graphnet.losses import direction_loss, relative_loss
from k2n.graphnet.model import EdgeModel
from k2n.graphnet.soap import Soap


def constant_rate(progress: float) -> float:
    """The paper's learning rates never change."""
    return 1.0


def falling_rate(progress: float) -> float:
    """A short warm-up, and a fall to zero over the second half."""
    return min(progress / 0.02, 1.0, 2 * (1 - progress))


@dataclass(frozen=True)
class Recipe:
    """How to train the graph network. `dataclasses.replace` makes a variant."""

    loss: Callable[[Tensor, Tensor, Tensor, float], Tensor]
    width: int
    """Units in each of the three hidden layers."""
    batch: int
    """Snapshots in each step."""
    noise: float
    """The relative noise on separations and log masses."""
    optimiser: Callable[..., torch.optim.Optimizer]
    weight_rate: float
    mass_rate: float
    schedule: Callable[[float], float]
    """The factor on both learning rates, from the progress of training."""
    steps: int | None
    """None to train until the validation loss stops falling."""
    edge: Callable[[int, float, float], nn.Module] = EdgeModel
    """Makes the edge model from the `width`, and the least and greatest log10 of a distance."""


PAPER = Recipe(
    loss=relative_loss,
    width=128,
    batch=16,
    noise=0.01,
    optimiser=partial(torch.optim.Adam, eps=1e-7),  # Keras's default.
    weight_rate=1e-3,
    mass_rate=0.1,
    schedule=constant_rate,
    steps=None,
)
NETWORK = Recipe(
    loss=direction_loss,
    width=32,
    batch=4,
    noise=0.0,
    optimiser=Soap,
    weight_rate=5e-3,
    mass_rate=0.02,
    schedule=falling_rate,
    steps=4000,
)
