"""The report of the vlq study, on a toy with its names: one jet, whose pT peaks at half the mass of B."""

from itertools import product

import numpy as np
import pytest

from lhcreach.events.store import write_events
from lhcreach.records.document import read_document
from tests.studies import STATISTICS_ONLY, falling_spectrum, one_jet_events, opened

pytestmark = pytest.mark.toolchain
MASSES, PHI_MASSES = [1000, 1200, 2000], [400, 900]
KEPT = {"bb": 0.8, "gg": 0.4}
"""The share of the signal that passes the cuts."""
SCORES = {
    "gnn_signal": "jets[0].pt",
    "gcn_signal": "jets[0].pt + 200 * jets[0].eta",
    "plain_signal": "jets[0].eta",
}


def signal_pb(mass):
    return 0.03 * np.exp((1000 - mass) / 120)


def toy_study(folder):
    for mass, phi, (decay, kept) in product(MASSES, PHI_MASSES, KEPT.items()):
        pt = np.random.default_rng(mass + phi).normal(mass / 2, mass / 20, 200)
        pt[round(200 * kept) :] = 10
        events = one_jet_events(f"{mass} {phi} {decay}", pt, np.full(200, signal_pb(mass) / 200))
        write_events(events, folder / f"{mass}_{phi}_{decay}.parquet")
    return {
        "luminosity_fb": [3000, 300],
        "search": {
            "scan": {"b_mass_gev": MASSES, "phi_mass_gev": PHI_MASSES, "phi_decay": list(KEPT)},
            "without": [{"b_mass_gev": 1000, "phi_mass_gev": 900}],
            "variants": {"branching_ratio": {"values": [1, 0.4], "power": 2}},
        },
        "samples": {
            "BB": {"signal": True, "files": "{b_mass_gev}_{phi_mass_gev}_{phi_decay}.parquet"},
            "tt": {"files": falling_spectrum(folder / "tt.parquet", 2000)},
            "multijet": {"files": falling_spectrum(folder / "multijet.parquet", 2000, pb=1.3, seed=1)},
        },
        "selection": {
            "cuts": [{"name": f"C{n}", "require": f"jets[0].pt > {20 * n}"} for n in range(1, 6)],
            "observables": SCORES,
        },
        "methods": {
            "gnn-pretrained": {"cut": {"on": "gnn_signal", "above": 200}},
            "gnn-cut": {"cut": {"on": "gnn_signal", "above": 400}},
        },
        "headline": "gnn-cut",
        "scenarios": {
            "default": {**STATISTICS_ONLY, "uncorrelated": 0.1},
            "paper": {**STATISTICS_ONLY, "without": ["multijet"]},
        },
        "report": "lhcreach.studies.vlq.report:sections",
    }


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """The results, and the report's figures and tables by name. Drawing them and the toys have tests of their own."""
    folder = tmp_path_factory.mktemp("vlq")
    with pytest.MonkeyPatch.context() as patch, opened(folder, **toy_study(folder)) as run:
        patch.setattr("lhcreach.pipeline.run.render", lambda *_: None)
        patch.setattr("lhcreach.pipeline.limits.TOYS", 0)
        results = run.finish(folder / "out")
    sections = read_document(folder / "out" / "report.json").sections
    blocks = (block for section in sections for block in section.blocks if block.kind != "paragraph")
    return results, {(block.kind, block.name): block for block in blocks}


def reach_of(results, method, scenario, **signal):
    wanted = (method, scenario, 3000, {"phi_decay": "bb", "branching_ratio": 1, **signal})
    return next(r for r in results.reach if (r.method, r.scenario, r.luminosity_fb, r.signal) == wanted)


def test_the_efficiency_map_has_each_point_in_its_cell(toy):
    for name, step in (("paper-05", 1), ("maps", 2)):
        for panel, kept in zip(toy[1]["figure", name].panels[::step], KEPT.values(), strict=True):
            (cells,) = panel.layers
            assert (cells.x, cells.y) == (("1000", "1200", "2000"), ("900", "400"))
            np.testing.assert_allclose(np.array(cells.z, float), [[np.nan, kept, kept], [kept] * 3])


def test_the_cut_flow_stands_beside_the_papers(toy):
    rows = {tuple(row[:2]): row[2:] for row in toy[1]["table", "paper-table-2"].rows}
    expected = signal_pb(1200) * 3e6 * KEPT["bb"]
    ours = rows["B(1200), Φ(400)", "ours, Φ → bb"]
    assert float(ours[4]) == pytest.approx(expected, rel=5e-3)
    assert float(ours[-1]) == pytest.approx(expected / 3.22e4, abs=0.01)
    assert ("multijet", "ours") in rows and ("multijet", "paper") not in rows


def test_the_contours_and_the_ratio_plane_show_the_reach_of_the_results(toy):
    results, blocks = toy
    reaches = {
        ratio: [
            reach_of(results, "gnn-cut", "paper", phi_mass_gev=m, branching_ratio=ratio) for m in PHI_MASSES
        ]
        for ratio in (1, 0.4)
    }
    discovery, exclusion, *_ = blocks["figure", "paper-09-bb"].panels
    assert list(discovery.layers[0].x) == [reach.discovery_gev for reach in reaches[1]]
    assert list(exclusion.layers[2].x) == [reach.exclusion_gev for reach in reaches[0.4]]
    layers = blocks["figure", "paper-10"].panels[0].layers
    edge = next(
        layer for layer in layers if layer.kind == "line" and layer.label.startswith("exclusion, 3000")
    )
    for ratio, found in reaches.items():
        best = max(reach.exclusion_gev for reach in found)
        assert np.interp(best, edge.x, edge.y) == pytest.approx(ratio, rel=0.01)


def test_multijets_cost_reach(toy):
    results, blocks = toy
    every, without, paper = (float(row[-1]) for row in blocks["table", "multijet-reach"].rows[:3])
    assert every == pytest.approx(
        reach_of(results, "gnn-cut", "default", phi_mass_gev=400).exclusion_gev, abs=1
    )
    assert every < without < paper


def test_a_better_score_has_a_larger_area(toy):
    areas = {row[2]: float(row[3]) for row in toy[1]["table", "network-comparisons"].rows[:3]}
    assert areas["GATv2"] > areas["GCN"] > 0.7 > areas["GATv2, plain loss"] > 0.4


def test_the_scan_allows_gluons_at_small_mixing_until_two_photons_exclude_them(toy):
    panel = toy[1]["figure", "paper-03-doublet"].panels[0]
    allowed, gluons = (np.array(layer.z) >= 1 for layer in panel.layers)
    lambda_a = np.array(panel.layers[0].y)
    assert gluons[(lambda_a > 0.1) & (lambda_a < 1.2), 0].all() and not gluons[lambda_a > 2.5].any()
    assert allowed[:, -1].any() and not gluons[:, -1].any()
