"""The search for a network's settings, on events that the study's result does not use."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lhcreach.cache import Cache, derived_seed
from lhcreach.config.hyperparameters import changed
from lhcreach.config.learning import Network
from lhcreach.config.simulation import Scale
from lhcreach.config.study import Study
from lhcreach.errors import SettingError, UserError, suggestion
from lhcreach.pipeline.api import Overrides, as_texts
from lhcreach.pipeline.catalogue import load_study
from lhcreach.pipeline.executor import Executor, InProcess
from lhcreach.pipeline.provenance import as_yaml
from lhcreach.pipeline.run import Run, open_run
from lhcreach.pipeline.selected import SelectedSample
from lhcreach.pipeline.train import prepare_lesson
from lhcreach.pipeline.trials import Settings, Trial, search

OUTCOME = "outcome.json"


@dataclass(frozen=True)
class Tuning:
    name: str
    network: Network
    trials: Sequence[Trial]
    """The first is the network as the study states it."""
    shared_samples: Sequence[str]
    """The samples in which the search saw the very events of the result."""

    @property
    def best(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.loss)

    def yaml(self) -> str:
        """The network with the best settings, for the study file."""
        return as_yaml({"networks": {self.name: changed(self.network, self.best.settings)}})


def _attempt(samples: Sequence[SelectedSample], folder: Path, cache: Cache, study: Study, key: str) -> str:
    """Trains the first fold of the study's one network, and stores its loss. Returns what went wrong, if anything."""
    ((name, stated),) = study.networks.items()
    network = stated.model_copy(update={"ensemble": 1, "fine_tuning": None})
    study = study.model_copy(update={"networks": {name: network}})
    tables = [sample.table(shifted=False) for sample in samples]
    try:
        lesson = prepare_lesson(name, study, tables, samples, folder, cache, InProcess())
        trained = lesson.trained(InProcess(), [0])
    except UserError as error:
        return error.message if isinstance(error, SettingError) else str(error)
    losses = [epoch.validation_loss for epoch in trained.histories[0]]
    kept = min(losses) if network.training.patience else losses[-1]
    cache.build("trials", key, lambda entry: (entry / OUTCOME).write_text(json.dumps(kept)))
    return ""


@dataclass(frozen=True)
class _Trials:
    """Events are selected only once a trial is not in the cache."""

    run: Run
    name: str

    def _study(self, settings: Settings) -> Study:
        network = Network.model_validate(changed(self.run.study.networks[self.name], settings))
        return self.run.study.model_copy(update={"networks": {self.name: network}})

    def _key(self, study: Study) -> str:
        return replace(self.run, study=study).inputs_key

    def __call__(self, proposed: list[Settings]) -> list[Trial]:
        cache, studies = self.run.cache, [self._study(settings) for settings in proposed]
        keys, failures = [self._key(study) for study in studies], dict[str, str]()
        missing = {k: s for k, s in zip(keys, studies, strict=True) if not cache.has("trials", k)}
        if missing:
            task = partial(_attempt, self.run.selected, self.run.folder, cache)
            results = self.run.executor.map(f"Tuning {self.name}", task, missing.values(), missing)
            failures.update(zip(missing, results, strict=True))
        return [
            Trial(settings, failure=failures[key])
            if failures.get(key)
            else Trial(settings, json.loads((cache.path("trials", key) / OUTCOME).read_text()))
            for settings, key in zip(proposed, keys, strict=True)
        ]


def _tunable(study: Study, name: str) -> Network:
    if name not in study.networks:
        raise UserError(f"'{name}' is not a network. {suggestion(name, study.networks)}")
    if (network := study.networks[name]).kind == "trees":
        raise SettingError(("networks", name), "Trees have no settings to search. Tune a neural network.")
    if not network.tune:
        raise SettingError(
            ("networks", name), "Say what to vary, as in 'tune: {dropout: {low: 0, high: 0.5}}'."
        )
    return network


def tune(
    study: str | Path,
    network: str,
    trials: int = 20,
    *,
    together: int = 4,
    same_events: bool = False,
    scale: Scale = "quick",
    overrides: Overrides = (),
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> Tuning:
    """Searches the network's ``tune`` section for the lowest validation loss.

    It simulates events of its own, from another seed, unless ``same_events`` is set.
    """
    if min(trials, together) < 1:
        raise UserError("Ask for at least one trial, and at least one at a time.")
    loaded, source = load_study(study, texts := as_texts(overrides))
    with source.locating():
        stated = _tunable(loaded, network)
    own = [] if same_events else [f"seed={derived_seed(loaded.seed, 'tune') % 2**31}"]
    with open_run(study, scale, [*texts, *own], Executor(workers, cluster, progress)) as run:
        seed = derived_seed(run.study.seed, "trials", network)
        attempted = search(stated.tune, _Trials(run, network), trials, together, seed)
        if all(trial.failure for trial in attempted):
            raise SettingError(("networks", network), f"Every trial failed. {attempted[0].failure}")
    shared = [name for name, sample in loaded.samples.items() if same_events or sample.files]
    return Tuning(network, stated, attempted, shared)
