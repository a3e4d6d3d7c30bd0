"""Events as graphs, for networks that take objects instead of a list of observables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import awkward as ak
import numba
import numpy as np
from numpy.typing import NDArray

from lhcreach.errors import UserError, suggestion
from lhcreach.records.arrays import Ints, Mask

MOST_NODES = 128
_ENDS = ("source", "target")
Bits = NDArray[np.uint8]
Round = Sequence[ak.Array | tuple[str, str]]
"""Lists of edges, and pairs of types: every node of the first sends to every other node of the second."""


@dataclass(frozen=True)
class Graphs:
    """One graph per event. A graph may be empty."""

    nodes: ak.Array | Mapping[str, ak.Array | int]
    """(events, nodes), of records whose numeric fields are the features. Or types of nodes by name, each as such an
    array, as one record an event, or as a number of nodes without features. Nodes count through the types."""
    edges: ak.Array | None = None
    """(events, edges), of records ``source`` and ``target`` that count nodes from 0. None joins every pair."""
    rounds: Sequence[Round] = ()
    """In place of ``edges``: those of each round of message passing."""
    repeated: int = -1
    """The round that is repeated where the network has more layers than there are rounds."""
    readout: str | None = None
    """The type of the nodes whose mean describes the event; by default, all nodes."""

    def arrays(self, layers: int) -> tuple[NDArray[Any], ...]:
        """What a network with so many graph layers takes."""
        typed = isinstance(self.nodes, Mapping) or self.rounds or self.readout
        return self.packed(layers) if typed else self.padded()

    def padded(self) -> tuple[NDArray[np.float32], Mask, Mask]:
        """Features (events, nodes, features), adjacency (events, targets, sources) and the real nodes."""
        features, counts = _features(self.nodes)
        real = np.arange(size := features.shape[1]) < counts[:, None]
        links = _links([("", "") if self.edges is None else self.edges], [""], counts[:, None])
        return features, np.unpackbits(links, axis=2, count=size, bitorder="little").view(bool), real

    def packed(self, layers: int) -> tuple[NDArray[Any], ...]:
        """Each type's features (events, nodes, features), the counts (events, types), the types that are read out
        (events, types), and the links (events, layers, targets, bytes) with a bit for each source, lowest first."""
        types = dict(self.nodes) if isinstance(self.nodes, Mapping) else {"node": self.nodes}
        if len(lengths := {len(nodes) for nodes in types.values() if not isinstance(nodes, int)}) != 1:
            raise UserError("The types of nodes must be arrays with one entry for each event.")
        features, counts = zip(*(_features(nodes, *lengths) for nodes in types.values()), strict=True)
        counted, names = np.stack(counts, axis=1), list(types)
        readout = np.full(counted.shape, self.readout is None)
        if self.readout is not None:
            readout[:, _place(self.readout, names)] = True
        links = [_links(edges, names, counted) for edges in self._rounds(names, layers)]
        links[self.repeated : self.repeated] = [links[self.repeated]] * (layers - len(links))
        return *features, counted.astype(np.uint8), readout, np.stack(links, axis=1)

    def _rounds(self, names: list[str], layers: int) -> Sequence[Round]:
        if self.rounds and self.edges is not None:
            raise UserError("Give a graph either 'edges' or 'rounds'.")
        if (count := len(self.rounds) or 1) > layers:
            raise UserError(f"The graph has {count} rounds, so give at least {count} 'convolutions'.")
        if not -count <= self.repeated < count:
            raise UserError(f"The graph has no round {self.repeated} to repeat. Rounds count from 0.")
        return self.rounds or [list(product(names, names)) if self.edges is None else [self.edges]]


def _size(counts: Ints) -> int:
    if (size := int(counts.max(initial=1))) > MOST_NODES:
        raise UserError(f"A graph has {size} nodes, and the most is {MOST_NODES}. Keep the leading objects.")
    return size


def _place(name: str, names: list[str]) -> int:
    if name not in names:
        raise UserError(f"'{name}' is not a type of node. {suggestion(name, names)}")
    return names.index(name)


def _features(nodes: ak.Array | int, events: int = 0) -> tuple[NDArray[np.float32], Ints]:
    """(events, nodes, features) and the counts (events,). A node without features has one that is zero."""
    if isinstance(nodes, int):
        return np.zeros((events, nodes, 1), np.float32), np.full(events, nodes)
    nodes = ak.unflatten(nodes, 1) if nodes.ndim == 1 else nodes
    if not nodes.fields or nodes.ndim != 2:
        raise UserError("Nodes must be records of numbers, as in objects.jets[['pt', 'eta']].")
    counts = ak.to_numpy(ak.num(nodes))
    real = np.arange(_size(counts)) < counts[:, None]
    features, rows = np.zeros((real.size, len(nodes.fields)), np.float32), np.flatnonzero(real)
    for place, field in enumerate(nodes.fields):
        features[rows, place] = ak.to_numpy(ak.fill_none(ak.flatten(nodes[field]), np.nan))
    return features.reshape(*real.shape, len(nodes.fields)), counts


def _links(edges: Round, names: list[str], counts: Ints) -> Bits:
    """(events, targets, bytes), from the counts (events, types)."""
    ends = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    size = _size(sizes := ends[:, -1].copy())
    links = np.zeros((len(counts), size, (size + 7) // 8), np.uint8)
    for part in edges:
        if isinstance(part, tuple) and len(part) == 2:
            _join_types(links, ends, *(_place(name, names) for name in part))
            continue
        if (
            not isinstance(part, ak.Array)
            or part.ndim != 2
            or len(part) != len(counts)
            or {*_ENDS} - {*part.fields}
        ):
            raise UserError(
                "Edges must be a list of 'source' and 'target' for each event. "
                "A round is a list of such edges and of pairs of types."
            )
        pairs = (ak.to_numpy(ak.flatten(part[end])).astype(np.int64, copy=False) for end in _ENDS)
        if not _join_nodes(links, sizes, ak.to_numpy(ak.num(part)), *pairs):
            raise UserError("An edge names a node that its graph does not have.")
    return links


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _join_types(links: Bits, ends: Ints, sending: int, hearing: int) -> None:
    for event in range(len(links)):
        for target in range(ends[event, hearing], ends[event, hearing + 1]):
            for source in range(ends[event, sending], ends[event, sending + 1]):
                links[event, target, source >> 3] |= (source != target) << (source & 7)


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _join_nodes(links: Bits, sizes: Ints, counts: Ints, sources: Ints, targets: Ints) -> bool:
    """Whether the graphs have all the nodes that the edges name."""
    first = 0
    for event in range(len(links)):
        for edge in range(first, first + counts[event]):
            source, target = sources[edge], targets[edge]
            if min(source, target) < 0 or max(source, target) >= sizes[event]:
                return False
            links[event, target, source >> 3] |= 1 << (source & 7)
        first += counts[event]
    return True
