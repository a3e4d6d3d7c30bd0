"""Training on a GPU, beside PyTorch Geometric on the same GPU, and beside one core."""

import numpy as np
import torch

from benchmarks import edgeconv, gatv2
from benchmarks.geometric import Race, rates, train
from benchmarks.measure import Comparison
from lhcreach.config.learned import BUILT_IN_NETWORKS, ratio_label
from lhcreach.learning.examples import Examples
from lhcreach.records.terms import quadratic_terms
from lhcreach.studies.vlq.graph import event_graph

EVENTS, FEATURES = 30_000, 200


def _optimal() -> Comparison:
    """The default method's network, for ten coefficients."""
    terms, random = quadratic_terms(list("abcdefghij")), np.random.default_rng(0)
    network = BUILT_IN_NETWORKS["optimal"].model_copy(
        update={"classes": {ratio_label(t): (t,) for t in terms}}
    )
    examples = Examples.plain(
        (random.normal(size=(EVENTS, FEATURES)).astype(np.float32),), random.random((EVENTS, len(terms)))
    )
    works = (lambda: train(network, examples, gpu=True), lambda: train(network, examples, gpu=False))
    return Comparison(
        "optimal-gpu", "events/s", *rates(network.training.epochs * EVENTS, works, True), "one core"
    )


def run() -> list[Comparison]:
    if not torch.cuda.is_available():
        return []
    typed = event_graph(gatv2.hadronic_events(EVENTS)).packed(len(gatv2.VLQ.convolutions))
    return [
        Race(edgeconv.NETWORK, edgeconv.trees(EVENTS)).training("edgeconv-gpu", gpu=True),
        Race(gatv2.VLQ, typed).training("gatv2-vlq-gpu", gpu=True),
        _optimal(),
    ]
