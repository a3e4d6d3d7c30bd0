"""Events with one systematic effect shifted, to go through the selection again."""

from dataclasses import replace

import numpy as np

from lhcreach.analysis.changing import (
    draw,
    following,
    jet_collections,
    scaled,
    stored,
    stored_objects,
    with_columns,
)
from lhcreach.analysis.conversion import with_values
from lhcreach.analysis.tagging import EFFICIENCY, efficiency_factors
from lhcreach.analysis.values import Objects
from lhcreach.errors import UserError
from lhcreach.events.table import Events
from lhcreach.records.arrays import Ids, Ints

_PT_EDGES = (20.0, 30.0, 50.0, 100.0, 200.0, 400.0, 800.0)
_ETA_EDGES = (1.5, 2.5, 4.0)


def vary_jet_energy(events: Events, shift: float) -> Events:
    """Every kind of jet scaled by ``1 + shift``.

    The missing momentum follows ``jets`` alone, since fat jets hold the same particles again.
    """
    objects = stored_objects(events)
    changed = {name: scaled(jets, 1 + shift) for name, jets in jet_collections(objects).items()}
    if "met" in objects and "jets" in changed:
        changed["met"] = following(objects["met"], [(objects["jets"], 1 + shift)])
    return replace(events, objects=with_values(events.objects, changed))


def vary_b_tagging(events: Events, shift: float) -> Events:
    """True b jets tagged anew, so that each bit's efficiency is ``1 + shift`` times what it is here.

    The efficiency is counted in these events, in cells of pT and |eta|, and stops at 1. Where no jet of a
    collection has a known flavour, every tag counts as a true one, and any jet may gain one.
    Events that were tagged by weight keep their tags, and are weighted anew.
    """
    if not -1 <= shift <= 1:
        raise UserError(
            f"A relative shift of the b-tag efficiency lies between -1 and 1, and {shift} does not."
        )
    tagged = {
        name: jets for name, jets in jet_collections(stored_objects(events)).items() if "btag" in jets.columns
    }
    for jets in tagged.values():
        if EFFICIENCY in jets.columns:
            return events.scaled(efficiency_factors(jets, shift))
    changed = {name: _retagged(jets, events.ids, shift) for name, jets in tagged.items()}
    return replace(events, objects=with_values(events.objects, changed))


def _retagged(jets: Objects, ids: Ids, shift: float) -> Objects:
    masks = stored(jets, "btag").astype(np.int32)
    flavor = stored(jets, "flavor") if "flavor" in jets.columns else np.zeros_like(masks)
    is_b = np.abs(flavor) == 5 if flavor.any() else np.ones(len(masks), bool)
    chance = draw(ids, jets, "b-tag variation")
    cells = _cells(jets)
    for position in range(int(masks.max(initial=0)).bit_length()):
        is_set = (masks >> position & 1).astype(bool)
        tagged, untagged = is_b & is_set, is_b & ~is_set
        if shift < 0:
            flips = tagged & (chance < -shift)
        else:
            gained, candidates = shift * np.bincount(cells, tagged), np.bincount(cells, untagged)
            flips = untagged & (chance * candidates[cells] < gained[cells])
        masks[flips] ^= 1 << position
    return with_columns(jets, {"btag": masks})


def _cells(jets: Objects) -> Ints:
    """One efficiency for all would spend new tags on soft and forward jets, which selections drop."""
    pt_cell = np.searchsorted(_PT_EDGES, stored(jets, "pt"))
    eta_cell = np.searchsorted(_ETA_EDGES, np.abs(stored(jets, "eta")))
    return np.asarray(pt_cell * (len(_ETA_EDGES) + 1) + eta_cell)
