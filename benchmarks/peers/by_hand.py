"""The peer of `observables`: the same numbers with uproot, awkward and vector. As a program, it takes a file."""

import sys
from functools import reduce
from operator import add
from pathlib import Path

import awkward as ak
import numpy as np
import uproot
import vector

PAIRS = (("l1", "l2"), ("b1", "b2"), ("b1", "l1"), ("b2", "l2"), ("add1", "add2"))
SYSTEMS = (*PAIRS, ("b1", "b2", "add1", "add2"), ("l1", "l2", "b1", "b2", "add1", "add2"))
LEAVES = {"pt": "PT", "eta": "Eta", "phi": "Phi"}


def _momenta(tree: uproot.TTree, branch: str, mass: float | None = None) -> ak.Array:
    fields = {field: tree[f"{branch}.{leaf}"].array() for field, leaf in LEAVES.items()}
    fields["mass"] = tree[f"{branch}.Mass"].array() if mass is None else ak.full_like(fields["pt"], mass)
    return vector.zip(fields)


def _nearest_and_rest(jets: ak.Array, lepton: ak.Array) -> tuple[ak.Array, ak.Array]:
    is_nearest = ak.local_index(jets) == ak.argmin(jets.deltaR(lepton), axis=1)
    return jets[is_nearest][:, 0], jets[~is_nearest]


def by_hand(path: Path) -> dict[str, np.ndarray]:
    """It reads only the leaves that it needs."""
    with uproot.open(path) as file:
        tree = file["Delphes"]
        leptons = ak.concatenate(
            [_momenta(tree, "Electron", 0.000511), _momenta(tree, "Muon", 0.105658)], axis=1
        )
        jets, btag = _momenta(tree, "Jet"), tree["Jet.BTag"].array()
        met = tree["MissingET.MET"].array()[:, 0]
    leptons = leptons[(leptons.pt > 20) & (abs(leptons.eta) < 2.4)]
    good = (jets.pt > 30) & (abs(jets.eta) < 2.5)
    tags = ak.sum(good & (btag != 0), axis=1)
    passing = (ak.num(leptons) == 2) & (met > 30) & (ak.sum(good, axis=1) >= 4) & (tags >= 2)
    leptons, jets = leptons[passing], jets[passing][good[passing]][:, :4]
    leptons = leptons[ak.argsort(leptons.pt, ascending=False)]
    named = {"l1": leptons[:, 0], "l2": leptons[:, 1]}
    named["b1"], jets = _nearest_and_rest(jets, named["l1"])
    named["b2"], jets = _nearest_and_rest(jets, named["l2"])
    named["add1"], named["add2"] = jets[:, 0], jets[:, 1]
    cartesian = {name: momentum.to_xyzt() for name, momentum in named.items()}
    values = {f"dr_{a}_{b}": named[a].deltaR(named[b]) for a, b in PAIRS}
    for names in SYSTEMS:
        values[f"m_{'_'.join(names)}"] = reduce(add, (cartesian[name] for name in names)).mass
    values |= {f"pt_{name}": named[name].pt for name in SYSTEMS[-1]}
    return {name: ak.to_numpy(value) for name, value in values.items()}


if __name__ == "__main__":
    np.savez(Path(sys.argv[1]).with_suffix(".npz"), **by_hand(Path(sys.argv[1])))
