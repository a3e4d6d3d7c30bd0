"""Made-up events with every standard collection, for trying out a selection. They follow no physics."""

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.events.ids import event_ids
from lhcreach.events.table import Events
from lhcreach.records.terms import CONSTANT

_HARD_PROCESS = {
    "pdg": [21, 21, 6, -6, 24, 5, -24, -5, -11, 12, 13, -14],
    "status": [-1, -1, 2, 2, 2, 1, 2, 1, 1, 1, 1, 1],
    "mother": [-1, -1, 0, 0, 2, 2, 3, 3, 4, 4, 6, 6],
}


def synthetic_events(count: int, seed: int = 0) -> Events:
    """Events with 6 jets, an electron, a muon and a photon on average, and 1 pb in all."""
    rng = np.random.default_rng(seed)
    objects = {
        "jets": _jets(rng, rng.poisson(6, count)),
        "electrons": _leptons(rng, rng.poisson(1, count), 0.000511),
        "muons": _leptons(rng, rng.poisson(1, count), 0.105658),
        "photons": _particles(rng, rng.poisson(1, count), 0.0),
        "particles": _other_particles(rng, rng.poisson(2, count)),
        "met": ak.Array({"pt": rng.gamma(2, 50, count), "phi": rng.uniform(-np.pi, np.pi, count)}),
        "partons": _partons(rng, count),
        "scale": np.full(count, 173.0),
        "alpha_s": np.full(count, 0.108),
    }
    weights = np.full((count, 1), 1 / max(count, 1))
    return Events("detector", event_ids(f"synthetic {seed}", count), ak.Array(objects), (CONSTANT,), weights)


def _particles(rng: np.random.Generator, counts: NDArray[np.int64], mass: float) -> ak.Array:
    size = int(counts.sum())
    pt = 15 + rng.exponential(90, size)
    columns = {
        "pt": pt[np.lexsort((-pt, np.repeat(np.arange(len(counts)), counts)))],
        "eta": rng.normal(0, 1.3, size),
        "phi": rng.uniform(-np.pi, np.pi, size),
        "mass": np.full(size, mass),
    }
    return ak.unflatten(ak.Array(columns), counts)


def _leptons(rng: np.random.Generator, counts: NDArray[np.int64], mass: float) -> ak.Array:
    charge = rng.choice(np.array([-1, 1], np.int32), counts.sum())
    return ak.with_field(_particles(rng, counts, mass), ak.unflatten(charge, counts), "charge")


def _other_particles(rng: np.random.Generator, counts: NDArray[np.int64]) -> ak.Array:
    pdg = rng.choice(np.array([6, -6, 15, -15, 23, 24, -24, 25], np.int32), counts.sum())
    return ak.with_field(_particles(rng, counts, 100.0), ak.unflatten(pdg, counts), "pdg")


def _jets(rng: np.random.Generator, counts: NDArray[np.int64]) -> ak.Array:
    flavor = rng.choice(np.array([5, 5, 5, 4, 1, 21], np.int32), counts.sum())
    btag = rng.random(len(flavor)) < np.where(flavor == 5, 0.7, 0.02)
    jets = _particles(rng, counts, 8.0)
    for name, column in {"btag": btag, "tautag": rng.random(len(flavor)) < 0.02, "flavor": flavor}.items():
        jets[name] = ak.unflatten(column.astype(np.int32), counts)
    return jets


def _partons(rng: np.random.Generator, count: int) -> ak.Array:
    size = len(_HARD_PROCESS["pdg"])
    px, py, pz = rng.normal(0, 100, (3, count * size))
    columns = {"px": px, "py": py, "pz": pz, "energy": np.sqrt(px**2 + py**2 + pz**2)}
    columns |= {name: np.tile(np.array(values, np.int32), count) for name, values in _HARD_PROCESS.items()}
    return ak.unflatten(ak.Array(columns), np.full(count, size))
