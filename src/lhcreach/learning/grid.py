"""One network for a whole grid of signals."""

import torch
from torch import Tensor, nn

from lhcreach.records.arrays import Floats

RANK = 32
"""How many numbers describe an event, and how many weigh them at a point."""


class Parametrised(nn.Module):
    """The output at a point is the body's `RANK` numbers, weighed by a smooth function of the point.

    So all points learn from one another's events, and an event is scored at all of them in one pass.
    """

    points: Tensor

    def __init__(self, body: nn.Module, points: Floats) -> None:
        super().__init__()
        self.body = body
        self.register_buffer("points", torch.tensor(points, dtype=torch.float32), persistent=False)
        self.weighing = nn.Sequential(
            nn.Linear(points.shape[1], 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, RANK + 1)
        )

    def forward(self, *inputs: Tensor) -> Tensor:
        """(events, 1 + points). The body's first number belongs to no point, and is passed on."""
        weights, numbers = self.weighing(2 * self.points), self.body(*inputs)
        at_points = nn.functional.linear(numbers[:, 1:], weights[:, 1:] + RANK**-0.5, weights[:, 0])
        return torch.column_stack([numbers[:, 0], at_points])
