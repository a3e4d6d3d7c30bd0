"""The optimal observable of a coefficient or of a search's signal, from learnt ratios."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ints


@dataclass(frozen=True)
class Recipe:
    """One fold's. Scores are (events, 2 + powers): the log weight, the scale's shift, then the terms' ratios."""

    powers: Floats
    """The coefficient near its limit, and at quadratic order its square."""
    nuisances: Floats
    """(2,): the pulls on the normalisation and on the scale that imitate the coefficient best."""
    events_per_pb: float
    """Zero where the simulation's statistics are not in the likelihood."""

    def variance(self, scores: Floats) -> Floats:
        """For each expected event: its own count's, and that of the simulated events that predict it."""
        return np.asarray(1 + self.events_per_pb * np.exp(np.minimum(scores[:, 0], 50)))

    def effect(self, scores: Floats) -> Floats:
        """The predicted relative change of the density."""
        return np.asarray(scores[:, 2:] @ self.powers)

    def values(self, scores: Floats) -> Floats:
        """The part of the effect that the nuisances cannot imitate, over the variance."""
        return np.asarray(
            (self.effect(scores) - self.nuisances[0] - self.nuisances[1] * scores[:, 1])
            / self.variance(scores)
        )


@dataclass(frozen=True)
class OptimalObservable:
    scores: tuple[str, ...]
    recipes: Sequence[Recipe]
    """One for each fold."""

    def values(self, events: Events, folds: Ints) -> Floats:
        scores, values = (
            np.column_stack([evaluate(name, events) for name in self.scores]),
            np.zeros(len(events)),
        )
        for fold, recipe in enumerate(self.recipes):
            rows = np.flatnonzero(folds == fold)
            values[rows] = recipe.values(scores[rows])
        return values


@dataclass(frozen=True)
class SearchObservable:
    """The logarithm of signal over background, lowered where the simulation is too coarse to fill a bin."""

    log_ratio: str
    log_weight: str
    least_events_per_pb: float
    """The expected events of a bin that has just enough simulated ones, per pb of their weight."""

    def values(self, events: Events, _: Ints) -> Floats:
        least = evaluate(self.log_weight, events) + np.log(self.least_events_per_pb)
        return np.asarray(evaluate(self.log_ratio, events) - np.logaddexp(0, least))
