"""An event as a graph that follows the decay chain."""

import awkward as ak
import numpy as np

from lhcreach import Graphs, derive

FEATURES = ("pt", "eta", "phi", "energy", "mass")
TYPES = ("lepton", "missing pT", "jet", "b jet", "W", "top")
CHAIN = {
    "met": "missing pT",
    "leptons[0]": "lepton",
    "w_lep": "W",
    "t_lep": "top",
    "w_had": "W",
    "t_had": "top",
}
"""The first nodes of every graph, with their types. The jets follow."""
CHAIN_EDGES = ((0, 2), (1, 2), (2, 3), (4, 5), (3, 5))
PARENTS = np.array([-1, 4, 5, 3])
"""The node that a jet of each role comes from."""
NEAR = 0.8
POLES = {"W": (80.4, 2.1), "top": (172.5, 1.4)}
"""Mass and width. Contact terms act off the pole, which the mass alone hardly shows among those of other nodes."""


def _nodes(objects: ak.Array) -> ak.Array:
    transverse = {"met.eta": "0 * met.pt", "met.energy": "met.pt", "met.mass": "0 * met.pt"}
    parts = []
    for name, kind in CHAIN.items():
        texts = {feature: transverse.get(f"{name}.{feature}", f"{name}.{feature}") for feature in FEATURES}
        columns = {key: ak.to_numpy(ak.fill_none(x, np.nan)) for key, x in derive(objects, texts).items()}
        mass, width = POLES.get(kind, (0, np.inf))
        columns["off_shell"] = np.arcsinh((columns["mass"] - mass) / width)
        parts.append(ak.unflatten(ak.Array({**columns, "type": np.full(len(objects), TYPES.index(kind))}), 1))
    jets = derive(objects, {feature: f"assigned.{feature}" for feature in FEATURES})
    parts.append(
        ak.zip({**jets, "off_shell": 0.0, "type": TYPES.index("jet") + (objects.assigned.btag != 0)})
    )
    return ak.concatenate(parts, axis=1)


def decay_chain(objects: ak.Array) -> Graphs:
    """Edges run both ways. A jet outside the chain is joined to every node near it but the missing momentum."""
    nodes = _nodes(objects)
    features, pairs, real = Graphs(nodes).padded()
    joined = np.zeros_like(pairs)
    joined[:, *np.transpose(CHAIN_EDGES)] = True
    event, jet = np.nonzero(real[:, len(CHAIN) :])
    jet, parent = jet + len(CHAIN), PARENTS[ak.to_numpy(ak.flatten(objects.assigned.role))]
    joined[event[parent >= 0], jet[parent >= 0], parent[parent >= 0]] = True
    event, jet = event[parent < 0], jet[parent < 0]
    eta, phi = (features[event, 1:, n] - features[event, jet, n, None] for n in (1, 2))
    joined[event, jet, 1:] = np.hypot(eta, (phi + np.pi) % (2 * np.pi) - np.pi) < NEAR
    event, target, source = np.nonzero((joined | joined.swapaxes(1, 2)) & pairs)
    edges = ak.Array({"source": source, "target": target})
    return Graphs(nodes, ak.unflatten(edges, np.bincount(event, minlength=len(objects))))
