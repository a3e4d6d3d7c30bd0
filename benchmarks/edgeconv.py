"""The same edge-convolution network on the same graphs, here and in PyTorch Geometric, on one thread."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import EdgeConv, global_mean_pool

from benchmarks.measure import Comparison
from lhcreach.config.learning import Network, Training
from lhcreach.learning.classifier import SCORING_BATCH, logits_of
from lhcreach.learning.modules import GraphNetwork
from lhcreach.learning.training import train_classifier

PEER = "PyTorch Geometric with its DataLoader"
EVENTS, FEATURES, CLASSES, EPOCHS, REPEATS = 10_000, 6, 14, 3, 3
NETWORK = Network(
    graph="given",
    convolutions=(60, 60),
    hidden=(40,),
    classes={f"class{number}": "1" for number in range(CLASSES)},
    training=Training(learning_rate=0.001, batch=100, epochs=EPOCHS),
)


class PeerNetwork(nn.Module):
    """With the weights of one of ours."""

    def __init__(self, ours: GraphNetwork) -> None:
        super().__init__()
        self.head, self.convolutions = ours.head, nn.ModuleList()
        for layer in ours.convolutions:
            linear = nn.Linear(2 * layer.phi.in_features, layer.phi.out_features)
            self.convolutions.append(EdgeConv(nn.Sequential(linear, nn.ReLU()), aggr="mean"))
            weight = torch.cat([layer.phi.weight, layer.theta.weight], dim=1)
            linear.load_state_dict({"weight": weight, "bias": layer.phi.bias})

    def forward(self, batch: Data) -> torch.Tensor:
        nodes = batch.x
        for convolution in self.convolutions:
            nodes = convolution(nodes, batch.edge_index)
        return self.head(global_mean_pool(nodes, batch.batch, batch.num_graphs))


def peer_graphs(nodes: np.ndarray, adjacency: np.ndarray, real: np.ndarray) -> list[Data]:
    return [
        Data(torch.from_numpy(x[kept]), torch.from_numpy(np.array(np.nonzero(joined[kept][:, kept].T))))
        for x, joined, kept in zip(nodes, adjacency, real, strict=True)
    ]


def _trees() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As top-pair events give them: ten nodes or a few more, joined both ways."""
    random, size = np.random.default_rng(0), 16
    real = np.arange(size) < np.minimum(10 + random.poisson(0.8, (EVENTS, 1)), size)
    adjacency = np.zeros((EVENTS, size, size), bool)
    for node in range(1, size):
        adjacency[np.arange(EVENTS), node, random.integers(node, size=EVENTS)] = real[:, node]
    nodes = random.normal(size=(EVENTS, size, FEATURES)).astype(np.float32)
    return nodes, adjacency | adjacency.swapaxes(1, 2), real


def _rate(events: int, work: Callable[[], object]) -> float:
    """The best of a few runs, in CPU time."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return events / min(times)


def _train_peer(peer: PeerNetwork, graphs: list[Data]) -> None:
    optimiser = torch.optim.Adam(peer.parameters(), NETWORK.training.learning_rate, fused=True)
    for _ in range(EPOCHS):
        for batch in DataLoader(graphs, NETWORK.training.batch, shuffle=True):
            optimiser.zero_grad()
            nn.functional.cross_entropy(peer(batch), batch.y).backward()
            optimiser.step()


@torch.inference_mode()
def _score_peer(peer: PeerNetwork, graphs: list[Data]) -> torch.Tensor:
    return torch.cat([peer(batch) for batch in DataLoader(graphs, SCORING_BATCH)])


@threadpool_limits.wrap(limits=1)
def run() -> list[Comparison]:
    """Our training is the whole of it, with the scaling of the inputs; the peer's graphs are made beforehand."""
    features, weights = _trees(), np.random.default_rng(1).dirichlet(np.ones(CLASSES), EVENTS)
    graphs, tensors = peer_graphs(*features), [torch.from_numpy(array) for array in features]
    for graph, target in zip(graphs, torch.from_numpy(weights).float().split(1), strict=True):
        graph.y = target
    peer = PeerNetwork(ours := GraphNetwork(FEATURES, NETWORK, CLASSES))
    torch.testing.assert_close(logits_of(ours, tensors, CLASSES), _score_peer(peer, graphs))
    every, few = np.ones(EVENTS, bool), np.arange(EVENTS) < 100
    trained = (
        _rate(EPOCHS * EVENTS, lambda: train_classifier(NETWORK, features, weights, every, few, 0, Path())),
        _rate(EPOCHS * EVENTS, lambda: _train_peer(peer, graphs)),
    )
    scored = (
        _rate(EVENTS, lambda: logits_of(ours, tensors, CLASSES)),
        _rate(EVENTS, lambda: _score_peer(peer, graphs)),
    )
    return [
        Comparison("edgeconv-train", "events/s", *trained, PEER),
        Comparison("edgeconv-score", "events/s", *scored, PEER),
    ]
