"""The built-in study's selection and graphs."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lhcreach
from lhcreach.analysis import check, select
from lhcreach.events.store import load_events
from lhcreach.events.yoda import read_estimates
from lhcreach.learning.features import features_of
from lhcreach.pipeline.catalogue import load_study
from lhcreach.simulation.chunks import Chunk, FromPythia, simulate_chunk
from lhcreach.simulation.shower import Showering

ANALYSIS = "CMS_2016_I1491950"
TABLES = {"pt_th": 1, "y_th": 3, "pt_tl": 5, "y_tl": 7, "pt_tt": 9, "m_tt": 11, "y_tt": 13}
EVENTS = 1000
RIVET = os.environ.get("LHCREACH_TEST_RIVET") or shutil.which("rivet")


def test_a_graph_follows_the_decay_chain():
    study, source = load_study("ttbar")
    events = check(study.selection, source.folder, ["neutrinos"]).events
    nodes, adjacency, real = features_of(study.network("gnn"), events, source.folder)
    assert len(nodes) > 10 and (adjacency == adjacency.swapaxes(1, 2)).all()
    for x, joined, kept, jets in zip(nodes, adjacency, real, events.objects.assigned, strict=True):
        roles = np.r_[[-1] * 6, jets.role.to_numpy()]
        x, joined = x[kept], joined[kept][:, kept]
        for parent, mother in ((2, [3]), (3, [5]), (4, [5]), (5, [3])):
            daughters = [n for n in np.flatnonzero(joined[parent] & (roles != 0)) if n not in mother]
            assert len(daughters) == 2
            if parent != 2:
                assert x[daughters, 3].sum() == pytest.approx(x[parent, 3], rel=1e-5)
        for jet in np.flatnonzero(roles == 0):
            distance = np.hypot(x[:, 1] - x[jet, 1], np.angle(np.exp(1j * (x[:, 2] - x[jet, 2]))))
            assert set(np.flatnonzero(joined[jet])) == set(np.flatnonzero(distance < 0.8)) - {0, jet}


@pytest.fixture(scope="module")
def showered(workshop):
    """Pythia's own top pairs, with every decay of the W, through the study's objects and selection."""
    study, source = load_study("ttbar")
    card = "Top:gg2ttbar = on\nPartonLevel:MPI = off\n"
    showering = Showering("particle", card, "", {}, keep_files=True, truth=study.samples["ttbar"].truth)
    store = simulate_chunk(Chunk(FromPythia(13000, EVENTS), 1, None, showering), workshop)
    return select(load_events(store), study.selection, source.folder), store.with_name("events.hepmc.gz")


@pytest.mark.toolchain
def test_truth_objects_give_the_top_mass(showered):
    objects = showered[0].events.objects
    assert len(objects) > 50
    assert np.median(objects.w_lep.mass.tolist()) == pytest.approx(80.4, abs=1)
    assert np.median(objects.t_lep.mass.tolist()) == pytest.approx(170, abs=5)


@pytest.mark.toolchain
@pytest.mark.skipif(not RIVET, reason="rivet is not on the path, and LHCREACH_TEST_RIVET does not name it")
def test_every_bin_equals_rivets_on_the_same_events(showered, tmp_path):
    selected, hepmc = showered
    (tmp_path / "events.hepmc").write_bytes(gzip.decompress(hepmc.read_bytes()))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{Path(RIVET).parent}{os.pathsep}{os.environ['PATH']}"  # For its own Python.
    command = [RIVET, "-a", ANALYSIS, "-x", str(EVENTS), "-o", "out.yoda", "events.hepmc"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    found = read_estimates(tmp_path / "out.yoda")
    for name, number in TABLES.items():
        theirs = found[f"d{number:02d}-x02-y01"]
        ours = np.histogram(selected.observables[name], theirs.edges)[0]
        np.testing.assert_allclose(
            ours, np.nan_to_num(theirs.values[1:-1]) * np.diff(theirs.edges), atol=0.01
        )


@pytest.mark.toolchain
def test_a_tiny_run_draws_the_papers_figures_and_bounds_a_rate_as_cms_does(tmp_path):
    """At a fixed width phiq3 only scales each decay, by (1 + C)^2, so its bound is that of CMS's best bin."""
    coefficients = load_study("ttbar")[0].coefficients
    overrides = {
        "coefficients": {name: coefficients[name] for name in ("phiq3_33", "qq3_ii33", "qu8_ii33")},
        "samples.ttbar.events": 3000,
        "samples.ttbar.madgraph.bias_power": 0,
        "samples.ttbar.madgraph.process": "u u~ > t t~, t > b e+ ve, t~ > b~ d u~",
        "samples.ttbar.madgraph.mixture": [{}],
        "samples.ttbar.k_factor": 100,
        "networks.gnn.training.epochs": 2,
        "networks.pair.training.epochs": 2,
        "networks.optimal": {"ensemble": 1, "training": {"epochs": 2}},
        "headline": "gnn-cut",
    }
    results = lhcreach.run("ttbar", out=tmp_path, overrides=overrides, workers=1, progress=False)
    paper, default = (
        results.select(method="distributions", scenario=name)["phiq3_33"] for name in ("paper", "default")
    )
    assert paper.intervals[0][1] == pytest.approx(1.96 * 0.0872 / 4, rel=0.02)
    assert default.intervals == ((None, None),)
    assert len(list((tmp_path / "figures").glob("paper-0[1-6].pdf"))) == 6
