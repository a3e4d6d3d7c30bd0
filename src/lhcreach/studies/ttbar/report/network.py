"""Section 3: an event's graph, and the network's depth."""

from functools import partial
from pathlib import Path

import numpy as np

from lhcreach.config.learning import Network
from lhcreach.learning.examples import Examples
from lhcreach.learning.features import Features, features_of
from lhcreach.learning.folds import tuning_fold
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import network_weights
from lhcreach.records.arrays import Floats, Mask
from lhcreach.records.document import Figure, Layer, Line, Panel, Paragraph, Points, Section
from lhcreach.studies.ttbar.graph import TYPES

DEPTHS = (1, 2, 3, 5)
SCAN_EVENTS = 8000


def _graph(features: Features) -> Figure:
    """The first event that has a jet outside the decay chain."""
    nodes, adjacency, real = (array[np.argmax(features[2].sum(axis=1) > 10)] for array in features)
    eta, phi, kind = nodes[real][:, [1, 2, -1]].T
    ends = np.argwhere(np.triu(adjacency))
    path = [np.c_[values[ends], np.full(len(ends), np.nan)].ravel() for values in (eta, phi)]
    layers: list[Layer] = [Line(path[0], path[1], "edge", 5)]
    layers += [
        Points(eta[kind == n], phi[kind == n], None, label, colour)
        for n, (label, colour) in enumerate(zip(TYPES, (1, 7, 3, 2, 4, 0), strict=True))
    ]
    return Figure(
        "paper-01", "The paper's figure 1: the graph of one event.", [Panel(layers, r"$\eta$", r"$\phi$")], 1
    )


def _history(
    features: Features, weights: Floats, validate: Mask, seed: int, folder: Path, network: Network
) -> Floats:
    """(epochs, 4), as `Epoch` lists them."""
    from lhcreach.learning.training import train_member

    examples = Examples.plain(features, weights)
    return np.array(train_member(network, examples.take(~validate), examples.take(validate), seed, folder)[1])


def section(outcome: Outcome) -> Section:
    trained, (table,) = outcome.networks["pair"], outcome.tables
    events, network = table.events.take(slice(SCAN_EVENTS)), trained.network
    features, weights = (
        features_of(network, events, trained.folder),
        network_weights(table, network)[: len(events)],
    )
    task = partial(
        _history, features, weights, tuning_fold(events.ids) == 0, outcome.study.seed, trained.folder
    )
    variants = [network.model_copy(update={"convolutions": network.convolutions[:1] * n}) for n in DEPTHS]
    histories = outcome.map("Scanning the depth", task, variants)
    panels = [
        Panel(
            [
                Line(np.arange(len(h)) + 1, h[:, column + shift], f"depth {depth}", n + 1, not shift)
                for n, (depth, h) in enumerate(zip(DEPTHS, histories, strict=True))
                for shift in (2, 0)
            ],
            "epoch",
            measure,
        )
        for column, measure in enumerate(("loss", "accuracy"))
    ]
    caption = (
        f"The three-class network with other numbers of edge convolutions, on {len(events):,} events: "
        "validation (solid) and training (dashed)."
    )
    note = Paragraph("The loss and accuracy of the two networks that give results are under 'Networks'.")
    return Section("Graphs and the network", [_graph(features), Figure("depth", caption, panels), note])
