"""The graph layers, each with its ReLU: in plain torch for a GPU, and with its kernels for the CPU."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from lhcreach.learning import messages
from lhcreach.learning.edges import Edges
from lhcreach.learning.messages import Pair, Rows


def _degrees(links: Tensor) -> Tensor:
    """(events, targets, 1), and at least one."""
    return links.sum(dim=2, keepdim=True).clamp(min=1)


def mean_of(nodes: Tensor, links: Tensor) -> Tensor:
    """(events, targets, width): the mean of the nodes that each target hears, or zero."""
    return links.to(nodes.dtype) @ nodes / _degrees(links)


def _glorot(inputs: int, outputs: int, bias: bool) -> nn.Linear:
    linear = nn.Linear(inputs, outputs, bias=bias)
    nn.init.xavier_uniform_(linear.weight)
    return linear


class Layer(nn.Module, ABC):
    """Takes nodes (events, nodes, inputs) and links (events, targets, sources), and gives (events, nodes, outputs)."""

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

    def forward(self, nodes: Tensor, links: Tensor) -> Tensor:
        sent = self.theta(nodes)
        pairs = torch.relu(sent[:, None] + (self.phi(nodes) - sent)[:, :, None])
        heard: Tensor = (pairs * links[..., None]).sum(dim=2)
        return heard / _degrees(links)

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

    def forward(self, nodes: Tensor, links: Tensor) -> Tensor:
        sent = self.sent(nodes)
        pairs = nn.functional.leaky_relu_(sent[:, None] + self.own(nodes)[:, :, None], messages.LEAK)
        scores = (pairs @ self.attention).where(links, torch.finfo(nodes.dtype).min)
        return torch.relu(scores.softmax(dim=2) @ sent + self.bias)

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

    def forward(self, nodes: Tensor, links: Tensor) -> Tensor:
        factors = _degrees(links).rsqrt()
        return torch.relu(factors * links * factors.mT @ self.sent(nodes) + self.bias)

    def weights(self) -> tuple[list[Tensor], list[Tensor]]:
        return [self.sent.weight], [self.bias]

    def pass_messages(self, parts: Rows, vectors: Rows, edges: Edges) -> Pair:
        degrees, factors = np.diff(edges.starts), np.ones(len(parts), np.float32)
        factors[: len(degrees)] /= np.sqrt(degrees, dtype=np.float32)
        shares = factors[: len(degrees)].repeat(degrees) * factors.take(edges.sources)
        return messages.mix(parts, vectors, edges.starts, edges.sources, shares)


class SAGE(Layer):
    """A node's own part plus the mean of what its neighbours send; arXiv:1706.02216."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.sent, self.own = nn.Linear(inputs, outputs, bias=False), nn.Linear(inputs, outputs)

    def forward(self, nodes: Tensor, links: Tensor) -> Tensor:
        return torch.relu(mean_of(self.sent(nodes), links) + self.own(nodes))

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
