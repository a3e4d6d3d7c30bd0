"""Widths as polynomials in the coefficients, from the matrix elements of two- and three-body decays."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.integrate import cubature

from lhcreach.errors import UserError
from lhcreach.events.widths import Widths
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import as_forms, as_terms
from lhcreach.simulation.amplitudes.matrix_element import MatrixElement, Subprocess
from lhcreach.simulation.ufo_model import Ufo

ACCURACY = 1e-3
"""Of the Gauss rule by which errors are judged. The Kronrod rule that gives the result is far better."""
MOST_MISSING = 0.25
"""How far the decays may sum from the model's width. Higher orders move it by about a tenth."""


def _split(mass: Floats, first: Floats | float, second: Floats | float) -> tuple[Floats, Floats]:
    """The first daughter's energy and momentum in the parent's rest frame."""
    energy = (mass**2 + first**2 - second**2) / (2 * mass)
    return energy, np.sqrt(np.maximum(energy**2 - first**2, 0))


def _phase_space(masses: Sequence[float], unit: Floats) -> tuple[Floats, Floats]:
    """Momenta (points, legs, 4) and their phase-space volume, for points (points, 2) of the unit square."""
    parent, first, *others = masses
    low, high = sum(others), parent - first if len(others) == 2 else sum(others)
    mass, zero = low + (high - low) * unit[:, 0], np.zeros(len(unit))
    energy, momentum = _split(parent + zero, mass, first)
    whole, rest = np.c_[parent + zero, zero, zero, zero], np.c_[energy, zero, zero, momentum]
    volume = momentum / (4 * np.pi * parent)
    if len(others) == 1:
        return np.stack([whole, whole - rest, rest], axis=1), volume
    (own, size), cosine = _split(mass, *others), 2 * unit[:, 1] - 1
    along, across = size * cosine, size * np.sqrt(1 - cosine**2)
    second = np.c_[
        (energy * own + momentum * along) / mass, across, zero, (momentum * own + energy * along) / mass
    ]
    volume = volume * size * (high - low) / (4 * np.pi**2)
    return np.stack([whole, whole - rest, second, rest - second], axis=1), volume


def _partial_width(element: MatrixElement, sub: Subprocess, masses: Sequence[float]) -> Floats:
    """(terms,) in GeV. All terms share their points, so a ratio that is constant comes out exactly."""

    def density(unit: Floats) -> Floats:
        momenta, volume = _phase_space(masses, unit)
        terms = element.evaluate(sub, momenta, np.full((1, len(unit)), element.alpha_s))[0]
        return np.asarray(terms * volume[:, None] / (2 * masses[0]))

    integral = partial(cubature, density, [0, 0], [1, 1], rule="gk15")
    sizes = np.sqrt(np.diag(as_forms(integral(max_subdivisions=1).estimate)))
    return np.asarray(integral(atol=ACCURACY * as_terms(np.outer(sizes, sizes))).estimate)


def changed_widths(element: MatrixElement, ufo: Ufo) -> Widths:
    """Of each particle that decays in the element's subprocesses."""
    stated = {(entry.block, *entry.code): entry.value for entry in ufo.inputs}
    widths: dict[int, Floats] = defaultdict(lambda: np.zeros(len(element.terms)))
    for sub in element.subprocesses:
        incoming, outgoing = sub.flavours[0]
        if len(incoming) != 1 or len(outgoing) > 3:
            raise UserError("Each entry must be a decay into two or three particles, as in 't > b l+ vl'.")
        codes = [abs(code) for code in (*incoming, *(code for code, _ in outgoing))]
        if (masses := [stated.get(("mass", code), 0.0) for code in codes])[0] > sum(masses[1:]):
            widths[codes[0]] += len(sub.flavours) * _partial_width(element, sub, masses)
    for code, width in widths.items():
        total = stated.get(("decay", code)) or width[0]
        if not abs(width[0] - total) < MOST_MISSING * total:
            raise UserError(
                f"The decays of particle {code} sum to {width[0]:.3g} GeV, and its width is {total:.3g} GeV. "
                "List each of its decays once, or correct the width under 'parameters'."
            )
    return {code: width / width[0] for code, width in widths.items()}
