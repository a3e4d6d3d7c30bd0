"""The graph layers, each with its ReLU: in plain torch for any device, and with its kernels for the CPU."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from lhcreach.learning import messages
from lhcreach.learning.edges import Edges
from lhcreach.learning.messages import Pair, Rows


def sum_by(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """(items, width) to (groups, width)."""
    return values.new_zeros(groups, values.shape[1]).index_add_(0, group, values)


def mean_by(values: Tensor, group: Tensor, groups: int) -> Tensor:
    """(items, width) to (groups, width); zero for an empty group."""
    return sum_by(values, group, groups) / torch.bincount(group, minlength=groups).clamp(min=1)[:, None]


def _ends(edges: Edges, device: torch.device) -> tuple[Tensor, Tensor, int]:
    """Each edge's target and source, (edges,), and the number of targets."""
    count = len(edges.starts) - 1
    targets, sources = np.arange(count).repeat(np.diff(edges.starts)), edges.sources.astype(np.int64)
    return torch.as_tensor(targets, device=device), torch.as_tensor(sources, device=device), count


def _glorot(inputs: int, outputs: int, bias: bool) -> nn.Linear:
    linear = nn.Linear(inputs, outputs, bias=bias)
    nn.init.xavier_uniform_(linear.weight)
    return linear


class Layer(nn.Module, ABC):
    """Takes a round's nodes (nodes, inputs) with its edges, and gives its targets (targets, outputs)."""

    loops: ClassVar[bool] = False
    """Whether a target also hears itself."""

    @abstractmethod
    def weights(self) -> tuple[list[Tensor], list[Tensor]]:
        """The matrices (outputs, inputs) and the vectors (outputs,), in the order of the kernels."""

    @abstractmethod
    def pass_messages(self, parts: Rows, vectors: Rows, edges: Edges) -> Pair:
        """The forward kernel of ``messages``."""

    pass_back = staticmethod(messages.mix_back)


class EdgeConv(Layer):
    """The mean over a node's neighbours j of ReLU(Theta (x_j - x_i) + Phi x_i); zero without neighbours."""

    pass_back = staticmethod(messages.convolve_back)

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.theta = nn.Linear(inputs, outputs, bias=False)
        self.phi = nn.Linear(inputs, outputs)

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        targets, sources, count = _ends(edges, nodes.device)
        sent = self.theta(nodes)
        return mean_by(torch.relu(sent[sources] + (self.phi(nodes) - sent)[targets]), targets, count)

    def weights(self) -> tuple[list[Tensor], list[Tensor]]:
        return [self.theta.weight, self.phi.weight], [self.phi.bias]

    def pass_messages(self, parts: Rows, vectors: Rows, edges: Edges) -> Pair:
        return messages.convolve(parts, vectors, edges.starts, edges.sources)


class GATv2(Layer):
    """One head of attention, with the scores a . LeakyReLU(sent x_j + own x_i); arXiv:2105.14491."""

    loops = True
    pass_back = staticmethod(messages.attend_back)

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.sent, self.own = _glorot(inputs, outputs, bias=True), _glorot(inputs, outputs, bias=True)
        self.attention = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1, outputs))[0])
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        targets, sources, count = _ends(edges, nodes.device)
        sent = self.sent(nodes)[sources]
        scores = nn.functional.leaky_relu(sent + self.own(nodes)[targets], messages.LEAK) @ self.attention
        highest = scores.new_zeros(count).scatter_reduce(
            0, targets, scores.detach(), "amax", include_self=False
        )
        odds = (scores - highest[targets]).exp()[:, None]
        return torch.relu(sum_by(odds * sent, targets, count) / sum_by(odds, targets, count) + self.bias)

    def weights(self) -> tuple[list[Tensor], list[Tensor]]:
        return [self.sent.weight, self.own.weight], [self.bias, self.attention, self.sent.bias, self.own.bias]

    def pass_messages(self, parts: Rows, vectors: Rows, edges: Edges) -> Pair:
        return messages.attend(parts, vectors, edges.starts, edges.sources)


class GCN(Layer):
    """The sum of the x_j / sqrt(d_i d_j), where d counts the nodes that a node hears; arXiv:1609.02907."""

    loops = True

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.sent = _glorot(inputs, outputs, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))

    @staticmethod
    def _shares(edges: Edges, nodes: int) -> Rows:
        degrees, factors = np.diff(edges.starts), np.ones(nodes, np.float32)
        factors[: len(degrees)] /= np.sqrt(degrees, dtype=np.float32)
        shares: Rows = factors[: len(degrees)].repeat(degrees) * factors.take(edges.sources)
        return shares

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        targets, sources, count = _ends(edges, nodes.device)
        shares = nodes.new_tensor(self._shares(edges, len(nodes)))[:, None]
        return torch.relu(sum_by(shares * self.sent(nodes)[sources], targets, count) + self.bias)

    def weights(self) -> tuple[list[Tensor], list[Tensor]]:
        return [self.sent.weight], [self.bias]

    def pass_messages(self, parts: Rows, vectors: Rows, edges: Edges) -> Pair:
        return messages.mix(parts, vectors, edges.starts, edges.sources, self._shares(edges, len(parts)))


class SAGE(Layer):
    """A node's own part plus the mean of what its neighbours send; arXiv:1706.02216."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.sent, self.own = nn.Linear(inputs, outputs, bias=False), nn.Linear(inputs, outputs)

    def forward(self, nodes: Tensor, edges: Edges) -> Tensor:
        targets, sources, count = _ends(edges, nodes.device)
        return torch.relu(mean_by(self.sent(nodes)[sources], targets, count) + self.own(nodes[:count]))

    def weights(self) -> tuple[list[Tensor], list[Tensor]]:
        return [self.sent.weight, self.own.weight], [self.own.bias]

    def pass_messages(self, parts: Rows, vectors: Rows, edges: Edges) -> Pair:
        degrees = np.diff(edges.starts)
        shares = np.reciprocal(degrees.repeat(degrees), dtype=np.float32)
        return messages.mix(parts, vectors, edges.starts, edges.sources, shares)


LAYERS: dict[str, type[EdgeConv | GATv2 | GCN | SAGE]] = {
    "edgeconv": EdgeConv,
    "gatv2": GATv2,
    "gcn": GCN,
    "sage": SAGE,
}
