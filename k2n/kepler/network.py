"""The small network of Li et al. (2021), which turns a few rows into a smooth function."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from k2n.arrays import Array

WIDTH = 100
OUTPUT_GAIN = 200
NOISE_LEVELS = np.logspace(-15, 0, 61)  # Noise variance, as a share of the strongest pattern's.


def perceptron(inputs: int) -> nn.Sequential:
    """Two hidden layers of `WIDTH` units and one output, at random weights."""
    return nn.Sequential(
        nn.Linear(inputs, WIDTH),
        nn.Tanh(),
        nn.Linear(WIDTH, WIDTH),
        nn.Tanh(),
        nn.Linear(WIDTH, 1),
    )


class Network(nn.Module):
    """Three layers of width 100. It takes and gives values in the units of the data.

    It starts flat, as `train` needs, or else from PyTorch's usual random weights.
    """

    def __init__(self, x: Array, y: Array, seed: int = 0, flat: bool = True) -> None:
        super().__init__()
        self.loss_curve: list[float] = []  # The mean squared error before each step of training.
        x = x.reshape(len(x), -1)
        self.x_centre, self.x_spread = x.mean(axis=0), x.std(axis=0) + (np.ptp(x, axis=0) == 0)
        self.y_centre, self.y_spread = y.mean(), y.std() or 1.0
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.layers = perceptron(x.shape[1]).double()
        if not flat:
            return
        # Twin units of opposite effect make the start flat. A strong last layer lets small changes
        # of the weights go far, so the output is nearly linear in them and training is quick.
        middle, last = self.layers[2], self.layers[4]
        for weights in (middle.get_parameter("weight"), middle.get_parameter("bias")):
            weights.data[1::2] = weights.data[::2]
        gains = last.get_parameter("weight").data[0]
        gains[::2] *= OUTPUT_GAIN
        gains[1::2] = -gains[::2]

    def scaled(self, x: Array) -> torch.Tensor:
        """Inputs as the layers see them: centred, and of unit spread."""
        return torch.from_numpy((x.reshape(len(x), -1) - self.x_centre) / self.x_spread)

    def forward(self, x: Array) -> Array:
        """The prediction for each row of `x`."""
        with torch.no_grad():
            return self.y_centre + self.y_spread * self.layers(self.scaled(x))[:, 0].numpy()


def slopes(network: Network, x: Array) -> Array:
    """How each row's scaled output changes with each weight: (rows, weights)."""
    values, inputs, outputs = network.scaled(x), [], []
    for layer in network.layers:
        before, values = values, layer(values)
        if isinstance(layer, nn.Linear):
            inputs.append(before.detach())
            outputs.append(values)
    # Rows do not affect each other, so one backward pass serves them all.
    blocks = []
    for below, above in zip(inputs, torch.autograd.grad(values.sum(), outputs), strict=True):
        blocks += [(above[:, :, None] * below[:, None, :]).flatten(1), above]
    return torch.cat(blocks, dim=1).numpy()


def _likeliest_noise(strengths: Array, parts: Array) -> float:
    """The noise level that makes the data most probable (MacKay's evidence)."""
    levels = strengths.max() * NOISE_LEVELS
    variances = np.maximum(strengths, 0) + levels[:, None]
    log_evidence = -np.log(np.mean(parts**2 / variances, axis=1)) - np.log(variances).mean(axis=1)
    return float(levels[log_evidence.argmax()])


def gauss_newton_goal(
    jacobian: Array,
    wanted: Array,
    last_noise: float,
) -> tuple[Array, float]:
    """The small shift of the weights with jacobian @ shift ≈ wanted, and λ."""
    # JJᵀ has a row for each row of data, so it is small and easy to invert.
    eigenvalues, eigenvectors = np.linalg.eigh(jacobian @ jacobian.T)
    parts = eigenvectors.T @ wanted
    # λ falls by at most a factor of three a step, so early steps are careful.
    floor = min(last_noise, eigenvalues.max()) / 3
    noise = max(_likeliest_noise(eigenvalues, parts), floor)
    return jacobian.T @ (eigenvectors @ (parts / (eigenvalues + noise))), noise


def train(network: Network, x: Array, y: Array, steps: int = 40) -> Network:
    """Gauss-Newton steps to the weights nearest the start that fit the rows to their noise."""
    start = parameters_to_vector(network.parameters()).detach().numpy()
    shift, noise = np.zeros_like(start), np.inf

    def residuals(shift: Array) -> Array:
        vector_to_parameters(torch.from_numpy(start + shift), network.parameters())
        return (y - network(x)) / network.y_spread

    def cost(shift: Array) -> float:
        return float(np.sum(residuals(shift) ** 2) + noise * shift @ shift)

    for _ in range(steps):
        left, jacobian = residuals(shift), slopes(network, x)
        network.loss_curve.append(float(np.mean(left**2) * network.y_spread**2))
        goal, noise = gauss_newton_goal(jacobian, left + jacobian @ shift, noise)
        # The network is not quite linear in its weights, so go only as far as helps.
        trials = (shift + (goal - shift) / 2**halvings for halvings in range(12))
        now = cost(shift)
        shift = next((trial for trial in trials if cost(trial) < now), shift)
    residuals(shift)
    return network


def train_adam(network: Network, x: Array, y: Array, epochs: int) -> Network:
    """The paper's way: each epoch is one small step down the loss."""
    inputs = network.scaled(x)  # Both x and y are centred, at unit spread.
    wanted = torch.from_numpy((y - network.y_centre) / network.y_spread)
    adam = torch.optim.Adam(network.parameters(), fused=True)
    for _ in range(epochs):
        adam.zero_grad()
        loss = nn.functional.mse_loss(network.layers(inputs)[:, 0], wanted)
        loss.backward()  # The slope of the loss in every weight.
        adam.step()
        network.loss_curve.append(loss.item() * network.y_spread**2)
    return network


@dataclass(frozen=True)
class Split:
    """Rows of `x` and `y`, with a mask of those kept back to judge the network."""

    x: Array
    y: Array
    held_out: Array

    @classmethod
    def of(cls, x: Array, y: Array, held_out: int = 3, seed: int = 0) -> "Split":
        """Keep back a random row from each stretch of `x`, but neither end: that would test
        extrapolation, which is never asked of this network."""
        stretches = np.array_split(np.argsort(x)[1:-1], held_out)
        kept_back = list(map(np.random.default_rng(seed).choice, stretches))
        return cls(x, y, np.isin(np.arange(len(x)), kept_back))

    @property
    def training(self) -> tuple[Array, Array]:
        """The `x` and `y` that the network may see."""
        return self.x[~self.held_out], self.y[~self.held_out]

    def errors(self, network: Network) -> dict[str, float]:
        """The mean squared error on the "training" rows and on the "validation" rows."""
        squares = (network(self.x) - self.y) ** 2
        masks = {"training": ~self.held_out, "validation": self.held_out}
        return {name: float(squares[mask].mean()) for name, mask in masks.items()}
