"""All of a network's graph layers and its readout on the CPU: from nodes (nodes, inputs) to (events, width).

They are one step of autograd, since at these sizes a tensor operation costs as much as its arithmetic.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lhcreach.learning.edges import Edges, Wiring
from lhcreach.learning.lanes import LANES, add, kernel, load, spread, store
from lhcreach.learning.layers import Layer
from lhcreach.learning.messages import Rows
from lhcreach.learning.products import multiply
from lhcreach.records.arrays import Ints

Backward = Callable[[Rows, bool], tuple[Rows, list[Rows]]]


def propagate(nodes: Tensor, layers: Sequence[Layer], wiring: Wiring, residual: bool) -> Tensor:
    """With ``residual``, a layer that keeps the width adds to its targets' states."""
    weights = [layer.weights() for layer in layers]
    tensors = [tensor for matrices, vectors in weights for tensor in (*matrices, *vectors)]
    pooled: Tensor = _Fused.apply((layers, weights, wiring, residual), nodes, *tensors)  # type: ignore[no-untyped-call]
    return pooled


@kernel
def _put(states: Rows, rows: Ints, values: Rows, replaced: int) -> None:
    """The first values replace those rows of the states, and the others are added."""
    for place in range(len(values)):
        for unit in range(0, values.shape[1], LANES):
            if place < replaced:
                store(states, rows[place], unit, load(values, place, unit))
            else:
                add(states, rows[place], unit, load(values, place, unit))


@kernel
def _average(states: Rows, read: Ints, counts: Ints, means: Rows, backward: bool) -> None:
    """Adds each event's mean state to ``means`` (events, width). Backward, gradients go the other way."""
    first = 0
    for event in range(len(counts)):
        share = spread(1 / max(counts[event], 1))
        for place in range(first, first + counts[event]):
            for unit in range(0, states.shape[1], LANES):
                if backward:
                    store(states, read[place], unit, share * load(means, event, unit))
                else:
                    add(means, event, unit, share * load(states, read[place], unit))
        first += counts[event]


def _whole(width: int) -> int:
    return -(-width // LANES) * LANES


def _padded(tensors: Sequence[Tensor], *shape: int) -> Rows:
    """(tensors, *shape), filled up with zeros."""
    stack = np.zeros((len(tensors), *shape), np.float32)
    for place, tensor in enumerate(tensors):
        stack[place][tuple(map(slice, tensor.shape))] = tensor.numpy(force=True)
    return stack


def _layer(
    layer: Layer, matrices: list[Tensor], vectors: list[Tensor], nodes: Rows, edges: Edges
) -> tuple[Rows, Backward]:
    """The targets' new states, and the way from their gradient to those of the nodes and weights.

    Nodes that only send skip the matrices after the first. The nodes' gradient needs them in whole lanes.
    """
    (outputs, inputs), count = matrices[0].shape, len(edges.starts) - 1
    width = _whole(outputs)
    matrix = _padded(matrices, width, nodes.shape[1]).reshape(-1, nodes.shape[1])
    stacked, parts = _padded(vectors, width), np.empty((len(nodes), len(matrix)), np.float32)
    blocks = [(slice(count), len(matrix)), (slice(count, None), width)][: 1 + (count < len(nodes))]
    for rows, columns in blocks:
        multiply(nodes[rows], matrix.T.copy(), parts[rows], columns, False)
    states, shares = layer.pass_messages(parts, stacked, edges)

    def backward(of_states: Rows, to_nodes: bool) -> tuple[Rows, list[Rows]]:
        of_parts, of_vectors = layer.pass_back(parts, stacked, *edges[:2], states, shares, of_states)
        of_nodes, of_matrix = np.empty_like(nodes), np.zeros(matrix.shape[::-1], np.float32)
        for rows, columns in blocks:
            multiply(nodes[rows].T, of_parts[rows], of_matrix, columns, True)
            if to_nodes:
                multiply(of_parts[rows], matrix[:columns], of_nodes[rows], nodes.shape[1], False)
        of_matrices = of_matrix.T.reshape(len(matrices), width, -1)[:, :outputs, :inputs].copy()
        return of_nodes, [*of_matrices, *of_vectors[:, :outputs]]

    return states, backward


class _Fused(torch.autograd.Function):
    """Widths are filled up to whole lanes. Rounds that leave some nodes out change the states in place."""

    @staticmethod
    def forward(context: Any, plan: tuple[Any, ...], nodes: Tensor, *_: Tensor) -> Tensor:
        layers, weights, wiring, residual = plan
        states, steps = nodes.numpy(force=True), []
        if residual or wiring.rounds[0].rows is not None or context.needs_input_grad[1]:
            states = _padded([nodes], len(nodes), _whole(nodes.shape[1]))[0]
        for layer, (matrices, vectors), edges in zip(layers, weights, wiring.rounds, strict=True):
            outputs, inputs = matrices[0].shape
            adds = residual and outputs == inputs
            taking_part = states if edges.rows is None else states.take(edges.rows, axis=0)
            new, backward = _layer(layer, matrices, vectors, taking_part, edges)
            if edges.rows is None:
                states = states + new if adds else new
            else:
                _put(states, edges.rows, new, 0 if adds else len(new))
            steps.append((backward, edges, adds))
        means = np.zeros((len(wiring.counts), states.shape[1]), np.float32)
        _average(states, wiring.read, wiring.counts, means, False)
        context.kept = steps, wiring, states.shape, nodes.shape[1]
        return torch.from_numpy(np.ascontiguousarray(means[:, :outputs]))

    @staticmethod
    def backward(context: Any, of_means: Tensor) -> tuple[Tensor | None, ...]:
        steps, wiring, shape, inputs = context.kept
        slope, of_weights, to_nodes = np.zeros(shape, np.float32), list[Rows](), context.needs_input_grad[1]
        _average(slope, wiring.read, wiring.counts, _padded([of_means], len(of_means), shape[1])[0], True)
        for place, (backward, edges, adds) in reversed(list(enumerate(steps))):
            count = len(edges.starts) - 1
            of_new = slope if edges.rows is None else slope.take(edges.rows[:count], axis=0)
            of_nodes, of_weights[:0] = backward(of_new, to_nodes or place > 0)
            if not (to_nodes or place):
                break
            if edges.rows is None:
                slope = slope + of_nodes if adds else of_nodes
            else:
                _put(slope, edges.rows, of_nodes, 0 if adds else count)
        return (
            None,
            torch.from_numpy(slope[:, :inputs]) if to_nodes else None,
            *map(torch.from_numpy, of_weights),
        )
