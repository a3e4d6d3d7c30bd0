"""A network's members, some for each fold, applied to events."""

import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.learned import AT_POINT, NUISANCE_LABELS
from lhcreach.config.learning import Network
from lhcreach.errors import UserError
from lhcreach.events.table import Events
from lhcreach.learning.features import Features, features_of
from lhcreach.learning.folds import result_fold
from lhcreach.records.arrays import Floats, Ids, Ints
from lhcreach.records.points import Point, coordinates
from lhcreach.records.training import Epoch

EVENTS_AT_ONCE = 50_000


class Member(Protocol):
    def scores(self, features: Features) -> Floats: ...


def member_file(fold: int, member: int) -> str:
    return f"fold-{fold}-{member}.npz"


def score_names(name: str, network: Network, in_search: bool = False) -> list[str]:
    """Those that all grid points share."""
    labels: Sequence[str] = list(network.classes)[network.kind != "classifier" :]
    if in_search and network.kind != "classifier":
        labels = NUISANCE_LABELS[: network.kind == "ratios"]
    return [f"{name}_{label}" for label in labels]


def has_point_scores(network: Network, in_search: bool) -> bool:
    return in_search and (network.kind != "classifier" or network.fine_tuning is not None)


@dataclass(frozen=True)
class TrainedNetwork:
    name: str
    network: Network
    files: Sequence[Sequence[Path]]
    """Each fold's members."""
    folder: Path
    """Where its plug-ins are found."""
    points: Sequence[Point] = ()
    """A search's grid."""
    histories: tuple[tuple[Epoch, ...], ...] = ()
    """Of each fold's first member."""
    at: Sequence[Point] = ()
    """For ratios in a search: where to score, if not on the grid."""

    def _load(self, file: Path) -> Member:
        if self.network.kind == "trees":
            from lhcreach.learning.trees import Forests

            return Forests.load(file)
        from lhcreach.learning.neural import load_member

        grid = coordinates(self.at or self.points, self.points) if self.points else None
        return load_member(file, self.network, self.folder, grid)

    @cached_property
    def _members(self) -> list[list[Member]]:
        def load(file: Path) -> Member:
            try:
                return self._load(file)
            except (zipfile.BadZipFile, EOFError, FileNotFoundError, ValueError) as error:
                raise UserError(f"{file} is missing or damaged ({error}). Copy it again.") from error

        return [[load(file) for file in files] for files in self.files]

    def scores(self, events: Events, *foldings: Callable[[Ids], Ints]) -> list[Floats]:
        """(events, scores) for each way to choose an event's fold: the mean over that fold's members."""
        in_search = bool(self.points)
        width = len(score_names(self.name, self.network, in_search))
        width += len(self.at or self.points) * has_point_scores(self.network, in_search)
        precision = np.float64 if self.network.kind == "classifier" and width < 32 else np.float32
        found = np.zeros((len(foldings), len(events), width), precision)
        for start in range(0, len(events), EVENTS_AT_ONCE):
            part = events.take(slice(start, start + EVENTS_AT_ONCE))
            features = features_of(self.network, part, self.folder)
            for scores, folds in zip(
                found[:, start:], (folding(part.ids) for folding in foldings), strict=True
            ):
                for fold in np.unique(folds):
                    rows = np.flatnonzero(folds == fold)
                    own = tuple(array[rows] for array in features)
                    scores[rows] = np.mean([member.scores(own) for member in self._members[fold]], axis=0)
        return list(found)

    def with_scores(self, events: Events) -> Events:
        """From the fold that never saw them."""
        return with_score_fields(
            events, self.name, self.network, self.scores(events, result_fold)[0], bool(self.points)
        )


def with_score_fields(events: Events, name: str, network: Network, scores: Floats, in_search: bool) -> Events:
    """Scores that differ between grid points are one field, (events, points), or (events,) for one point."""
    names = score_names(name, network, in_search)
    events = events.with_fields(dict(zip(names, scores[:, : len(names)].T.copy(), strict=True)))
    for output, observable in network.outputs.items():
        events = events.with_fields({output: evaluate(observable.value, events)})
    if not has_point_scores(network, in_search):
        return events
    by_point = np.ascontiguousarray(scores[:, len(names) :], np.float32)
    return events.with_fields({name + AT_POINT: by_point[:, 0] if by_point.shape[1] == 1 else by_point})
