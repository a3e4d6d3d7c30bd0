"""The built-in networks."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from lhcreach.config.learning import Network
from lhcreach.config.plugins import call_plugin
from lhcreach.errors import UserError
from lhcreach.learning.edges import ConvolveAndPool


def dense(inputs: int, hidden: Sequence[int], outputs: int, dropout: float) -> nn.Sequential:
    """(events, inputs) to logits (events, outputs)."""
    widths = (inputs, *hidden)
    layers = [
        layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU(), nn.Dropout(dropout))
    ]
    return nn.Sequential(*layers, nn.Linear(widths[-1], outputs))


class EdgeConv(nn.Module):
    """The mean over a node's neighbours j of ReLU(Theta (x_j - x_i) + Phi x_i); zero without neighbours."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.theta = nn.Linear(inputs, outputs, bias=False)
        self.phi = nn.Linear(inputs, outputs)

    def forward(self, nodes: Tensor, targets: Tensor, sources: Tensor) -> Tensor:
        """Nodes (nodes, inputs) of a whole batch, with the two ends (edges,) of each edge."""
        outgoing = self.theta(nodes)
        own = self.phi(nodes) - outgoing
        messages = torch.relu(outgoing.index_select(0, sources) + own.index_select(0, targets))
        return mean_by(messages, targets, len(nodes))


def mean_by(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """(items, width) to (groups, width); zero for an empty group."""
    sums = values.new_zeros(groups, values.shape[1]).index_add_(0, group, values)
    return sums / torch.bincount(group, minlength=groups).clamp(min=1)[:, None]


class GraphNetwork(nn.Module):
    """Edge convolutions, the mean over nodes, then dense layers."""

    def __init__(self, inputs: int, network: Network, outputs: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            EdgeConv(*pair) for pair in pairwise((inputs, *network.convolutions))
        )
        self.head = dense(network.convolutions[-1], network.hidden, outputs, network.dropout)

    def pooled(self, nodes: Tensor, adjacency: Tensor, real: Tensor) -> Tensor:
        """(events, width), on any device."""
        number = real.flatten().cumsum(0).view_as(real) - 1
        event, target, source = (adjacency & real[:, :, None] & real[:, None, :]).nonzero(as_tuple=True)
        packed = nodes[real]
        for convolution in self.convolutions:
            packed = convolution(packed, number[event, target], number[event, source])
        return mean_by(packed, real.nonzero()[:, 0], len(real))

    def forward(self, nodes: Tensor, adjacency: Tensor, real: Tensor) -> Tensor:
        """(events, nodes, inputs), (events, targets, sources) and (events, nodes) to logits (events, outputs)."""
        graphs = (nodes, adjacency, real)
        logits: Tensor = self.head(
            ConvolveAndPool.apply(*graphs, *self.convolutions.parameters())  # type: ignore[no-untyped-call]
            if nodes.is_cpu
            else self.pooled(*graphs)
        )
        return logits


def build_module(network: Network, inputs: int, outputs: int, folder: Path) -> nn.Module:
    if network.module is None:
        return (
            GraphNetwork(inputs, network, outputs)
            if network.graph
            else dense(inputs, network.hidden, outputs, network.dropout)
        )
    module = call_plugin(network.module, folder, inputs, outputs)
    if not isinstance(module, nn.Module):
        raise UserError(
            f"'{network.module}' must return a torch.nn.Module, and returned {type(module).__name__}."
        )
    return module
