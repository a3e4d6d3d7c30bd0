"""Our graph networks in PyTorch Geometric, which is the peer of the benchmarks and the oracle of the tests."""

import copy
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_geometric import nn as geometric
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from benchmarks.measure import Comparison
from lhcreach.config.learning import Network
from lhcreach.learning import layers
from lhcreach.learning.examples import Examples
from lhcreach.learning.features import Features, Scaling
from lhcreach.learning.modules import GraphModule, build_module
from lhcreach.learning.neural import SCORING_BATCH, outputs_of
from lhcreach.learning.training import train_member

PEER = "PyTorch Geometric with its DataLoader"
REPEATS = 3


def peer_weights(layer: layers.Layer, of: Callable[[torch.Tensor], torch.Tensor]) -> dict[str, torch.Tensor]:
    """Something of each of our weights, such as its gradient, by the peer's name for that weight."""
    matrices, vectors = ([of(tensor) for tensor in tensors] for tensors in layer.weights())
    match layer:
        case layers.EdgeConv():
            return {"nn.0.weight": torch.cat(matrices[::-1], dim=1), "nn.0.bias": vectors[0]}
        case layers.GATv2():
            names = ("lin_l.weight", "lin_r.weight", "bias", "att", "lin_l.bias", "lin_r.bias")
            vectors[1] = vectors[1][None, None]
        case layers.GCN():
            names = ("lin.weight", "bias")
        case _:
            names = ("lin_l.weight", "lin_r.weight", "lin_l.bias")
    return dict(zip(names, (*matrices, *vectors), strict=True))


def _peer_layer(layer: layers.Layer) -> nn.Module:
    outputs, inputs = layer.weights()[0][0].shape
    if isinstance(layer, layers.EdgeConv):
        peer = geometric.EdgeConv(nn.Sequential(nn.Linear(2 * inputs, outputs), nn.ReLU()), aggr="mean")
    else:
        peer = getattr(geometric, f"{type(layer).__name__}Conv")(inputs, outputs)
    peer.load_state_dict(peer_weights(layer, torch.detach))
    return peer


class PeerNetwork(nn.Module):
    """With a copy of the weights of one of ours."""

    def __init__(self, ours: GraphModule) -> None:
        super().__init__()
        self.head, self.embeddings = copy.deepcopy((ours.head, getattr(ours, "embeddings", None)))
        self.convolutions, self.residual = nn.ModuleList(map(_peer_layer, ours.layers)), ours.residual

    def _layer(self, convolution: nn.Module, nodes: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        new = convolution(nodes, edges)
        new = new if isinstance(convolution, geometric.EdgeConv) else new.relu()
        return nodes + new if self.residual and new.shape == nodes.shape else new

    def _typed(self, batch: Data) -> torch.Tensor:
        nodes = batch.x.new_empty(len(batch.x), self.embeddings[0].out_features)
        for kind, embedding in enumerate(self.embeddings):
            nodes[batch.kind == kind] = embedding(batch.x[batch.kind == kind, : embedding.in_features]).relu()
        for step, convolution in enumerate(self.convolutions):
            new = self._layer(convolution, nodes, batch[f"edge_index_{step}"])
            nodes = torch.where(batch.hears[:, step, None], new, nodes)
        return geometric.global_mean_pool(nodes[batch.read], batch.batch[batch.read], batch.num_graphs)

    def forward(self, batch: Data) -> torch.Tensor:
        if self.embeddings:
            return self.head(self._typed(batch))
        nodes = batch.x
        for convolution in self.convolutions:
            nodes = self._layer(convolution, nodes, batch.edge_index)
        return self.head(geometric.global_mean_pool(nodes, batch.batch, batch.num_graphs))


def _edge_index(adjacency: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.array(np.nonzero(adjacency.T)))


def _typed_graph(*arrays: np.ndarray) -> Data:
    *types, counts, readout, links = arrays
    kind = np.arange(len(types)).repeat(counts)
    x = np.zeros((len(kind), max(nodes.shape[1] for nodes in types)), np.float32)
    for number, nodes in enumerate(types):
        x[kind == number, : nodes.shape[1]] = nodes[: counts[number]]
    rounds = np.unpackbits(links, axis=2, bitorder="little")[:, : len(kind)]
    columns = {"x": x, "kind": kind, "read": readout[kind], "hears": rounds.any(axis=2).T.copy()}
    return Data(
        **{name: torch.from_numpy(column) for name, column in columns.items()},
        **{f"edge_index_{step}": _edge_index(adjacency) for step, adjacency in enumerate(rounds)},
    )


def peer_graphs(features: Features) -> list[Data]:
    """Graphs with types are one `Data` each, which batches faster than a `HeteroData`."""
    if len(features) > 3:
        return [_typed_graph(*arrays) for arrays in zip(*features, strict=True)]
    return [
        Data(torch.from_numpy(x[kept]), _edge_index(joined[kept][:, kept]))
        for x, joined, kept in zip(*features, strict=True)
    ]


def rates(events: int, works: Sequence[Callable[[], object]], gpu: bool = False) -> list[float]:
    """The works take turns. Each is the best of a few runs, in CPU time or, with a GPU, in wall time."""
    times, clock = np.empty((REPEATS, len(works))), time.perf_counter if gpu else time.process_time
    for repeat, place in np.ndindex(times.shape):
        start = clock()
        works[place]()
        if gpu:
            torch.cuda.synchronize()
        times[repeat, place] = clock() - start
    return (events / times.min(axis=0)).tolist()


def train(network: Network, examples: Examples, gpu: bool) -> None:
    """The whole of it, with the scaling of the inputs."""
    train_member(network, examples, examples.take(examples.ids < 100), 0, Path(), gpu=gpu)


class Race:
    """The same network on the same graphs. The peer's graphs are scaled and made beforehand."""

    def __init__(self, network: Network, features: Features) -> None:
        self.network, self.features, self.classes = network, features, len(network.classes)
        self.weights = np.random.default_rng(1).dirichlet(np.ones(self.classes), len(features[0]))
        scaling = Scaling.fit(features)
        self.tensors = [torch.from_numpy(array) for array in scaling(features)]
        self.graphs = peer_graphs(scaling(features))
        for graph, target in zip(self.graphs, torch.from_numpy(self.weights).float().split(1), strict=True):
            graph.y = target
        self.ours = build_module(network, scaling.inputs, self.classes, Path())
        torch.testing.assert_close(self._score(), self._score_peer(PeerNetwork(self.ours)))

    def _train_peer(self, device: str) -> None:
        peer, training = PeerNetwork(self.ours).to(device).train(), self.network.training
        optimiser = torch.optim.AdamW(
            peer.parameters(), training.learning_rate, weight_decay=training.weight_decay, fused=True
        )
        for _ in range(training.epochs):
            for batch in DataLoader(self.graphs, training.batch, shuffle=True):
                optimiser.zero_grad()
                nn.functional.cross_entropy(peer(batch.to(device)), batch.y).backward()
                optimiser.step()

    def _score(self) -> torch.Tensor:
        return outputs_of(self.ours, self.tensors, self.classes)

    @torch.inference_mode()
    def _score_peer(self, peer: PeerNetwork) -> torch.Tensor:
        return torch.cat([peer.eval()(batch) for batch in DataLoader(self.graphs, SCORING_BATCH)])

    def training(self, name: str, gpu: bool = False) -> Comparison:
        examples, events = (
            Examples.plain(self.features, self.weights),
            self.network.training.epochs * len(self.graphs),
        )
        works = (
            lambda: train(self.network, examples, gpu),
            lambda: self._train_peer("cuda" if gpu else "cpu"),
        )
        return Comparison(name, "events/s", *rates(events, works, gpu), PEER)

    def scoring(self, name: str) -> Comparison:
        peer = PeerNetwork(self.ours)
        return Comparison(
            name, "events/s", *rates(len(self.graphs), (self._score, lambda: self._score_peer(peer))), PEER
        )
