from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import vector

from benchmarks import observables as benchmark
from lhcreach.analysis import check, evaluate, select
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.config.selection import Selection
from lhcreach.errors import SettingError

_RNG = np.random.default_rng(0)
EVENTS = replace(
    synthetic_events(2000, seed=5),
    terms=("1", "c", "c*c"),
    weights=_RNG.normal(size=(2000, 3)),
    variations={"scale": _RNG.random((2000, 1))},
)
LEPTONS = {"leptons": {"from": ["electrons", "muons"], "where": "pt > 20"}}
PLUGINS = """
import awkward as ak
import numpy as np
import vector

def dijet(objects):
    jets = vector.Array(objects.jets)
    return {
        "dijet": jets[:, 0] + jets[:, 1],
        "third": ak.firsts(jets[:, 2:]),
        "score": 1 / objects.jets.pt,
        "ratio": ak.to_numpy(objects.jets.pt[:, :2])[:, 1] / ak.to_numpy(objects.met.pt),
    }

def short(objects):
    return {"x": np.zeros(1)}

def nested(objects):
    return {"x": objects.jets.pt[:, :, None]}

def nothing(objects):
    pass

def typo(objects):
    return {"x": objects.jetz}

def fussy(objects):
    raise ValueError("unphysical")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "plug.py").write_text(PLUGINS)
    return folder


def run(events=EVENTS, folder=Path(), **settings):
    return select(events, Selection.model_validate(settings), folder)


def test_merged_leptons_are_sorted_and_keep_their_flavour():
    leptons = run(objects=LEPTONS).events.objects.leptons
    assert ak.all(leptons.pt[:, 1:] <= leptons.pt[:, :-1])
    for name, flavor in (("electrons", 11), ("muons", 13)):
        source = EVENTS.objects[name][EVENTS.objects[name].pt > 20]
        assert leptons[leptons.flavor == flavor][source.fields].to_list() == source.to_list()


def test_overlap_removal_agrees_with_vector():
    jets = run(objects={"jets": {"from": "jets", "away_from": {"muons": 0.8}}}).events.objects.jets
    pairs = ak.cartesian([vector.Array(EVENTS.objects[name]) for name in ("jets", "muons")], nested=True)
    expected = EVENTS.objects.jets[ak.all(pairs["0"].deltaR(pairs["1"]) >= 0.8, axis=2)]
    assert jets.to_list() == expected.to_list() != EVENTS.objects.jets.to_list()


FULL = {
    "objects": LEPTONS,
    "cuts": [{"name": "two leptons", "require": "count(leptons) >= 2"}, "mll > 100"],
    "define": {"z": "leptons[0] + leptons[1]", "pair": "pairs(leptons)[0]"},
    "observables": {"mll": "z.mass", "pt7": {"value": "jets[6].pt", "unit": "GeV"}},
    "final_cuts": ["met.pt > 50"],
    "regions": {"high": "mll > 300", "soft": "not pt7 > 30"},
}


def test_cut_flow_counts_and_keeps_events_intact():
    selected = run(**FULL)
    leptons = run(objects=LEPTONS).events
    two = evaluate("count(leptons)", leptons) >= 2
    heavy = evaluate("sum(leptons[:2]).mass", leptons) > 100
    masks = np.logical_and.accumulate([two | True, two, heavy, evaluate("met.pt", EVENTS) > 50])
    assert [step.name for step in selected.cutflow.steps] == [
        "all events",
        "two leptons",
        "mll > 100",
        "met.pt > 50",
    ]
    for step, mask in zip(selected.cutflow.steps, masks, strict=True):
        assert step.count == mask.sum() > 0
        np.testing.assert_allclose(step.weights, EVENTS.weights[mask].sum(axis=0))
        assert step.squared_weights == pytest.approx((EVENTS.weights[mask, 0] ** 2).sum())
    np.testing.assert_array_equal(selected.events.ids, EVENTS.ids[masks[-1]])
    np.testing.assert_array_equal(selected.events.weights, EVENTS.weights[masks[-1]])
    np.testing.assert_array_equal(selected.events.variations["scale"], EVENTS.variations["scale"][masks[-1]])


def test_observables_regions_and_defined_objects_line_up():
    selected = run(**FULL)
    mll, pt7 = selected.observables.values()
    np.testing.assert_array_equal(np.isnan(pt7), ak.num(selected.events.objects.jets) < 7)
    np.testing.assert_array_equal(selected.regions["soft"], pt7 <= 30)
    np.testing.assert_array_equal(selected.regions["high"], mll > 300)
    np.testing.assert_allclose(evaluate("z.mass / mll", selected), 1)
    np.testing.assert_allclose(evaluate("(pair.first + pair.second).mass", selected), mll)


def test_chunks_add_up_to_the_whole():
    whole = run(**FULL)
    parts = [run(EVENTS.take(rows), **FULL) for rows in (slice(0, 1), slice(1, 1), slice(1, None))]
    for ours, theirs in zip(
        (parts[0].cutflow + parts[1].cutflow + parts[2].cutflow).steps, whole.cutflow.steps, strict=True
    ):
        assert ours.count == theirs.count
        np.testing.assert_allclose(
            [*ours.weights, ours.squared_weights], [*theirs.weights, theirs.squared_weights]
        )
    joined = ak.concatenate([part.events.objects for part in parts])
    assert joined.type == whole.events.objects.type
    assert joined.z.mass.to_list() == pytest.approx(whole.events.objects.z.mass.to_list())


def test_a_tag_that_is_never_set_is_named():
    settings = {"cuts": ["count(jets.btag) > 0", "any(bit(jets.btag, 2))"]}
    (warning,) = run(**settings).warnings
    assert "bit 2 of jets.btag, which is never set in these 2,000 events, and no event passes" in warning
    jets = ak.with_field(EVENTS.objects.jets, 4 * EVENTS.objects.jets.btag, "btag")
    tight = run(replace(EVENTS, objects=ak.with_field(EVENTS.objects, jets, "jets")), **settings)
    assert (
        (run(**settings).cutflow + tight.cutflow).warnings
        == (tight.cutflow + run(**settings).cutflow).warnings
        == ()
    )


DIJET = {
    "reconstruct": "plug.py:dijet",
    "observables": {"m": "dijet.mass", "pt3": "third.pt", "soft": "count(jets[score > 0.02])", "r": "ratio"},
    "final_cuts": ["dijet.pt > 50"],
}


def test_a_plugin_may_return_vectors_options_lists_and_numpy(folder):
    selected = run(folder=folder, cuts=["count(jets) >= 2"], **DIJET)
    texts = ("sum(jets[:2]).mass", "jets[2].pt", "count(jets.pt < 50)", "jets[1].pt / met.pt")
    for values, text in zip(selected.observables.values(), texts, strict=True):
        np.testing.assert_allclose(values, evaluate(text, selected), rtol=1e-8)
    assert len(selected.events) == np.sum(evaluate("(jets[0] + jets[1]).pt", EVENTS) > 50)


def test_a_plugin_need_not_cope_with_a_chunk_where_nothing_passes(folder):
    lonely = EVENTS.take(evaluate("count(jets)", EVENTS) < 2)
    selected = run(lonely, folder, cuts=["count(jets) >= 2"], **DIJET)
    assert selected.observables["m"].shape == evaluate("dijet.mass", selected).shape == (0,)


@pytest.mark.parametrize(
    ("settings", "start", "words"),
    [
        ({"cuts": ["met.pt > 1", "any(jets.ptt > 1)"]}, "cuts[1]", "Did you mean 'jets.pt'?"),
        ({"cuts": ["count(jets)"]}, "cuts[0]", "needs a condition"),
        ({"cuts": ["met.pt < 0"], "regions": {"a": "x > 1"}}, "regions.a", "'x' is not defined"),
        ({"objects": {"a": {"from": "muon"}}}, "objects.a.from", "Did you mean 'muons'?"),
        ({"objects": {"a": {"from": "jets", "where": "charge > 0"}}}, "objects.a.where", "not a field"),
        ({"objects": {"a": {"from": "jets", "away_from": {"b": 1}}}}, "objects.a.away_from.b", "not defined"),
        ({"observables": {"met": "met.pt"}}, "observables.met", "'met_pt'"),
        ({"observables": {"pt": "jets.pt"}}, "observables.pt", "Choose one"),
        ({"define": {"a": "b", "b": "1"}}, "define.a", "'b' is not defined"),
        ({**DIJET, "cuts": ["dijet.pt > 1"]}, "cuts[0]", "belongs in 'final_cuts'"),
        ({**DIJET, "cuts": ["m > 1"]}, "cuts[0]", "belongs in 'final_cuts'"),
        ({**DIJET, "cuts": ["count(jets) > 2"], "define": {"a": "dijet.mas"}}, "define.a", "'dijet.mass'?"),
        ({"reconstruct": "plug.py:dijt"}, "reconstruct", "Did you mean 'dijet'?"),
        ({"reconstruct": benchmark.SELECTION.reconstruct}, "reconstruct", "'leptons' is not defined"),
        ({"reconstruct": "plug.py:short"}, "reconstruct", "1 entries for 500 events"),
        ({"reconstruct": "plug.py:nested"}, "reconstruct", "one list"),
        ({"reconstruct": "plug.py:nothing"}, "reconstruct", "Return a dict"),
        ({"reconstruct": "plug.py:typo"}, "reconstruct", "(plug.py, line 25)"),
        ({"reconstruct": "plug.py:fussy", "final_cuts": ["x >"]}, "final_cuts[0]", "not an expression"),
    ],
)
def test_check_finds_mistakes_without_events(folder, settings, start, words):
    with pytest.raises(SettingError) as caught:
        check(Selection.model_validate(settings), folder)
    assert str(caught.value).startswith(f"selection.{start}: ") and words in str(caught.value)


def test_what_only_real_events_can_tell_waits_for_them(folder):
    assert check(Selection(reconstruct="plug.py:fussy"), folder) is None
    with pytest.raises(SettingError, match="ValueError: unphysical"):
        run(folder=folder, reconstruct="plug.py:fussy")
    selection = Selection(
        cuts=["any(fat.tau2 / fat.tau1 < 0.4)", "count(fat[is_top]) > 0", "puppi_met.pt > 9"]
    )
    assert len(check(selection, folder, ["fat", "puppi_met"]).cutflow.steps) == 4
    events = replace(EVENTS, objects=ak.with_field(EVENTS.objects, EVENTS.objects.jets, "fat"))
    with pytest.raises(SettingError, match=r"cuts\[0\]: 'fat.tau2' is not a field"):
        select(events, selection, folder)


def test_the_ttbb_observables_from_a_file_agree_with_awkward_and_vector(tmp_path):
    benchmark.write_delphes(tmp_path / "events.root", 2000)
    ours, theirs = benchmark.ours(tmp_path / "events.root"), benchmark.by_hand(tmp_path / "events.root")
    assert len(ours) == 18 and len(ours["pt_b1"]) > 400
    for name, values in ours.items():
        np.testing.assert_allclose(values, theirs[name], rtol=2e-3)


def test_the_ttbb_assignment_uses_each_leading_jet_once_and_survives_too_few():
    selected = select(EVENTS, benchmark.SELECTION.model_copy(update={"cuts": ()}), Path())
    pts = np.array([selected.observables[f"pt_{name}"] for name in ("b1", "b2", "add1", "add2")])
    complete = evaluate("count(jets) >= 4 and count(leptons) >= 2", selected) == 1
    np.testing.assert_array_equal(np.isfinite(pts).all(axis=0), complete)
    leading = selected.events.objects.jets.pt[complete, :4]
    np.testing.assert_array_equal(-np.sort(-pts[:, complete].T), leading.to_list())


def test_a_collection_gains_fields_that_its_condition_and_later_expressions_use():
    light = {"from": "jets", "fields": {"rho": "mass / pt", "twice": "2 * rho"}, "where": "twice < 0.2"}
    selection = Selection(objects={"light": light}, observables={"rho": "sum(light.rho)"})
    jets = (events := synthetic_events(200)).objects.jets
    expected = ak.sum((jets.mass / jets.pt)[jets.mass / jets.pt < 0.1], axis=1)
    assert np.allclose(select(events, selection, Path()).observables["rho"], expected)
    with pytest.raises(SettingError, match="a field already"):
        check(Selection(objects={"light": {"from": "jets", "fields": {"px": "pt"}}}), Path())


def test_pairs_keep_their_members_when_they_gain_a_field():
    pairs = {"from": "pairs(jets)", "fields": {"gap": "abs(mass - 80)"}, "where": "second.pt > 60"}
    selected = run(objects={"w": pairs}, observables={"pt": "sum(w.first.pt)"})
    first, second = ak.unzip(ak.combinations(EVENTS.objects.jets.pt, 2))
    np.testing.assert_allclose(selected.observables["pt"], ak.sum(first[second > 60], axis=1))
    np.testing.assert_allclose(ak.sum(selected.events.objects.w.first.pt, axis=1), selected.observables["pt"])
