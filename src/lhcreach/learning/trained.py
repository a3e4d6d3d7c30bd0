"""A network's classifiers, one per fold, applied to events."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.learning import Network
from lhcreach.events.table import Events
from lhcreach.learning.features import features_of
from lhcreach.learning.folds import result_fold
from lhcreach.records.arrays import Floats, Ids, Ints
from lhcreach.records.training import Epoch


def fold_file(fold: int) -> str:
    return f"fold-{fold}.npz"


def score_names(name: str, network: Network) -> list[str]:
    return [f"{name}_{label}" for label in network.classes]


@dataclass(frozen=True)
class TrainedNetwork:
    name: str
    network: Network
    files: tuple[Path, ...]
    folder: Path
    """Where its plug-ins are found."""
    histories: tuple[tuple[Epoch, ...], ...] = ()

    def with_scores(self, events: Events, folds: Callable[[Ids], Ints] = result_fold) -> Events:
        """The events with the classes' probabilities and the network's outputs, from the fold that never saw them."""
        from lhcreach.learning.classifier import load_classifier

        features, fold = features_of(self.network, events, self.folder), folds(events.ids)
        probabilities = np.zeros((len(events), len(self.network.classes)))
        for number, file in enumerate(self.files):
            classifier = load_classifier(file, self.network, self.folder)
            probabilities[fold == number] = classifier.probabilities(
                tuple(array[fold == number] for array in features)
            )
        return with_probabilities(events, self.name, self.network, probabilities)


def with_probabilities(events: Events, name: str, network: Network, probabilities: Floats) -> Events:
    events = events.with_fields(dict(zip(score_names(name, network), probabilities.T.copy(), strict=True)))
    for output, observable in network.outputs.items():
        events = events.with_fields({output: evaluate(observable.value, events)})
    return events
