"""The quark triangle between a spinless boson and two gauge bosons."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lhcreach.records.arrays import Floats


class Triangle(NamedTuple):
    """For a heavy quark these tend to 1 and 3/2."""

    scalar: NDArray[Any]
    pseudoscalar: NDArray[Any]


def _angle(tau: Floats) -> NDArray[Any]:
    """Complex where the quarks can be on shell."""
    return np.asarray(np.arcsin(1 / np.sqrt(tau) + 0j))


def massless_triangle(quark_mass: Floats, mass: Floats) -> Triangle:
    """For two gluons or two photons.

    >>> np.round(np.real(massless_triangle(np.array(1e3), np.array(10.0))), 4)
    array([1. , 1.5])
    """
    tau = (2 * quark_mass / mass) ** 2
    f = _angle(tau) ** 2
    return Triangle(1.5 * tau * (1 + (1 - tau) * f), 1.5 * tau * f)


def massive_triangle(quark_mass: Floats, mass: Floats, boson_mass: float) -> Triangle:
    """For a photon and a massive boson with a vector coupling."""
    tau, rho = (2 * quark_mass / mass) ** 2, (2 * quark_mass / boson_mass) ** 2
    f = _angle(tau) ** 2 - _angle(rho) ** 2
    g = np.sqrt(tau - 1 + 0j).conj() * _angle(tau) - np.sqrt(rho - 1 + 0j).conj() * _angle(rho)
    ratio = tau * rho / (tau - rho)
    first, second = ratio / 2 + ratio**2 * (f / 2 + g / rho), -ratio * f / 2
    return Triangle(3 * (second - first), 3 * second)
