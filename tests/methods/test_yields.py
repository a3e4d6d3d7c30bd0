"""From events to yields and limits, on toy samples with known answers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lhcreach import UserError
from lhcreach.config.statistics import Scenario
from lhcreach.events.store import write_events
from lhcreach.inference import limits
from lhcreach.learning.folds import FOLDS, result_fold, tuning_fold
from lhcreach.methods.binning import OUTSIDE, Binning, Variable
from lhcreach.methods.simulation_errors import UPPER_BOUND
from lhcreach.methods.starvation import without_starved_bins
from lhcreach.methods.summing import sum_process
from lhcreach.methods.templates import expected_counts
from lhcreach.pipeline.fit import make_fits
from tests.studies import PT, STATISTICS_ONLY, falling_spectrum, one_jet_events, opened

CHI_SQUARE = STATISTICS_ONLY | {"likelihood": "chi-square"}


def fits(folder, methods, scenario=STATISTICS_ONLY, seed=0, count=6000, **keys):
    samples = {"toy": {"files": falling_spectrum(folder / "toy.parquet", count, seed=seed), "signal": True}}
    study = {"coefficients": ["a", "b"], "selection": PT, "samples": samples | keys.pop("samples", {})}
    with opened(folder, **study | keys, methods=methods, scenarios={"default": scenario}) as run:
        tables = run.select()
        return {fit.method: fit for fit in make_fits(run.study, tables)}, tables


def upper(fit, name, order="quadratic", kind="individual"):
    return limits(fit.yields(), kinds=[kind], orders=[order], coefficients=[name])[0]


def test_a_rate_and_a_cut_give_their_closed_forms(tmp_path):
    found, _ = fits(
        tmp_path, {"rate": {}, "cut": {"cut": {"on": "pt", "above": 300}}}, CHI_SQUARE, count=40_000
    )
    assert upper(found["rate"], "a", "linear").intervals[0][1] == pytest.approx(
        1.96 / (0.2 * 1e4**0.5), rel=0.02
    )
    events, mean_pt = 1e4 * np.exp(-3), 400
    expected = 1.96 / (2 * mean_pt / 1000 * events**0.5)
    assert upper(found["cut"], "a", "linear").intervals[0][1] == pytest.approx(expected, rel=0.02)


def test_tuned_bins_come_close_to_the_unbinned_information(tmp_path):
    found, _ = fits(
        tmp_path, {"bins": {"histogram": {"on": "pt", "bins": 8}}}, CHI_SQUARE, order="linear", count=20_000
    )
    unbinned = 1.96 / (1e4 * 4 * 2 * 100**2 / 1000**2) ** 0.5
    assert unbinned * 0.98 < upper(found["bins"], "a", "linear").intervals[0][1] < unbinned * 1.04


def test_a_tuned_cut_beats_no_cut_and_a_useless_variable_gains_nothing(tmp_path):
    found, _ = fits(
        tmp_path, {"rate": {}, "pt": {"cut": {"on": "pt"}}, "eta": {"histogram": {"on": "eta", "bins": 12}}}
    )
    rate, cut, useless = (upper(fit, "b").intervals[-1][1] for fit in found.values())
    assert cut < 0.6 * rate
    assert useless == pytest.approx(rate, rel=0.03)


def test_a_folds_edges_do_not_depend_on_the_events_that_they_bin(tmp_path):
    method = {"bins": {"histogram": {"on": "pt", "bins": 4}}}
    found, (table,) = fits(tmp_path, method)
    edges = found["bins"].binning.histograms[0].edges
    changed = table.events.scaled(
        np.where(result_fold(table.events.ids) == 0, 1 + table.events.objects.pt.to_numpy() / 50, 1)
    )
    write_events(changed, tmp_path / "changed.parquet", exact=True)
    samples = {"toy": {"files": "changed.parquet"}}
    selection = {"observables": {"x": "jets[0].pt"}}
    again, _ = fits(
        tmp_path, {"bins": {"histogram": {"on": "x", "bins": 4}}}, samples=samples, selection=selection
    )
    moved = (again["bins"].binning.histograms[0].edges != edges).any(axis=1)
    assert moved.tolist() == [False] * (FOLDS - 1) + [True]
    assert np.all(tuning_fold(table.events.ids) != result_fold(table.events.ids))


def test_systematics_travel_from_events_to_shapes(tmp_path):
    scenario = {"jet_energy_scale": 0.02, "b_tagging": 0.03}
    selection = PT | {"cuts": ["jets[0].pt > 200", "jets[0].btag"]}
    method = {"bins": {"histogram": {"on": "pt", "edges": [200, 400]}}}
    found, _ = fits(tmp_path, method, scenario, selection=selection, count=100_000)
    (process,) = found["bins"].binned.channels[0].processes
    up = {name: shape.up[0] / process.counts[0] for name, shape in process.shapes.items()}
    assert up["jet_energy_scale"][1] == pytest.approx(np.exp(4 - 4 / 1.02), rel=0.01)
    assert up["b_tagging"] == pytest.approx(1.03, abs=0.006)
    scale = up["renormalisation_scale (toy)"]
    assert scale[0] > 1 > scale[1] and scale @ process.counts[0] == pytest.approx(process.counts[0].sum())


def test_the_validity_cut_removes_the_tail(tmp_path):
    found, _ = fits(tmp_path, {"rate": {}}, STATISTICS_ONLY | {"validity": {"on": ["pt"], "below_gev": 100}})
    assert expected_counts(found["rate"].binned.channels[0], {})[0] == pytest.approx(
        1e4 * (1 - np.exp(-1)), rel=0.03
    )


def test_light_events_cannot_vouch_for_a_heavy_sample_that_has_none_there(tmp_path):
    heavy = one_jet_events("heavy", np.random.default_rng(0).uniform(0, 300, 2000), np.full(2000, 0.01))
    write_events(heavy, tmp_path / "heavy.parquet")
    samples = {"heavy": {"files": "heavy.parquet"}}
    found, tables = fits(tmp_path, {"cut": {"cut": {"on": "pt", "above": 400}}}, samples=samples)
    assert 290 < found["cut"].binning.cut.edges[0, 0] < 300
    unrelaxed = Binning(Variable("pt", np.full((FOLDS, 1), 400.0)))
    empty = sum_process(tables[1], unrelaxed, Scenario(**STATISTICS_ONLY), luminosity_fb=1)
    assert empty.counts[0, 0] == 0
    assert empty.simulation_covariance[0, 0, 0] == pytest.approx((UPPER_BOUND * 10) ** 2, rel=1e-5)


def test_too_few_events_for_one_bin_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"methods.rate: .*effective simulated background events"):
        fits(tmp_path, {"rate": {}}, count=15)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return fits(tmp_path_factory.mktemp("toy"), {"rate": {}})[1][0]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.floats(1, 2000), min_size=1, max_size=12, unique=True), st.floats(5, 400))
def test_merging_keeps_every_event_and_leaves_no_bin_starved(table, edges, fewest):
    pt, eta = (
        Variable(name, np.tile(values, (FOLDS, 1)))
        for name, values in (("pt", [0, *sorted(edges)]), ("eta", [-9, 0, 2]))
    )
    binning = without_starved_bins(Binning(histograms=(pt, eta)), [table], fewest)
    process = sum_process(table, binning, Scenario(**STATISTICS_ONLY), luminosity_fb=1e-3)
    assert OUTSIDE not in binning.bins(table.events) and len(binning.labels()) == binning.size
    assert process.counts.sum(axis=1) == pytest.approx(table.events.weights.sum(axis=0))
    assert np.all(process.counts[0] ** 2 / process.simulation_covariance[:, 0, 0] >= fewest * (1 - 1e-9))


def test_a_template_fit_returns_the_injected_yield_and_ignores_the_normalisation(tmp_path):
    method = {"histogram": {"on": "pt", "bins": 6}, "templates": {"tail": "b*b"}}
    found, (table,) = fits(tmp_path, {"fit": method}, CHI_SQUARE)
    channel = found["fit"].yields({"b": 0.5}).channels[0]
    injected = 0.25 * 1e5 * table.events.weights[:, -1].sum()
    assert expected_counts(channel, {"b": 0.5}) == pytest.approx([injected])
    assert expected_counts(channel, {}) == pytest.approx([0], abs=1e-7)


def test_profiled_limits_from_two_independent_samples_agree_within_their_errors(tmp_path):
    method = {"bins": {"histogram": {"on": "pt", "edges": [0, 100, 200, 300, 450]}}}
    one, other = (
        upper(fits(tmp_path, method, {}, seed=seed)[0]["bins"], "b", kind="profiled") for seed in (1, 2)
    )
    ratio = one.intervals[-1][1] / other.intervals[-1][1]
    assert abs(ratio - 1) < 3 * np.hypot(one.relative_mc_error, other.relative_mc_error)


def test_named_combinations_equal_the_same_direction_of_the_coefficients(tmp_path):
    _, (plain,) = fits(tmp_path, {"rate": {}})
    _, (combined,) = fits(tmp_path, {"rate": {}}, coefficients={"c": {"a": 2, "b": -0.5}})
    assert combined.events.weights_at({"c": 3}) == pytest.approx(plain.events.weights_at({"a": 6, "b": -1.5}))


def test_k_factors_and_a_given_cross_section_reach_the_yields_and_the_cut_flow(tmp_path):
    name = falling_spectrum(tmp_path / "other.parquet", 40_000)
    samples = {
        "flat": {"files": name, "cross_section_pb": 2, "k_factor": 1.5},
        "rising": {"files": name, "cross_section_pb": 2, "k_factor": "1 + pt / 100"},
    }
    _, (_, flat, rising) = fits(tmp_path, {"rate": {}}, samples=samples)
    assert flat.events.terms == ("1",)
    assert [flat.events.weights.sum(), flat.normalisation.cross_section_pb] == pytest.approx([3, 3])
    assert rising.events.weights.sum() == pytest.approx(4, rel=0.02)
    assert [step.weights[0] for step in rising.cutflow.steps] == pytest.approx(
        [2, rising.events.weights.sum()]
    )


def test_pdf_replicas_count_by_their_spread_and_hessian_members_in_quadrature(table):
    slopes, centred = (
        np.random.default_rng(0).normal(0, 1e-4, 100),
        table.events.objects.pt.to_numpy()[:, None] - 100,
    )
    varied = replace(
        table,
        events=replace(table.events, variations={f"pdf:{n}": 1 + s * centred for n, s in enumerate(slopes)}),
    )
    binning, sizes = Binning(histograms=(Variable("pt", np.tile([0.0, 300], (FOLDS, 1))),)), []
    for members in (None, "hessian"):
        process = sum_process(
            varied, binning, Scenario(jet_energy_scale=0, b_tagging=0, pdf_members=members), 1
        )
        sizes.append(np.linalg.norm([s.up[0, 1] / process.counts[0, 1] - 1 for s in process.shapes.values()]))
    assert sizes == pytest.approx(300 * slopes.std() * np.array([1, 10]), rel=0.06)


def test_a_merged_bin_is_labelled_by_what_it_holds():
    mass, eta = (
        Variable(name, np.tile(edges, (FOLDS, 1)))
        for name, edges in (("m", [-np.inf, 500, 1000, 1500]), ("eta", [0, 1]))
    )
    assert Binning(histograms=(mass,), merged=(0, 1, 2, 2)).labels() == (
        "m < 500",
        "500 ≤ m < 1000",
        "1000 ≤ m",
    )
    assert Binning(histograms=(mass,), merged=(0,) * 4).labels() == ("any m",)
    assert Binning(histograms=(mass, eta), merged=(0, 0, 0, 0, 1, 2, 2, 2)).labels() == (
        "m < 1000, 0 ≤ eta",
        "1000 ≤ m < 1500, 0 ≤ eta < 1",
        "1000 ≤ m < 1500, 1 ≤ eta or 1500 ≤ m, 0 ≤ eta",
    )
    assert Binning(regions=("a", "b", "c"), merged=(0, 0, 1)).labels() == ("a or b", "c")
    assert Binning().labels() == ("all",) and not Binning(histograms=(mass,)).differs_by_fold
