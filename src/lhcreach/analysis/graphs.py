"""Events as graphs, for networks that take objects instead of a list of observables."""

from dataclasses import dataclass

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.errors import UserError

MOST_NODES = 128


@dataclass(frozen=True)
class Graphs:
    """One graph per event. A graph may be empty."""

    nodes: ak.Array
    """(events, nodes), of records whose numeric fields are the features."""
    edges: ak.Array | None = None
    """(events, edges), of records ``source`` and ``target`` that count nodes from 0. None joins every pair."""

    def padded(self) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_]]:
        """Features (events, nodes, features), adjacency (events, targets, sources) and the real nodes."""
        counts = ak.to_numpy(ak.num(self.nodes))
        if (size := int(counts.max(initial=1))) > MOST_NODES:
            raise UserError(
                f"A graph has {size} nodes, and the most is {MOST_NODES}. Keep the leading objects."
            )
        real = np.arange(size) < counts[:, None]
        features = np.zeros((*real.shape, len(self.nodes.fields)), np.float32)
        for place, field in enumerate(self.nodes.fields):
            features[real, place] = ak.to_numpy(ak.fill_none(ak.flatten(self.nodes[field]), np.nan))
        if self.edges is None:
            return features, real[:, :, None] & real[:, None, :] & ~np.eye(size, dtype=bool), real
        event = np.repeat(np.arange(len(counts)), ak.to_numpy(ak.num(self.edges)))
        ends = np.array([ak.to_numpy(ak.flatten(self.edges[end])) for end in ("target", "source")], dtype=int)
        if np.any((ends < 0) | (ends >= counts[event])):
            raise UserError("An edge names a node that its graph does not have.")
        adjacency = np.zeros((len(counts), size, size), bool)
        adjacency[event, *ends] = True
        return features, adjacency, real
