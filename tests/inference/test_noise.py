"""Simulation noise is not sensitivity, and the Monte Carlo error is the real scatter."""

from dataclasses import replace

import numpy as np
import pytest

from lhcreach.inference import contour, fisher, limits, scan

UNBOUNDED = ((None, None),)
EVENTS = 20_000


def events(seed, bins):
    random = np.random.default_rng(seed)
    x = random.uniform(size=EVENTS)
    return random, x, (x * bins).astype(int)


@pytest.mark.parametrize("simulation_statistics", [True, False])
@pytest.mark.parametrize("expected", [1e3, 1e8])
@pytest.mark.parametrize("bins", [1, 8, 64])
def test_random_signs_are_unbounded_and_harm_no_other(binned, bins, expected, simulation_statistics):
    for seed in range(3):
        random, x, where = events(seed, bins)
        b, ab, bb = random.normal(size=(3, EVENTS))
        weights = np.stack([x**0, x, b, x * x, ab, bb], axis=1) * expected / EVENTS
        found = limits(binned(["a", "b"], weights, where, simulation_statistics=simulation_statistics))
        for limit in found[4:]:
            assert limit.intervals == UNBOUNDED
            assert "b are compatible with simulation noise" in limit.note
        for alone, profiled in zip(found[:2], found[2:4], strict=True):
            assert np.array(profiled.intervals) == pytest.approx(np.array(alone.intervals), rel=1e-3)


@pytest.mark.parametrize("expected", [1e4, 1e8])
@pytest.mark.parametrize("seed", range(4))
def test_a_difference_of_noise_is_a_flat_direction(binned, expected, seed):
    random, x, where = events(seed, 16)
    linear = np.stack([x, 2 * x + random.normal(size=EVENTS), np.cos(6 * x)], axis=1)
    weights = np.column_stack([x**0, linear, np.zeros((EVENTS, 6))]) * expected / EVENTS
    yields = binned(["a", "b", "c"], weights, where, simulation_statistics=False)
    found = limits(yields, kinds=["profiled"])
    assert [limit.intervals == UNBOUNDED for limit in found] == 4 * [True] + 2 * [False]
    (flat,) = fisher(yields).flat
    assert flat.startswith("a - 0.") and flat.endswith(" b") and flat in found[0].note


def test_a_flat_direction_of_the_quadratic_terms(binned):
    random, x, where = events(0, 16)
    aa, ab, bb = x + 0.3 * random.normal(size=(3, EVENTS))
    weights = np.stack([x**0, 0 * x, 0 * x, aa, 2 * ab, bb], axis=1) * 1e8 / EVENTS
    alone, profiled = limits(binned(["a", "b"], weights, where), orders=["quadratic"], coefficients=["a"])
    assert None not in alone.intervals[0]
    assert profiled.intervals == UNBOUNDED
    assert "Flat direction" in profiled.note


def test_noisy_interference_does_not_tighten_a_quadratic_limit(binned):
    random, x, where = events(0, 32)
    weights = np.stack([x**0, random.normal(size=EVENTS), 0.01 * x], axis=1) * 1e8 / EVENTS
    noisy, clean = (
        limits(binned(["a"], weights * keep, where, simulation_statistics=False), kinds=["individual"])[1]
        for keep in ([1, 1, 1], [1, 0, 1])
    )
    assert noisy.intervals == clean.intervals
    assert "linear term" in noisy.note


def test_noise_adds_no_information_on_average(binned):
    found = []
    for seed in range(20):
        random, x, where = events(seed, 64)
        weights = np.stack([x**0, 0.08 + random.normal(size=EVENTS), 0 * x], axis=1)
        found.append(fisher(binned(["a"], weights, where, simulation_statistics=False)).matrix[0][0])
    assert np.mean(found) == pytest.approx(
        0.08**2 * EVENTS, rel=0.12
    )  # 1.5 times this without the correction


@pytest.mark.parametrize("likelihood", ["poisson", "gaussian"])
def test_mc_error_is_the_scatter_between_samples(gram, likelihood):
    found = []
    for seed in range(60):
        yields = gram(1, 4, seed=seed, events=1500, expected=500)
        channel = replace(yields.channels[0], likelihood=likelihood, simulation_statistics=False)
        found += limits(replace(yields, channels=(channel,)), kinds=["individual"], orders=["quadratic"])
    outer = np.array([[limit.intervals[0][0], limit.intervals[-1][1]] for limit in found])
    scatter = outer.std(axis=0).sum() / np.abs(outer.mean(axis=0)).sum()
    assert np.mean([limit.relative_mc_error for limit in found]) == pytest.approx(scatter, rel=0.25)


@pytest.mark.parametrize(("coefficients", "order"), [(2, "linear"), (2, "quadratic"), (10, "quadratic")])
def test_independent_halves_agree_when_profiled(gram, coefficients, order):
    halves = [
        limits(gram(coefficients, 16, seed=seed), kinds=["profiled"], orders=[order]) for seed in (0, 1)
    ]
    for pair in zip(*halves, strict=True):
        widths = np.array([limit.intervals[-1][1] - limit.intervals[0][0] for limit in pair])
        error = np.linalg.norm(widths * [limit.relative_mc_error for limit in pair])
        assert abs(widths[0] - widths[1]) < 3 * error < 0.5 * widths.mean()


@pytest.mark.parametrize("seed", range(3))
def test_a_contour_excludes_nothing_on_an_axis_that_the_individual_scan_allows(binned, seed):
    random, x, where = events(seed, 6)
    a, b = -x, -x + 6 * random.normal(size=EVENTS)
    weights = np.stack([x**0, a, b, x * x, 0 * x, x**4], axis=1) * 1e3 / EVENTS
    yields = binned(["a", "b"], weights, where, simulation_statistics=False)
    plane = contour(yields, ("a", "b"), extent=((-2, 2), (-2, 2)), points=21)
    assert np.all(np.array(plane.statistic)[:, 10] <= scan(yields, "b", plane.y) + 1e-6)


def test_a_signal_strength_exempts_no_other_coefficient_from_the_noise_test(binned):
    random, x, where = events(0, 8)
    weights = np.column_stack([x**0, x, random.normal(size=EVENTS), np.zeros((EVENTS, 3))]) * 1e8 / EVENTS
    yields = replace(binned(["mu", "b"], weights, where, simulation_statistics=False), signal_strength="mu")
    strength, noise = limits(yields, kinds=["profiled"], orders=["linear"])
    assert strength.intervals[0][1] is not None and noise.intervals == UNBOUNDED
