"""A network's inputs as arrays, and the scaling that is stored with its weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lhcreach.analysis import evaluate
from lhcreach.analysis.graphs import Graphs
from lhcreach.config.learning import Network
from lhcreach.config.plugins import call_plugin
from lhcreach.errors import UserError
from lhcreach.events.table import Events

Features = tuple[NDArray[Any], ...]
"""(events, features) alone; or a graph's (events, nodes, features), its adjacency and its real nodes."""
LONG_TAIL = 5.0
"""A feature is taken on a logarithmic scale where its last permille lies this far above its median."""
MISSING = -4.0


def features_of(network: Network, events: Events, folder: Path) -> Features:
    if network.graph is None:
        return (np.stack([evaluate(text, events) for text in network.inputs], axis=1).astype(np.float32),)
    graphs = call_plugin(network.graph, folder, events.objects)
    if not isinstance(graphs, Graphs) or len(graphs.nodes) != len(events):
        raise UserError(f"'{network.graph}' must return lhcreach.Graphs, with one graph for each event.")
    return graphs.padded()


def joined(parts: list[Features]) -> Features:
    """The events of all parts, padded to the largest graph."""
    arrays = []
    for same in zip(*parts, strict=True):
        shape = np.max([array.shape[1:] for array in same], axis=0)
        padding = ([(0, 0), *((0, gap) for gap in shape - array.shape[1:])] for array in same)
        arrays.append(
            np.concatenate([np.pad(array, gaps) for array, gaps in zip(same, padding, strict=True)])
        )
    return tuple(arrays)


@dataclass(frozen=True)
class Scaling:
    """Each is (features,)."""

    logarithmic: NDArray[np.bool_]
    mean: NDArray[np.float32]
    spread: NDArray[np.float32]

    @classmethod
    def fit(cls, features: Features) -> Self:
        values = np.ma.masked_invalid(features[0][features[2]] if len(features) > 1 else features[0])
        median, tail = np.quantile(values.filled(0), [0.5, 0.999], axis=0)
        logarithmic = (values.filled(0).min(axis=0) >= 0) & (tail > LONG_TAIL * np.maximum(median, 1))
        values = np.ma.where(logarithmic, np.log1p(np.abs(values)), values)
        mean, spread = (
            np.ma.filled(moment(axis=0), 0).astype(np.float32) for moment in (values.mean, values.std)
        )
        return cls(logarithmic, mean, np.where(spread > 0, spread, np.float32(1)))

    def __call__(self, features: Features) -> Features:
        """A missing value goes far below the others."""
        values = np.where(self.logarithmic, np.log1p(np.abs(features[0])), features[0])
        scaled = np.where(np.isfinite(values), (values - self.mean) / self.spread, MISSING)
        return (scaled.astype(np.float32), *features[1:])
