"""The same graph attention networks on the same graphs, here and in PyTorch Geometric, on one thread."""

import awkward as ak
import numpy as np

from benchmarks.geometric import Race
from benchmarks.measure import Comparison
from lhcreach import Graphs
from lhcreach.config.learning import Network, Training
from lhcreach.studies.vlq.graph import event_graph

EVENTS, NODES = 2560, 12
DEEP = Network(
    graph="given",
    layer="gatv2",
    convolutions=(64,) * 6,
    hidden=(64,),
    classes={"background": "1", "signal": "mu"},
    training=Training(learning_rate=0.001, weight_decay=1e-4, batch=256, epochs=2),
)
VLQ = DEEP.model_copy(
    update={
        "convolutions": (32,) * 5,
        "hidden": (32,) * 4,
        "residual": True,
        "batch_norm": True,
        "dropout": 0.5,
    }
)


def _objects(random: np.random.Generator, counts: np.ndarray, *fractions: str) -> ak.Array:
    size = counts.sum()
    columns = {
        "pt": 30 + random.exponential(200, size),
        "eta": random.uniform(-2.5, 2.5, size),
        "phi": random.uniform(-np.pi, np.pi, size),
        "mass": random.exponential(40, size),
        "btag": random.integers(2, size=size),
    }
    return ak.unflatten(ak.Array(columns | {name: random.random(size) for name in fractions}), counts)


def hadronic_events(events: int, fewest_jets: int = 4, fewest_fatjets: int = 1) -> ak.Array:
    """Random objects, by default as many as the vlq study selects: 25 nodes in the mean graph."""
    random = np.random.default_rng(0)
    jets = _objects(random, fewest_jets + random.poisson(5, events), "ptd", "mean_sq_delta_r")
    shapes = ("girth", "tau1", "tau2", "tau3", "tau4")
    fatjets = _objects(random, fewest_fatjets + random.poisson(2, events), *shapes)
    met = ak.zip({"pt": random.exponential(50, events), "phi": random.uniform(-np.pi, np.pi, events)})
    return ak.Array({"jets": jets, "fatjets": fatjets, "met": met, "ht": ak.sum(jets.pt, axis=1)})


def run() -> list[Comparison]:
    cliques = Graphs(_objects(np.random.default_rng(0), np.full(EVENTS, NODES))).padded()
    typed = event_graph(hadronic_events(EVENTS)).packed(len(VLQ.convolutions))
    return [Race(DEEP, cliques).training("gatv2-train"), Race(VLQ, typed).training("gatv2-train-vlq")]
