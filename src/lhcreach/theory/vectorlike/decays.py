"""Partial widths in GeV, at the lowest order at which each decay occurs. A closed channel has the width 0."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lhcreach.records.arrays import Floats
from lhcreach.theory.vectorlike.loops import Triangle, massive_triangle, massless_triangle
from lhcreach.theory.vectorlike.mixing import Chiral, Matrix, Sector, Vectorlike

COLOURS = 3
Charge = Callable[[Sector, int], Floats | float]
"""The product of a quark's couplings to two gauge bosons, over 4 pi and summed over its colours."""


def _to_quark_and_boson(parent: Floats, quark: Floats, boson: ArrayLike, vertex: Chiral, spin: int) -> Floats:
    boson = np.asarray(boson, float)
    kallen = np.abs((parent**2 - (quark + boson) ** 2) * (parent**2 - (quark - boson) ** 2))
    squares = np.abs(vertex.left) ** 2 + np.abs(vertex.right) ** 2
    mixed = 4 * parent * quark * (vertex.left * np.conj(vertex.right)).real
    kept = parent**2 + quark**2 - boson**2
    if spin:
        kept, mixed = kept - boson**2 + ((parent**2 - quark**2) / boson) ** 2, -3 * mixed
    width = np.sqrt(kallen) * (squares * kept + mixed) / (32 * np.pi * parent**3)
    return np.where(parent > quark + boson, width, 0.0)


def b_widths(model: Vectorlike) -> dict[str, Floats]:
    """Into tW, bZ, bh and bPhi, and for the doublet TW, which a very large mixing opens."""
    sm, bottom = model.constants, model.bottom
    (light, heavy), (top, partner) = bottom.masses, model.top.masses
    width = partial(_to_quark_and_boson, heavy)
    widths = {
        "tW": width(top, sm.w_mass_gev, model.w.between(0, 1), 1),
        "bZ": width(light, sm.z_mass_gev, bottom.z.between(0, 1), 1),
        "bh": width(light, sm.higgs_mass_gev, bottom.higgs.between(0, 1), 0),
        "bPhi": width(light, model.phi_mass_gev, bottom.phi.between(0, 1), 0),
    }
    if model.multiplet == "doublet":
        widths["TW"] = width(partner, sm.w_mass_gev, model.w.between(1, 1), 1)
    return widths


def _effective_couplings(
    model: Vectorlike, charge: Charge, triangle: Callable[[Floats, Floats], Triangle]
) -> tuple[Floats, Floats]:
    """The sizes of k in -k Phi F F / 4 and in its dual, in 1/GeV, from each quark's own triangle."""
    even: Matrix = np.zeros(())
    odd: Matrix = np.zeros(())
    for sector in (model.bottom, model.top):
        for index, mass in enumerate(sector.masses):
            yukawa, loop = (
                sector.phi.between(index, index).right,
                triangle(mass, np.asarray(model.phi_mass_gev)),
            )
            factor = 2 * charge(sector, index) / (3 * np.pi * mass)
            even, odd = (
                even + yukawa.real * factor * loop.scalar,
                odd + yukawa.imag * factor * loop.pseudoscalar,
            )
    return np.abs(even), np.abs(odd)


def gluon_couplings(model: Vectorlike) -> tuple[Floats, Floats]:
    """``kG`` and ``kGdual`` of the model ``vlq``, for an on-shell Phi."""
    return _effective_couplings(model, lambda *_: model.constants.alpha_s / 2, massless_triangle)


def _z_photon_couplings(model: Vectorlike) -> tuple[Floats, Floats]:
    """Triangles with two different quarks are of second order in the mixing, and left out."""
    sm = model.constants

    def charge(sector: Sector, index: int) -> Floats:
        left, right = sector.z.between(index, index)
        return np.asarray(COLOURS * sector.charge * np.sqrt(sm.alpha / (4 * np.pi)) * (left + right) / 2)

    def triangle(quark_mass: Floats, mass: Floats) -> Triangle:
        return massive_triangle(
            quark_mass, np.where(mass > sm.z_mass_gev, mass, 2 * sm.z_mass_gev), sm.z_mass_gev
        )

    return _effective_couplings(model, charge, triangle)


def _to_quarks(mass: Floats, sector: Sector) -> Floats:
    yukawa = sector.phi.between(0, 0).right
    speed = np.sqrt(np.maximum(1 - (2 * sector.masses[0] / mass) ** 2, 0))
    return np.asarray(COLOURS * mass * speed * ((speed * yukawa.real) ** 2 + yukawa.imag**2) / (8 * np.pi))


def to_vector_pair(mass: ArrayLike, even: ArrayLike, odd: ArrayLike, states: ArrayLike) -> Floats:
    """Through effective couplings. There are 8 ``states`` for gluons, and 1 for photons."""
    return np.asarray(
        np.hypot(even, odd) ** 2 * np.asarray(mass, float) ** 3 * np.asarray(states) / (64 * np.pi)
    )


def phi_widths(model: Vectorlike) -> dict[str, Floats]:
    """Into gg, bb, aa (two photons) and Za, and for the doublet tt."""
    sm, mass = model.constants, np.asarray(model.phi_mass_gev, float)
    photons = _effective_couplings(model, lambda s, _: COLOURS * sm.alpha * s.charge**2, massless_triangle)
    z_states = 2 * np.maximum(1 - (sm.z_mass_gev / mass) ** 2, 0) ** 3
    widths = {
        "gg": to_vector_pair(mass, *gluon_couplings(model), 8),
        "bb": _to_quarks(mass, model.bottom),
        "aa": to_vector_pair(mass, *photons, 1),
        "Za": to_vector_pair(mass, *_z_photon_couplings(model), z_states),
    }
    return widths | ({"tt": _to_quarks(mass, model.top)} if model.multiplet == "doublet" else {})


def total_width(widths: Mapping[str, Floats]) -> Floats:
    return sum(widths.values(), np.zeros(()))


def branching_ratios(widths: Mapping[str, Floats]) -> dict[str, Floats]:
    """All are 0 for a stable particle."""
    total = total_width(widths)
    return {name: width / np.where(total > 0, total, 1) for name, width in widths.items()}
