"""A rough detector for parton- and particle-level events."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from lhcreach.analysis.changing import draw, following, jet_collections, scaled, stored_objects, with_columns
from lhcreach.analysis.choosing import by_pt, keep
from lhcreach.analysis.conversion import with_values
from lhcreach.analysis.kinematics import number
from lhcreach.analysis.values import Numbers, Objects
from lhcreach.config.selection import Resolution, Smearing
from lhcreach.events.ids import uniform
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ids


def smear(events: Events, config: Smearing, seed: int) -> Events:
    """Momenta smeared, leptons and photons lost, and jets tagged. The result is at detector level, and stays so.

    What happens to an event depends on its id and the seed alone. A lost particle is still in the balance
    of the missing momentum, as one that fails identification would be.
    """
    if events.level == "detector":
        return events
    objects = stored_objects(events)
    jets = jet_collections(objects)
    others = {
        "electrons": (config.electrons, config.electron_efficiency),
        "muons": (config.muons, config.muon_efficiency),
        "photons": (config.photons, config.photon_efficiency),
    }
    resolutions = dict.fromkeys(jets, config.jets) | {
        name: others[name][0] for name in others if name in objects
    }
    factors = {name: _factors(objects[name], one, events.ids, seed) for name, one in resolutions.items()}
    changed = {name: scaled(objects[name], factor) for name, factor in factors.items()}
    for name, smeared in changed.items():
        seen = (
            _tagged(smeared, config, events.ids, seed)
            if name in jets
            else _found(smeared, others[name][1], events.ids, seed)
        )
        changed[name] = by_pt(seen)
    if "met" in objects:
        noise = np.array([ndtri(uniform(events.ids, f"met noise {axis} {seed}")) for axis in "xy"])
        balanced = [(objects[name], factors[name]) for name in ("jets", *others) if name in factors]
        changed["met"] = following(objects["met"], balanced, config.met_gev * noise)
    return replace(events, level="detector", objects=with_values(events.objects, changed))


def _factors(objects: Objects, resolution: Resolution, ids: Ids, seed: int) -> Floats:
    """Log-normal, so never negative, with a mean of 1 and the resolution as standard deviation."""
    energy = np.maximum(number(objects, "energy").data, 1.0)
    variance = np.log1p(resolution.stochastic**2 / energy + resolution.constant**2)
    normal = ndtri(draw(ids, objects, f"resolution {seed}"))
    return np.asarray(np.exp(np.sqrt(variance) * normal - variance / 2))


def _found(objects: Objects, efficiency: float, ids: Ids, seed: int) -> Objects:
    found = draw(ids, objects, f"efficiency {seed}") < efficiency
    return keep(objects, Numbers(found.astype(np.float64), objects.rows, is_condition=True))


def _tagged(jets: Objects, config: Smearing, ids: Ids, seed: int) -> Objects:
    if "flavor" not in jets.columns:
        return jets
    flavor = np.abs(number(jets, "flavor").data)
    rates = np.select(
        [flavor == 5, flavor == 4], [config.b_tag_efficiency, config.charm_mistag], config.light_mistag
    )
    return with_columns(jets, {"btag": (draw(ids, jets, f"b tag {seed}") < rates).astype(np.int32)})
