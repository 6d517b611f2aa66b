"""SOAP (Vyas et al. 2024): Adam, run along the principal axes of each layer's gradients.

Adam gives each weight its own step size. Where weights must move together, it is far better to
give one to each combination of them.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.9, 0.99
STEPS_PER_UPDATE = 20  # The axes turn slowly, and are costly to find.


class Soap(torch.optim.Optimizer):
    """An optimiser for matrices. It treats a vector as a matrix of one column."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                gradient = torch.atleast_1d(weights.grad)
                change = _direction(gradient.view(len(gradient), -1), self.state[weights])
                weights.add_(change.view_as(weights), alpha=-group["lr"])


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    if not state:
        state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["axes"] = [torch.eye(size, device=gradient.device) for size in gradient.shape]
        state["moments"] = [torch.zeros_like(axes) for axes in state["axes"]]
    state["step"] += 1
    left, right = state["axes"]
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM)
    square = state["square"].lerp_((left.T @ gradient @ right).square(), 1 - MEMORY)
    direction = left @ (left.T @ mean @ right / (square.sqrt() + 1e-10)) @ right.T

    for moment, rows in zip(state["moments"], (gradient, gradient.T), strict=True):
        moment.addmm_(rows, rows.T, beta=MEMORY)
    if state["step"] % STEPS_PER_UPDATE == 0:
        state["axes"] = [torch.linalg.eigh(m.double())[1].float() for m in state["moments"]]
        new_left, new_right = state["axes"]
        state["square"] = (new_left.T @ left).square() @ square @ (right.T @ new_right).square()
    return direction * (1 - MEMORY ** state["step"]) ** 0.5 / (1 - MOMENTUM ** state["step"])
