"""The top quarks of arXiv:1610.04191: the assignment of jets that best matches the W and top masses."""

import awkward as ak
import numpy as np

from lhcreach.analysis import derive
from lhcreach.records.arrays import Floats

W_MASS, TOP_MASS = 80.4, 172.5
ROLES = (1, 1, 2, 3)
"""The hadronic W's two jets, the hadronic top's b jet and the leptonic top's. Any other jet has 0."""


def _momenta(objects: ak.Array, name: str) -> Floats:
    """(objects of all events, 4)."""
    parts = derive(objects, {axis: f"{name}.{axis}" for axis in ("energy", "px", "py", "pz")})
    return np.column_stack([ak.to_numpy(ak.flatten(part, axis=None)) for part in parts.values()])


def _mass(momenta: Floats) -> Floats:
    return np.asarray(np.sqrt(np.maximum(momenta**2 @ [1, -1, -1, -1], 0)))


def assign_jets(objects: ak.Array) -> dict[str, ak.Array]:
    """The jets again, each with its ``role``. A b jet may come from the W."""
    counts = ak.to_numpy(ak.num(objects.jets))
    rows = ak.unflatten(np.arange(counts.sum()), counts)
    tagged = rows[objects.jets.btag != 0]
    choices = ak.cartesian([ak.combinations(rows, 2), tagged, tagged])
    pair, hadronic, leptonic = ak.unzip(ak.flatten(choices))
    chosen = np.column_stack([ak.to_numpy(index) for index in (*ak.unzip(pair), hadronic, leptonic)])
    jets, per_event = _momenta(objects, "jets")[chosen], ak.to_numpy(ak.num(choices))
    w_lep = np.repeat(_momenta(objects, "sum(merge(leptons, neutrinos))"), per_event, axis=0)
    mismatch = (
        (_mass(jets[:, :2].sum(axis=1)) - W_MASS) ** 2
        + (_mass(jets[:, :3].sum(axis=1)) - TOP_MASS) ** 2
        + (_mass(w_lep + jets[:, 3]) - TOP_MASS) ** 2
    )
    mismatch[(np.diff(np.sort(chosen), axis=1) == 0).any(axis=1)] = np.inf
    best = ak.to_numpy(ak.argmin(ak.unflatten(mismatch, per_event), axis=1, mask_identity=False))
    roles = np.zeros(counts.sum(), np.int32)
    roles[chosen[per_event.cumsum() - per_event + best]] = ROLES
    return {"assigned": ak.with_field(objects.jets, ak.unflatten(roles, counts), "role")}
