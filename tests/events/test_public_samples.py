"""Public files from many generators, read in place where the checkout has them beside it."""

import json
from functools import cache
from pathlib import Path

import awkward as ak
import numpy as np
import pylhe
import pytest

from lhcreach.errors import UserError
from lhcreach.events import read_events, read_sample
from lhcreach.events.delphes import read_delphes
from lhcreach.events.inspection import inspect_files

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "samples"
if not (SAMPLES / "expected.json").exists():
    pytest.skip("the public sample files are not in ../shared/samples", allow_module_level=True)
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


@cache
def sample(name):
    return read_sample(SAMPLES / name)


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
def test_events_and_cross_section(expected):
    events, record = sample(expected["file"])
    assert len(events) == record.events == expected["events"]
    if expected["cross_section_pb"] is None:
        assert record.cross_section_pb is None
        assert not events.normalised
        assert "cross_section_pb" in record.warnings[-1]
    else:
        assert record.cross_section_pb == pytest.approx(expected["cross_section_pb"], rel=2e-5, abs=0)
    assert events.weights.sum() == pytest.approx(record.cross_section_pb or 1, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lhe/madgraph-2.0.0-wbj.lhe", "undeclared <weights> block is ignored in 1 of"),
        ("lhe/madgraph-2.2.1-Z-fxfx.lhe.gz", "before the FxFx matching"),
        ("lhe/madgraph-2.2.1-Z-mlm.lhe.gz", "before the MLM matching"),
        ("lhe/powheg-box-v2-hvq.lhe", "515 times"),
        ("lhe/smeftsim-dy1j.lhe.gz", "14 reweight points changed no parameter"),
        ("hepmc/sherpa-146weights.hepmc", "'Weight', number 145 of 146"),
        ("delphes/uproot-issue513.root", "absent: Electron, Muon, Photon, MissingET"),
    ],
)
def test_oddity_is_reported(name, words):
    assert any(words in warning for warning in sample(name)[1].warnings)


@pytest.mark.parametrize(
    ("name", "count"),
    [("madgraph-2.2.1-Z-fxfx.lhe.gz", 1852), ("powheg-box-v2-W.lhe", 1), ("powheg-box-v2-trijet.lhe", 22)],
)
def test_negative_weights_keep_their_sign(name, count):
    events, record = sample(f"lhe/{name}")
    assert record.negative_weights == np.count_nonzero(events.weights < 0) == count


@pytest.mark.parametrize("name", ["hml-pp2tt-run_02_0.lhe.gz", "powheg-box-v2-trijet.lhe", "pr180.lhe"])
def test_agrees_with_pylhe(name):
    events, _ = sample(f"lhe/{name}")
    theirs = list(pylhe.LHEFile.fromfile(SAMPLES / "lhe" / name).events)
    for ours, field in {"px": "px", "energy": "e", "pdg": "id", "status": "status"}.items():
        expected = [getattr(particle, field) for event in theirs for particle in event.particles]
        np.testing.assert_allclose(ak.flatten(events.objects.partons[ours]), expected, rtol=1e-15)
    np.testing.assert_allclose(events.objects.alpha_s, [event.eventinfo.aqcd for event in theirs], rtol=1e-15)


def test_scale_weights_are_found_by_their_attributes():
    events, record = sample("lhe/madgraph5-3.5.8-pp_to_jj.lhe.gz")
    first = next(iter(pylhe.LHEFile.fromfile(SAMPLES / "lhe/madgraph5-3.5.8-pp_to_jj.lhe.gz").events)).weights
    assert len(record.weight_names) == 145
    assert len(events.variations) == 4 + 100
    for variation, name in {
        "renormalisation_scale:down": "6",
        "renormalisation_scale:up": "35",
        "pdf:1": "46",
    }.items():
        assert events.variations[variation][0, 0] == pytest.approx(first[name] / first["45"])


def test_two_runs_average():
    _, record = read_sample(SAMPLES / "lhe/hml-pp2tt-run_02_?.lhe.gz")
    assert (record.events, record.cross_section_pb) == (200, pytest.approx(504.18, abs=0.01))


def test_a_matrix_element_is_not_a_weight():
    assert sample("lhe/whizard-3.1.4-eeWW.lhe")[1].weight_names == ()


def test_tiny_weights_keep_their_effective_number():
    assert sample("lhe/pr180.lhe")[1].effective_events == pytest.approx(10)


def test_five_coefficients_of_vector_boson_fusion():
    names = ["cHW", "cHB", "cHDD", "cHWB", "cHbox"]
    events = read_events(SAMPLES / "lhe/smeftsim-VBFH-1.lhe.gz", coefficients=names)
    ratios = dict(zip(events.terms, events.weights.sum(axis=0) / events.weights[:, 0].sum(), strict=True))
    assert (ratios["cHW"], ratios["cHW*cHW"]) == (
        pytest.approx(0.0984, abs=5e-5),
        pytest.approx(0.121, abs=5e-4),
    )
    found = inspect_files(SAMPLES / "lhe/smeftsim-VBFH-1.lhe.gz")
    assert (set(found.coefficients), found.normalisation.warnings) == ({name.lower() for name in names}, ())


def test_one_point_per_coefficient_is_refused():
    path = SAMPLES / "lhe/smeftsim-dy1j.lhe.gz"
    with pytest.raises(UserError, match=r"cannot separate the terms cHDD, cHDD\*cHDD"):
        read_events(path, coefficients=["cHDD"])
    with pytest.raises(UserError, match="14 reweight points changed no parameter"):
        read_events(path, coefficients=["cuW"])
    found = inspect_files(path)
    assert found.coefficients == ()
    assert any("linear from the quadratic" in warning for warning in found.normalisation.warnings)


def test_hepmc_2_and_3_hold_the_same_events():
    two, three = sample("hepmc/pair-100ev.hepmc")[0], sample("hepmc/pair-100ev.hepmc3")[0]
    assert np.array_equal(two.ids, three.ids)
    assert ak.almost_equal(two.objects, three.objects)


def test_sherpa_weights():
    events, _ = sample("hepmc/sherpa-146weights.hepmc")
    assert events.weights[1, 0] / events.weights[0, 0] == pytest.approx(552.8765824458 / 254.6123155162)
    assert events.variations["renormalisation_scale:down"][0, 0] == pytest.approx(320.2340985 / 254.6134574)


def test_delphes_jets():
    jets = sample("delphes/uproot-issue513.root")[0].objects.jets
    assert (ak.count(jets.pt), ak.count_nonzero(jets.btag)) == (60, 9)
    wide = read_delphes(SAMPLES / "delphes/uproot-issue513.root", {"fatjets": "Jet"}).objects.fatjets
    assert {"tau1", "tau2", "softdrop_mass", "flavor"} <= set(wide.fields)


def test_pgs_objects():
    objects = sample("lhco/pgs_uncleaned_events.lhco")[0].objects
    assert ak.count(objects.jets.pt) == 5287
    assert ak.all(abs(objects.jets.phi) <= np.pi)
    assert set(ak.flatten(objects.jets.btag).tolist()) == {0, 1, 3}
    assert sample("lhco/LMNW_pgs_run0.lhco.gz")[1].matching_efficiency == pytest.approx(615.8 / 780.99)
