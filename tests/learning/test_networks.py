from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

from lhcreach import Graphs, UserError
from lhcreach.config.learning import Network
from lhcreach.learning.checkpoint import Checkpoint
from lhcreach.learning.examples import Examples
from lhcreach.learning.features import Scaling, joined
from lhcreach.learning.modules import build_module
from lhcreach.learning.neural import NeuralMember, load_member
from lhcreach.learning.objectives import Classes
from lhcreach.learning.roc import roc_curve
from lhcreach.learning.training import train_member

NETWORK = Network(
    classes={"SM": ("1",), "new": ("a",)}, hidden=(16,), training={"epochs": 12, "learning_rate": 0.01}
)
COUNT = 20_000
PART = np.arange(COUNT) % 4


def trained(x, weights, seed=0):
    features = (x.astype(np.float32),)
    examples = Examples.plain(features, weights)
    classifier, _ = train_member(NETWORK, examples.take(PART > 1), examples.take(PART == 1), seed, Path())
    return classifier, classifier.scores((features[0][PART == 0],))[:, 1]


def test_the_standard_model_against_itself_has_an_auc_of_one_half():
    rng = np.random.default_rng(0)
    weights = np.eye(2)[rng.integers(2, size=COUNT)]
    _, scores = trained(rng.normal(size=(COUNT, 5)), weights)
    assert roc_curve(scores, *weights[PART == 0].T).area == pytest.approx(0.5, abs=0.025)


def test_weights_alone_teach_the_likelihood_ratio_whatever_the_cross_sections(tmp_path):
    x = np.random.default_rng(1).normal(0.5, 1.5, (COUNT, 2))
    density = norm.pdf(x[:, 0], 0.5, 1.5)
    weights = np.column_stack([norm.pdf(x[:, 0]), 1e-6 * norm.pdf(x[:, 0] - 1)]) / density[:, None]
    classifier, scores = trained(x, weights)
    held_out = x[PART == 0]
    assert np.median(np.abs(scores - expit(held_out[:, 0] - 0.5))) < 0.02
    assert roc_curve(scores, *weights[PART == 0].T[::-1]).area == pytest.approx(norm.cdf(0.5**0.5), abs=0.015)
    assert np.array_equal(trained(x, weights)[1], scores)
    classifier.save(tmp_path / "fold.npz")
    loaded = load_member(tmp_path / "fold.npz", NETWORK, Path())
    assert np.array_equal(loaded.scores((held_out.astype(np.float32),))[:, 1], scores)


def test_a_missing_value_still_gets_a_score_and_an_empty_class_is_named():
    x = np.random.default_rng(2).exponential(size=(COUNT, 2))
    x[::7, 0] = np.nan
    _, scores = trained(x, np.column_stack([np.ones(COUNT), np.isnan(x[:, 0])]))
    assert np.isfinite(scores).all() and scores[np.isnan(x[PART == 0, 0])].min() > 0.7
    with pytest.raises(UserError, match="class 'new' has no weight"):
        trained(x, np.column_stack([np.ones(COUNT), np.zeros(COUNT)]))


def graphs_of(events):
    values = np.concatenate([np.zeros((0, 2)), *events])
    return Graphs(
        ak.unflatten(ak.Array({"x": values[:, 0].copy(), "y": values[:, 1].copy()}), [len(e) for e in events])
    ).padded()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 6), min_size=1, max_size=5), st.integers(0, 100))
def test_one_score_per_graph_whatever_the_order_padding_and_batch(sizes, seed):
    rng, network = np.random.default_rng(seed), NETWORK.model_copy(update={"graph": "any.py:graph"})
    torch.manual_seed(seed)
    scaling = Scaling(np.zeros(2, bool), np.zeros(2, np.float32), np.ones(2, np.float32))
    classifier = NeuralMember(build_module(network, 2, 2, Path()), scaling, Classes(("SM", "new")))
    events = [rng.normal(size=(size, 2)) for size in (*sizes, 0)]
    together = classifier.scores(graphs_of(events))
    alone = [graphs_of([rng.permutation(event)]) for event in events]
    assert np.allclose(np.vstack([classifier.scores(graph) for graph in alone]), together, atol=1e-6)
    assert np.allclose(classifier.scores(joined(alone)), together, atol=1e-6)


@pytest.mark.parametrize("training", [{"annealing": True}, {"optimiser": "sgd", "plateau": 1, "patience": 3}])
def test_a_training_that_resumes_from_a_checkpoint_ends_as_an_unbroken_one(tmp_path, training):
    rng, path = np.random.default_rng(0), tmp_path / "checkpoint"
    examples = Examples.plain((rng.normal(size=(600, 3)).astype(np.float32),), rng.random((600, 2)))
    network = Network(
        classes=NETWORK.classes, dropout=0.3, batch_norm=True, training={"epochs": 6, **training}
    )
    loaded = []

    def train(stop):
        def more():
            loaded.append(stop)
            if stop and len(loaded) > 1:
                raise InterruptedError
            return examples.take(examples.ids >= 300)

        parts = (examples.take(examples.ids < 200), examples.take(examples.ids // 100 == 2))
        member, history = train_member(network, *parts, 0, Path(), None, [more], Checkpoint(path, 0))
        return member.scores(examples.features).tolist(), history

    with pytest.raises(InterruptedError):
        train(stop=True)
    resumed, after_resuming = train(stop=False), loaded.count(False)
    path.write_bytes(path.read_bytes()[:-500])
    assert resumed == train(stop=False)
    assert loaded.count(False) == 2 * after_resuming + 1
