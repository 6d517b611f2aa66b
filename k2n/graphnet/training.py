"""The one training loop of both recipes: gradient descent on snapshots, from random masses."""

import copy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from k2n.arrays import Array, body_rms
from k2n.data.trajectories import Trajectories
from k2n.errors import InputError
from k2n.graphnet.batches import Batch, draw_batch, pair_offsets
from k2n.graphnet.force import NetworkForce
from k2n.graphnet.model import LOG_MASS_LIMIT, GraphNetwork
from k2n.graphnet.recipes import Recipe


class Training:
    """A graph network of random weights and random masses, and the optimiser that trains it.

    `losses` holds the loss of each step.
    """

    def __init__(
        self, data: Trajectories, recipe: Recipe, seed: int = 0, device: str = "cpu"
    ) -> None:
        self.recipe, self.seed, self.device, self.steps = recipe, seed, _checked(device), 0
        self.losses: list[float] = []
        is_moving = data.trusted & (body_rms(data.accelerations) > 0)
        if not is_moving.any():
            raise InputError("No body has an acceleration that a network could be trained on.")
        self.moving = torch.from_numpy(np.flatnonzero(is_moving)).to(self.device)
        self.unit = float(data.accelerations[:, data.trusted].std())
        self.data = replace(data, accelerations=data.accelerations / self.unit)

        sample = data.sample(min(3000, 4_000_000 // len(data.names) ** 2))
        log_r = torch.from_numpy(pair_offsets(sample.positions)).norm(dim=-1).log10()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            edge = recipe.edge(recipe.width, log_r.min().item(), log_r.max().item())
            self.graph = GraphNetwork(edge, torch.randn(len(data.names))).to(self.device)
        weights = [part for part in edge.parameters() if part.requires_grad]
        groups = [{"params": weights}, {"params": [self.graph.log_masses]}]
        self.optimiser = recipe.optimiser(groups)
        self.mass_history: dict[int, Array] = {}
        self.record_masses()

    def loss(self, batch: Batch, progress: float) -> Tensor:
        """The recipe's loss, over the bodies whose accelerations are known."""
        offsets, signs, mass_noise, observed = (part.to(self.device) for part in batch)
        predicted, lengths = self.graph(offsets, signs, mass_noise)
        moving = partial(torch.index_select, dim=1, index=self.moving)
        return self.recipe.loss(moving(predicted), moving(lengths), moving(observed), progress)

    def step(self) -> None:
        """Draw a batch, and move the weights and the masses a little way downhill."""
        recipe, optimiser = self.recipe, self.optimiser
        progress = (self.steps + 0.5) / (recipe.steps or np.inf)
        rng = np.random.default_rng([self.seed, self.steps])  # A resumed run draws the same.
        loss = self.loss(draw_batch(self.data, recipe.batch, recipe.noise, rng), progress)
        optimiser.zero_grad()
        loss.backward()
        weights, masses = optimiser.param_groups
        weights["lr"] = recipe.weight_rate * recipe.schedule(progress)
        masses["lr"] = recipe.mass_rate * recipe.schedule(progress)
        if loss.isfinite():  # A force can overflow.
            optimiser.step()
        self.graph.log_masses.data.clamp_(-LOG_MASS_LIMIT, LOG_MASS_LIMIT)
        self.steps += 1
        self.losses.append(loss.item())

    def record_masses(self) -> None:
        """Add the masses as they now stand to `mass_history`, under the number of steps."""
        self.mass_history[self.steps] = 10 ** self.graph.log_masses.detach().cpu().double().numpy()

    def network(self) -> NetworkForce:
        """A copy of the network as it now stands."""
        return NetworkForce(copy.deepcopy(self.graph).cpu(), self.unit)


def _checked(device: str) -> torch.device:
    if device not in ("cpu", "cuda"):
        raise InputError(f"Unknown device {device!r}. Choose cpu or cuda.")
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("The device cuda is not available: this PyTorch sees no GPU.")
    return torch.device(device)
