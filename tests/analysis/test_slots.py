import awkward as ak
import numpy as np
import vector
from hypothesis import given, settings
from hypothesis import strategies as st

from lhcreach.analysis.slots import SOFT_GEV, choose_slots, slot_features
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.config.learning import Slots

OBJECTS = synthetic_events(300).objects
SLOTS = choose_slots([OBJECTS], hidden=["partons"])


def changed(field, change):
    objects = OBJECTS
    for name in (name for name in SLOTS if field in OBJECTS[name].fields):
        objects = ak.with_field(objects, change(OBJECTS[name, field]), (name, field))
    return objects


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(-7, 7))
def test_features_do_not_depend_on_a_rotation_about_the_beam(angle):
    turned = slot_features(changed("phi", lambda phi: phi + angle), SLOTS)
    assert np.allclose(turned, slot_features(OBJECTS, SLOTS), atol=0.02)


def test_the_true_flavour_of_a_jet_is_no_feature():
    assert "partons" not in SLOTS and "btag" in SLOTS["jets"].fields
    assert np.array_equal(
        slot_features(changed("flavor", lambda f: 0 * f), SLOTS), slot_features(OBJECTS, SLOTS)
    )


def test_a_pairs_mass_is_that_of_the_summed_momenta_and_zero_without_both():
    masses = SOFT_GEV * np.sqrt(np.expm1(slot_features(OBJECTS, {"jets": Slots(count=2)})[:, -2]))
    both = ak.to_numpy(ak.num(OBJECTS.jets) >= 2)
    jets = vector.zip({key: OBJECTS.jets[key][both] for key in ("pt", "eta", "phi", "mass")})
    assert np.allclose(masses[both], (jets[:, 0] + jets[:, 1]).mass, rtol=2e-3)
    assert not both.all() and not masses[~both].any()


def test_an_events_features_do_not_depend_on_the_other_events():
    assert np.array_equal(slot_features(OBJECTS[7:8], SLOTS), slot_features(OBJECTS, SLOTS)[7:8])
