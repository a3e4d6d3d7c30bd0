"""Edge convolutions and the readout as one step of autograd, for the CPU.

At batches of 100 each tensor operation costs as much as its arithmetic, and here no message is ever stored.
"""

from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lhcreach.records.arrays import Ints, Mask

Rows = NDArray[np.floating[Any]]


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _edge_lists(adjacency: Mask, real: Mask) -> tuple[Ints, Ints]:
    """With the real nodes numbered through the batch, node i hears ``sources[starts[i]:starts[i + 1]]``."""
    starts, sources = np.zeros(real.sum() + 1, np.int64), np.empty(adjacency.size + 1, np.int64)
    node = edge = 0
    for event in range(len(real)):
        first = node
        for target in range(real.shape[1]):
            if real[event, target]:
                number = first
                for source in range(real.shape[1]):
                    sources[edge] = number
                    edge += adjacency[event, target, source] & real[event, source]
                    number += real[event, source]
                node += 1
                starts[node] = edge
    return starts, sources[:edge]


@numba.njit(cache=True, fastmath=True)  # type: ignore[untyped-decorator]
def _means(parts: Rows, bias: Rows, starts: Ints, sources: Ints) -> Rows:
    """(nodes, width) from each node's two parts of a message, (nodes, 2, width): what it sends, and its own."""
    means, zero = np.zeros((len(parts), len(bias)), parts.dtype), parts.dtype.type(0)
    for node in range(len(parts)):
        share = parts.dtype.type(1 / max(starts[node + 1] - starts[node], 1))
        own, mean = parts[node, 1], means[node]
        for source in sources[starts[node] : starts[node + 1]]:
            sent = parts[source, 0]
            for unit in range(len(bias)):
                mean[unit] += share * max(sent[unit] + own[unit] + bias[unit], zero)
    return means


@numba.njit(cache=True, fastmath=True)  # type: ignore[untyped-decorator]
def _slopes(parts: Rows, bias: Rows, starts: Ints, sources: Ints, of_means: Rows) -> tuple[Rows, Rows]:
    """The gradients of the parts and of the bias."""
    of_parts, of_bias, zero = np.zeros_like(parts), np.zeros_like(bias), parts.dtype.type(0)
    for node in range(len(parts)):
        share = parts.dtype.type(1 / max(starts[node + 1] - starts[node], 1))
        own, of_own, of_mean = parts[node, 1], of_parts[node, 1], of_means[node]
        for source in sources[starts[node] : starts[node + 1]]:
            sent, of_sent = parts[source, 0], of_parts[source, 0]
            for unit in range(len(bias)):
                passed = of_mean[unit] * (share if sent[unit] + own[unit] + bias[unit] > 0 else zero)
                of_sent[unit] += passed
                of_own[unit] += passed
        for unit in range(len(bias)):
            of_bias[unit] += of_own[unit]
    return of_parts, of_bias


@numba.njit(cache=True, fastmath=True)  # type: ignore[untyped-decorator]
def _readout(nodes: Rows, counts: Ints) -> Rows:
    """(events, width): the mean over each event's nodes, or zero."""
    means, first = np.zeros((len(counts), nodes.shape[1]), nodes.dtype), 0
    for event, count in enumerate(counts):
        for node in range(first, first + count):
            for unit in range(nodes.shape[1]):
                means[event, unit] += nodes[node, unit]
        means[event] /= max(count, 1)
        first += count
    return means


class ConvolveAndPool(torch.autograd.Function):
    """From a batch of padded graphs, then Theta, Phi and the bias of each layer, to (events, width)."""

    @staticmethod
    def forward(context: Any, *tensors: Tensor) -> Tensor:
        padded, adjacency, real, *parameters = (tensor.numpy(force=True) for tensor in tensors)
        nodes, counts, edges, layers = padded[real], real.sum(axis=1), _edge_lists(adjacency, real), []
        for theta, phi, bias in zip(*(parameters[n::3] for n in range(3)), strict=True):
            weights = np.concatenate([theta, phi - theta])
            parts = (nodes @ weights.T).reshape(-1, 2, len(bias))
            layers.append((nodes, weights, parts, bias))
            nodes = _means(parts, bias, *edges)
        context.arrays = real, counts, edges, layers
        return torch.from_numpy(_readout(nodes, counts))

    @staticmethod
    def backward(context: Any, of_pooled: Tensor) -> tuple[Tensor | None, ...]:
        real, counts, edges, layers = context.arrays
        slope, of_parameters = of_pooled.numpy(), list[Rows]()
        slope = (slope / np.maximum(counts, 1)[:, None].astype(slope.dtype)).repeat(counts, axis=0)
        for nodes, weights, parts, bias in reversed(layers):
            of_parts, of_bias = _slopes(parts, bias, *edges, slope)
            of_parts = of_parts.reshape(-1, len(weights))
            of_sent, of_own = (of_parts.T @ nodes).reshape(2, len(bias), -1)
            of_parameters[:0] = of_sent - of_own, of_own, of_bias
            slope = of_parts @ weights
        of_padded = None
        if context.needs_input_grad[0]:
            of_padded = of_pooled.new_zeros(*real.shape, slope.shape[1])
            of_padded.numpy()[real] = slope
        return of_padded, None, None, *map(torch.from_numpy, of_parameters)
