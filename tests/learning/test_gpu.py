from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks.edgeconv import trees
from benchmarks.gatv2 import hadronic_events
from lhcreach.config.learning import Network
from lhcreach.errors import ToolError
from lhcreach.learning.checkpoint import Checkpoint
from lhcreach.learning.examples import Examples
from lhcreach.learning.layers import LAYERS
from lhcreach.learning.training import train_member
from lhcreach.studies.vlq.graph import event_graph

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

EVENTS, POINTS = 1500, 5
TYPED = {"graph": "given", "convolutions": (16,) * 5, "residual": True}
CASES = {
    "classifier": {"batch_norm": True},
    "ratios": {"kind": "ratios", "objects": {"jets": 1}},
    **{f"plain {layer}": {"graph": "given", "layer": layer} for layer in LAYERS},
    **{f"typed {layer}": {**TYPED, "layer": layer} for layer in LAYERS},
    "typed search ratios": {**TYPED, "kind": "ratios", "layer": "gatv2"},
    "typed search heads": {**TYPED, "layer": "gatv2", "batch_norm": True, "fine_tuning": {"steps": 10}},
}
BRANCHING = """import torch

class Module(torch.nn.Linear):
    def forward(self, values):
        return super().forward(values if values[0, 0] > 0 else -values)
"""


def scores(case, settings, folder=Path(), stop=False, **options):
    """Odd epochs take another part of the events, and each epoch ends with a short batch."""
    rng = np.random.default_rng(0)
    if "typed" in case:
        features = event_graph(hadronic_events(EVENTS)).packed(5)
    else:
        features = trees(EVENTS) if "plain" in case else (rng.normal(size=(EVENTS, 7)).astype(np.float32),)
    weights = rng.random((EVENTS, 3 if case == "typed search ratios" else 2))
    weights[:, 1] *= 1 + 3 * (features[0].reshape(EVENTS, -1)[:, 1] > features[0].reshape(EVENTS, -1)[:, 2])
    examples = Examples(features, weights, np.arange(EVENTS), rng.integers(POINTS, size=EVENTS))

    def further():
        if stop:
            raise InterruptedError
        return examples.take(examples.ids >= 900)

    training = {"epochs": 3, "batch": 64, "annealing": True, "patience": None, **settings.get("training", {})}
    member, _ = train_member(
        Network(classes={"SM": "1", "new": "a"}, **{**settings, "training": training}),
        examples.take(examples.ids < 600),
        examples.take(examples.ids // 300 == 2),
        7,
        folder,
        rng.random((POINTS, 2)) if "search" in case else None,
        [further],
        **options,
    )
    return member.scores(features)


def assert_follows_the_cpu(case, settings, folder=Path()):
    """Without Adam, which magnifies the rounding of a vanishing gradient."""
    settings = {**settings, "training": {"optimiser": "sgd", "learning_rate": 0.02}}
    on_gpu, on_cpu = (scores(case, settings, folder, gpu=gpu) for gpu in (True, False))
    assert np.abs(on_gpu - on_cpu).mean() < 0.01 * on_cpu.std(axis=0).mean()


@pytest.mark.parametrize("case", CASES)
def test_a_gpu_takes_the_steps_of_the_cpu(case):
    assert_follows_the_cpu(case, CASES[case])


def test_so_it_does_with_a_module_that_branches_on_its_values(tmp_path):
    (tmp_path / "own.py").write_text(BRANCHING)
    assert_follows_the_cpu("classifier", {"module": "own.py:Module"}, tmp_path)


@pytest.mark.parametrize("case", CASES)
def test_a_training_repeats_and_resumes_to_the_last_bit(case, tmp_path):
    settings, checkpoint = {**CASES[case], "dropout": 0.3}, Checkpoint(tmp_path / "checkpoint", 0)
    unbroken = scores(case, settings)
    assert np.array_equal(scores(case, settings), unbroken)
    with pytest.raises(InterruptedError):
        scores(case, settings, stop=True, checkpoint=checkpoint)
    assert checkpoint.load()
    assert np.array_equal(scores(case, settings, checkpoint=checkpoint), unbroken)


@pytest.mark.parametrize("first_on_gpu", [True, False])
def test_a_checkpoint_resumes_on_the_other_device(first_on_gpu, tmp_path):
    checkpoint = Checkpoint(tmp_path / "checkpoint", 0)
    with pytest.raises(InterruptedError):
        scores("ratios", CASES["ratios"], stop=True, checkpoint=checkpoint, gpu=first_on_gpu)
    resumed = scores("ratios", CASES["ratios"], checkpoint=checkpoint, gpu=not first_on_gpu)
    np.testing.assert_allclose(resumed, scores("ratios", CASES["ratios"]), atol=1e-3)


def test_a_full_gpu_is_named_with_the_remedy():
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-6)
    try:
        with pytest.raises(ToolError, match=r"out of memory.*--workers"):
            scores("typed gatv2", CASES["typed gatv2"])
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
