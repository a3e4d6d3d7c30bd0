from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

from lhcreach.config.simulation import Model
from lhcreach.errors import UserError
from lhcreach.events.ids import event_ids
from lhcreach.events.table import Events
from lhcreach.events.widths import with_changed_widths, with_fixed_widths
from lhcreach.records.terms import as_terms, quadratic_terms
from lhcreach.simulation.amplitudes.matrix_element import ElementRequest, compile_matrix_element
from lhcreach.simulation.model_setup import set_up_model
from lhcreach.simulation.widths import changed_widths
from lhcreach.theory.top import top

TERMS = quadratic_terms(["cHQ3", "ctW"])
VEV_SQUARED = 1e-6 / (np.sqrt(2) * 1.166379e-5)


def squared(amplitudes):
    """(events, terms) from the amplitudes (events, helicities, 3) of the SM and the two coefficients."""
    return as_terms(amplitudes.swapaxes(1, 2) @ amplitudes)


def events_with(weights, tops):
    partons = [
        [{"pdg": 6 * (-1) ** n, "status": 2 if n < count else 1} for n in range(2)]
        for count in np.broadcast_to(tops, len(weights))
    ]
    return Events("parton", event_ids("", len(weights)), ak.Array({"partons": partons}), TERMS, weights)


@pytest.fixture(scope="module")
def decays(workshop):
    directions = {name: {name: 1.0} for name in ("cHQ3", "ctW")}
    ufo = set_up_model(Model(name="top", parameters={"MB": 0}), directions, {}, Path(), workshop)
    return compile_matrix_element(ElementRequest(ufo, top().decays, {}, directions), workshop), ufo


@pytest.mark.toolchain
def test_the_top_width_follows_its_closed_form(decays):
    width = dict(zip(TERMS, changed_widths(*decays)[6], strict=True))
    assert (width["cHQ3"], width["cHQ3*cHQ3"]) == pytest.approx((2 * VEV_SQUARED, VEV_SQUARED**2), rel=1e-9)
    x, dipole = 80.387 / 172.5, np.sqrt(2) * VEV_SQUARED
    narrow_w = np.array([-6 * x * dipole, (2 + x**2) * dipole**2]) / (1 + 2 * x**2)
    assert (width["ctW"], width["ctW*ctW"]) == pytest.approx(narrow_w, rel=0.01)


@pytest.mark.toolchain
def test_chq3_cancels_in_a_branching_ratio(decays):
    tops = np.array([0, 1, 2])
    amplitudes = np.random.default_rng(0).normal(size=(3, 4, 3))
    amplitudes[..., 1] = tops[:, None] * VEV_SQUARED * amplitudes[..., 0]
    stored = events_with(squared(amplitudes).astype(np.float32).astype(float), tops)
    changed = with_changed_widths(stored, changed_widths(*decays))
    assert not changed.weights[:, ["cHQ3" in term for term in TERMS]].any()
    assert changed.weights[:, TERMS.index("ctW")].all()
    np.testing.assert_array_equal(changed.weights[0], stored.weights[0])


@pytest.mark.toolchain
def test_decays_that_miss_a_channel_are_refused(decays):
    element, ufo = decays
    leptonic = tuple(sub for sub in element.subprocesses if abs(sub.flavours[0].outgoing[-1][0]) > 10)
    with pytest.raises(UserError, match="List each of its decays"):
        changed_widths(replace(element, subprocesses=leptonic), ufo)


def test_the_sum_over_both_tops_decays_does_not_change():
    one = np.random.default_rng(1).normal(size=(7, 3))
    width = squared(one[None])[0]
    pairs = one[:, None, :1] * one[None] + one[:, None] * one[None, :, :1] * [0, 1, 1]
    events = events_with(squared(pairs.reshape(-1, 1, 3)), 2)
    total = with_changed_widths(events, {6: width / width[0]}).weights.sum(axis=0)
    np.testing.assert_allclose(total / width[0] ** 2, [1, 0, 0, 0, 0, 0], atol=1e-6)


def test_fixed_widths_restore_the_weights_and_their_variations():
    rng = np.random.default_rng(2)
    events = events_with(squared(rng.normal(size=(6, 4, 3))), [0, 1, 2] * 2)
    events = replace(events, variations={"scale:up": rng.uniform(0.8, 1.2, (6, 6))})
    widths = {6: np.array([1, 0.12, -0.17, 0.004, -0.01, 0.011])}
    changed = with_changed_widths(events, widths)
    varied = with_changed_widths(
        replace(events, weights=events.weights * events.variations["scale:up"]), widths
    )
    np.testing.assert_allclose(changed.weights * changed.variations["scale:up"], varied.weights)
    restored = with_fixed_widths(changed, widths)
    np.testing.assert_allclose(restored.weights, events.weights)
    np.testing.assert_allclose(restored.variations["scale:up"], events.variations["scale:up"])
