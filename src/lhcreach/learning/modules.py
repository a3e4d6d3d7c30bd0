"""The built-in networks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from lhcreach.config.learning import Network
from lhcreach.config.plugins import call_plugin
from lhcreach.errors import UserError
from lhcreach.learning.edges import Wiring, plain_wiring, typed_wiring
from lhcreach.learning.layers import LAYERS, Layer
from lhcreach.learning.padded import PaddedGraphs, plain_graphs, propagate_padded, typed_graphs
from lhcreach.learning.propagation import propagate

FIRST_GATE = 0.3
GATE_PACE = 5.0
"""How much faster than the weights the gates move."""


class BatchNorm(nn.BatchNorm1d):
    """A batch of one event has no spread, and is normalised as in scoring."""

    def forward(self, values: Tensor) -> Tensor:
        if len(values) > 1:
            return super().forward(values)
        return nn.functional.batch_norm(values, self.running_mean, self.running_var, self.weight, self.bias)


class GatedLinear(nn.Linear):
    """Each input has a factor of its own. Weight decay on both then silences the many that carry nothing."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.gates = nn.Parameter(torch.full((inputs,), FIRST_GATE / GATE_PACE))

    def forward(self, values: Tensor) -> Tensor:
        return nn.functional.linear(values, self.weight * (GATE_PACE * self.gates), self.bias)


def dense(inputs: int, network: Network, outputs: int) -> nn.Sequential:
    """(events, inputs) to logits (events, outputs). Ratios are smooth, and so is their activation."""
    widths, layers = (inputs, *network.hidden), list[nn.Module]()
    activation = nn.SiLU if network.kind == "ratios" else nn.ReLU
    for before, width in pairwise(widths):
        norm = [BatchNorm(width)] if network.batch_norm else []
        linear = GatedLinear if network.objects and not layers else nn.Linear
        layers += [linear(before, width), *norm, activation(), nn.Dropout(network.dropout)]
    return nn.Sequential(*layers, nn.Linear(widths[-1], outputs))


class GraphModule(nn.Module, ABC):
    """Graph layers, the mean over the readout's nodes, then the dense layers of the ``head``."""

    def __init__(self, inputs: int, network: Network, outputs: int) -> None:
        super().__init__()
        kind = LAYERS[network.layer]
        self.layers: list[Layer] = [kind(*pair) for pair in pairwise((inputs, *network.convolutions))]
        self.convolutions = nn.ModuleList(self.layers)
        self.head = dense(network.convolutions[-1], network, outputs)
        self.loops, self.residual = kind.loops, network.residual

    @abstractmethod
    def wired(self, *graphs: Tensor) -> tuple[Tensor, Wiring]:
        """The batch's real nodes (nodes, inputs), and how they are joined."""

    @abstractmethod
    def padded(self, *graphs: Tensor) -> PaddedGraphs:
        """The same for a GPU."""

    def embed(self, *graphs: Tensor) -> Tensor:
        """(events, width)"""
        if not graphs[0].is_cpu:
            return propagate_padded(self.padded(*graphs), self.layers, self.residual)
        nodes, wiring = self.wired(*graphs)
        return propagate(nodes, self.layers, wiring, self.residual)

    def forward(self, *graphs: Tensor) -> Tensor:
        """Logits (events, outputs)."""
        logits: Tensor = self.head(self.embed(*graphs))
        return logits


def _real_nodes(nodes: Tensor, real: np.ndarray) -> Tensor:
    """(events, nodes, features) and (events, nodes) to (real nodes, features)."""
    return nodes.flatten(0, 1).index_select(0, torch.from_numpy(np.flatnonzero(real)))


class GraphNetwork(GraphModule):
    """Takes nodes (events, nodes, inputs), adjacency (events, targets, sources) and real (events, nodes)."""

    def wired(self, *graphs: Tensor) -> tuple[Tensor, Wiring]:
        adjacency, real = (tensor.contiguous().numpy() for tensor in graphs[1:])
        return _real_nodes(graphs[0], real), plain_wiring(adjacency, real, len(self.layers), self.loops)

    def padded(self, *graphs: Tensor) -> PaddedGraphs:
        nodes, adjacency, real = graphs
        return plain_graphs(nodes, adjacency, real, len(self.layers))


class TypedGraphNetwork(GraphModule):
    """Takes the arrays of ``Graphs.packed``. Each type of node has a linear embedding with a ReLU."""

    def __init__(self, inputs: Sequence[int], network: Network, outputs: int) -> None:
        if len(set(network.convolutions)) > 1:
            raise UserError(
                "In a graph with types or rounds, nodes that hear nothing keep their state. "
                "Give all 'convolutions' one width."
            )
        super().__init__(width := network.convolutions[0], network, outputs)
        self.embeddings = nn.ModuleList(nn.Linear(features, width) for features in inputs)

    def wired(self, *graphs: Tensor) -> tuple[Tensor, Wiring]:
        counts, readout, links = (tensor.contiguous().numpy() for tensor in graphs[-3:])
        embedded = [
            embedding(_real_nodes(nodes, np.arange(nodes.shape[1]) < count[:, None]))
            for embedding, nodes, count in zip(self.embeddings, graphs[:-3], counts.T, strict=True)
        ]
        return torch.cat(embedded).relu_(), typed_wiring(counts.astype(np.int64), readout, links, self.loops)

    def padded(self, *graphs: Tensor) -> PaddedGraphs:
        types = [layer(nodes).relu_() for layer, nodes in zip(self.embeddings, graphs[:-3], strict=True)]
        return typed_graphs(types, *graphs[-3:])


def build_module(network: Network, inputs: int | tuple[int, ...], outputs: int, folder: Path) -> nn.Module:
    """``inputs`` counts the features; for a graph with types, those of each type."""
    if network.module is None:
        if isinstance(inputs, tuple):
            return TypedGraphNetwork(inputs, network, outputs)
        return GraphNetwork(inputs, network, outputs) if network.graph else dense(inputs, network, outputs)
    module = call_plugin(network.module, folder, inputs, outputs)
    if not isinstance(module, nn.Module):
        raise UserError(
            f"'{network.module}' must return a torch.nn.Module, and returned {type(module).__name__}."
        )
    return module
