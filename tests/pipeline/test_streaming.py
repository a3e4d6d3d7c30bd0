"""Samples that are too large to hold give the yields of those that are held whole."""

import numpy as np
import pytest

import lhcreach
from lhcreach.events.store import load_events, write_events
from lhcreach.inference import limits
from lhcreach.pipeline.all_events import with_all_events
from lhcreach.pipeline.fit import make_fits
from lhcreach.pipeline.score import with_stored_scores
from lhcreach.report.sections.shared import width_of
from tests.studies import PT, falling_spectrum, opened, peak

FIXED = {"histogram": {"on": "pt", "edges": [0, 100, 200, 400]}}
SMALL_NETWORK = {"optimal": {"hidden": [16], "ensemble": 1, "objects": {}, "training": {"epochs": 6}}}


@pytest.fixture(scope="module")
def spectra(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    return folder, [falling_spectrum(folder / f"{seed}.parquet", 5000, seed=seed) for seed in range(3)]


def fitted(folder, **keys):
    with opened(folder, selection=PT, **keys) as run:
        tables, networks = run.train()
        samples = with_stored_scores(run.selected, networks, run.study, run.cache, run.executor)
        fits = with_all_events(make_fits(run.study, tables), samples, tables, run.study, run.executor)
        run.publish_tables(tables, networks, folder / "out")
        return fits, tables


def assert_same_yields(one, other):
    for ours, theirs in zip(*(fit.binned.channels[0].processes for fit in (one, other)), strict=True):
        assert np.allclose(ours.counts, theirs.counts, 1e-9, 0)
        assert np.allclose(ours.simulation_covariance, theirs.simulation_covariance, 1e-9, 0)
        assert ours.shapes.keys() == theirs.shapes.keys()
        for name, shape in ours.shapes.items():
            assert np.allclose(
                [shape.up, shape.down], [theirs.shapes[name].up, theirs.shapes[name].down], 1e-9, 0
            )


def test_every_event_counts_however_few_are_held(spectra):
    folder, files = spectra
    methods = {"fixed": FIXED, "optimal": {"learned": "optimal", "coefficients": ["a"]}}
    study = {"coefficients": ["a", "b"], "samples": {"toy": {"files": files}}, "methods": methods}
    whole, _ = fitted(folder, **study, networks=SMALL_NETWORK)
    streamed, (table,) = fitted(folder, **study, networks=SMALL_NETWORK, held_mb=10)
    assert len(table.events) == pytest.approx(15_000 * table.share, rel=0.1) and table.share < 0.3
    assert_same_yields(whole[0], streamed[0])
    assert {"jet_energy_scale", "renormalisation_scale (toy)"} <= set(
        whole[0].binned.channels[0].processes[0].shapes
    )

    learnt = [fits[1].binned.channels[0].processes[0] for fits in (whole, streamed)]
    assert np.allclose(*(process.counts.sum(axis=1) for process in learnt))
    widths = [
        width_of(limits(fits[1].yields(), kinds=["individual"], orders=["quadratic"])[0])
        for fits in (whole, streamed)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)

    written = lhcreach.load_events(folder / "out" / "events" / "toy.parquet")
    assert len(written) == 15_000 and written.weights[:, 0].sum() == pytest.approx(
        learnt[0].counts[0].sum() / 1e5
    )
    held = np.isin(written.ids, table.events.ids)
    assert np.allclose(written.objects.optimal_a[held], table.events.objects.optimal_a, atol=1e-5)


@pytest.mark.parametrize("held_mb", [0.05, 0.3])
def test_stated_bins_and_cuts_do_not_depend_on_the_memory(spectra, held_mb):
    folder, files = spectra
    fine = {"histogram": {"on": "pt", "edges": [0, 300, 600, 800, 900, 1000, 1100]}}
    methods = {
        "fine": fine | {"second_histogram": {"on": "eta", "edges": [-9, 0, 1]}},
        "cut": {"cut": {"on": "pt", "above": 850}},
    }
    study = {"coefficients": ["a"], "samples": {"toy": {"files": files}}, "methods": methods}
    (whole, _), (streamed, _) = fitted(folder, **study), fitted(folder, **study, held_mb=held_mb)
    assert 5 < whole[0].binning.size < 21
    for one, other in zip(whole, streamed, strict=True):
        assert one.binning.labels() == other.binning.labels()
        assert_same_yields(one, other)


def test_successive_windows_take_in_every_event_once(spectra):
    folder, files = spectra
    with opened(folder, coefficients=["a"], samples={"toy": {"files": files}}, held_mb=1) as run:
        (sample,) = run.selected
    windows = [sample.table(number, shifted=False).events.ids for number in range(int(1 / sample.share) + 1)]
    assert len(windows) > 2 and len(np.unique(np.concatenate(windows))) == 15_000
    assert len(np.unique(np.concatenate(windows[:-1]))) == sum(map(len, windows[:-1]))


def test_a_heavy_event_that_is_not_held_still_starves_its_bin(spectra, tmp_path):
    events = load_events(spectra[0] / spectra[1][0])
    study = {"coefficients": ["a"], "samples": {"toy": {"files": "toy.parquet"}}, "methods": {"fixed": FIXED}}
    write_events(events, tmp_path / "toy.parquet")
    (before,), (table,) = fitted(tmp_path, **study, held_mb=0.5)
    heavy = np.flatnonzero(~np.isin(events.ids, table.events.ids) & (events.objects.jets.pt[:, 0] > 400))[0]
    write_events(events.scaled(1 + 200 * (np.arange(len(events)) == heavy)), tmp_path / "toy.parquet")
    (after,), _ = fitted(tmp_path, **study, held_mb=0.5)
    (process,) = after.binned.channels[0].processes
    assert after.binning.size < before.binning.size == 4
    assert (process.counts[0] ** 2 / process.simulation_covariance[:, 0, 0]).min() >= 25


def test_a_search_streams_its_background_and_keeps_small_signals_whole(spectra):
    folder, files = spectra
    for mass in (400, 600):
        peak(folder / f"peak_{mass}.parquet", mass, pb=1e-3, count=200)
    samples = {"peak": {"signal": True, "files": "peak_{mass}.parquet"}, "continuum": {"files": files}}
    methods = {"fixed": FIXED, "bdt": {"learned": "bdt"}}
    study = {"search": {"scan": {"mass": [400, 600]}}, "samples": samples, "methods": methods}
    (whole, _), (streamed, tables) = fitted(folder, **study), fitted(folder, **study, held_mb=8)
    assert [table.share < 1 for table in tables] == [False, False, True]
    for one, other in zip(whole[::2], streamed[::2], strict=True):
        assert_same_yields(one, other)
    for fit in streamed[1::2]:
        signal, background = (process.counts[0] for process in fit.binned.channels[0].processes)
        assert background.sum() == pytest.approx(1e4, rel=0.02) and signal[0] < 0.1 * signal.sum()
        assert background[0] > 0.5 * background.sum()
