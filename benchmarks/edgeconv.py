"""The same edge-convolution network on the same graphs, here and in PyTorch Geometric, on one thread."""

import numpy as np

from benchmarks.geometric import Race
from benchmarks.measure import Comparison
from lhcreach.config.learning import Network, Training

EVENTS, FEATURES, CLASSES, EPOCHS = 10_000, 6, 14, 3
NETWORK = Network(
    graph="given",
    convolutions=(60, 60),
    hidden=(40,),
    classes={f"class{number}": "1" for number in range(CLASSES)},
    training=Training(learning_rate=0.001, batch=100, epochs=EPOCHS),
)


def trees(events: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As top-pair events give them: ten nodes or a few more, joined both ways."""
    random, size = np.random.default_rng(0), 16
    real = np.arange(size) < np.minimum(10 + random.poisson(0.8, (events, 1)), size)
    adjacency = np.zeros((events, size, size), bool)
    for node in range(1, size):
        adjacency[np.arange(events), node, random.integers(node, size=events)] = real[:, node]
    nodes = random.normal(size=(events, size, FEATURES)).astype(np.float32)
    return nodes, adjacency | adjacency.swapaxes(1, 2), real


def run() -> list[Comparison]:
    race = Race(NETWORK, trees(EVENTS))
    return [race.training("edgeconv-train"), race.scoring("edgeconv-score")]
