"""What a network learns from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lhcreach.learning.features import Features
from lhcreach.records.arrays import Floats, Ids, Ints, Mask


@dataclass(frozen=True)
class Examples:
    features: Features
    weights: Floats
    """(events, classes)."""
    ids: Ids
    places: Ints
    """(events,): in a search, a signal event's place on the grid; else 0."""

    @property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        return (self.weights, self.ids, self.places, *self.features)

    @classmethod
    def plain(cls, features: Features, weights: Floats) -> Self:
        """Outside a study."""
        return cls(
            features, weights, np.arange(len(weights), dtype=np.uint64), np.zeros(len(weights), np.int64)
        )

    def take(self, rows: Mask) -> Self:
        return type(self)(
            tuple(array[rows] for array in self.features),
            self.weights[rows],
            self.ids[rows],
            self.places[rows],
        )

    def save(self, path: Path) -> None:
        np.savez(path, *self.arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            weights, ids, places, *features = stored.values()
        return cls(tuple(features), weights, ids, places)
