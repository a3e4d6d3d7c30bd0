"""The third stage: one network per fold, then a score for every event in every variation."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from lhcreach.cache import Cache, derived_seed, digest
from lhcreach.config.learning import Network
from lhcreach.config.plugins import plugin_digest
from lhcreach.config.study import Study
from lhcreach.errors import located
from lhcreach.learning.features import features_of, joined
from lhcreach.learning.folds import FOLDS, result_fold, tuning_fold
from lhcreach.learning.trained import TrainedNetwork, fold_file
from lhcreach.methods.tables import Table, network_weights
from lhcreach.pipeline.executor import Executor
from lhcreach.records.training import Epoch


def _training_set(network: Network, tables: Sequence[Table], folder: Path, cache: Cache) -> Path:
    weights = [network_weights(table, network) for table in tables]
    features = joined([features_of(network, table.events, folder) for table in tables])
    arrays = [np.concatenate([table.events.ids for table in tables]), np.concatenate(weights), *features]
    key = digest(
        [(hashlib.sha256(np.ascontiguousarray(array).data).hexdigest(), array.shape) for array in arrays]
    )
    return cache.build("training", key, lambda entry: np.savez(entry / "set.npz", *arrays)) / "set.npz"


def _train_fold(
    name: str,
    network: Network,
    training_set: Path,
    folder: Path,
    cache: Cache,
    seed: int,
    key: str,
    fold: int,
) -> None:
    from lhcreach.learning.training import train_classifier

    def fill(entry: Path) -> None:
        ids, weights, *features = np.load(training_set).values()
        validate = tuning_fold(ids) == fold
        train = ~validate & (result_fold(ids) != fold)
        with located("networks", name):
            classifier, history = train_classifier(
                network, tuple(features), weights, train, validate, derived_seed(seed, name, fold), folder
            )
        classifier.save(entry / fold_file(fold))
        (entry / "history.json").write_text(json.dumps(history))

    cache.build("networks", key, fill)


def train_network(
    name: str,
    network: Network,
    tables: Sequence[Table],
    seed: int,
    folder: Path,
    cache: Cache,
    executor: Executor,
) -> TrainedNetwork:
    """From the cache where the same events were learnt with the same settings."""
    with located("networks", name):
        training_set = _training_set(network, tables, folder, cache)
    settings = network.model_dump(mode="json", exclude={"outputs", "inputs", "graph"})
    module = network.module and plugin_digest(network.module, folder)
    keys = {
        fold: digest(training_set.parent.name, settings, module, seed, name, fold) for fold in range(FOLDS)
    }
    missing = {key: fold for fold, key in keys.items() if not cache.path("networks", key).is_dir()}
    executor.map(
        f"Training {name}",
        partial(_train_fold, name, network, training_set, folder, cache, seed),
        missing,
        missing.values(),
    )
    entries = {fold: cache.path("networks", key) for fold, key in keys.items()}
    histories = (json.loads((entry / "history.json").read_text()) for entry in entries.values())
    files = tuple(entry / fold_file(fold) for fold, entry in entries.items())
    return TrainedNetwork(
        name, network, files, folder, tuple(tuple(Epoch(*e) for e in epochs) for epochs in histories)
    )


def train_networks(
    tables: Sequence[Table], study: Study, folder: Path, cache: Cache, executor: Executor
) -> tuple[list[Table], list[TrainedNetwork]]:
    """The tables with every network's scores."""
    networks = [
        train_network(name, study.network(name), tables, study.seed, folder, cache, executor)
        for name in study.networks
    ]
    return [scored(table, networks) for table in tables], networks


def scored(table: Table, networks: Sequence[TrainedNetwork]) -> Table:
    for network in networks:
        with located("networks", network.name):
            table = replace(
                table,
                events=network.with_scores(table.events),
                tuning=network.with_scores(table.tuning, tuning_fold),
                shifted={key: network.with_scores(events) for key, events in table.shifted.items()},
            )
    return table
