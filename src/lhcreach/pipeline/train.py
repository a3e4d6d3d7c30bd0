"""The third stage: each network's members are trained, fold by fold."""

import json
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from lhcreach.analysis.slots import choose_slots
from lhcreach.cache import Cache, derived_seed, digest
from lhcreach.config.learning import Network
from lhcreach.config.plugins import plugin_digest
from lhcreach.config.study import Study
from lhcreach.errors import UserError, located
from lhcreach.events.delphes import STANDARD_BRANCHES
from lhcreach.events.ids import uniform
from lhcreach.learning.examples import Examples
from lhcreach.learning.features import features_of, joined
from lhcreach.learning.folds import FOLDS, result_fold, tuning_fold
from lhcreach.learning.trained import TrainedNetwork, member_file
from lhcreach.methods.tables import Table, network_weights, valid
from lhcreach.pipeline.executor import Executor, built
from lhcreach.pipeline.selected import SelectedSample
from lhcreach.records.arrays import Mask
from lhcreach.records.points import Point, coordinates
from lhcreach.records.training import Epoch

TRUTH = ("partons", "particles", "neutrinos")
EXAMPLES, HISTORY = "examples.npz", "history.json"


def with_slots(network: Network, study: Study, tables: Sequence[Table]) -> Network:
    """``objects: all`` spelt out. Stored collections count only where the selection builds none of its own."""
    if network.objects != "all":
        return network
    further = (name for sample in study.samples.values() for name in sample.collections)
    stored = {*STANDARD_BRANCHES, *further} - {"met"} if study.selection.objects else set()
    hidden = {*TRUTH, *stored} - {*study.selection.objects, *study.selection.define}
    slots = choose_slots([table.events.objects for table in tables], hidden)
    if not (slots or network.inputs or network.graph):
        raise UserError("The selected events have no objects to learn from. List observables.")
    return network.model_copy(update={"objects": slots})


def _examples(network: Network, study: Study, tables: Sequence[Table], folder: Path) -> Examples:
    """What `learned` methods use is learnt inside the headline's validity cut."""
    if network.kind != "classifier":
        validity = study.scenarios[study.headline_scenario].validity
        tables = [table.nominal().mapped(lambda events: valid(events, validity)) for table in tables]
    points = study.search.points() if study.search else []
    return Examples(
        joined([features_of(network, table.events, folder) for table in tables]),
        np.concatenate([network_weights(table, network) for table in tables]),
        np.concatenate([table.events.ids for table in tables]),
        np.concatenate([np.full(len(t.events), points.index(t.point) if t.point else 0) for t in tables]),
    )


def _fill_window(
    network: Network, study: Study, samples: Sequence[SelectedSample], folder: Path, window: int, entry: Path
) -> None:
    tables = [sample.table(window, shifted=False) for sample in samples]
    _examples(network, study, tables, folder).save(entry / EXAMPLES)


@dataclass(frozen=True)
class Lesson:
    """All that a network's members share."""

    name: str
    network: Network
    windows: tuple[str, ...]
    """The keys of its examples. The first are of the held events."""
    points: Sequence[Point]
    seed: int
    folder: Path
    cache: Cache
    share: float = 1.0
    """Of the training events."""

    def key(self, fold: int, member: int) -> str:
        unrelated = {"outputs", "inputs", "objects", "graph", "graph_options", "ensemble", "tune"}
        settings = self.network.model_dump(mode="json", exclude=unrelated)
        module = self.network.module and plugin_digest(self.network.module, self.folder)
        return digest(
            *self.windows, settings, module, self.points, self.share, self.seed, self.name, fold, member
        )

    def _load(self, window: str, fold: int) -> tuple[Examples, Mask, Mask]:
        """With the rows that train, and those that validate."""
        examples = Examples.load(self.cache.path("training", window) / EXAMPLES)
        validate = tuning_fold(examples.ids) == fold
        is_chosen = uniform(examples.ids, "share") < self.share
        return examples, ~validate & (result_fold(examples.ids) != fold) & is_chosen, validate

    def _split(self, window: str, fold: int) -> list[Examples]:
        examples, *parts = self._load(window, fold)
        return [examples.take(rows) for rows in parts]

    def _neural(self, fold: int, member: int, file: Path) -> list[Epoch]:
        from lhcreach.learning.checkpoint import Checkpoint
        from lhcreach.learning.training import train_member

        unfinished = self.cache.path("networks", self.key(fold, member)).with_suffix(".checkpoint")
        train, validate = self._split(self.windows[0], fold)
        trained, history = train_member(
            self.network,
            train,
            validate,
            derived_seed(self.seed, self.name, fold, *[member] * bool(member)),
            self.folder,
            coordinates(self.points, self.points) if self.points else None,
            [partial(lambda window: self._split(window, fold)[0], window) for window in self.windows[1:]],
            Checkpoint(unfinished),
        )
        trained.save(file)
        unfinished.unlink(missing_ok=True)
        return history

    def _trees(self, fold: int, _: int, file: Path) -> list[Epoch]:
        from lhcreach.learning.trees import grow_forests

        grow_forests(self.network, *self._load(self.windows[0], fold), self.points).save(file)
        return []

    def _fill(self, fold: int, member: int, entry: Path) -> None:
        with located("networks", self.name):
            learn = self._trees if self.network.kind == "trees" else self._neural
            (entry / HISTORY).write_text(json.dumps(learn(fold, member, entry / member_file(fold, member))))

    def trained(self, executor: Executor, folds: Collection[int] = range(FOLDS)) -> TrainedNetwork:
        """From the cache where the same examples were learnt with the same settings."""
        members = range(self.network.ensemble)
        keys = {place: self.key(*place) for place in product(folds, members)}
        fills = {key: partial(self._fill, *place) for place, key in keys.items()}
        built(executor, f"Training {self.name}", self.cache, "networks", fills)
        entries = {place: self.cache.path("networks", key) for place, key in keys.items()}
        files = [[entries[fold, n] / member_file(fold, n) for n in members] for fold in folds]
        stored = (json.loads((entries[fold, 0] / HISTORY).read_text()) for fold in folds)
        histories = tuple(tuple(Epoch(*epoch) for epoch in epochs) for epochs in stored)
        return TrainedNetwork(self.name, self.network, files, self.folder, self.points, histories)


def _windows(network: Network, held: int, samples: Sequence[SelectedSample]) -> int:
    """As many as the training gets through, until they take in all events. Trees learn from the first."""
    events = max(1, held * (FOLDS - 2) // FOLDS)
    passes = math.ceil(network.training.epochs * math.prod(network.training.batching(events)) / events)
    whole = math.ceil(1 / min((sample.share for sample in samples), default=1))
    return 1 if network.kind == "trees" else min(whole, passes, network.training.epochs)


def plan_lesson(
    name: str,
    study: Study,
    tables: Sequence[Table],
    samples: Sequence[SelectedSample],
    folder: Path,
    cache: Cache,
) -> tuple[Lesson, dict[str, Callable[[Path], None]]]:
    """With what fills the entries of its examples. The tables are the samples' first windows."""
    with located("networks", name):
        network = with_slots(study.network(name), study, tables)
        examples = _examples(network, study, tables, folder)
    first, sources = digest(examples.arrays), [([e.name for e in s.entries], s.share) for s in samples]
    fills: dict[str, Callable[[Path], None]] = {first: lambda entry: examples.save(entry / EXAMPLES)}
    for window in range(1, _windows(network, len(examples.ids), samples)):
        fills[digest(first, sources, window)] = partial(_fill_window, network, study, samples, folder, window)
    points = study.search.points() if study.search else []
    return Lesson(name, network, tuple(fills), points, network.seed or study.seed, folder, cache), fills


def prepare_lesson(
    name: str,
    study: Study,
    tables: Sequence[Table],
    samples: Sequence[SelectedSample],
    folder: Path,
    cache: Cache,
    executor: Executor,
) -> Lesson:
    lesson, fills = plan_lesson(name, study, tables, samples, folder, cache)
    cache.build("training", lesson.windows[0], fills.pop(lesson.windows[0]))
    with located("networks", name):
        built(executor, f"Making inputs for {name}", cache, "training", fills)
    return lesson
