import math

import numpy as np
import pytest
from ruamel.yaml import YAML

import lhcreach
from lhcreach.cli.main import application
from lhcreach.config.hyperparameters import Range
from lhcreach.pipeline import tune as tuner
from lhcreach.pipeline.trials import Trial, search
from tests.studies import PT, InProcess, falling_spectrum, opened, write_study

GRAPH = """
import lhcreach


def graph(objects, field="eta"):
    return lhcreach.Graphs({"jet": objects.jets[[field]], "token": 1}, readout="token")
"""
NETWORK = {
    "graph": "mine.py:graph",
    "layer": "sage",
    "convolutions": [8],
    "hidden": [],
    "classes": {"old": "1", "new": "b*b"},
    "training": {"epochs": 3, "learning_rate": 0.03},
    "tune": {"graph_options.field": ["pt", "absent"], "training.learning_rate": {"low": 0.02, "high": 0.05}},
}
SPACE = {"x": Range(low=1e-4, high=1.0, log=True), "n": Range(low=1, high=9), "kind": ("a", (1, 2), None)}


def bowl(proposed):
    """Lowest at x = 0.01, n = 3 and the kind (1, 2). The kind None fails."""

    def loss(x=1, n=1, kind="a"):
        return (math.log10(x) + 2) ** 2 + (n - 3) ** 2 / 9 + {"a": 1, (1, 2): 0, None: math.inf}[kind]

    return [Trial(settings, loss(**settings)) for settings in proposed]


def test_the_search_learns_where_the_minimum_is_and_a_longer_one_extends_a_shorter():
    trials = search(SPACE, bowl, 48, 4, seed=0)
    losses = [trial.loss for trial in trials]
    assert len(trials) == 48 and trials[0].settings == {}
    assert min(losses) < 0.1 and np.median(losses[-16:]) < np.median(losses[1:9]) / 2
    assert search(SPACE, bowl, 14, 4, seed=0) == trials[:14] != search(SPACE, bowl, 14, 4, seed=1)


@pytest.fixture
def keys(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(GRAPH)
    monkeypatch.setenv("LHCREACH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(tuner, "Executor", lambda *_: InProcess())
    samples = {"toy": {"files": falling_spectrum(tmp_path / "toy.parquet", count=2000)}}
    return {"coefficients": ["a", "b"], "samples": samples, "selection": PT}


def test_the_verb_finds_the_telling_feature_and_its_yaml_trains_to_the_same_loss(tmp_path, keys, capsys):
    study = write_study(tmp_path, **keys, networks={"nn": NETWORK})
    application()(["tune", str(study), "nn", "--trials", "6", "--same-events"], standalone_mode=False)
    printed = capsys.readouterr()
    assert "own events of toy" in printed.err and "absent" in printed.err
    tuning = lhcreach.tune(study, "nn", 6, same_events=True)
    assert tuning.best.settings["graph_options.field"] == "pt"
    assert tuning.best.loss < tuning.trials[0].loss - 0.1
    best = YAML(typ="safe").load(printed.out)
    assert list(best["networks"]["nn"]["classes"]) == ["old", "new"]
    with opened(tmp_path, **keys, **best) as run:
        _, (trained,) = run.train()
    assert min(epoch.validation_loss for epoch in trained.histories[0]) == tuning.best.loss


def test_a_stopped_search_resumes_on_events_of_another_seed(tmp_path, keys, monkeypatch):
    network = {**NETWORK, "tune": {"dropout": {"low": 0, "high": 0.9}}}
    study, seeds, train = write_study(tmp_path, **keys, networks={"nn": network}), [], tuner.prepare_lesson

    def stopping_once(name, study, *arguments, **options):
        seeds.append(study.seed)
        if len(seeds) == 3:
            raise InterruptedError
        return train(name, study, *arguments, **options)

    monkeypatch.setattr(tuner, "prepare_lesson", stopping_once)
    with pytest.raises(InterruptedError):
        lhcreach.tune(study, "nn", 5)
    resumed = lhcreach.tune(study, "nn", 5)
    assert len(seeds) == 5 + 1 and 1 not in seeds and resumed.shared_samples == ["toy"]
    monkeypatch.setenv("LHCREACH_CACHE", str(tmp_path / "another cache"))
    assert lhcreach.tune(study, "nn", 5) == resumed


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tune": {}}, "Say what to vary"),
        ({"tune": {"training.rate": [0.1]}}, "training.rate: 'rate' is not a setting"),
        ({"tune": {"dropout": {"low": 0, "high": 1.5}}}, "dropout: 1.5 is not allowed"),
        ({"tune": {"dropout": {"low": 0, "high": 0.5, "log": True}}}, "must be above 0"),
        ({"tune": {"dropout": {"low": 0.5, "high": 0.1}}}, "must be larger"),
        ({"tune": {"layer.depth": [1]}}, "no part 'depth'"),
        ({"tune": {"loss": ["plain"]}}, "cannot be ranked"),
        ({"graph_options": {"k": 1}}, "Every trial failed.*unexpected keyword argument 'k'"),
    ],
)
def test_a_wrong_search_is_explained_at_its_line(tmp_path, keys, changes, message):
    with pytest.raises(lhcreach.UserError, match=rf"study.yaml:\d+: networks.nn.*{message}"):
        lhcreach.tune(write_study(tmp_path, **keys, networks={"nn": NETWORK | changes}), "nn", 2)
