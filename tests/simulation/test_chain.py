"""The shower and the detector, on the real programs."""

import awkward as ak
import numpy as np
import pytest

from lhcreach import ToolError, UserError, load_events
from lhcreach.config.simulation import Detector
from lhcreach.events import read_sample
from lhcreach.simulation.delphes_card import slim_card
from tests.studies import falling_spectrum, opened

pytestmark = pytest.mark.toolchain
FAST = {"settings": {"PartonLevel:MPI": False}}
SEARCH = {"search": {"scan": {"mass": [500]}}}
Z_PRIME = {
    "signal": True,
    "events": 30,
    "level": "particle",
    "pythia": {
        "settings": FAST["settings"]
        | {
            "NewGaugeBoson:ffbar2gmZZprime": True,
            "Zprime:gmZmode": 3,
            "32:m0": "{mass}",
            "32:onMode": False,
            "32:onIfAny": 13,
        }
    },
}
PLAIN = {"events": 150, "shower": FAST, "madgraph": {"process": "u d~ > e+ ve"}}
MATCHING = {"matching": {"max_jets": 1, "xqcut_gev": 15, "qcut_gev": 25}}
MATCHED = PLAIN | MATCHING | {"madgraph": {"process": ["u d~ > e+ ve", "u d~ > e+ ve g"]}}


def background(folder, sample, scale="quick"):
    with opened(folder, scale, **SEARCH, samples={"w": sample, "signal": Z_PRIME}) as run:
        return run.stored[0].pieces, run.select()[0]


@pytest.mark.parametrize("sample", [PLAIN, MATCHED], ids=["plain", "matched"])
def test_one_run_has_one_cross_section_in_its_lhe_hepmc_and_root_files(tmp_path, sample):
    (piece,), table = background(tmp_path, sample | {"keep_files": True})
    files, record = piece.path.parent, table.normalisation
    for name in ("events.hepmc.gz", "events.root"):
        events, found = read_sample(files / name)
        assert len(events) == record.events
        assert found.cross_section_pb == pytest.approx(record.cross_section_pb, rel=0.02)
    before_veto = read_sample(files / "events.lhe.gz")[1]
    efficiency = record.matching_efficiency or 1
    assert before_veto.cross_section_pb * efficiency == pytest.approx(record.cross_section_pb, rel=1e-5)
    assert before_veto.before_matching == ("matching" in sample) == (0.3 < efficiency < 0.98)

    again = {key: sample[key] for key in ("shower", "matching") if key in sample}
    for name, further, tolerance in (
        ("events.lhe.gz", again, 0.2 if "matching" in sample else 1e-4),
        ("events.hepmc.gz", {}, 0.02),
    ):
        _, entered = background(tmp_path, {"files": str(files / name), "level": "detector", **further})
        assert entered.events.level == "detector"
        assert entered.normalisation.cross_section_pb == pytest.approx(record.cross_section_pb, rel=tolerance)


def test_each_showered_event_keeps_its_own_partons_across_the_veto(tmp_path):
    events = background(tmp_path, MATCHED)[1].events
    found = events.objects[ak.num(events.objects.electrons) == 1]
    positron = found.partons[found.partons.pdg == -11][:, 0]
    eta = np.arcsinh(positron.pz / np.hypot(positron.px, positron.py))
    assert len(found) > 20
    assert np.corrcoef(eta, found.electrons[:, 0].eta)[0, 1] > 0.95
    assert len(np.unique(events.ids)) == len(events)


def test_a_larger_scale_reuses_the_smaller_ones_chunks(tmp_path):
    sample = PLAIN | {"level": "parton", "chunk_events": 100, "events": {"quick": 100, "standard": 300}}
    (quick, small), (standard, large) = (
        background(tmp_path, sample, scale) for scale in ("quick", "standard")
    )
    assert [piece.path for piece in standard][:1] == [piece.path for piece in quick] and len(standard) == 3
    assert large.normalisation.cross_section_pb == pytest.approx(
        small.normalisation.cross_section_pb, rel=0.15
    )
    first, second = (load_events(piece.path).objects.electrons[:, 0].pt for piece in standard[:2])
    assert not set(first.tolist()) & set(second.tolist())


def test_pythia_alone_gives_its_resonance_and_madgraphs_cross_section(tmp_path):
    settings = {"WeakSingleBoson:ffbar2gmZ": True, "23:onMode": False, "23:onIfAny": 13, **FAST["settings"]}
    slices = {"between": ["PhaseSpace:mHatMin", "PhaseSpace:mHatMax"], "edges_gev": [200, 300]}
    uncut = {"mmll": 200, "ptl": 0, "etal": -1, "drll": 0}
    samples = {
        "signal": Z_PRIME,
        "pythia": {"events": 200, "level": "particle", "pythia": {"settings": settings, "slices": slices}},
        "madgraph": {
            "level": "parton",
            "madgraph": {"process": "p p > mu+ mu-", "settings": uncut},
            "events": 1000,
        },
    }
    selection = {"observables": {"m": "(muons[0] + muons[1]).mass"}}
    with opened(tmp_path, **SEARCH, samples=samples, selection=selection) as run:
        signal, pythia, madgraph = run.select()
    assert np.nanmedian(signal.events.objects.m) == pytest.approx(500, rel=0.05)
    assert pythia.normalisation.cross_section_pb == pytest.approx(
        madgraph.normalisation.cross_section_pb, rel=0.15
    )


def test_kept_files_reach_the_output_folder_from_a_chunk_that_crashes_a_bare_delphes(tmp_path):
    settings = Z_PRIME["pythia"]["settings"] | {"32:onIfAny": 11, "PhaseSpace:mHatMin": 1000}
    zprime = {"signal": True, "events": 300, "keep_files": True, "pythia": {"settings": settings}}
    samples = {"zprime": zprime, "toy": {"files": falling_spectrum(tmp_path / "toy.parquet", count=10)}}
    with opened(tmp_path, energy_gev=13600, search={"scan": {"mass": [3000]}}, samples=samples) as run:
        run.publish({}, tmp_path / "out")
    _, found = read_sample(tmp_path / "out" / "files" / "zprime_mass=3000" / "0.root")
    assert (found.events, found.cross_section_pb) == (300, pytest.approx(1.64e-3, rel=0.01))


def test_overlapping_multiplicities_need_matching(tmp_path):
    with pytest.raises(UserError, match="Add 'matching'"):
        background(tmp_path, {key: value for key, value in MATCHED.items() if key != "matching"})


@pytest.mark.parametrize(
    ("change", "telling"),
    [
        ({"shower": {"settings": {"PartonLevel:MPII": False}}}, "PartonLevel:MPII"),
        ({"detector": {"settings": {"FastJetFinder.InputArray": "Nothing/here"}}}, "Nothing/here"),
        (
            {"madgraph": {"process": "u d~ > e+ ve", "settings": {"global_flag": "-fno-such-flag"}}},
            "fno-such-flag",
        ),
    ],
    ids=["pythia", "delphes", "madgraph"],
)
def test_a_failing_program_stops_the_run_with_its_telling_lines_and_its_log(tmp_path, cache, change, telling):
    finished = set(cache.root.glob("*/*/events.*"))
    with pytest.raises(ToolError) as failure:
        background(tmp_path, PLAIN | change)
    first, *quoted, last = str(failure.value).splitlines()
    assert "failed" in first and any(telling in line for line in quoted)
    assert telling in (cache.root / "logs" / last.rpartition("/")[2]).read_text()
    assert finished <= set(cache.root.glob("*/*/events.*")) and not list(cache.root.glob("*/*.partial"))


def test_a_card_that_builds_on_a_shipped_one_runs_its_own_path_and_branches(tmp_path, workshop):
    (card := tmp_path / "own.tcl").write_text(
        "source delphes_card_CMS.tcl\n"
        "set ExecutionPath {NeutrinoFilter GenJetFinder GenMissingET Own}\n"
        "module FastJetFinder GenJetFinder {\n  set ParameterR 1.0\n}\n"
        "module TreeWriter Own {\n  add Branch GenJetFinder/jets Jet Jet\n}\n"
    )
    slim = slim_card(card, Detector(), {}, workshop.toolchain.delphes_cards)
    assert (
        "set ExecutionPath {NeutrinoFilter GenJetFinder Own}\nset Own::Branch {GenJetFinder/jets Jet Jet}"
        in slim
    )
