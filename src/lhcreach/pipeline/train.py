"""The third stage: each network's members are trained, fold by fold."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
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
from lhcreach.pipeline.executor import Executor
from lhcreach.records.points import Point, coordinates
from lhcreach.records.training import Epoch

TRUTH = ("partons", "particles", "neutrinos")
EXAMPLES = "examples.npz"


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


@dataclass(frozen=True)
class _Lesson:
    """All that a network's members share."""

    name: str
    network: Network
    examples: Path
    points: Sequence[Point]
    share: float
    seed: int
    folder: Path
    cache: Cache

    def key(self, fold: int, member: int) -> str:
        unrelated = {"outputs", "inputs", "objects", "graph", "graph_options", "ensemble", "tune"}
        settings = self.network.model_dump(mode="json", exclude=unrelated)
        module = self.network.module and plugin_digest(self.network.module, self.folder)
        return digest(
            self.examples.name, settings, module, self.points, self.share, self.seed, self.name, fold, member
        )

    def _fill(self, entry: Path, fold: int, member: int) -> list[Epoch]:
        examples = Examples.load(self.examples / EXAMPLES)
        validate = tuning_fold(examples.ids) == fold
        train = (
            ~validate & (result_fold(examples.ids) != fold) & (uniform(examples.ids, "share") < self.share)
        )
        if self.network.kind == "trees":
            from lhcreach.learning.trees import grow_forests

            grow_forests(self.network, examples, train, validate, self.points).save(
                entry / member_file(fold, member)
            )
            return []
        from lhcreach.learning.training import train_classifier

        grid = (coordinates(self.points, self.points), examples.places) if self.points else None
        seed = derived_seed(self.seed, self.name, fold, *[member] * bool(member))
        classifier, history = train_classifier(
            self.network, examples.features, examples.weights, train, validate, seed, self.folder, grid
        )
        classifier.save(entry / member_file(fold, member))
        return history

    def train(self, fold: int, member: int) -> None:
        def fill(entry: Path) -> None:
            with located("networks", self.name):
                (entry / "history.json").write_text(json.dumps(self._fill(entry, fold, member)))

        self.cache.build("networks", self.key(fold, member), fill)

    def entry(self, fold: int, member: int) -> Path:
        return self.cache.path("networks", self.key(fold, member))


def train_network(
    name: str,
    network: Network,
    study: Study,
    tables: Sequence[Table],
    folder: Path,
    cache: Cache,
    executor: Executor,
    folds: Collection[int] = range(FOLDS),
    share: float = 1.0,
) -> TrainedNetwork:
    """On a ``share`` of the training events. From the cache where they were learnt with the same settings."""
    with located("networks", name):
        network = with_slots(network, study, tables)
        examples = _examples(network, study, tables, folder)
    key = digest(
        [(hashlib.sha256(np.ascontiguousarray(a).data).hexdigest(), a.shape) for a in examples.arrays]
    )
    stored = cache.build("training", key, lambda entry: examples.save(entry / EXAMPLES))
    points = study.search.points() if study.search else []
    lesson = _Lesson(name, network, stored, points, share, network.seed or study.seed, folder, cache)
    members = range(network.ensemble)
    missing = [(fold, n) for fold in folds for n in members if not lesson.entry(fold, n).is_dir()]
    executor.map(f"Training {name}", lesson.train, [fold for fold, _ in missing], [n for _, n in missing])
    histories = (json.loads((lesson.entry(fold, 0) / "history.json").read_text()) for fold in folds)
    files = [[lesson.entry(fold, n) / member_file(fold, n) for n in members] for fold in folds]
    return TrainedNetwork(
        name, network, files, folder, points, tuple(tuple(Epoch(*e) for e in epochs) for epochs in histories)
    )
