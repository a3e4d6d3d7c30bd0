"""From a slim Delphes file to the 18 observables of arXiv:1807.02130, against a hand-written script."""

import operator
import tempfile
import time
import timeit
from collections.abc import Callable, Mapping
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

from benchmarks.measure import Comparison
from benchmarks.peers.by_hand import LEAVES, PAIRS, SYSTEMS, by_hand
from lhcreach.analysis import select
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.config.selection import Selection
from lhcreach.events import read_events
from lhcreach.records.arrays import Floats

EVENTS, FEW = 200_000, 2_000
PEER = "uproot, awkward and vector by hand"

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
_BRANCHES = {
    "Jet": ("jets", LEAVES | {"mass": "Mass", "btag": "BTag", "tautag": "TauTag", "flavor": "Flavor"}),
    "Electron": ("electrons", LEAVES | {"charge": "Charge"}),
    "Muon": ("muons", LEAVES | {"charge": "Charge"}),
    "Photon": ("photons", LEAVES | {"mass": "E"}),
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
        # As in Delphes, a branch "Jet" counts what "Jet.PT" holds.
        types = {f"{name}.": array.type.content for name, array in branches.items()}
        tree = file.mktree("Delphes", types, counter_name=lambda name: name[:-1], field_name=operator.add)
        tree.extend(dict(zip(types, branches.values(), strict=True)))


def ours(path: Path) -> dict[str, Floats]:
    return select(read_events([path], cross_section_pb=1.0), SELECTION, path.parent).observables


def _rate(analyse: Callable[[Path], object], path: Path, count: int) -> float:
    """Events per second of processor time, the best of three."""
    return count / min(timeit.repeat(lambda: analyse(path), timer=time.process_time, number=1, repeat=3))


def assert_same(found: Mapping[str, Floats], expected: Mapping[str, Floats]) -> None:
    """The peers compute in single precision, which costs light pairs of hard objects their mass."""
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-3, atol=0.5 if name[0] == "m" else 1e-5)


def compared(name: str, count: int, folder: Path) -> Comparison:
    write_delphes(path := folder / f"{name}.root", count)
    assert_same(ours(path), by_hand(path))
    return Comparison(name, "events/s", _rate(ours, path, count), _rate(by_hand, path, count), PEER)


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        return [
            compared("observables", EVENTS, Path(folder)),
            compared("observables-small", FEW, Path(folder)),
        ]
