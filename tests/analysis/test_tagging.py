"""Tagging by weight, against closed forms and direct tagging."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from scipy.stats import binom

from lhcreach.analysis import check, evaluate, select, smear, vary_b_tagging, vary_jet_energy, with_effects
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.analysis.tagging import tag_by_weight
from lhcreach.config.selection import Selection, Smearing, Tagging
from lhcreach.errors import SettingError

EVENTS = synthetic_events(20_000, seed=3)
RATES = {"b": 0.7, "c": 0.15, "light": 0.01, "where": "pt > 0"}
EXACT = Tagging(**RATES, copies_from=(2, 3, 5), thin_below=1e-300)


def with_flavours(*flavours):
    """The same jets in every event, at 100, 200, ... GeV."""
    pt = 100.0 * np.arange(1, len(flavours) + 1)
    columns = {"pt": pt, "eta": 0 * pt, "phi": 0 * pt, "mass": 0 * pt, "flavor": np.array(flavours)}
    jets = ak.Array({name: np.tile(values, len(EVENTS)) for name, values in columns.items()})
    return replace(EVENTS, objects=ak.Array({"jets": ak.unflatten(jets, len(flavours))}))


def rate(text, events):
    return evaluate(text, events) @ events.weights[:, 0]


def test_each_range_gets_its_binomial_probability_exactly():
    copies = tag_by_weight(with_flavours(*[5] * 6), EXACT, 1)
    below = binom.cdf([1, 2, 4, 6], 6, 0.7)
    assert np.array_equal(copies.ids, np.repeat(EVENTS.ids, 4))
    assert np.allclose(copies.weights.reshape(-1, 4) * len(EVENTS), np.diff(below, prepend=0))
    counts = evaluate("count(jets.btag)", copies).reshape(-1, 4)
    assert counts.min(axis=0).tolist() == [0, 2, 3, 5] and counts.max(axis=0).tolist() == [1, 2, 4, 6]


@pytest.mark.parametrize(("change", "copies"), [({}, None), ({"thin_below": 0.3}, None), ({}, 2), ({}, 1)])
def test_every_pattern_of_tags_has_the_product_of_its_efficiencies(change, copies):
    tagging = EXACT.model_copy(update={"b": "pt / 500", "light": 0.1, **change})
    tagged = tag_by_weight(with_flavours(5, 4, 21, -5), tagging, 1, copies)
    tags, weights = ak.to_numpy(tagged.objects.jets.btag), tagged.weights[:, 0]
    efficiencies = np.array([0.2, 0.15, 0.1, 0.8])
    for pattern in product((0, 1), repeat=4):
        found = weights[(tags == pattern).all(axis=1)]
        expected = np.where(pattern, efficiencies, 1 - efficiencies).prod()
        assert found.sum() == pytest.approx(expected, abs=4 * np.linalg.norm(found))
    assert set(tagged.ids) == set(EVENTS.ids) and len(tagged) <= (copies or 4) * len(EVENTS)


@pytest.mark.parametrize("copies", [2, 3, 9])
def test_a_fixed_number_of_copies_shares_each_events_whole_weight(copies):
    tagged = tag_by_weight(EVENTS, EXACT, 1, copies)
    event = np.searchsorted(EVENTS.ids, tagged.ids)
    assert np.allclose(np.bincount(event, tagged.weights[:, 0]), EVENTS.weights[:, 0], rtol=1e-9, atol=0)
    assert np.bincount(event).max() == min(copies, 4)


def test_one_copy_is_direct_tagging_and_more_agree_with_it_at_a_smaller_error():
    one = tag_by_weight(EVENTS, EXACT, 1, copies=1)
    assert np.array_equal(one.ids, EVENTS.ids) and np.allclose(one.weights, EVENTS.weights)
    perfect = Smearing(jets={"stochastic": 0, "constant": 0})
    selection = Selection(cuts=["count(jets[btag and pt > 50]) >= 5"])
    direct, weighted = (
        select(events, selection, Path()).cutflow.steps[-1]
        for events in (smear(replace(EVENTS, level="parton"), perfect, 1), tag_by_weight(EVENTS, EXACT, 1))
    )
    assert weighted.weights[0] == pytest.approx(direct.weights[0], abs=3 * direct.squared_weights**0.5)
    assert weighted.squared_weights < 0.7 * direct.squared_weights


def test_smeared_and_tagged_events_are_not_changed_a_second_time():
    selection = Selection(smearing=Smearing(), tagging=EXACT)
    once = with_effects(replace(EVENTS.take(slice(300)), level="parton"), selection, 1)
    twice = with_effects(once, selection, 2)
    assert len(once) > 300 and np.array_equal(twice.weights, once.weights)
    assert twice.objects.jets.tolist() == once.objects.jets.tolist()


def test_tags_follow_the_id_and_the_seed_and_not_the_chunk():
    whole, part = tag_by_weight(EVENTS, EXACT, 1), tag_by_weight(EVENTS.take(slice(50, 80)), EXACT, 1)
    assert whole.take(np.isin(whole.ids, part.ids)).objects.jets.tolist() == part.objects.jets.tolist()
    other = tag_by_weight(EVENTS.take(slice(50, 80)), EXACT, 2)
    assert other.objects.jets.btag.tolist() != part.objects.jets.btag.tolist()
    assert not len(tag_by_weight(EVENTS.take(slice(0)), EXACT, 1))


def test_the_cut_flow_counts_generated_events_and_not_copies():
    copies = tag_by_weight(with_flavours(*[5] * 4), EXACT, 1)
    first, last = select(copies, Selection(cuts=["count(jets.btag) >= 2"]), Path()).cutflow.steps
    assert first.count == last.count == len(EVENTS)
    assert last.squared_weights == pytest.approx(binom.sf(1, 4, 0.7) ** 2 / len(EVENTS))


@pytest.mark.parametrize("shift", [0.1, -0.1])
def test_a_varied_efficiency_weights_the_same_copies_anew(shift):
    copies = tag_by_weight(
        with_flavours(5, 5, 5, 5), EXACT.model_copy(update={"copies_from": (1, 2, 3, 4)}), 1
    )
    varied = vary_b_tagging(copies, shift)
    assert varied.objects is copies.objects
    for count in range(5):
        expected = binom.pmf(count, 4, 0.7 * (1 + shift))
        assert rate(f"count(jets.btag) == {count}", varied) == pytest.approx(expected)
    mistagged = tag_by_weight(with_flavours(4, 1), EXACT, 1)
    assert np.array_equal(vary_b_tagging(mistagged, shift).weights, mistagged.weights)
    assert rate("count(jets.btag)", vary_jet_energy(copies, shift)) == pytest.approx(2.8)


def test_jets_outside_the_acceptance_are_never_tagged():
    copies = tag_by_weight(EVENTS, Tagging(b=1, c=0, light=0), 1)
    assert rate("count(jets.btag)", copies) == pytest.approx(
        rate("count(jets[flavor == 5 and abs(eta) < 2.5])", EVENTS)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": "pt / 100"}, "between 0 and 1"),
        ({"c": "ptt"}, "Did you mean 'pt'"),
        ({"jets": "met"}, "collection"),
    ],
)
def test_a_mistake_in_the_tagging_is_found_before_any_event_is_made(change, message):
    with pytest.raises(SettingError, match=message) as mistake:
        check(Selection(tagging=RATES | change), Path())
    assert mistake.value.path == ("selection", "tagging", *change)
