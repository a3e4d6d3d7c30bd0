"""95% intervals cover the truth, in 2,000 pseudo-experiments at each true point."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kstest

from lhcreach.inference import limits
from lhcreach.inference.minimise import minimise
from lhcreach.inference.model import build_model
from lhcreach.inference.problem import Source, pose
from lhcreach.inference.toys import draw, toy_statistics
from lhcreach.records.terms import monomials

EXPERIMENTS = 2000


@pytest.mark.parametrize(
    ("terms", "truth"),
    [
        pytest.param({"1": [40], "a": [5]}, 1.0, id="linear"),
        pytest.param({"1": [30], "a": [0.2], "a*a": [4]}, 0.0, id="quadratic-dominated at zero"),
        pytest.param({"1": [30], "a": [0.2], "a*a": [4]}, 1.6, id="quadratic-dominated"),
        pytest.param({"1": [0.5], "a*a": [1]}, 1.4, id="low count"),
        pytest.param({"1": [1.5, 0.4], "a": [0.5, 0.1], "a*a": [0.2, 0.5]}, 1.2, id="low count in two bins"),
    ],
)
def test_intervals_from_observed_counts(simple, terms, truth):
    """Counts are drawn here, not by the product, and each distinct outcome gets its own interval."""
    yields = simple(terms)
    mean = monomials(list(terms), {"a": truth}) @ np.array(list(terms.values()))
    drawn = np.random.default_rng(0).poisson(mean, (EXPERIMENTS, len(mean)))
    covered = 0
    for counts, times in zip(*np.unique(drawn, axis=0, return_counts=True), strict=True):
        seen = replace(yields, channels=(replace(yields.channels[0], observed=counts),))
        for toys in (0, 1000):  # Toys only widen, so they are needed only after a miss.
            (limit,) = limits(seen, kinds=["individual"], orders=["quadratic"], observed=True, toys=toys)
            if any(low <= truth <= high for low, high in limit.intervals):
                covered += times
                break
    print(f"coverage {covered / EXPERIMENTS:.4f}")
    assert covered / EXPERIMENTS >= 0.935


@pytest.mark.parametrize("likelihood", ["poisson", "gaussian"])
@pytest.mark.parametrize("truth", [0.0, 1.0, -3.0])
def test_threshold_from_toys_with_nuisances(gram, likelihood, truth):
    """The quadratic term folds the prediction back on itself, so 3.84 alone covers as little as 90% here."""
    yields = gram(1, 8, events=2000)
    yields = replace(yields, channels=(replace(yields.channels[0], likelihood=likelihood),))
    problem = pose(build_model(yields), ["c0"], "quadratic", Source("injected", {"c0": truth}))
    point = problem.padded(np.array([truth]))
    experiments, toys = draw(problem, point, EXPERIMENTS, seed=0), draw(problem, point, 5000, seed=1)
    found, reference = (toy_statistics(problem, data, point)[0] for data in (experiments, toys))
    coverage = np.mean(found <= max(3.8415, np.quantile(reference, 0.95)))
    print(f"coverage {coverage:.4f}, asymptotic {np.mean(found < 3.8415):.4f}")
    assert 0.935 <= coverage < 0.985
    grid = problem.padded(np.append(np.linspace(-6, 6, 601), truth)[:, None])
    for row in np.argsort(found)[::-400]:
        profile = minimise(
            problem.model, experiments.take([row]), grid, np.zeros(1, bool), problem.scale
        ).deviance
        assert found[row] == pytest.approx(profile[-1] - profile.min(), abs=0.02)


@pytest.mark.parametrize("likelihood", ["poisson", "gaussian"])
def test_wilks_holds_at_linear_order(gram, likelihood):
    yields = gram(1, 8, events=2000, expected=1e5)
    yields = replace(yields, channels=(replace(yields.channels[0], likelihood=likelihood),))
    problem = pose(build_model(yields), ["c0"], "linear", Source("expected", {}))
    point = problem.padded(np.zeros(1))
    statistics, _ = toy_statistics(problem, draw(problem, point, EXPERIMENTS, seed=0), point)
    assert kstest(statistics, "chi2", args=(1,)).pvalue > 0.001


def test_toys_widen_where_wilks_fails(simple):
    yields = simple({"1": [0.5], "a*a": [1]}, observed=[0])
    options = {"kinds": ["individual"], "orders": ["quadratic"], "observed": True}
    (plain,), (checked,) = limits(yields, **options), limits(yields, toys=4000, **options)
    assert plain.intervals[0][1] ** 2 == pytest.approx(3.8415 / 2, rel=1e-4)
    assert checked.intervals[0][1] ** 2 == pytest.approx(2.6, abs=0.2)  # Feldman and Cousins' construction
    assert "Toys widened" in checked.note
