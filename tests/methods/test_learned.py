"""`optimal` and `bdt` on toys whose likelihood ratios are known."""

from dataclasses import replace

import awkward as ak
import numpy as np
import pytest

import lhcreach
from lhcreach.cli.main import application
from lhcreach.config.statistics import Scenario
from lhcreach.events.ids import event_ids
from lhcreach.events.store import write_events
from lhcreach.events.table import Events
from lhcreach.inference import at_luminosity, limits, search
from lhcreach.inference.model import build_model
from lhcreach.inference.problem import Source, pose
from lhcreach.inference.toys import draw, toy_statistics
from lhcreach.learning.folds import FOLDS, result_fold
from lhcreach.methods.binning import Binning, Variable
from lhcreach.methods.summing import sum_process
from lhcreach.pipeline.fit import make_fits
from lhcreach.pipeline.saved_network import save_network
from lhcreach.records.terms import quadratic_terms
from tests.studies import PT, STATISTICS_ONLY, falling_spectrum, opened, peak

SMALL = {"hidden": [32, 32], "ensemble": 1, "training": {"epochs": 8, "learning_rate": 0.01}}
EXPECTED = 1e5


def exact_ratios(jets):
    """Of `a`, which no single observable shows, and of `b`, which partly imitates it. `c` has no effect."""
    angle = np.cos(2 * (jets.phi[:, 0] - jets.phi[:, 1]).to_numpy())
    hardness = np.log(jets.pt[:, 0].to_numpy() / 200)
    return (
        np.column_stack([angle * hardness, angle * hardness + jets.eta[:, 1].to_numpy() ** 2 / 2, 0 * angle])
        / 10
    )


def two_jet_sample(path, count, seed):
    """Each event's linear weights scatter about the exact ratio, as what no detector sees makes them."""
    rng = np.random.default_rng(seed)
    pt = np.sort(200 * np.exp(rng.normal(0, 0.7, (count, 2))))[:, ::-1]
    fields = {
        "pt": pt,
        "eta": rng.normal(size=pt.shape),
        "phi": rng.uniform(-np.pi, np.pi, pt.shape),
        "mass": 0 * pt,
        "btag": np.ones(pt.shape, np.int32),
    }
    jets = ak.unflatten(
        ak.Array({name: values.ravel() for name, values in fields.items()}), np.full(count, 2)
    )
    weights = np.zeros((count, 10))
    weights[:, 0], weights[:, 1:4] = 1, exact_ratios(jets) + rng.normal(0, 0.03, (count, 3))
    objects, terms = ak.Array({"jets": jets}), quadratic_terms("abc")
    write_events(Events("detector", event_ids(str(seed), count), objects, terms, weights / count), path)
    return jets


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linear")
    jets = two_jet_sample(folder / "toy.parquet", 20_000, seed=0)
    study = {
        "coefficients": ["a", "b", "c"],
        "order": "linear",
        "samples": {"toy": {"files": "toy.parquet"}},
        "selection": PT,
        "methods": None,
        "networks": {"optimal": SMALL},
        "scenarios": {"default": STATISTICS_ONLY},
    }
    with opened(folder, **study) as run:
        tables, networks = run.train()
        save_network(next(n for n in networks if n.name == "optimal"), run.study, folder / "saved")
        return make_fits(run.study, tables), tables[0], jets, folder


def edge(fits, method, name, kind="individual", luminosity_fb=100):
    fit = next(fit for fit in fits if fit.method == method and name in fit.targets and kind in fit.kinds)
    yields = at_luminosity(fit.yields(), luminosity_fb)
    return limits(yields, kinds=[kind], orders=["linear"], coefficients=[name])[0].intervals[-1][1]


def test_the_learnt_ratio_is_the_exact_one_also_in_a_fresh_sample(linear):
    _, table, jets, folder = linear
    fresh = two_jet_sample(folder / "fresh.parquet", 5000, seed=1)
    for events, truth in (
        (table.events, jets),
        (lhcreach.score(folder / "saved", folder / "fresh.parquet"), fresh),
    ):
        learnt, exact = np.c_[events.objects.optimal_a, events.objects.optimal_b], exact_ratios(truth)[:, :2]
        assert np.all(np.std(learnt - exact, axis=0) < 0.35 * exact.std(axis=0))


def test_optimal_nears_the_unbinned_bound_and_never_passes_it(linear):
    fits, _, jets, _ = linear
    ratios = exact_ratios(jets)[:, :2]
    information = EXPECTED * ratios.T @ ratios / len(ratios)
    bounds = {"individual": information[0, 0] ** -0.5, "profiled": np.linalg.inv(information)[0, 0] ** 0.5}
    for kind, sigma in bounds.items():
        assert 0.98 < edge(fits, "optimal", "a", kind) / (1.96 * sigma) < 1.15


def test_optimal_beats_trees_on_the_observables(linear):
    assert edge(linear[0], "optimal", "b") < 0.8 * edge(linear[0], "bdt", "b")


@pytest.mark.parametrize("kind", ["individual", "profiled"])
def test_a_coefficient_of_pure_noise_stays_unbounded(linear, kind):
    assert edge(linear[0], "optimal", "c", kind, luminosity_fb=1e5) is None


def test_optimal_covers_at_quadratic_order(tmp_path):
    samples = {"toy": {"files": falling_spectrum(tmp_path / "toy.parquet")}}
    study = {"coefficients": ["b"], "samples": samples, "networks": {"optimal": SMALL}, "selection": PT}
    with opened(tmp_path, **study, methods={"optimal": {"learned": "optimal"}}) as run:
        (fit,) = make_fits(run.study, run.train()[0])
    (limit,) = limits(fit.yields(), kinds=["individual"], orders=["quadratic"])
    for truth in np.array([0, 0.5, 1, 2]) * limit.intervals[-1][1]:
        problem = pose(build_model(fit.yields()), ["b"], "quadratic", Source("injected", {"b": truth}))
        point = problem.padded(np.array([truth]))
        assert np.mean(toy_statistics(problem, draw(problem, point, 2000, seed=0), point)[0] < 3.8415) > 0.935


GRAPH = """
from torch import nn

import lhcreach

def graph(objects):
    return lhcreach.Graphs(objects.jets[["pt", "eta"]], edges=None)

class Whole(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.head = nn.Sequential(nn.Linear(inputs, 16), nn.Tanh(), nn.Linear(16, outputs))

    def embed(self, nodes, adjacency, real):
        return nodes[:, 0]

    def forward(self, *graphs):
        return self.head(self.embed(*graphs))
"""


@pytest.fixture(scope="module")
def peaks(tmp_path_factory):
    folder, masses = tmp_path_factory.mktemp("peaks"), [400, 500, 700, 800]
    (folder / "mine.py").write_text(GRAPH)
    for mass in masses:
        peak(folder / f"peak_{mass}.parquet", mass, pb=1e-3)
    gnn = {
        "graph": "mine.py:graph",
        "module": "mine.py:Whole",
        "training": {"epochs": 3, "learning_rate": 0.02},
    }
    study = {
        "search": {"scan": {"mass": masses}},
        "samples": {
            "peak": {"signal": True, "files": "peak_{mass}.parquet"},
            "continuum": {"files": falling_spectrum(folder / "toy.parquet")},
        },
        "selection": PT,
        "networks": {
            "optimal": SMALL | {"training": {"epochs": 20, "learning_rate": 0.01}},
            "gnn": gnn | {"fine_tuning": {"learning_rate": 0.03}},
        },
        "methods": {
            "window": {"histogram": {"on": "pt", "bins": 12}},
            "pooled": {"cut": {"on": "gnn_signal"}},
            "tuned": {"cut": {"on": "gnn_at_point"}},
            "tuned bins": {"histogram": {"on": "gnn_at_point", "bins": 12}},
            "bdt": {"learned": "bdt"},
            "optimal": {"learned": "optimal"},
        },
        "scenarios": {"default": STATISTICS_ONLY},
    }
    with opened(folder, **study) as run:
        tables, networks = run.train()
        save_network(next(n for n in networks if n.name == "optimal"), run.study, folder / "saved")
        fits = make_fits(run.study, tables)
    return {(fit.method, fit.point["mass"]): search(fit.yields()).expected_limit for fit in fits}, folder


@pytest.mark.parametrize("mass", [400, 800])
def test_every_learner_finds_each_grid_points_own_peak(peaks, mass):
    found, _ = peaks
    assert found["optimal", mass] == pytest.approx(found["window", mass], rel=0.1)
    assert found["bdt", mass] == pytest.approx(found["window", mass], rel=0.1)
    # A classifier of equal classes stops learning where little background is left.
    assert found["tuned bins", mass] == pytest.approx(found["window", mass], rel=0.25)


def test_fine_tuning_beats_the_classifier_of_all_points(peaks):
    assert peaks[0]["tuned", 400] < 0.8 * peaks[0]["pooled", 400]


def test_the_parametrised_network_finds_a_peak_between_its_grid_points(peaks):
    folder = peaks[1]
    objects = lhcreach.score(folder / "saved", folder / "toy.parquet", {"mass": 600}).objects
    best = objects.pt.to_numpy()[np.argsort(objects.optimal_at_point.to_numpy())[-100:]]
    assert np.median(best) == pytest.approx(310, abs=25)
    arguments = [str(folder / name) for name in ("saved", "toy.parquet")]
    out = folder / "between.parquet"
    application()(["score", *arguments, "--point", "mass=600", "--out", str(out)], standalone_mode=False)
    assert np.allclose(lhcreach.load_events(out).objects.optimal_at_point, objects.optimal_at_point)
    for point, message in (
        ({"mass": 900}, r"not within the grid, which has \d+ to"),
        (600, "each scanned name"),
    ):
        with pytest.raises(lhcreach.UserError, match=message):
            lhcreach.score(*arguments, point)


def test_copies_of_an_event_count_as_one_simulated_event(linear):
    table, scenario = linear[1], Scenario(**STATISTICS_ONLY)
    copied = table.mapped(lambda events: events.take(np.arange(len(events)).repeat(3)).scaled(1 / 3))
    binning = Binning(histograms=(Variable("pt", np.tile([0.0, 200, 400], (FOLDS, 1))),))
    one, three = (sum_process(t, binning, scenario, 1).simulation_covariance for t in (table, copied))
    assert three == pytest.approx(one)


def test_no_event_is_binned_by_anything_that_saw_its_weights(linear):
    """Fold 0's linear weights change sign, and its own scores and cells stay as they were."""
    fits, table, _, folder = linear
    stored = lhcreach.load_events(folder / "toy.parquet")
    own = result_fold(stored.ids) == 0
    flipped = np.where(own[:, None] & (np.arange(10) > 0), -stored.weights, stored.weights)
    write_events(replace(stored, weights=flipped), folder / "flipped.parquet", exact=True)
    study = {
        "coefficients": ["a", "b", "c"],
        "order": "linear",
        "selection": PT,
        "networks": {"optimal": SMALL},
    }
    samples, methods = {"toy": {"files": "flipped.parquet"}}, {"optimal": {"learned": "optimal"}}
    with opened(
        folder, **study, samples=samples, methods=methods, scenarios={"default": STATISTICS_ONLY}
    ) as run:
        (again,) = run.train()[0]
        refit = make_fits(run.study, [again])[0]
    fit = next(fit for fit in fits if fit.method == "optimal")
    own = result_fold(again.events.ids) == 0
    before, after = (np.asarray(t.events.objects.optimal_a) for t in (table, again))
    assert np.allclose(before[result_fold(table.events.ids) == 0], after[own], atol=1e-6)
    assert np.allclose(fit.binning.histograms[0].edges[0], refit.binning.histograms[0].edges[0])
