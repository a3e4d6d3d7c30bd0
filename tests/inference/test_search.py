"""Searches against pyhf, closed forms and exact Poisson sums."""

import numpy as np
import pyhf
import pytest
from scipy.optimize import brentq
from scipy.stats import norm, poisson

from lhcreach.errors import UserError
from lhcreach.inference import impacts, limits, search, z_discovery, z_exclusion
from lhcreach.records.yields import Channel, Process, Shape, Yields
from lhcreach.report.exports import pyhf_workspace


def random_channel(random, name):
    bins = random.integers(1, 4)

    def process(label, term, counts, normalisations, variance=None):
        up, down = counts * random.uniform(0.9, 1.1, (2, 1, bins))
        return Process(label, (term,), counts, variance, normalisations, {"jes": Shape(up, down)})

    background = 10 ** random.uniform(0.5, 2.5) * random.uniform(0.5, 1.5, (2, 1, bins))
    signal = np.sqrt(background.sum(axis=0)) * random.uniform(0.5, 2, bins)
    processes = (
        process("signal", "mu", signal, {"lumi": 0.03, "theory": random.uniform(0.02, 0.15)}),
        process("top", "1", background[0], {"lumi": 0.03, "top": random.uniform(0.02, 0.3)}),
        Process("jets", ("1",), background[1], None, {f"jets_{name}": random.uniform(0.02, 0.5)}),
    )
    observed = random.poisson(background.sum(axis=(0, 1)) + random.uniform(0, 1.5) * signal[0]).astype(float)
    return Channel(name, processes, observed=observed, uncorrelated=random.choice([0, 0.03, 0.1]))


def in_pyhf(yields):
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=1e-10))
    workspace = pyhf.Workspace(pyhf_workspace(yields))
    model = workspace.model()
    return model, workspace.data(model)


@pytest.mark.parametrize("seed", range(50))
def test_agrees_with_pyhf(seed):
    random = np.random.default_rng(seed)
    channels = tuple(random_channel(random, name) for name in ["one", "two"][: 1 + (seed % 4 == 0)])
    yields = Yields(("mu",), channels, "mu")
    ours, (model, data) = search(yields), in_pyhf(yields)
    assert pyhf.infer.hypotest(ours.observed_limit, data, model) == pytest.approx(0.05, rel=0.01)
    _, band = pyhf.infer.hypotest(ours.expected_band[seed % 5], data, model, return_expected_set=True)
    assert band[seed % 5] == pytest.approx(0.05, rel=0.01)
    settings = model.config.suggested_init(), model.config.suggested_bounds(), model.config.suggested_fixed()
    asimov = model.expected_data(settings[0])
    for significance, counts in ((ours.observed_significance, data), (ours.expected_significance, asimov)):
        theirs = pyhf.infer.test_statistics.q0(0, counts, model, *settings) ** 0.5
        assert significance == pytest.approx(theirs, rel=0.01, abs=1e-3)


@pytest.mark.parametrize("normalisations", [{}, {"rate": 0.1}])
def test_simulation_statistics_agree_with_staterror(normalisations):
    """HistFactory scales this uncertainty with the normalisation, which we do not."""
    counts = np.array([[200.0, 40, 12]])
    background = Process("background", ("1",), counts, (counts.T**2 / 25)[:, :, None], normalisations)
    signal = Process("signal", ("mu",), np.array([[3.0, 6, 8]]))
    yields = Yields(("mu",), (Channel("main", (signal, background)),), "mu")
    model, data = in_pyhf(yields)
    limit, margin = search(yields).expected_limit, 0.015 if normalisations else 0.001
    below, above = (pyhf.infer.hypotest(limit * (1 + sign * margin), data, model) for sign in (-1, 1))
    assert below > 0.05 > above


@pytest.mark.parametrize(("s", "b"), [(3, 0.2), (10, 100), (1e4, 1e8), (1e-3, 50), (5e4, 20)])
def test_counting_experiment(simple, s, b):
    found = search(simple({"1": [b], "mu": [s]}, signal_strength="mu"))
    assert found.expected_significance == pytest.approx(z_discovery(s, b), rel=1e-4)
    for sigma, limit in zip(range(-2, 3), found.expected_band, strict=True):
        assert z_exclusion(limit * s, b) == pytest.approx(sigma + norm.isf(0.05 * norm.cdf(sigma)), rel=1e-5)


def test_closed_forms():
    assert z_discovery(10, 5) == pytest.approx((2 * 15 * np.log(3) - 20) ** 0.5)
    assert z_exclusion(10, 5) == pytest.approx((20 - 10 * np.log(3)) ** 0.5)
    assert z_discovery(1e-9, 1e8) == z_exclusion(1e-9, 1e8) == pytest.approx(1e-13, rel=1e-9, abs=0)
    with pytest.raises(UserError, match="positive background"):
        z_discovery(1, 0)


def test_toys_reach_the_exact_limit_without_events(simple):
    yields = simple({"1": [0.3], "mu": [1]}, signal_strength="mu", observed=[0])
    assert search(yields).observed_limit < 2.3
    found = search(yields, toys=5000)
    assert [found.observed_limit, found.expected_limit] == pytest.approx([np.log(20)] * 2, rel=0.07)
    assert "Toys" in found.note


def test_toys_match_poisson_sums(simple):
    yields = simple({"1": [3], "mu": [1]}, signal_strength="mu", observed=[6])
    found = search(yields, toys=10_000, seed=1)
    exact = brentq(lambda s: poisson.cdf(6, 3 + s) / poisson.cdf(6, 3) - 0.05, 0, 30)
    assert found.observed_limit == pytest.approx(exact, rel=0.05)
    assert found.observed_significance == pytest.approx(norm.isf(poisson.sf(5, 3)), rel=0.05)
    assert search(yields, toys=500, seed=3) == search(yields, toys=500, seed=3)


def test_a_tiny_signal_needs_no_bracket(simple):
    usual, tiny = (search(simple({"1": [100], "mu": [s]}, signal_strength="mu")) for s in (1, 1e-12))
    assert tiny.expected_limit == pytest.approx(1e12 * usual.expected_limit, rel=1e-5)
    assert tiny.expected_significance == pytest.approx(0, abs=1e-6)


def test_no_signal_has_no_limit(simple):
    found = search(simple({"1": [100], "mu": [0]}, signal_strength="mu", observed=[90]))
    assert (found.expected_limit, found.observed_limit, found.expected_significance) == (None, None, 0)
    assert "mu changes no bin" in found.note


def test_signal_without_background(simple):
    terms = {"1": [10, 0], "mu": [1, 2]}
    with pytest.raises(UserError, match="no background in bin 1"):
        search(simple(terms, signal_strength="mu"))
    bounded = search(simple(terms, signal_strength="mu", variances={"1": [1, 4]}))
    assert 0 < bounded.expected_significance < 2


def test_strength_is_never_negative(simple):
    yields = simple({"1": [100], "mu": [10]}, signal_strength="mu", normalisations={"rate": 0.2})
    assert {limit.intervals[0][0] for limit in limits(yields)} == {0}
    (impact,) = impacts(yields, "mu")
    assert z_exclusion(10 * impact.width_without, 100) == pytest.approx(norm.isf(0.025), rel=1e-5)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_gaussian_search_in_any_unit(simple, unit):
    terms = {"1": [0.0], "mu": [3 * unit]}
    found = search(
        simple(terms, signal_strength="mu", likelihood="gaussian", covariance=[[unit**2]], observed=[unit])
    )
    assert (found.expected_significance, found.observed_significance) == pytest.approx((3, 1), rel=1e-5)
    assert 3 * found.expected_limit == pytest.approx(norm.isf(0.025), rel=1e-5)
    assert 3 * found.observed_limit == pytest.approx(1 + norm.isf(0.05 * norm.cdf(1)), rel=1e-5)
