"""Each layer's message passing and its gradient, for the CPU. No message is ever stored.

``parts`` (nodes, matrices * width) holds the nodes times each of the layer's matrices: first what a node sends, then
its own part. ``vectors`` (vectors, width) holds the layer's other weights. The width is a multiple of ``LANES``.
A forward kernel gives the targets' new states (targets, width) and each edge's share (edges,). A backward kernel takes
both and the gradient of the states, and gives those of the parts and of the vectors.
"""

import numpy as np
from numpy.typing import NDArray

from lhcreach.learning.edges import Indices
from lhcreach.learning.lanes import LANES, add, if_above, kernel, load, spread, store, total

Rows = NDArray[np.float32]
Pair = tuple[Rows, Rows]
LEAK = 0.2
BIAS, ATTENTION, SENT_BIAS, OWN_BIAS = range(4)


@kernel
def convolve(parts: Rows, vectors: Rows, starts: Indices, sources: Indices) -> Pair:
    """Its edges' shares are not needed again."""
    width, zero = vectors.shape[1], spread(0)
    states = np.empty((len(starts) - 1, width), np.float32)
    for node in range(len(states)):
        share = spread(1 / max(np.float32(starts[node + 1] - starts[node]), np.float32(1)))
        for unit in range(0, width, LANES):
            own = load(parts, node, width + unit) - load(parts, node, unit) + load(vectors, BIAS, unit)
            summed = zero
            for edge in range(starts[node], starts[node + 1]):
                message = load(parts, sources[edge], unit) + own
                summed += if_above(message, zero, message, zero)
            store(states, node, unit, share * summed)
    return states, np.empty(0, np.float32)


@kernel
def convolve_back(
    parts: Rows, vectors: Rows, starts: Indices, sources: Indices, states: Rows, shares: Rows, of_states: Rows
) -> Pair:
    width, zero = vectors.shape[1], spread(0)
    of_parts, of_vectors = np.zeros(parts.shape, np.float32), np.zeros(vectors.shape, np.float32)
    for node in range(len(states)):
        share = spread(1 / max(np.float32(starts[node + 1] - starts[node]), np.float32(1)))
        for unit in range(0, width, LANES):
            own = load(parts, node, width + unit) - load(parts, node, unit) + load(vectors, BIAS, unit)
            slope, of_own = share * load(of_states, node, unit), zero
            for edge in range(starts[node], starts[node + 1]):
                passed = if_above(load(parts, sources[edge], unit) + own, zero, slope, zero)
                add(of_parts, sources[edge], unit, passed)
                of_own += passed
            add(of_parts, node, unit, zero - of_own)
            store(of_parts, node, width + unit, of_own)
            add(of_vectors, BIAS, unit, of_own)
    return of_parts, of_vectors


@kernel
def attend(parts: Rows, vectors: Rows, starts: Indices, sources: Indices) -> Pair:
    """A target's shares add up to one, so the bias of what is sent is added after the sum."""
    width, zero, leak = vectors.shape[1], spread(0), spread(LEAK)
    states, shares = np.empty((len(starts) - 1, width), np.float32), np.empty(len(sources), np.float32)
    own = np.empty((1, width), np.float32)
    for node in range(len(states)):
        edges, highest, norm = range(starts[node], starts[node + 1]), np.float32(-np.inf), np.float32(0)
        for unit in range(0, width, LANES):
            biases = load(vectors, SENT_BIAS, unit) + load(vectors, OWN_BIAS, unit)
            store(own, 0, unit, load(parts, node, width + unit) + biases)
        for edge in edges:
            source, score = sources[edge], zero
            for unit in range(0, width, LANES):
                both = load(parts, source, unit) + load(own, 0, unit)
                score += load(vectors, ATTENTION, unit) * if_above(both, leak * both, both, leak * both)
            shares[edge] = total(score)
            highest = max(highest, shares[edge])
        for edge in edges:
            shares[edge] = np.exp(shares[edge] - highest)
            norm += shares[edge]
        for edge in edges:
            shares[edge] /= norm
        for unit in range(0, width, LANES):
            summed = load(vectors, SENT_BIAS, unit) + load(vectors, BIAS, unit)
            for edge in edges:
                summed += spread(shares[edge]) * load(parts, sources[edge], unit)
            store(states, node, unit, if_above(zero, summed, zero, summed))
    return states, shares


@kernel
def attend_back(
    parts: Rows, vectors: Rows, starts: Indices, sources: Indices, states: Rows, shares: Rows, of_states: Rows
) -> Pair:
    width, zero, leak = vectors.shape[1], spread(0), spread(LEAK)
    of_parts, of_vectors = np.zeros(parts.shape, np.float32), np.zeros(vectors.shape, np.float32)
    slopes, of_shares = np.empty((1, width), np.float32), np.empty(len(shares), np.float32)
    for node in range(len(states)):
        edges, mean = range(starts[node], starts[node + 1]), np.float32(0)
        for unit in range(0, width, LANES):
            store(
                slopes, 0, unit, if_above(load(states, node, unit), zero, load(of_states, node, unit), zero)
            )
        for edge in edges:
            source, product = sources[edge], zero
            for unit in range(0, width, LANES):
                product += load(parts, source, unit) * load(slopes, 0, unit)
            of_shares[edge] = total(product)
            mean += shares[edge] * of_shares[edge]
        for unit in range(0, width, LANES):
            biases = load(vectors, SENT_BIAS, unit) + load(vectors, OWN_BIAS, unit)
            own, slope = load(parts, node, width + unit) + biases, load(slopes, 0, unit)
            attention, of_attention, of_own = load(vectors, ATTENTION, unit), zero, zero
            for edge in edges:
                source, share = sources[edge], shares[edge]
                both, of_score = load(parts, source, unit) + own, spread(share * (of_shares[edge] - mean))
                passed = if_above(both, zero, of_score, leak * of_score)
                of_attention += passed * both
                of_own += passed
                add(of_parts, source, unit, passed * attention + spread(share) * slope)
            store(of_parts, node, width + unit, of_own * attention)
            add(of_vectors, BIAS, unit, slope)
            add(of_vectors, ATTENTION, unit, of_attention)
            add(of_vectors, SENT_BIAS, unit, of_own * attention + slope)
            add(of_vectors, OWN_BIAS, unit, of_own * attention)
    return of_parts, of_vectors


@kernel
def mix(parts: Rows, vectors: Rows, starts: Indices, sources: Indices, shares: Rows) -> Pair:
    """With fixed shares. A target's own part is added where there is one."""
    width, zero = vectors.shape[1], spread(0)
    states = np.empty((len(starts) - 1, width), np.float32)
    for node in range(len(states)):
        for unit in range(0, width, LANES):
            summed = load(vectors, BIAS, unit)
            if parts.shape[1] > width:
                summed += load(parts, node, width + unit)
            for edge in range(starts[node], starts[node + 1]):
                summed += spread(shares[edge]) * load(parts, sources[edge], unit)
            store(states, node, unit, if_above(zero, summed, zero, summed))
    return states, shares


@kernel
def mix_back(
    parts: Rows, vectors: Rows, starts: Indices, sources: Indices, states: Rows, shares: Rows, of_states: Rows
) -> Pair:
    width, zero = vectors.shape[1], spread(0)
    of_parts, of_vectors = np.zeros(parts.shape, np.float32), np.zeros(vectors.shape, np.float32)
    for node in range(len(states)):
        for unit in range(0, width, LANES):
            slope = if_above(load(states, node, unit), zero, load(of_states, node, unit), zero)
            add(of_vectors, BIAS, unit, slope)
            if parts.shape[1] > width:
                store(of_parts, node, width + unit, slope)
            for edge in range(starts[node], starts[node + 1]):
                add(of_parts, sources[edge], unit, spread(shares[edge]) * slope)
    return of_parts, of_vectors
