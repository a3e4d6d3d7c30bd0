"""Objects from the stable particles of showered events."""

from typing import Any

import awkward as ak
import numpy as np
from numba import njit
from numpy.typing import NDArray

from lhcreach.events.particles import INVISIBLE, Particles, collection, jagged, leptons, missing_momentum
from lhcreach.records.arrays import Floats, Ints, Mask

MIN_LEPTON_PT = 5.0
MIN_PHOTON_PT = 10.0
MIN_JET_PT = 10.0
MIN_HADRON_PT = 5.0
DRESSING_CONE = 0.1
ISOLATION_CONE = 0.3
ISOLATION = 0.15
"""The most pT in the cone, as a share of the object's own."""
FLAVOUR_CONE = 0.3


def particle_objects(final: Particles, heavy: Particles, jet_radius: float) -> ak.Array:
    """Isolated, dressed leptons; isolated photons; anti-kT jets of all other visible particles."""
    visible = final.where(~final.are(INVISIBLE) & np.any(final.momenta[:, :2] != 0, axis=1))
    momenta = visible.momenta.copy()
    starts = np.searchsorted(visible.event, np.arange(visible.events + 1))
    is_lepton, is_photon = visible.are([11, 13]), visible.are([22])
    owner = _isolate(momenta, np.stack(visible.directions(), axis=1), is_lepton, is_photon, starts)
    dressed = Particles(visible.events, visible.event, visible.pdg, momenta)
    isolated = dressed.where(owner == np.arange(len(owner)))
    return ak.Array(
        {
            "jets": _labelled(_jets(visible.where(owner < 0), jet_radius), heavy),
            "electrons": leptons(isolated, 11),
            "muons": leptons(isolated, 13),
            "photons": collection(isolated.where(isolated.are([22]))),
            "met": missing_momentum(final.where(final.are(INVISIBLE))),
        }
    )


def is_heavy_hadron(pdg: NDArray[np.int32]) -> Mask:
    """Whether each code is that of a hadron with a bottom or a charm quark.

    >>> is_heavy_hadron(np.array([-521, 4122, 211, 5, 5101, 1000022])).tolist()
    [True, True, False, False, False, False]
    """
    return np.asarray((_heaviest_quark(pdg) >= 4) & (np.abs(pdg) // 10 % 10 > 0) & (np.abs(pdg) < 1_000_000))


def _heaviest_quark(pdg: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.asarray(np.maximum(np.abs(pdg) // 100 % 10, np.abs(pdg) // 1000 % 10))


@njit(cache=True)  # type: ignore[untyped-decorator]
def _distance(directions: Floats, one: int, other: int) -> float:
    turn = abs(directions[one, 2] - directions[other, 2])
    return float(np.hypot(directions[one, 1] - directions[other, 1], min(turn, 2 * np.pi - turn)))


@njit(cache=True)  # type: ignore[untyped-decorator]
def _isolate(momenta: Floats, directions: Floats, is_lepton: Mask, is_photon: Mask, starts: Ints) -> Ints:
    """The isolated object that each particle belongs to, or -1. Leptons gain their photons' momenta.

    ``directions`` is (particles, 3): pT, eta, phi. Hard leptons do not spoil one another's isolation.
    """
    owner = np.full(len(momenta), -1)
    hard_lepton = is_lepton & (directions[:, 0] > MIN_LEPTON_PT)
    hard_photon = is_photon & (directions[:, 0] > MIN_PHOTON_PT)
    for seed in np.concatenate((np.flatnonzero(hard_lepton), np.flatnonzero(hard_photon))):
        if owner[seed] >= 0:
            continue
        event = np.searchsorted(starts, seed, side="right") - 1
        members, own, around = [seed], directions[seed, 0], 0.0
        for other in range(starts[event], starts[event + 1]):
            distance = _distance(directions, seed, other)
            if other == seed or owner[other] >= 0 or distance > ISOLATION_CONE:
                continue
            if hard_lepton[seed] and is_photon[other] and distance < DRESSING_CONE:
                members.append(other)
                own += directions[other, 0]
            elif not (hard_lepton[seed] and hard_lepton[other]):
                around += directions[other, 0]
        if around < ISOLATION * own:
            for member in members:
                owner[member] = seed
            for member in members[1:]:
                momenta[seed, :4] += momenta[member, :4]
    return owner


def _jets(particles: Particles, radius: float) -> Particles:
    import fastjet  # Slow to load, and not needed to inspect a file.

    fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)  # It would go to standard output.
    axes = ("px", "py", "pz", "E")
    columns = {axis: particles.momenta[:, column].copy() for column, axis in enumerate(axes)}
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
    sequence = fastjet.ClusterSequence(jagged(columns, particles.event, particles.events), definition)
    jets = sequence.inclusive_jets(MIN_JET_PT)
    px, py, pz, energy = (ak.to_numpy(ak.flatten(jets[axis])) for axis in axes)
    mass = np.sqrt(np.maximum(energy**2 - px**2 - py**2 - pz**2, 0.0))
    event = np.repeat(np.arange(particles.events), ak.to_numpy(ak.num(jets)))
    return Particles(particles.events, event, np.zeros(len(event), np.int32), np.c_[px, py, pz, energy, mass])


def _labelled(jets: Particles, heavy: Particles) -> ak.Array:
    """Each heavy hadron gives its flavour to the nearest jet within the cone."""
    hadrons = heavy.where(heavy.directions()[0] > MIN_HADRON_PT)
    directions: NDArray[Any] = np.hstack([jets.directions(), hadrons.directions()]).T.copy()
    starts = np.searchsorted(jets.event, np.arange(jets.events + 1))
    flavor = _flavours(directions, starts, hadrons.event, _heaviest_quark(hadrons.pdg))
    return collection(jets, btag=(flavor == 5).astype(np.int32), tautag=np.zeros_like(flavor), flavor=flavor)


@njit(cache=True)  # type: ignore[untyped-decorator]
def _flavours(directions: Floats, starts: Ints, event: Ints, quark: NDArray[np.int32]) -> NDArray[np.int32]:
    """``directions`` holds the jets, whose events begin at ``starts``, and then the hadrons."""
    jets = starts[-1]
    flavor = np.zeros(jets, np.int32)
    for hadron in range(len(event)):
        nearest, least = -1, FLAVOUR_CONE
        for jet in range(starts[event[hadron]], starts[event[hadron] + 1]):
            distance = _distance(directions, jet, jets + hadron)
            if distance < least:
                nearest, least = jet, distance
        if nearest >= 0:
            flavor[nearest] = max(flavor[nearest], quark[hadron])
    return flavor
