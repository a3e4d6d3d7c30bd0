"""From the particles of a generator's record to the collections of the event table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.records.arrays import Floats, Ints, Mask

NEUTRINOS = (12, 14, 16)
# Gravitons, the dark matter codes, and the usual lightest supersymmetric and Kaluza-Klein particles.
INVISIBLE = (*NEUTRINOS, 18, 39, 51, 52, 53, 1000012, 1000014, 1000016, 1000022, 1000039, 5000039, 5100022)
Columns = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Particles:
    """The particles of many events, in the order of the events."""

    events: int
    event: Ints
    """(particles,): the row of each particle's event."""
    pdg: NDArray[np.int32]
    momenta: Floats
    """(particles, 5): px, py, pz, energy, mass."""

    def where(self, chosen: Mask) -> Self:
        """The chosen particles of the same events."""
        return type(self)(self.events, self.event[chosen], self.pdg[chosen], self.momenta[chosen])

    def are(self, codes: Collection[int]) -> Mask:
        """Which are one of these particles, or its antiparticle."""
        return np.isin(np.abs(self.pdg), list(codes))

    def directions(self) -> tuple[Floats, Floats, Floats]:
        """pT, eta and phi. Along the beam, eta is large but finite."""
        px, py, pz = self.momenta.T[:3]
        pt = np.hypot(px, py)
        return pt, np.arcsinh(pz / np.maximum(pt, 1e-30)), np.arctan2(py, px)


def jagged(columns: Columns, event: Ints, events: int) -> ak.Array:
    """A list of records per event, from flat columns and the ascending row of each record's event."""
    return ak.unflatten(ak.Array(dict(columns)), np.bincount(event, minlength=events))


def records(collections: Mapping[str, ak.Array], events: int) -> ak.Array:
    """One record per event, even where there is no collection."""
    layouts = [objects.layout for objects in collections.values()]
    return ak.Array(ak.contents.RecordArray(layouts, list(collections), length=events))


def by_pt(objects: ak.Array) -> ak.Array:
    """Each event's objects in order of falling pT."""
    return ak.to_packed(objects[ak.argsort(objects["pt"], ascending=False)])


def collection(particles: Particles, **fields: NDArray[Any]) -> ak.Array:
    """The particles as pT-ordered objects, with further fields."""
    pt, eta, phi = particles.directions()
    columns = {"pt": pt, "eta": eta, "phi": phi, "mass": particles.momenta[:, 4].copy(), **fields}
    return by_pt(jagged(columns, particles.event, particles.events))


def leptons(particles: Particles, code: int) -> ak.Array:
    """The charged leptons of one flavour."""
    chosen = particles.where(particles.are([code]))
    return collection(chosen, charge=-np.sign(chosen.pdg))


def missing_momentum(invisible: Particles) -> ak.Array:
    """The summed transverse momentum of the invisible particles of each event."""
    px, py = (np.bincount(invisible.event, invisible.momenta[:, axis], invisible.events) for axis in (0, 1))
    return ak.Array({"pt": np.hypot(px, py), "phi": np.arctan2(py, px)})


def parton_collections(outgoing: Particles, invisible: Collection[int]) -> dict[str, ak.Array]:
    """Each outgoing particle of the hard process in exactly one collection."""
    quarks_and_gluons = (1, 2, 3, 4, 5, 21)
    jets = outgoing.where(outgoing.are(quarks_and_gluons))
    others = outgoing.where(~outgoing.are([*quarks_and_gluons, 11, 13, 22, *invisible]))
    btag = jets.are([5]).astype(np.int32)
    return {
        "jets": collection(jets, btag=btag, tautag=np.zeros_like(btag), flavor=np.abs(jets.pdg)),
        "electrons": leptons(outgoing, 11),
        "muons": leptons(outgoing, 13),
        "photons": collection(outgoing.where(outgoing.are([22]))),
        "met": missing_momentum(outgoing.where(outgoing.are(invisible))),
        "particles": collection(others, pdg=others.pdg),
    }


def hard_process(partons: ak.Array) -> dict[str, ak.Array]:
    """The parton-level collections again, from the record that showered events keep."""
    outgoing = partons[partons["status"] == 1]
    flat, counts = ak.flatten(outgoing), ak.to_numpy(ak.num(outgoing))
    momenta = np.column_stack([ak.to_numpy(flat[name]) for name in ("px", "py", "pz", "energy")]).astype(
        float
    )
    mass = np.sqrt(np.maximum(momenta[:, 3] ** 2 - (momenta[:, :3] ** 2).sum(axis=1), 0))
    event = np.repeat(np.arange(len(counts)), counts)
    return parton_collections(
        Particles(len(counts), event, ak.to_numpy(flat["pdg"]), np.c_[momenta, mass]), INVISIBLE
    )
