"""An event as the heterogeneous graph of arXiv:2505.07769, table 3 and section IV.1."""

from itertools import combinations

import awkward as ak
import numpy as np

from lhcreach import Graphs, derive, nearest_neighbours

SHARED = ("mass", "pt", "eta", "phi")
JET = {"mean_sq_delta_r": "jets.mean_sq_delta_r", "btag": "jets.btag != 0", "ptd": "jets.ptd"}
FAT_JET = {
    field: f"fatjets.{field}"
    for field in ("girth", "energy", "px", "py", "pz", "tau1", "tau2", "tau3", "tau4")
}


def _with_ratios(fatjets: dict[str, ak.Array]) -> dict[str, ak.Array]:
    """A ratio is missing where the fat jet has too few constituents for it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = combinations("1234", 2)
        return fatjets | {f"tau{i}{j}": fatjets[f"tau{i}"] / fatjets[f"tau{j}"] for j, i in pairs}


def event_graph(objects: ak.Array, neighbours: int = 4, jets: int = 12, fatjets: int = 4) -> Graphs:
    """Of the leading ``jets`` and ``fatjets``. Each has a node of shared attributes and an auxiliary one.

    A network of five layers, as the paper's, passes messages twice between the ``neighbours``.
    """
    leading = ak.zip({"jets": objects.jets[:, :jets], "fatjets": objects.fatjets[:, :fatjets]}, depth_limit=1)
    shared = ak.zip(
        {field: ak.concatenate([leading.jets[field], leading.fatjets[field]], axis=1) for field in SHARED}
    )
    nodes = {
        "jet": ak.zip(derive(leading, JET)),
        "fatjet": ak.zip(_with_ratios(derive(leading, FAT_JET))),
        "shared": shared,
        "global": ak.zip({"ht": objects.ht, "met": objects.met.pt}),
        "cls": 1,
    }
    auxiliary = ak.local_index(shared)
    rounds = [
        [("shared", "shared")],
        [ak.zip({"source": auxiliary + ak.num(shared), "target": auxiliary})],
        [
            nearest_neighbours(shared, neighbours),
            *(pair for kind in ("jet", "fatjet") for pair in ((kind, "global"), ("global", kind))),
        ],
        [(kind, "cls") for kind in nodes],
    ]
    return Graphs(nodes, rounds=rounds, repeated=2, readout="cls")
