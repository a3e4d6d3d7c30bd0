"""Intervals against closed forms, brute force and invariances."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, linprog, minimize
from scipy.special import chdtri

from lhcreach.inference import (
    at_luminosity,
    combine,
    contour,
    fisher,
    impacts,
    limits,
    rebase,
    scale_systematics,
    scan,
    without_simulation_statistics,
)
from lhcreach.records.terms import monomials

CRITICAL = chdtri(1, 0.05)
Z = CRITICAL**0.5
TWO = {"1": [900, 100], "a": [9, 20], "b": [3, 1], "a*a": [1, 5], "b*b": [1, 2], "a*b": [0, 1]}


def edges(yields, name="a", kind="individual", order="quadratic", **options):
    (limit,) = limits(yields, kinds=[kind], orders=[order], coefficients=[name], **options)
    return [edge for interval in limit.intervals for edge in interval]


def poisson_deviance(expected, counts):
    return 2 * (expected - counts + counts * np.log(counts / expected)).sum(axis=-1)


@pytest.mark.parametrize("count", [0.5, 10, 1e4, 1e10])
def test_one_poisson_bin(simple, count):
    def excess(shift):
        return 2 * (shift - count * np.log1p(shift / count)) - CRITICAL

    exact = [brentq(excess, -count * (1 - 1e-12), 0) / 3, brentq(excess, 0, 10 * count + 10) / 3]
    assert edges(simple({"1": [count], "a": [3]})) == pytest.approx(exact, rel=1e-5)


def test_chi_square_with_ten_percent(simple):
    yields = simple({"1": [400], "a": [4], "a*a": [2]}, likelihood="gaussian", uncorrelated=0.1)
    exact = np.sort(np.roots([2, 4, -Z * np.sqrt(400 + 40**2)]))
    assert edges(yields) == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("count", [1e4, 1e8])
def test_second_solution_is_its_own_interval(simple, count):
    yields = simple({"1": [count], "a": [0.2 * count], "a*a": [0.1 * count]}, likelihood="gaussian")
    roots = [np.roots([0.1 * count, 0.2 * count, sign * Z * count**0.5]) for sign in (-1, 1)]
    assert edges(yields) == pytest.approx(np.sort(np.concatenate(roots)), rel=1e-5)


def test_covariance_matches_linear_algebra(simple):
    covariance = np.array([[4, 1, -0.5], [1, 3, 0.2], [-0.5, 0.2, 2]])
    slopes = np.array([[1, 2, -1], [0.5, -1, 3]])
    yields = simple(
        {"1": [-1, 0, 2], "a": slopes[0], "b": slopes[1]}, likelihood="gaussian", covariance=covariance
    )
    information = slopes @ np.linalg.solve(covariance, slopes.T)
    assert edges(yields)[1] == pytest.approx(Z / information[0, 0] ** 0.5, rel=1e-5)
    assert edges(yields, kind="profiled")[1] == pytest.approx(
        Z * np.linalg.inv(information)[0, 0] ** 0.5, rel=1e-5
    )
    found = fisher(yields)
    assert np.array(found.matrix) == pytest.approx(information)
    assert found.eigenvalues == pytest.approx(np.linalg.eigvalsh(information)[::-1])
    assert information @ found.directions[0] == pytest.approx(
        found.eigenvalues[0] * np.array(found.directions[0])
    )


@pytest.mark.parametrize("likelihood", ["poisson", "gaussian"])
def test_uncertainties_add_in_quadrature_at_high_counts(simple, likelihood):
    yields = simple(
        {"1": [1e10], "a": [1e5]},
        normalisations={"norm": 2e-5},
        variances={"1": [4e10]},
        uncorrelated=4e-5,
        likelihood=likelihood,
    )
    assert edges(yields)[1] == pytest.approx(5 * Z, rel=1e-4)
    assert edges(without_simulation_statistics(yields))[1] == pytest.approx(21**0.5 * Z, rel=1e-4)
    assert edges(scale_systematics(yields, 0))[1] == pytest.approx(5**0.5 * Z, rel=1e-4)
    ranked = impacts(yields, "a")
    assert ranked[0].nuisance == "uncorrelated"
    assert [impact.fraction for impact in ranked] == pytest.approx([0.4, *2 * [1 - 21**0.5 / 5]], rel=1e-3)


def test_scan_matches_a_likelihood_with_every_nuisance_explicit(gram):
    yields = gram(1, 4, events=300, expected=200, shapes=1)
    (process,) = yields.channels[0].processes
    process.simulation_covariance[:, 1] = process.simulation_covariance[:, :, 1] = 0  # No noise to take out.
    shape, point = process.shapes["shape0"], monomials(process.terms, {"c0": 2.0})
    nominal, up, down = (point @ counts for counts in (process.counts, shape.up, shape.down))
    simulation = np.sqrt(point @ process.simulation_covariance @ point)

    def deviance(x):
        rounded = abs(x[1]) if abs(x[1]) > 1 else (15 * x[1] ** 2 - 10 * x[1] ** 4 + 3 * x[1] ** 6) / 8
        mean = 1.1 ** x[0] * (nominal + x[1] * (up - down) / 2 + rounded * ((up + down) / 2 - nominal))
        return poisson_deviance(mean * (1 + 0.05 * x[2:6]) + simulation * x[6:], process.counts[0]) + x @ x

    brute = minimize(deviance, np.zeros(10), bounds=[(-3, 3)] * 10, tol=1e-12).fun
    assert scan(yields, "c0", [2.0])[0] == pytest.approx(brute, rel=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_profiling_finds_the_global_minimum(simple, seed):
    random = np.random.default_rng(seed)
    amplitudes = random.normal(size=(3, 2, 3)) * [20, 2, 2]
    gram = amplitudes.mT @ amplitudes
    terms = {"1": (0, 0), "a": (0, 1), "b": (0, 2), "a*a": (1, 1), "a*b": (1, 2), "b*b": (2, 2)}
    counts = np.array([gram[:, i, j] * (1 if i == j else 2) for i, j in terms.values()])
    yields = simple(dict(zip(terms, counts, strict=True)))
    found = np.array(edges(yields, kind="profiled"))
    grid, b = np.linspace(found[0] - 10, found[-1] + 10, 150), np.linspace(-80, 80, 8001)

    def profile(a):
        values = np.stack([b**0, a + 0 * b, b, a * a + 0 * b, a * b, b * b], axis=1)
        return poisson_deviance(values @ counts, counts[0]).min()

    brute = np.array([profile(a) for a in grid])
    assert [profile(a) for a in found] == pytest.approx([CRITICAL] * len(found), abs=0.02)
    clear = np.abs(brute - CRITICAL) > 0.05
    assert np.array_equal((np.searchsorted(found, grid) % 2 == 1)[clear], (brute < CRITICAL)[clear])
    near = brute < 400  # 20 standard deviations
    assert scan(yields, "a", grid, kind="profiled")[near] == pytest.approx(brute[near], rel=0.01, abs=0.02)


def test_a_quadratic_valley_is_unbounded(simple):
    yields = simple({"1": [1000], "a*a": [3], "b*b": [-2]})
    assert edges(yields)[1] < 5
    (limit,) = limits(yields, kinds=["profiled"], orders=["quadratic"], coefficients=["a"])
    assert limit.intervals == ((None, None),)
    assert "1.22 a" in limit.note or "0.816 a" in limit.note


def test_flat_direction_is_named_and_spares_the_others(simple):
    yields = simple({"1": [100, 200, 300], "a": [1, 2, 0], "b": [2, 4, 0], "c": [0, 1, 5]})
    a, b, c = limits(yields, kinds=["profiled"], orders=["linear"])
    assert a.intervals == b.intervals == ((None, None),)
    assert "a - 0.5 b" in a.note
    assert fisher(yields).flat == ("a - 0.5 b",)
    assert fisher(yields).eigenvalues[-1] == 0
    without_b = rebase(yields, {"a": {"a": 1}, "c": {"c": 1}})
    assert c.intervals[0] == pytest.approx(edges(without_b, "c", "profiled", "linear"), rel=1e-5)


def test_injected_and_observed_data_agree(simple):
    counts = monomials(list(TWO), {"a": 4.0}) @ np.array(list(TWO.values()))
    injected = edges(simple(TWO), injected={"a": 4.0})
    assert injected[-2] < 4 < injected[-1]
    assert injected[-2] > 0
    assert edges(simple(TWO, observed=counts), observed=True) == pytest.approx(injected, rel=1e-5)


def test_two_copies_are_twice_the_luminosity(simple):
    yields = simple(TWO, normalisations={"shared": 0.05})
    for kind in ("individual", "profiled"):
        doubled = edges(at_luminosity(yields, 200), kind=kind)
        assert edges(combine([yields, yields]), kind=kind) == pytest.approx(doubled, rel=1e-4)


def test_poisson_and_gaussian_channels_add(simple):
    parts = [simple(TWO, likelihood="gaussian"), simple({"1": [5], "a": [1]})]
    values = [-1, 0.5, 2]
    assert scan(combine(parts), "a", values) == pytest.approx(sum(scan(part, "a", values) for part in parts))


def test_named_combination(simple):
    together = simple({"1": [900, 100], "a": [9 - 6, 20 - 2], "a*a": [1 + 4, 5 + 8 - 2]})
    assert edges(rebase(simple(TWO), {"a": {"a": 1, "b": -2}})) == pytest.approx(edges(together))


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(-8, 8), st.floats(-8, 8))
def test_units_of_the_coefficients_do_not_matter(gram, first, second):
    yields = gram(2, 4, events=2000)
    scaled = rebase(yields, {"c0": {"c0": 10**first}, "c1": {"c1": -(10**second)}})
    found = np.array(edges(scaled, "c0", "profiled")) * 10**first
    assert found == pytest.approx(edges(yields, "c0", "profiled"), rel=1e-3)


def test_contour_holds_its_region(simple):
    found = contour(simple(TWO), ("b", "a"))
    statistic = np.array(found.statistic)
    point = monomials(list(TWO), {"b": found.x[10], "a": found.y[30]})
    counts = np.array(list(TWO.values()), float)
    assert statistic[30, 10] == pytest.approx(poisson_deviance(point @ counts, counts[0]))
    assert found.thresholds[1] == pytest.approx(5.991, abs=1e-3)
    assert min(statistic[[0, -1]].min(), statistic[:, [0, -1]].min()) > 5.991 > statistic[8:12].min()


def test_profiled_contour_projects_onto_the_profiled_scan(gram):
    yields = gram(3, 6, events=2000)
    found = contour(yields, ("c0", "c1"), kind="profiled", points=41)
    profile = scan(yields, "c0", found.x, kind="profiled")
    assert np.min(found.statistic, axis=0) == pytest.approx(profile, rel=0.1, abs=0.15)


def test_thirteen_coefficients_with_seventy_nuisances(gram):
    yields = gram(13, 64, events=5000, shapes=69)
    found = limits(yields, kinds=["profiled"], orders=["quadratic"])
    outer = [found[0].intervals[0][0], found[0].intervals[-1][1]]
    assert scan(yields, "c0", outer, kind="profiled") == pytest.approx([CRITICAL] * 2, abs=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_profiling_along_bins_that_run_out_of_events(simple, seed):
    """At linear order the region is convex, so a barrier method finds its edges reliably."""
    random = np.random.default_rng(seed)
    constant = 10 ** random.uniform(-2, 1, 6)
    slopes = random.normal(size=(3, 6)) * constant**0.5
    counts = random.poisson(constant) if seed % 2 else constant
    yields = simple({"1": constant, "a": slopes[0], "b": slopes[1], "c": slopes[2]}, observed=counts)

    def deviance(point):
        expected = constant + point @ slopes
        return 2 * (expected - counts * np.log(expected)).sum()

    def least(point, basis):
        for barrier in 10.0 ** -np.arange(10):
            for _ in range(40):
                expected, reduced = constant + point @ slopes, basis @ slopes
                hessian = (reduced * (counts + barrier) / expected**2) @ reduced.T
                step = -np.linalg.solve(hessian, reduced @ (1 - (counts + barrier) / expected)) @ basis
                point = point + step / max(1, 2 * np.max(-(step @ slopes) / expected))
        return deviance(point)

    def profile(a):
        room = linprog(
            [0, 0, -1], np.c_[-slopes[1:].T, np.ones(6)], constant + a * slopes[0], bounds=(-1e3, 1e3)
        )
        return least(np.array([a, *room.x[:2]]), np.eye(3)[1:]) if room.x[2] > 0 else np.inf

    threshold = least(np.zeros(3), np.eye(3)) + CRITICAL
    low, high = edges(yields, kind="profiled", order="linear", observed=True)
    margin = 2e-3 * (high - low)
    assert max(profile(low + margin), profile(high - margin)) < threshold
    assert min(profile(low - margin), profile(high + margin)) > threshold
