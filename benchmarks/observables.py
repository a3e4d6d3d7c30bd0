"""From a slim Delphes file to the 18 observables of arXiv:1807.02130, against a hand-written script."""

import tempfile
import time
import timeit
from collections.abc import Callable
from functools import reduce
from operator import add
from pathlib import Path

import awkward as ak
import numpy as np
import uproot
import vector

from benchmarks.measure import Comparison
from lhcreach.analysis import select
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.config.selection import Selection
from lhcreach.events import read_events
from lhcreach.records.arrays import Floats

EVENTS = 200_000
PAIRS = (("l1", "l2"), ("b1", "b2"), ("b1", "l1"), ("b2", "l2"), ("add1", "add2"))
SYSTEMS = (*PAIRS, ("b1", "b2", "add1", "add2"), ("l1", "l2", "b1", "b2", "add1", "add2"))

SELECTION = Selection.model_validate(
    {
        "objects": {
            "leptons": {"from": ["electrons", "muons"], "where": "pt > 20 and abs(eta) < 2.4"},
            "jets": {"from": "jets", "where": "pt > 30 and abs(eta) < 2.5"},
        },
        "cuts": ["count(leptons) == 2", "met.pt > 30", "count(jets) >= 4", "count(jets.btag) >= 2"],
        "reconstruct": "lhcreach.studies.ttbb.reconstruction:assign_b_jets",
        "observables": {
            **{f"dr_{a}_{b}": f"delta_r({a}, {b})" for a, b in PAIRS},
            **{f"m_{'_'.join(names)}": f"({' + '.join(names)}).mass" for names in SYSTEMS},
            **{f"pt_{name}": f"{name}.pt" for name in SYSTEMS[-1]},
        },
    }
)
_LEAVES = {"pt": "PT", "eta": "Eta", "phi": "Phi"}
_BRANCHES = {
    "Jet": ("jets", _LEAVES | {"mass": "Mass", "btag": "BTag", "tautag": "TauTag", "flavor": "Flavor"}),
    "Electron": ("electrons", _LEAVES | {"charge": "Charge"}),
    "Muon": ("muons", _LEAVES | {"charge": "Charge"}),
}


def _stored(values: ak.Array) -> ak.Array:
    return ak.values_astype(values, np.float32) if "float" in str(values.type) else values


def _one_per_event(records: ak.Array) -> ak.Array:
    return ak.unflatten(records, np.ones(len(records), np.int64))


def write_delphes(path: Path, count: int) -> None:
    """Seeded events in the layout of a slim Delphes file, of which about a fifth pass the selection."""
    objects = synthetic_events(3 * count, seed=1).objects
    is_dileptonic = ak.num(objects.electrons) + ak.num(objects.muons) == 2
    objects = objects[is_dileptonic | (np.arange(len(objects)) % 4 == 0)][:count]
    branches = {
        branch: ak.zip({leaf: _stored(objects[name, field]) for field, leaf in leaves.items()})
        for branch, (name, leaves) in _BRANCHES.items()
    }
    branches["MissingET"] = _one_per_event(
        ak.zip({"MET": _stored(objects.met.pt), "Phi": _stored(objects.met.phi)})
    )
    branches["Event"] = _one_per_event(
        ak.zip({"Number": np.arange(count), "Weight": np.ones(count, np.float32)})
    )
    with uproot.recreate(path) as file:
        types = {name: array.type.content for name, array in branches.items()}
        tree = file.mktree("Delphes", types, field_name=lambda outer, inner: f"{outer}.{inner}")
        tree.extend(branches)


def ours(path: Path) -> dict[str, Floats]:
    return select(read_events([path], cross_section_pb=1.0), SELECTION, path.parent).observables


def _momenta(tree: uproot.TTree, branch: str, mass: float | None = None) -> ak.Array:
    fields = {field: tree[f"{branch}.{leaf}"].array() for field, leaf in _LEAVES.items()}
    fields["mass"] = tree[f"{branch}.Mass"].array() if mass is None else ak.full_like(fields["pt"], mass)
    return vector.zip(fields)


def _nearest_and_rest(jets: ak.Array, lepton: ak.Array) -> tuple[ak.Array, ak.Array]:
    is_nearest = ak.local_index(jets) == ak.argmin(jets.deltaR(lepton), axis=1)
    return jets[is_nearest][:, 0], jets[~is_nearest]


def by_hand(path: Path) -> dict[str, Floats]:
    """The same numbers with uproot, awkward and vector, reading only the leaves that they need."""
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


def _rate(analyse: Callable[[Path], object], path: Path) -> float:
    """Events per second of processor time, the best of three."""
    return EVENTS / min(timeit.repeat(lambda: analyse(path), timer=time.process_time, number=1, repeat=3))


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "events.root"
        write_delphes(path, EVENTS)
        expected = by_hand(path)
        for name, values in ours(path).items():
            # The script computes in single precision, which costs light pairs of hard objects their mass.
            np.testing.assert_allclose(
                values, expected[name], rtol=1e-3, atol=0.5 if name[0] == "m" else 1e-5
            )
        rates = _rate(ours, path), _rate(by_hand, path)
    return [Comparison("observables", "events/s", *rates, "uproot, awkward and vector by hand")]
