"""Particle-level objects from a generator's event record, as Rivet and unfolded measurements define them."""

from typing import NamedTuple

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.config.simulation import Truth
from lhcreach.events.particles import (
    INVISIBLE,
    NEUTRINOS,
    Particles,
    collection,
    jagged,
    leptons,
    missing_momentum,
    records,
)
from lhcreach.records.arrays import Floats, Ints, Mask

BATCH = 500
"""Events to hand over at once. FastJet holds every step of their clustering in memory."""
STABLE, DECAYED = 1, 2
LARGEST_ETA = 6.0
DRESSING_RADIUS = 0.1
MIN_PHOTON_PT = 10.0
MIN_JET_PT = 10.0
GHOST = 1e-20
"""The factor on a hadron's momentum, so that it joins a jet without changing it."""


class Record(NamedTuple):
    """The particles of many events, with their history."""

    particles: Particles
    status: NDArray[np.int32]
    """HepMC's codes."""
    mother: Ints
    """The row of each particle's first mother, or -1."""


def particle_objects(record: Record, truth: Truth) -> ak.Array:
    """Dressed prompt leptons, prompt photons and neutrinos, anti-kT jets, and the missing momentum."""
    particles, stable = record.particles, record.status == STABLE
    (pt, eta, _), invisible = particles.directions(), stable & particles.are(INVISIBLE)
    seen = stable & (pt > 0) & (np.abs(eta) < LARGEST_ETA)
    quark = heaviest_quark(particles.pdg) * (record.status == DECAYED)
    prompt = _prompt(seen & (invisible | particles.are([11, 13, 22])), record.mother, quark > 0)
    dressed, in_lepton = _dressed(particles, prompt & ~invisible, pt, truth)
    in_jets = seen & ~in_lepton & ~(prompt & (invisible | particles.are([13])))
    photons = prompt & ~in_lepton & particles.are([22]) & (pt > MIN_PHOTON_PT)
    objects = {
        "jets": _jets(particles, in_jets, _tags(quark, record.mother) * (pt > 0), truth.jet_radius),
        "electrons": leptons(dressed, 11),
        "muons": leptons(dressed, 13),
        "photons": collection(particles.where(photons)),
        "neutrinos": collection(particles.where(prompt & particles.are(NEUTRINOS))),
        "met": missing_momentum(particles.where(invisible)),
    }
    return records(objects, particles.events)


def heaviest_quark(pdg: NDArray[np.int32]) -> NDArray[np.int32]:
    """Of each hadron, and 0 for any other particle.

    >>> heaviest_quark(np.array([-521, 4122, 211, 130, 9010221, 5, 5101, 1000022])).tolist()
    [5, 4, 2, 3, 2, 0, 0, 0]
    """
    first, second, third = (np.abs(pdg) // place % 10 for place in (1000, 100, 10))
    return np.asarray(np.maximum(np.maximum(first, second), third) * ((second > 0) & (third > 0)))


def _prompt(asked: Mask, mother: Ints, is_decayed_hadron: Mask) -> Mask:
    """Those of the asked particles that descend from no hadron."""
    prompt, rows, visited = asked.copy(), np.flatnonzero(asked), 0
    ancestor = mother[rows]
    while len(rows) and (visited := visited + 1) <= len(mother):  # Some generators' records hold loops.
        rows, ancestor = rows[ancestor >= 0], ancestor[ancestor >= 0]
        prompt[rows[found := is_decayed_hadron[ancestor]]] = False
        rows, ancestor = rows[~found], mother[ancestor[~found]]
    return prompt


def _tags(quark: NDArray[np.int32], mother: Ints) -> NDArray[np.int32]:
    """5 or 4 for the last hadron to hold each bottom or charm quark, and otherwise 0."""
    tags = quark * np.isin(quark, (4, 5))
    heirs = np.flatnonzero((tags > 0) & (mother >= 0))
    tags[mother[heirs[tags[mother[heirs]] == tags[heirs]]]] = 0
    return np.asarray(tags)


def _clusters(particles: Particles, radius: float, least_pt: float) -> tuple[Ints, Ints, Ints]:
    """The rows of the particles in anti-kT clusters, the cluster of each, and each cluster's event."""
    import fastjet  # Slow to load, and not needed to inspect a file.

    fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)  # It would go to standard output.
    columns = {axis: particles.momenta[:, n].copy() for n, axis in enumerate(("px", "py", "pz", "E"))}
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
    sequence = fastjet.ClusterSequence(jagged(columns, particles.event, particles.events), definition)
    members = sequence.constituent_index(least_pt)
    event = np.repeat(np.arange(particles.events), ak.to_numpy(ak.num(members)))
    cluster = np.repeat(np.arange(len(event)), ak.to_numpy(ak.num(ak.flatten(members))))
    starts = np.searchsorted(particles.event, np.arange(particles.events))
    return starts[event[cluster]] + ak.to_numpy(ak.flatten(members, axis=None)), cluster, event


def _summed(momenta: Floats, cluster: Ints, event: Ints, events: int, pdg: NDArray[np.int32]) -> Particles:
    px, py, pz, energy = (np.bincount(cluster, momenta[:, n], len(event)) for n in range(4))
    mass = np.sqrt(np.maximum(energy**2 - px**2 - py**2 - pz**2, 0.0))
    return Particles(events, event, pdg, np.c_[px, py, pz, energy, mass].astype(float))


def _dressed(particles: Particles, inputs: Mask, pt: Floats, truth: Truth) -> tuple[Particles, Mask]:
    """Each lepton that has most of its cluster's pT, with the cluster's photons; and the particles in these."""
    rows, cluster, event = _clusters(particles.where(inputs), DRESSING_RADIUS, truth.lepton_pt_gev)
    rows, codes = np.flatnonzero(inputs)[rows], np.zeros(len(event), np.int32)
    momenta, is_photon = particles.momenta[rows], particles.pdg[rows] == 22
    whole_pt = _summed(momenta, cluster, event, particles.events, codes).directions()[0]
    leads = ~is_photon & (pt[rows] > whole_pt[cluster] / 2)
    codes[cluster[leads]] = particles.pdg[rows[leads]]
    belongs = leads | is_photon
    dressed = _summed(momenta[belongs], cluster[belongs], event, particles.events, codes)
    dressed_pt, eta, _ = dressed.directions()
    kept = (codes != 0) & (dressed_pt > truth.lepton_pt_gev) & (np.abs(eta) < truth.lepton_eta)
    in_lepton = np.zeros_like(inputs)
    in_lepton[rows[belongs & kept[cluster]]] = True
    return dressed.where(kept), in_lepton


def _jets(particles: Particles, inputs: Mask, tags: NDArray[np.int32], radius: float) -> ak.Array:
    """A jet has the flavour of the heaviest tag that is clustered into it."""
    chosen = particles.where(inputs | (tags > 0))
    tags = tags[inputs | (tags > 0)]
    chosen.momenta[tags > 0] *= GHOST
    rows, jet, event = _clusters(chosen, radius, MIN_JET_PT)
    flavor = np.zeros(len(event), np.int32)
    np.maximum.at(flavor, jet, tags[rows])
    jets = _summed(chosen.momenta[rows], jet, event, particles.events, flavor)
    return collection(jets, btag=(flavor == 5).astype(np.int32), tautag=np.zeros_like(flavor), flavor=flavor)
