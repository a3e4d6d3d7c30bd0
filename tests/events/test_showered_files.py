"""Delphes and HepMC files, alone and with the LHE file that they came from."""

import gzip
import shutil

import awkward as ak
import numpy as np
import pyhepmc
import pytest

from lhcreach.errors import UserError
from lhcreach.events import read_events, read_sample
from lhcreach.events.delphes import read_delphes
from lhcreach.events.inspection import inspect_files
from tests.events.writers import FULL_BASIS, dijets, lhe_text, reweighted, write, write_delphes, write_hepmc

BOTH = ["cA", "cB"]


def test_delphes_objects_and_event_leaves(tmp_path):
    objects, event = read_delphes(
        write_delphes(tmp_path / "a", event={"AlphaQED": range(6)}), {}, ["AlphaQED"]
    )
    assert event["AlphaQED"].tolist() == list(range(6))
    assert objects.jets.pt.tolist() == [[], [20], [22, 21], [], [23], [25, 24]]
    assert ak.all(objects.jets.flavor == 5)
    assert objects.met.pt.tolist() == [20, 21, 22, 23, 24, 25]
    assert objects.fields == ["jets", "muons", "met"]


def test_jets_in_a_branch_of_another_name(tmp_path):
    path = write_delphes(tmp_path / "a", jets="JetPUPPI")
    assert "JetPUPPI" in read_sample(path)[1].warnings[0]
    assert ak.count(read_events(path, collections={"jets": "JetPUPPI"}).objects.jets.pt) == 6
    with pytest.raises(UserError, match="Did you mean 'JetPUPPI'"):
        read_events(path, collections={"jets": "JetPupi"})


def test_cache_tells_collections_apart(tmp_path):
    path = write_delphes(tmp_path / "a")
    assert "wide" not in read_events(path, cache=tmp_path / "cache").objects.fields
    assert "wide" in read_events(path, collections={"wide": "Jet"}, cache=tmp_path / "cache").objects.fields


def test_tag_that_is_never_set(tmp_path):
    assert "never set" in read_sample(write_delphes(tmp_path / "a", btag=0))[1].warnings[-1]
    assert inspect_files(write_delphes(tmp_path / "b", btag=6)).b_tagged_jets == {"bit 1": 6, "bit 2": 6}


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ({"CrossSection": [9, 7, 5, 4, 4, 3], "CrossSectionError": 0.1}, 3.0),
        ({"CrossSection": -1.5881867e-23, "CrossSectionError": -1.5881867e-23}, None),
        ({"CrossSection": 1.0}, None),
        ({"CrossSection": 0.0}, None),
        ({}, None),
    ],
)
def test_delphes_cross_section(tmp_path, event, expected):
    assert read_sample(write_delphes(tmp_path / "a", event=event))[1].cross_section_pb == expected


def test_delphes_copy_counts_once(tmp_path):
    first, second = write_delphes(tmp_path / "a"), write_delphes(tmp_path / "b", seed=1)
    assert len(read_events([first, shutil.copy(first, tmp_path / "copy"), second])) == 12


@pytest.mark.parametrize("share", [0.001, 0.5, 0.99])
def test_delphes_cut_short(tmp_path, share):
    content = write_delphes(tmp_path / "a.root").read_bytes()
    (tmp_path / "a.root").write_bytes(content[: int(share * len(content))])
    with pytest.raises(UserError, match=r"a\.root: the ROOT file is cut short"):
        read_events(tmp_path / "a.root")


def test_first_weight_that_is_not_the_nominal_one(tmp_path):
    true = np.arange(1.0, 7.0)
    first = 10.0 ** -(8 + 2 * true)
    weights = np.c_[first, 1.1 * true, 0.9 * true, true]
    path = write_delphes(tmp_path / "a", event={"Weight": first}, weights=weights)
    with pytest.raises(UserError, match="nominal_weight"):
        read_events(path)
    np.testing.assert_allclose(read_sample(path, nominal_weight="3")[0].weights[:, 0], true / true.sum())


@pytest.fixture
def matched(tmp_path):
    """An MLM run, its true terms, the rows that pass the veto, and their weights in another order."""
    run, truth = reweighted(FULL_BASIS, events=30)
    kept = np.array([row for row in range(30) if row % 3 != 1])
    weights = np.stack([run["weights"], *(run["further"][f"p{place}"] for place in (3, 0, 4, 2, 1))], axis=1)
    return write(tmp_path / "run.lhe", lhe_text(**run, card="1 = ickkw")), truth[kept], weights[kept]


@pytest.mark.parametrize("states_it", [True, False])
def test_veto_is_applied_once_and_rows_do_not_matter(tmp_path, matched, states_it):
    origin, truth, weights = matched
    weights = 7 * weights  # The shower may change their unit.
    event = {"Weight": weights[:, 0]} | ({"CrossSection": truth[:, 0].sum()} if states_it else {})
    path = write_delphes(tmp_path / "a", len(weights), event=event, weights=weights)
    events, record = read_sample(path, coefficients=BOTH, weights_from=origin)
    np.testing.assert_allclose(events.weights, truth, atol=1e-6)
    assert record.matching_efficiency == pytest.approx(truth[:, 0].sum() / read_events(origin).weights.sum())


def test_hepmc_weights_with_other_names_and_units(tmp_path, matched):
    origin, truth, weights = matched
    named = {"Weight": weights[:, 0]} | {f"AUX_{place}": 1e-9 * w for place, w in enumerate(weights.T)}
    path = write_hepmc(tmp_path / "a", dijets(20), weights=named, xsec=[truth[:, 0].sum()] * 20)
    np.testing.assert_allclose(
        read_events(path, coefficients=BOTH, weights_from=origin).weights, truth, atol=1e-6
    )
    with pytest.raises(UserError, match="weights_from"):
        read_events(path, coefficients=BOTH)


def test_weights_that_differ_in_one_event_are_told_apart(tmp_path):
    run, _ = reweighted([(1, 0), (2, 0)])
    nominal = run["weights"]
    run["further"] = {f"p{a - 1}": nominal * (1 + a * (np.arange(12) == 4)) for a in (1, 2)}
    weights = np.c_[nominal, run["further"]["p1"], run["further"]["p0"]]
    path = write_delphes(tmp_path / "a", 12, event={"Weight": nominal}, weights=weights)
    origin = write(tmp_path / "run.lhe", lhe_text(**run))
    np.testing.assert_allclose(
        read_events(path, coefficients=["cA"], weights_from=origin).weights,
        read_events(origin, coefficients=["cA"]).weights,
        atol=1e-6,
    )


def test_wrong_origin_is_refused(tmp_path, matched):
    _, _, weights = matched
    other = write(tmp_path / "other.lhe", lhe_text(**reweighted(FULL_BASIS, seed=5)[0]))
    path = write_delphes(tmp_path / "a", len(weights), event={"Weight": weights[:, 0]}, weights=weights)
    with pytest.raises(UserError, match="not those of the events in 'weights_from'"):
        read_events(path, coefficients=BOTH, weights_from=other)


@pytest.mark.parametrize(("kind", "unit"), [("hepmc2", pyhepmc.Units.GEV), ("hepmc3", pyhepmc.Units.MEV)])
def test_particle_level_objects(tmp_path, capfd, kind, unit):
    particles = [
        (11, 1, 40.0, 0.0, 0.0),
        (22, 1, 10.0, 0.0, 0.05),  # dresses the electron
        (22, 1, 30.0, 2.0, 1.0),
        (12, 1, 25.0, 1.0, -2.0),
        (511, 2, 60.0, -1.0, 3.1),
        (211, 1, 50.0, -1.0, 3.1, 4),
        (-15, 2, 20.0, -1.0, -3.1, 4),
        (-13, 1, 20.0, -1.0, -3.1, 6),  # not prompt, and across the edge of phi
        (521, 2, 90.0, 1.5, -1.0),  # hands its b quark on, so it tags nothing itself
        (511, 2, 1.0, -3.0, 0.0, 8),
        (421, 2, 90.0, 1.5, -1.0, 8),
        (321, 1, 90.0, 1.5, -1.0, 10),
    ]
    only_neutrino = [(14, 1, 5.0, 0.0, 0.0)]
    path = write_hepmc(tmp_path / "a.txt", [only_neutrino, particles, only_neutrino], kind=kind, unit=unit)
    objects = read_events(path).objects
    event = objects[1]
    assert event.electrons.pt.tolist() == pytest.approx([50.0], abs=0.02)
    assert (event.photons.pt.tolist(), len(event.muons)) == (pytest.approx([30.0]), 0)
    assert event.jets.pt.tolist() == pytest.approx([90.0, 70.0, 30.0], abs=0.1)
    assert (event.jets.btag.tolist(), event.jets.flavor.tolist()) == ([0, 1, 0], [4, 5, 0])
    assert (event.met.pt, event.met.phi) == pytest.approx((25.0, -2.0))
    assert ak.num(objects.jets).tolist() == [0, 3, 0]
    assert ak.num(objects.neutrinos).tolist() == [1, 1, 1]
    harder = read_sample(path, truth={"lepton_pt_gev": 60})[0].objects[1]
    assert (len(harder.electrons), len(harder.jets)) == (0, 4)
    assert capfd.readouterr().out == ""


def test_hepmc_takes_the_named_nominal_and_the_last_estimate(tmp_path):
    weights = {"MUR2_MUF1": [0.8, 2.7], "Weight": [1.0, 3.0]}
    plain = write_hepmc(tmp_path / "a", dijets(2), weights=weights, xsec=[20.0, 8.0])
    (tmp_path / "b").write_bytes(gzip.compress(plain.read_bytes().replace(b"\n", b"\r\n")))
    for path in (plain, tmp_path / "b"):
        events = read_events(path)
        np.testing.assert_allclose(events.weights[:, 0], [2.0, 6.0])
        np.testing.assert_allclose(events.variations["renormalisation_scale:up"][:, 0], [0.8, 0.9])


@pytest.mark.parametrize("kind", ["hepmc2", "hepmc3"])
def test_hepmc_cut_short(tmp_path, kind):
    content = write_hepmc(tmp_path / "a", dijets(5), kind=kind).read_text()
    with pytest.raises(UserError, match=r"b\.hepmc: the file is cut short or damaged at event 3,"):
        read_events(write(tmp_path / "b.hepmc", content[: content.index("\nE 2 ") + 150]))


def test_hepmc_event_with_too_few_particles(tmp_path):
    content = write_hepmc(tmp_path / "a", dijets(5)).read_text()
    with pytest.raises(UserError, match="damaged at event 2,"):
        read_events(write(tmp_path / "b", content.replace("\nE 1 1 4", "\nE 1 1 9")))
