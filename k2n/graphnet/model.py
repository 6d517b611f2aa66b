"""The graph network: one perceptron for all the edges, and one learned mass for each body."""

from math import log, pi

import torch
from torch import Tensor, nn

LOG_MASS_LIMIT = 12.0  # Logarithms are to base 10.


def to_spherical(vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The log10 of each vector's length, its polar angle and its azimuth."""
    x, y, z = vectors.unbind(-1)
    across = x.hypot(y)
    return across.hypot(z).log10(), across.atan2(z), y.atan2(x)


class EdgeModel(nn.Module):
    """The message: a force vector, from a separation and the two bodies' log masses."""

    def __init__(self, width: int, least_log_r: float, greatest_log_r: float) -> None:
        super().__init__()
        first, *middle, last = map(nn.Linear, (5, width, width, width), (width, width, width, 3))
        self.layers = nn.Sequential(
            first, nn.Tanh(), middle[0], nn.Tanh(), middle[1], nn.Tanh(), last
        )
        # The first weights are drawn as the authors draw them.
        nn.init.normal_(first.weight, std=0.05)
        for layer in middle:
            nn.init.xavier_uniform_(layer.weight)
        nn.init.normal_(last.weight, std=width**-0.5)
        for layer in (first, *middle, last):
            nn.init.zeros_(layer.bias)
        # Each input's range is mapped to -1 to 1.
        half_span = (greatest_log_r - least_log_r) / 2
        centre = torch.tensor([least_log_r + half_span, pi / 2, 0, 0, 0])
        spread = torch.tensor([max(half_span, 1e-3), pi / 2, pi, LOG_MASS_LIMIT, LOG_MASS_LIMIT])
        self.centre = nn.Parameter(centre, requires_grad=False)
        self.spread = nn.Parameter(spread, requires_grad=False)

    def forward(self, offsets: Tensor, log_m1: Tensor, log_m2: Tensor) -> tuple[Tensor, Tensor]:
        """The size (...) and direction (..., 3) of the force on body 1, toward `offsets`."""
        inputs = torch.stack([*to_spherical(offsets), log_m1, log_m2], dim=-1)
        outputs = self.layers((inputs - self.centre) / self.spread)
        log_size, polar, azimuth = outputs.movedim(-1, 0).contiguous()
        across = polar.sin()
        direction = across * azimuth.cos(), across * azimuth.sin(), polar.cos()
        return (log(10) * log_size).exp(), torch.stack(direction, dim=-1)


class GraphNetwork(nn.Module):
    """An edge for each pair of bodies, equal and opposite forces, and a = F/m."""

    def __init__(self, edge: nn.Module, log_masses: Tensor) -> None:
        super().__init__()
        self.edge, self.log_masses = edge, nn.Parameter(log_masses)
        # Row e of `first` and of `second` picks out the two bodies of edge e.
        self.first: Tensor
        self.second: Tensor
        ends = torch.eye(len(log_masses))[torch.triu_indices(len(log_masses), len(log_masses), 1)]
        self.register_buffer("first", ends[0], persistent=False)
        self.register_buffer("second", ends[1], persistent=False)

    def forward(
        self, offsets: Tensor, signs: Tensor, mass_noise: Tensor | float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """Each body's acceleration, and the sum of the lengths of the pulls that make it up.

        `offsets` (snapshots, edges, 3) lead from each edge's first body to its second. An edge
        whose entry in `signs` is -1 is shown to the edge model the other way round.
        """
        log_masses = self.log_masses * (1 + mass_noise)
        own, other = self.first @ log_masses, self.second @ log_masses
        middle, half = (own + other) / 2, signs * (own - other) / 2
        sizes, directions = self.edge(signs[..., None] * offsets, middle + half, middle - half)
        forces = (signs * sizes)[..., None] * directions
        masses = 10**log_masses
        sums = (forces.mT @ (self.first - self.second) / masses).mT
        return sums, sizes @ (self.first + self.second) / masses
