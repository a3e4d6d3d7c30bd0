from dataclasses import replace

import awkward as ak
import numpy as np
import pytest

from lhcreach.analysis import evaluate, smear, vary_b_tagging, vary_jet_energy
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.config.selection import Resolution, Smearing

EVENTS = synthetic_events(20_000, seed=7)
PARTONS = replace(EVENTS, level="parton")
IDEAL = {"electron_efficiency": 1, "muon_efficiency": 1, "photon_efficiency": 1, "met_gev": 0}


def total(text, events):
    return evaluate(text, events).sum()


def with_jets(**fields):
    objects = EVENTS.objects
    for name, values in fields.items():
        objects = ak.with_field(objects, values, ("jets", name))
    return replace(EVENTS, objects=objects)


def balance(events):
    names = ("jets", "electrons", "muons", "photons")
    return [
        evaluate(" + ".join([f"met.{p}", *(f"sum({n}.{p})" for n in names)]), events) for p in ("px", "py")
    ]


def test_jet_energy_scales_all_reconstructed_jets_and_conserves_momentum():
    objects = EVENTS.objects
    for name in ("fat", "gen_jets"):
        objects = ak.with_field(objects, objects.jets, name)
    events = replace(EVENTS, objects=objects)
    varied = vary_jet_energy(events, 0.02)
    for text, factor in {
        "jets[0].energy": 1.02,
        "fat[1].mass": 1.02,
        "gen_jets[0].pt": 1,
        "muons[0].pt": 1,
    }.items():
        np.testing.assert_allclose(evaluate(text, varied), factor * evaluate(text, events))
    np.testing.assert_allclose(balance(varied), balance(events), atol=1e-9)


@pytest.mark.parametrize("shift", [-0.1, 0.0, 0.1])
def test_b_tag_efficiency_shifts_for_the_jets_that_can_be_tagged(shift):
    jets = EVENTS.objects.jets
    events = with_jets(btag=jets.btag * (abs(jets.eta) < 1.5) * 3)
    varied = vary_b_tagging(events, shift)
    for bit in (0, 1):
        text = f"count(jets[bit(btag, {bit}) and flavor == 5 and abs(eta) < 1.5])"
        assert total(text, varied) / total(text, events) == pytest.approx(1 + shift, abs=0.006)
    untouched = (jets.flavor != 5) | (abs(jets.eta) > 1.5)
    assert ak.all(varied.objects.jets.btag[untouched] == events.objects.jets.btag[untouched])
    assert ak.all((varied.objects.jets.btag - events.objects.jets.btag) * shift >= 0)


@pytest.mark.parametrize("shift", [-0.1, 0.1])
def test_without_flavour_every_tag_counts_as_true(shift):
    events = with_jets(flavor=0)
    ratio = total("count(jets.btag)", vary_b_tagging(events, shift)) / total("count(jets.btag)", events)
    assert ratio == pytest.approx(1 + shift, abs=0.006)


def test_retagging_follows_the_event_and_not_its_row():
    order = np.random.default_rng(0).permutation(len(EVENTS))
    shuffled = vary_b_tagging(EVENTS.take(order), 0.1)
    assert ak.array_equal(shuffled.objects.jets.btag, vary_b_tagging(EVENTS, 0.1).objects.jets.btag[order])


def test_smearing_has_the_stated_efficiencies():
    smeared = smear(PARTONS, Smearing(), seed=1)
    for name, rate in {"electrons": 0.9, "muons": 0.95, "photons": 0.9}.items():
        assert total(f"count({name})", smeared) / total(f"count({name})", PARTONS) == pytest.approx(
            rate, abs=0.008
        )
    for flavor, rate in {5: 0.7, 4: 0.15, 21: 0.01}.items():
        jets = f"jets[flavor == {flavor}]"
        assert total(f"count({jets}.btag)", smeared) / total(f"count({jets})", smeared) == pytest.approx(
            rate, abs=0.008
        )
    assert ak.all(smeared.objects.jets.pt[:, 1:] <= smeared.objects.jets.pt[:, :-1])


def test_smearing_has_the_stated_resolution_and_conserves_momentum():
    smeared = smear(PARTONS, Smearing(jets=Resolution(stochastic=0.8, constant=0.06), **IDEAL), seed=1)
    before, after = (evaluate("smallest(jets, phi).energy", events) for events in (PARTONS, smeared))
    pulls = (after / before - 1) / np.sqrt(0.8**2 / before + 0.06**2)
    assert (np.nanmean(pulls), np.nanstd(pulls)) == pytest.approx((0, 1), abs=0.025)
    np.testing.assert_allclose(balance(smeared), balance(PARTONS), atol=1e-9)
    noisy = smear(PARTONS, Smearing(**IDEAL | {"met_gev": 12}), seed=1)
    np.testing.assert_allclose(np.cov(np.subtract(balance(noisy), balance(PARTONS))), 144 * np.eye(2), atol=5)


def test_smearing_depends_on_the_id_and_seed_alone():
    events, rows = PARTONS.take(slice(0, 50)), np.array([40, 3, 17])
    expected = smear(events, Smearing(), 1).objects[rows].to_list()
    assert smear(events.take(rows), Smearing(), 1).objects.to_list() == expected
    assert smear(events.take(rows), Smearing(), 2).objects.to_list() != expected
    assert smear(EVENTS, Smearing(), 1) is EVENTS
