"""Awkward yields give the right answer, or a message that names the bin or parameter."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lhcreach.errors import UserError
from lhcreach.inference import fisher, limits, rebase, search


def intervals(yields, **options):
    return np.concatenate([limit.intervals for limit in limits(yields, **options)])


@pytest.mark.parametrize("likelihood", ["poisson", "gaussian"])
def test_an_empty_bin_changes_nothing(simple, likelihood):
    padded = simple({"1": [50, 0], "a": [3, 0], "a*a": [1, 0]}, likelihood=likelihood, uncorrelated=0.1)
    plain = simple({"1": [50], "a": [3], "a*a": [1]}, likelihood=likelihood, uncorrelated=0.1)
    assert intervals(padded) == pytest.approx(intervals(plain), rel=1e-5)


def test_a_bin_that_only_new_physics_fills(simple):
    assert intervals(simple({"1": [0], "a*a": [2]}), orders=["quadratic"])[0, 1] ** 2 == pytest.approx(
        3.841459 / 4
    )
    with pytest.raises(UserError, match=r"singular.*bin 1"):
        limits(simple({"1": [5, 0], "a*a": [1, 2]}, likelihood="gaussian"))


def test_an_interval_stops_where_a_yield_turns_negative(simple):
    yields = simple({"1": [100, 0.5], "a": [1, 1]}, observed=[100, 0], bins=("low", "high"))
    (limit,) = limits(yields, kinds=["individual"], orders=["linear"], observed=True)
    assert limit.intervals[0][0] == pytest.approx(-0.5, abs=1e-4)
    assert "bin 'high'" in limit.note


def test_a_singular_covariance_of_a_normalised_distribution(simple):
    covariance = np.diag([0.5, 0.3, 0.2]) - np.outer([0.5, 0.3, 0.2], [0.5, 0.3, 0.2])
    full = simple({"1": [5, 3, 2], "a": [1, -0.4, -0.6]}, likelihood="gaussian", covariance=covariance)
    dropped = simple({"1": [5, 3], "a": [1, -0.4]}, likelihood="gaussian", covariance=covariance[:2, :2])
    assert intervals(full) == pytest.approx(intervals(dropped), rel=1e-5)


@pytest.mark.parametrize(
    ("terms", "channel", "message"),
    [
        ({"1": [5, -2], "a": [1, 1]}, {}, "expected yield in bin 1 of channel 'main' is -2"),
        ({"1": [5, 2], "a": [1, np.nan]}, {}, "bin 1 .* holds nan"),
        ({"1": [np.inf, 2], "a": [1, 1]}, {}, "bin 0 .* holds inf"),
        ({"1": [5, 2], "a": [1, 0]}, {"covariance": [[1, 1], [1, 1]]}, "singular.*bin 0.*bin 1"),
        ({"1": [5, 2], "a": [1, 0]}, {"covariance": [[1, 2], [2, 1]]}, "negative variance.*bin 0.*bin 1"),
        ({"1": [5, 0], "a": [1, 0]}, {"observed": [4, 1]}, "observed in bin 1"),
        ({"1": [5, 1], "a": [1, 0]}, {"observed": [4, -1]}, "observed yield in bin 1"),
        ({"1": [5], "a": [1]}, {"normalisations": {"lumi": -1}}, "'lumi'"),
        ({"1": np.ones(1001), "a": np.ones(1001)}, {}, "at most 1,000"),
    ],
)
def test_messages_name_the_place(simple, terms, channel, message):
    yields = simple(terms, likelihood="gaussian" if "covariance" in channel else "poisson", **channel)
    with pytest.raises(UserError, match=message):
        limits(yields, observed="observed" in channel)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coefficients": ["ctw"]}, "Did you mean 'ctW'"),
        ({"injected": {"ctW": -9}}, "expected yield in bin 0"),
        ({"injected": {"ctW": np.nan}}, "'ctW' is nan"),
        ({"levels": [95]}, "0.95"),
        ({"kinds": ["profile"]}, "Did you mean 'profiled'"),
        ({"toys": 3}, "100 to"),
        ({"observed": True}, "'observed' in every channel"),
    ],
)
def test_mistaken_options(simple, options, message):
    with pytest.raises(UserError, match=message):
        limits(simple({"1": [5], "ctW": [1]}), **options)


def test_a_basis_needs_finite_factors(simple):
    with pytest.raises(UserError, match="'new'"):
        rebase(simple({"1": [5], "a": [1]}), {"new": {"a": np.nan}})


SIZES = st.sampled_from([0, 0, 1e-9, 0.01, 1, 30, 1e9])
ROW = st.lists(SIZES, min_size=2, max_size=2)
SIGNED = (
    st.tuples(ROW, st.sampled_from([(1, 1), (1, -1), (-1, -1)])).map(np.array).map(lambda x: x.prod(axis=0))
)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(ROW, st.lists(SIGNED, min_size=5, max_size=5), st.sampled_from([0, 0.1]), st.booleans())
def test_never_nan(simple, constant, rows, size, noisy):
    terms = {"1": constant} | dict(zip(["a", "b", "a*a", "a*b", "b*b"], rows, strict=True))
    variances = {term: np.square(row) / 100 for term, row in terms.items()} if noisy else None
    yields = simple(terms, uncorrelated=size, normalisations={"n": size}, variances=variances)
    found = limits(yields)
    json.dumps([*map(asdict, found), asdict(fisher(yields))], allow_nan=False)
    for limit in found:
        assert any((low is None or low <= 0) and (high is None or high >= 0) for low, high in limit.intervals)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(ROW, ROW, st.lists(st.integers(0, 40), min_size=2, max_size=2), st.sampled_from([0, 0.3]))
def test_search_bands_are_ordered(simple, background, signal, observed, size):
    terms = {"1": np.clip(background, 0.01, 100), "mu": np.add(signal, 1e-9)}
    found = search(simple(terms, signal_strength="mu", observed=observed, normalisations={"n": size}))
    assert np.all(np.diff([0, *found.expected_band]) > 0)
    assert found.observed_limit > 0 and found.observed_significance >= 0
