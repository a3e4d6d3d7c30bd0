"""A network's inputs as arrays, and the scaling that is stored with its weights."""

import math
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lhcreach.analysis import evaluate
from lhcreach.analysis.graphs import Graphs
from lhcreach.analysis.slots import slot_features
from lhcreach.config.learning import Network
from lhcreach.config.plugins import call_plugin
from lhcreach.errors import UserError
from lhcreach.events.table import Events
from lhcreach.records.arrays import Ints

Features = tuple[NDArray[Any], ...]
"""(events, features) alone, or the arrays of ``Graphs.padded`` or ``Graphs.packed``. The first axis is the event."""
LONG_TAIL = 5.0
"""A feature is taken on a logarithmic scale where its last permille lies this far above its median."""
MISSING = -4.0


def features_of(network: Network, events: Events, folder: Path) -> Features:
    if network.graph is None:
        columns = [evaluate(text, events)[:, None].astype(np.float32) for text in network.inputs]
        slots = network.objects if isinstance(network.objects, dict) else {}
        return (np.hstack([*columns, slot_features(events.objects, slots)] if slots else columns),)
    graphs = call_plugin(network.graph, folder, events.objects, **network.graph_options)
    features = graphs.arrays(len(network.convolutions)) if isinstance(graphs, Graphs) else ()
    if not features or len(features[0]) != len(events):
        raise UserError(f"'{network.graph}' must return lhcreach.Graphs, with one graph for each event.")
    return features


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


def _is_typed(features: Features) -> bool:
    return len(features) > 3


def _real_values(features: Features) -> list[NDArray[Any]]:
    """For each array of values, those that are not padding: (events or nodes, features)."""
    if not _is_typed(features):
        return [features[0][features[2]] if len(features) > 1 else features[0]]
    types = zip(features[:-3], features[-3].T, strict=True)
    return [nodes[np.arange(nodes.shape[1]) < counts[:, None]] for nodes, counts in types]


def _moments(column: NDArray[Any]) -> tuple[bool, float, float]:
    """Whether a feature's scale is logarithmic, then its mean and spread on that scale."""
    finite = np.isfinite(column := np.ascontiguousarray(column))
    if not len(values := column[finite]):
        return False, 0, 1
    logarithmic = False
    if values.min() >= 0:
        median, tail = np.quantile(np.where(finite, column, 0), [0.5, 0.999])
        logarithmic = tail > LONG_TAIL * max(median, 1)
    values = (np.log1p(values) if logarithmic else values).astype(np.float64)
    return logarithmic, values.mean(), values.std() if np.ptp(values) else 1


@dataclass(frozen=True)
class Scaling:
    """Each is (features,), through all types of nodes."""

    logarithmic: NDArray[np.bool_]
    mean: NDArray[np.float32]
    spread: NDArray[np.float32]
    widths: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """(types,): the number of features of each type of node, where a graph has types."""

    @property
    def inputs(self) -> int | tuple[int, ...]:
        """As ``build_module`` takes them."""
        return tuple(map(int, self.widths)) or len(self.mean)

    @classmethod
    def fit(cls, features: Features) -> Self:
        arrays = _real_values(features)
        moments = np.array([_moments(column) for values in arrays for column in values.T], np.float32)
        widths = np.array([values.shape[1] for values in arrays if _is_typed(features)], np.int64)
        return cls(moments[:, 0] > 0, moments[:, 1], moments[:, 2], widths)

    def __call__(self, features: Features) -> Features:
        """A missing value goes far below the others."""
        ends = pairwise(accumulate(self.widths.tolist() or [len(self.mean)], initial=0))
        scaled = [self._scaled(values, slice(*pair)) for values, pair in zip(features, ends, strict=False)]
        return (*scaled, *features[len(scaled) :])

    def _scaled(self, values: NDArray[Any], columns: slice) -> NDArray[np.float32]:
        scaled, nodes = values.astype(np.float32, order="C"), math.prod(values.shape[1:-1])
        for column in np.flatnonzero(self.logarithmic[columns]):
            scaled[..., column] = np.log1p(np.abs(scaled[..., column]))
        rows = scaled.reshape(len(values), nodes * values.shape[-1])
        rows -= np.tile(self.mean[columns], nodes)
        rows /= np.tile(self.spread[columns], nodes)
        scaled[~np.isfinite(scaled)] = MISSING
        return scaled
