"""What a module's outputs are fitted to, and what they then mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from lhcreach.config.learning import Network
from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import coefficients_in

SATURATION = 4.0
"""Beyond sinh of this many typical deviations, an event's pull on a ratio stops growing."""
BACKGROUND_EXCESS = 300.0
"""A search is decided where little background is left, so that is where its ratio must be right."""
USUAL_PB, LOG_UNIT = 1e-5, 3.0
"""These bring the logarithm of a weight near to one."""


def _totals(weights: Floats, names: Sequence[str]) -> Floats:
    """(classes,). Each must be positive."""
    totals = weights.sum(axis=0)
    if len(empty := np.flatnonzero(~(totals > 0))):
        raise UserError(
            f"The class '{names[empty[0]]}' has no weight among the selected events. Simulate more, or remove it."
        )
    return np.asarray(totals)


def balanced(weights: Floats, names: Sequence[str]) -> Floats:
    """(events, classes) with equal totals, and a mean sum per event of 1."""
    return np.asarray(weights / _totals(weights, names) * len(weights) / weights.shape[1])


@dataclass(frozen=True)
class Classes:
    """The cross entropy of events that belong to every class at once. The scores are probabilities."""

    names: tuple[str, ...]
    equal: bool = True
    """Whether the classes count equally, whatever their weights."""

    def targets(self, weights: Floats) -> Floats:
        if self.equal:
            return balanced(weights, self.names)
        return np.asarray(weights * len(weights) / _totals(weights, self.names).sum())

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(outputs, targets)

    def accuracy(self, outputs: Tensor, targets: Tensor) -> float:
        return float(targets.gather(1, outputs.argmax(dim=1, keepdim=True)).sum() / targets.sum())

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs.double().softmax(dim=1)


@dataclass(frozen=True)
class Ratios:
    """Each score is the ratio of one term's density to the SM's, which may have either sign.

    An output z stands for ``mean + deviation * sinh(z)``. The loss's slope in z is a positive function of z times
    ``w_0 sinh(z) - w``, where w is the term's weight in those units. It is linear in the weights, so its minimum is
    the ratio of their expectations, however noisy they are. No event's weights are ever divided by one another.
    """

    mean: Floats
    deviation: Floats
    """Both (terms,): of the events' own ratios, under the SM."""
    importance: Floats
    """(terms,): all mixed terms together count as much as the squares."""

    @classmethod
    def fit(cls, weights: Floats, network: Network) -> Self:
        """The weights are (events, 1 + terms), the SM's first."""
        total = _totals(weights[:, :1], ["SM"])
        mean = weights[:, 1:].sum(axis=0) / total
        deviation = np.abs(weights[:, 1:] - weights[:, :1] * mean).sum(axis=0) / total
        mixed = np.array([len(coefficients_in(terms)) > 1 for terms in network.classes.values()][1:])
        importance = np.where(mixed, min(1, (~mixed).sum() / 2 / max(mixed.sum(), 1)), 1)
        return cls(mean, deviation * (deviation > 1e-6 * np.abs(mean)), importance / importance.sum())

    def targets(self, weights: Floats) -> Floats:
        centred = weights[:, 1:] - weights[:, :1] * self.mean
        terms = np.divide(centred, self.deviation, out=np.zeros_like(centred), where=self.deviation > 0)
        return np.asarray(np.c_[weights[:, 0], terms] / weights[:, 0].mean())

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        sm, term, softplus = targets[:, :1], targets[:, 1:] / math.sinh(SATURATION), nn.functional.softplus
        losses = (sm - term) * softplus(-outputs - SATURATION) + (sm + term) * softplus(outputs - SATURATION)
        return (losses - term * outputs).mean(dim=0) @ outputs.new_tensor(
            self.importance * math.cosh(SATURATION)
        )

    def accuracy(self, outputs: Tensor, targets: Tensor) -> float:
        return math.nan

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs.new_tensor(self.mean) + outputs.new_tensor(self.deviation) * outputs.sinh()


@dataclass(frozen=True)
class GridPoints:
    """Scores are the logarithms of the background's weights in pb, then of each point's signal over the background.

    Weights are (events, 4): as background, as signal, as simulated, and a signal event's place on the grid.
    A background event is set against every point at once.
    """

    def targets(self, weights: Floats) -> Floats:
        sizes = np.log(np.abs(weights[:, 2]) / USUAL_PB + 1e-30) / LOG_UNIT
        return np.column_stack([balanced(weights[:, :2], ["background", "signal"]), weights[:, 3], sizes])

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        background, signal, place, size = targets.T
        odds, softplus = outputs[:, 1:] - math.log(BACKGROUND_EXCESS), nn.functional.softplus
        own = odds.gather(1, place[:, None].long())[:, 0]
        entropy = BACKGROUND_EXCESS * background * softplus(odds).mean(dim=1) + signal * softplus(-own)
        return torch.mean(entropy + (background != 0) * (outputs[:, 0] - size) ** 2)

    def accuracy(self, outputs: Tensor, targets: Tensor) -> float:
        return math.nan

    def scores(self, outputs: Tensor) -> Tensor:
        return torch.column_stack([LOG_UNIT * outputs[:, 0] + math.log(USUAL_PB), outputs[:, 1:]])


Objective = Classes | Ratios | GridPoints
