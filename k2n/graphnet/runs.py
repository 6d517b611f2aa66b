"""Whole runs of a recipe: ours from several starts, the paper's until it stops improving."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from k2n.arrays import Array
from k2n.data.bundled import AU_KM, DAY_S
from k2n.data.trajectories import Trajectories
from k2n.dynamics.forces import body_errors
from k2n.errors import InputError
from k2n.files import drafting
from k2n.graphnet.checkpoint import FORMAT, from_format_1, read_checkpoint
from k2n.graphnet.force import NetworkForce
from k2n.graphnet.model import EdgeModel
from k2n.graphnet.recipes import NETWORK, PAPER, Recipe
from k2n.graphnet.training import Training
from k2n.progress import track

STARTS, STAGES = 6, 5
STEPS_PER_RECORD = 25
STEPS_PER_EPOCH = 32_000
STEPS_PER_CHECKPOINT = 1000
PATIENCE_EPOCHS = 20


class Run(NamedTuple):
    """A trained network, the loss of each step, and the masses at some steps on the way."""

    network: NetworkForce
    losses: list[float]
    mass_history: dict[int, Array]


def train(
    data: Trajectories,
    recipe: Recipe = NETWORK,
    seed: int = 0,
    starts: int = STARTS,
    device: str = "cpu",
) -> list[Run]:
    """Train from several random starts, and list the runs, best first.

    Gradient descent can settle with one body standing in for another, and that soon shows in its
    loss. So the worse half of the runs is stopped after each fifth of the steps.
    """
    runs = [Training(data, recipe, seed * STARTS + start, device) for start in range(starts)]
    steps, alive = recipe.steps or STEPS_PER_EPOCH, starts
    for step in track(range(1, steps + 1), "Training the network"):
        for run in runs[:alive]:
            run.step()
            if step % STEPS_PER_RECORD == 0:
                run.record_masses()
        if step % max(steps // STAGES, 1) == 0:
            runs[:alive] = sorted(runs[:alive], key=_recent_loss)
            alive = (alive + 1) // 2
    return [Run(run.network(), run.losses, run.mass_history) for run in runs]


def _recent_loss(run: Training) -> float:
    return float(np.nan_to_num(np.mean(run.losses[-100:]), nan=np.inf))


class PaperRun:
    """The paper's recipe on a training span, whose last tenth decides when to stop."""

    def __init__(self, data: Trajectories, seed: int = 0, device: str = "cpu") -> None:
        cut = len(data) - max(1, len(data) // 10)
        fitting, self.validation = data.take(slice(cut)), data.take(slice(cut, None)).sample(160)
        self.training = Training(fitting, PAPER, seed, device)
        self.identity = f"{seed} {data.names} {fitting.positions.sum():.9e}"
        self.epoch_losses: list[float] = []
        self.best = self.training.network()

    def run(self, checkpoint: Path | None = None, max_steps: int | None = None) -> NetworkForce:
        """Train until 20 epochs bring no gain, or to `max_steps`, and return the best network.

        The run is saved to `checkpoint` as it goes, and resumes from there.
        """
        training = self.training
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        while not self._has_stalled() and training.steps < (max_steps or np.inf):
            end = (training.steps // STEPS_PER_EPOCH + 1) * STEPS_PER_EPOCH
            end = min(end, max_steps or end)
            for step in track(range(training.steps + 1, end + 1), f"Training to step {end:,}"):
                training.step()
                if step == end:
                    self._validate()
                if checkpoint and (step == end or step % STEPS_PER_CHECKPOINT == 0):
                    self._save(checkpoint)
        return self.best

    def _loss(self, network: NetworkForce) -> float:
        return float(np.nansum(body_errors(network, self.validation) ** 2))

    def _validate(self) -> None:
        network = self.training.network()
        loss = self._loss(network)
        if loss < min(self.epoch_losses, default=np.inf):
            self.best = network
        self.epoch_losses.append(loss)

    def _has_stalled(self) -> bool:
        losses = self.epoch_losses
        return bool(losses) and len(losses) - 1 - int(np.argmin(losses)) >= PATIENCE_EPOCHS

    def _save(self, checkpoint: Path) -> None:
        state = {
            "format": FORMAT,
            "identity": self.identity,
            "steps": self.training.steps,
            "epoch_losses": self.epoch_losses,
            "graph": self.training.graph.state_dict(),
            "best": self.best.graph.state_dict(),
            "optimiser": self.training.optimiser.state_dict(),
        }
        with drafting(checkpoint.parent) as drafts:
            torch.save(state, drafts / checkpoint.name)

    def _resume(self, checkpoint: Path) -> None:
        state, training = read_checkpoint(checkpoint), self.training
        if state["identity"] != self.identity:
            raise InputError(
                f"{checkpoint} comes from other data or another seed. Move it, or write elsewhere."
            )
        if state["format"] == 1:
            state = self._converted(state)
        training.graph.load_state_dict(state["graph"])
        training.optimiser.load_state_dict(state["optimiser"])
        self.best.graph.load_state_dict(state["best"])
        training.steps, self.epoch_losses = state["steps"], state["epoch_losses"]

    def _converted(self, state: dict[str, Any]) -> dict[str, Any]:
        """Format 1 had no scaling and another loss, so Adam's averages start afresh."""
        length, duration = (AU_KM, DAY_S) if self.validation.has_units else (1.0, 1.0)
        unit, edge = length / duration**2 / self.training.unit, self.training.graph.edge
        assert isinstance(edge, EdgeModel)
        graph, best = (from_format_1(state[key], edge, length, unit) for key in ("graph", "best"))
        self.best.graph.load_state_dict(best)
        losses = np.array(state["epoch_losses"])
        losses *= self._loss(self.best) / losses.min(initial=np.inf)
        optimiser = self.training.optimiser.state_dict()
        changes = {"graph": graph, "best": best, "optimiser": optimiser}
        return state | changes | {"epoch_losses": losses.tolist()}
