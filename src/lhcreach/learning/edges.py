"""A batch of graphs as lists of edges between its real nodes, which are the rows of one matrix."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lhcreach.learning.lanes import kernel
from lhcreach.records.arrays import Ints, Mask

Indices = NDArray[np.uint32]


class Edges(NamedTuple):
    """One round of message passing, in which node i hears ``sources[starts[i]:starts[i + 1]]``."""

    starts: Indices
    """(targets + 1,). The targets are the round's first nodes; the others only send."""
    sources: Indices
    """(edges,)"""
    rows: Ints | None = None
    """(nodes,): the rows of the round's nodes, unless it has them all as targets."""


class Wiring(NamedTuple):
    rounds: list[Edges]
    """One for each layer."""
    read: Ints
    """The rows that the readout averages, event by event."""
    counts: Ints
    """(events,): how many of them each event has."""


@kernel
def _from_matrices(adjacency: Mask, real: Mask, loops: bool) -> tuple[Indices, Indices]:
    starts, sources = np.zeros(real.sum() + 1, np.uint32), np.empty(adjacency.size + 1, np.uint32)
    node = edge = 0
    for event in range(len(real)):
        first = node
        for target in range(real.shape[1]):
            if real[event, target]:
                number = first
                for source in range(real.shape[1]):
                    sources[edge] = number
                    joined = adjacency[event, target, source] | (loops & (source == target))
                    edge += joined & real[event, source]
                    number += real[event, source]
                node += 1
                starts[node] = edge
    return starts, sources[:edge]


@kernel
def _from_bits(
    links: NDArray[np.uint8], step: int, sizes: Ints, loops: bool
) -> tuple[Indices, Indices, Ints]:
    """The starts and sources of the nodes that hear any, and those nodes. All are numbered through the batch."""
    starts, targets = np.zeros(sizes.sum() + 1, np.uint32), np.empty(sizes.sum(), np.int64)
    sources = np.empty(links.size // links.shape[1] * 8 + 8, np.uint32)
    first = found = edge = 0
    for event in range(len(sizes)):
        for target in range(sizes[event]):
            heard = 0
            for byte in range(links.shape[3]):
                heard |= links[event, step, target, byte]
            if not heard:
                continue
            for byte in range(links.shape[3]):
                bits = np.int64(links[event, step, target, byte])
                if loops and byte == target >> 3:
                    bits |= 1 << (target & 7)
                if bits:
                    for bit in range(8):
                        sources[edge] = first + 8 * byte + bit
                        edge += int(bits >> bit & 1)
            targets[found] = first + target
            found += 1
            starts[found] = edge
        first += sizes[event]
    return starts[: found + 1], sources[:edge], targets[:found]


@kernel
def _renumber(sources: Indices, targets: Ints, rows: Ints) -> Ints:
    """Numbers the sources anew, in place, with the targets first. Returns the rows of all that take part."""
    place, taking_part = np.full(len(rows), -1), np.empty_like(rows)
    for found, target in enumerate(targets):
        place[target], taking_part[found] = found, rows[target]
    found = len(targets)
    for edge in range(len(sources)):
        node = sources[edge]
        if place[node] < 0:
            place[node], taking_part[found] = found, rows[node]
            found += 1
        sources[edge] = place[node]
    return taking_part[:found]


def plain_wiring(adjacency: Mask, real: Mask, layers: int, loops: bool) -> Wiring:
    """From (events, targets, sources) and (events, nodes). With ``loops`` each target hears itself, once."""
    edges = Edges(*_from_matrices(adjacency, real, loops))
    return Wiring([edges] * layers, np.arange(len(edges.starts) - 1), real.sum(axis=1))


def typed_wiring(counts: Ints, readout: Mask, links: NDArray[np.uint8], loops: bool) -> Wiring:
    """From the last three of ``Graphs.packed``. The rows hold the batch's nodes type by type."""
    types = np.tile(np.arange(counts.shape[1], dtype=np.uint16), len(counts)).repeat(counts.ravel())
    rows, sizes, rounds = np.empty(len(types), np.int64), counts.sum(axis=1), []
    rows[np.argsort(types, kind="stable")] = np.arange(len(types))
    for step in range(links.shape[1]):
        starts, sources, targets = _from_bits(links, step, sizes, loops)
        rounds.append(Edges(starts, sources, _renumber(sources, targets, rows)))
    return Wiring(rounds, rows[readout.ravel().repeat(counts.ravel())], (counts * readout).sum(axis=1))
