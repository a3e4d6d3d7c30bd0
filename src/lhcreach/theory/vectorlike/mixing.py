"""From the parameters of equations 4 to 11 to the masses and couplings of the mass eigenstates, exactly.

A matrix has shape (..., 2, 2). Index 0 is the known quark and 1 its heavy partner; the row is the barred field.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats
from lhcreach.theory.standard_model import INPUTS

Multiplet = Literal["singlet", "doublet"]
Matrix = NDArray[Any]
_SM = {entry.name: entry.value for entry in INPUTS}
_SIN2_WEAK = 1 - (_SM["MW"] / _SM["MZ"]) ** 2


class Constants(NamedTuple):
    """By default those of the built-in models. Nothing runs with the scale."""

    top_mass_gev: float = _SM["MT"]
    bottom_mass_gev: float = _SM["MB"]
    w_mass_gev: float = _SM["MW"]
    z_mass_gev: float = _SM["MZ"]
    higgs_mass_gev: float = _SM["MH"]
    alpha: float = 2**0.5 * _SM["Gf"] * _SM["MW"] ** 2 * _SIN2_WEAK / np.pi
    alpha_s: float = _SM["aS"]
    sin2_weak: float = _SIN2_WEAK

    @property
    def g_w(self) -> float:
        return float(np.sqrt(4 * np.pi * self.alpha / self.sin2_weak))

    @property
    def g_z(self) -> float:
        return float(self.g_w / np.sqrt(1 - self.sin2_weak))


class Chiral(NamedTuple):
    """The factors on P_L and on P_R."""

    left: Matrix
    right: Matrix

    def between(self, barred: int, field: int) -> "Chiral":
        return Chiral(self.left[..., barred, field], self.right[..., barred, field])


class Sector(NamedTuple):
    """The two quarks of one charge. The Lagrangian holds the scalars' couplings with a minus sign."""

    charge: float
    masses: tuple[Floats, Floats]
    rotation: Chiral
    """From the mass eigenstates to the fields of the Lagrangian, as in equation 6."""
    z: Chiral
    higgs: Chiral
    phi: Chiral


def _matrix(*entries: ArrayLike) -> Matrix:
    stacked = np.stack(np.broadcast_arrays(*entries), axis=-1)
    return stacked.reshape(*stacked.shape[:-1], 2, 2)


def _rotation(twice_mixed: Floats, splitting: Floats) -> Matrix:
    angle = np.arctan2(twice_mixed, splitting) / 2
    return _matrix(np.cos(angle), np.sin(angle), -np.sin(angle), np.cos(angle))


def _currents(barred: Chiral, doublets: Chiral, field: Chiral) -> Chiral:
    return Chiral(*(a.swapaxes(-1, -2) @ d @ b for a, d, b in zip(barred, doublets, field, strict=True)))


@dataclass(frozen=True)
class Vectorlike:
    """One point of a model, or arrays of points that broadcast. The two masses are the physical ones.

    >>> angles = Vectorlike("singlet", 1200, 400, mu_gev=12, lambda_a=1, lambda_b=0.1).bottom.rotation
    >>> print(f"{angles.left[0, 1]:.4f} {angles.right[0, 1]:.6f}")
    0.0100 0.000039
    """

    multiplet: Multiplet
    b_mass_gev: ArrayLike
    phi_mass_gev: ArrayLike
    mu_gev: ArrayLike
    """The off-diagonal mass of the bottom sector."""
    lambda_a: ArrayLike
    """Of Phi to two vectorlike quarks."""
    lambda_b: ArrayLike
    """Of Phi to a vectorlike and a chiral quark."""
    top_mu_gev: ArrayLike = 0.0
    """The off-diagonal mass of the doublet's top sector."""
    pseudoscalar: bool = False
    constants: Constants = Constants()  # noqa: RUF009  (a named tuple is immutable)

    def __post_init__(self) -> None:
        if self.multiplet not in get_args(Multiplet):
            raise UserError(f"The multiplet is 'singlet' or 'doublet', and not {self.multiplet!r}.")
        if self.multiplet == "singlet" and np.any(self.top_mu_gev):
            raise UserError("A singlet has no top partner. Leave 'top_mu_gev' at 0, or choose 'doublet'.")
        heavy, phi = np.asarray(self.b_mass_gev), np.asarray(self.phi_mass_gev)
        if not np.all((phi > 0) & (phi <= heavy)):
            raise UserError("The mass of Phi must be positive, and at most that of B.")
        if not np.all(
            np.hypot(self.mu_gev, self.constants.top_mass_gev) < heavy - self.constants.bottom_mass_gev
        ):
            raise UserError("The mass of B must exceed the top mass and 'mu_gev', added in quadrature.")

    @cached_property
    def bottom(self) -> Sector:
        return self._sector(-1 / 3, self.constants.bottom_mass_gev, self.mu_gev, True)

    @cached_property
    def top(self) -> Sector:
        """The singlet's has a partner that couples to nothing."""
        return self._sector(2 / 3, self.constants.top_mass_gev, self.top_mu_gev, self.multiplet == "doublet")

    @cached_property
    def w(self) -> Chiral:
        """Rows are the top sector, and columns the bottom one."""
        currents = _currents(self.top.rotation, self._doublets, self.bottom.rotation)
        return Chiral(*(self.constants.g_w / np.sqrt(2) * current for current in currents))

    @property
    def _doublets(self) -> Chiral:
        """Which fields of the Lagrangian are in weak doublets."""
        partner = float(self.multiplet == "doublet")
        return Chiral(np.diag([1, partner]), np.diag([0, partner]))

    @property
    def _vectorlike_mass(self) -> Floats:
        """The diagonal entry that gives b and B their physical masses."""
        heavy, light = np.asarray(self.b_mass_gev, float), self.constants.bottom_mass_gev
        roots = [
            np.sqrt((heavy + sign * light) ** 2 - np.square(self.mu_gev, dtype=float)) for sign in (1, -1)
        ]
        return np.asarray((roots[0] + roots[1]) / 2)

    def _sector(self, charge: float, light: float, mixing: ArrayLike, has_partner: bool) -> Sector:
        """The doublet's mass and Yukawa matrices are the singlet's, transposed."""
        sm, big, mu = self.constants, self._vectorlike_mass, np.asarray(mixing, float)
        small = light * np.sqrt(1 + mu**2 / (big**2 - light**2))
        rows = _rotation(2 * mu * big, big**2 - small**2 - mu**2)
        columns = _rotation(2 * mu * small, big**2 - small**2 + mu**2)
        rotation = Chiral(rows, columns) if self.multiplet == "singlet" else Chiral(columns, rows)

        def yukawa(singlets: Matrix, factor: complex) -> Chiral:
            rotated = rows.swapaxes(-1, -2) @ singlets @ columns
            right = factor * (rotated if self.multiplet == "singlet" else rotated.swapaxes(-1, -2))
            return Chiral(right.conj().swapaxes(-1, -2), right)

        isospins = (
            np.sign(charge) / 2 * current for current in _currents(rotation, self._doublets, rotation)
        )
        return Sector(
            charge,
            (np.asarray(light), small * big / light),
            rotation,
            z=Chiral(*(sm.g_z * (isospin - charge * sm.sin2_weak * np.eye(2)) for isospin in isospins)),
            higgs=yukawa(_matrix(small, mu, 0, 0), sm.g_w / (2 * sm.w_mass_gev)),
            phi=yukawa(_matrix(0, 0, self.lambda_b, self.lambda_a), has_partner * 1j**self.pseudoscalar),
        )
