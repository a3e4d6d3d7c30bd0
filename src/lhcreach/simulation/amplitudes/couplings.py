"""Each coupling as a constant plus one slope per coefficient, each with its power of the strong coupling."""

import cmath
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lhcreach.errors import UserError
from lhcreach.simulation.ufo_model import Ufo

Directions = Mapping[str, Mapping[str, float]]
"""For each coefficient, the factor by which it switches on each of the model's parameters."""
Values = Mapping[str, Sequence[float]]
ALPHA_S = ("sminputs", "3")
PROBE = -1.7


@dataclass(frozen=True)
class Piece:
    """``value`` at the model's alpha_s, growing as g_s to the ``power``."""

    coefficient: int
    """0 for the constant, otherwise the coefficient's place from 1."""
    value: complex
    power: int


def along(ufo: Ufo, directions: Directions, point: Mapping[str, float]) -> Ufo:
    """The model at a point in the coefficients; those that the point omits are zero."""
    values = dict.fromkeys((name for direction in directions.values() for name in direction), 0.0)
    for coefficient, size in point.items():
        for name, factor in directions[coefficient].items():
            values[name] += size * factor
    return ufo.at(values)


def generic_point(directions: Directions) -> dict[str, float]:
    """A point where no coupling vanishes by accident and no two are equal."""
    return {name: 0.1 + 0.3 * math.sqrt(place + math.pi) % 0.7 for place, name in enumerate(directions)}


def model_alpha_s(ufo: Ufo) -> float:
    return next((e.value for e in ufo.inputs if e.address == ALPHA_S), 0.118)


def probe_points(ufo: Ufo, directions: Directions) -> list[Ufo]:
    """The generic point; then for zero and each unit point: itself, with g_s doubled, and scaled by `PROBE`."""
    points = [along(ufo, directions, generic_point(directions))]
    for unit in ({}, *({name: 1.0} for name in directions)):
        model = along(ufo, directions, unit)
        stronger = model.with_card({ALPHA_S: 4 * model_alpha_s(ufo)})
        points += [model, stronger, along(ufo, directions, dict.fromkeys(unit, PROBE))]
    return points


def not_linear(names: Iterable[str], symptom: str) -> UserError:
    return UserError(
        f"{', '.join(map(repr, names))} cannot be a coefficient: {symptom}, so the weights are not a quadratic "
        "polynomial in it. Allow one insertion only, as with NP<=1, or scan the parameter in a search."
    )


class Couplings:
    """The model evaluated at `probe_points`."""

    def __init__(self, directions: Directions, values: Sequence[Values | None]) -> None:
        self.directions = directions
        if any(point is None for point in values):
            raise not_linear(directions, "the model cannot be evaluated with all coefficients at zero")
        self.values = [{name: complex(*pair) for name, pair in (point or {}).items()} for point in values]

    def real(self, name: str) -> float:
        """A mass or a width."""
        for place, coefficient in enumerate(self.directions, start=1):
            if self._at(name, place)[0] != self._at(name, 0)[0]:
                raise not_linear([coefficient], f"it changes {name.removeprefix('MDL_')}")
        return self._at(name, 0)[0].real

    def pieces(self, name: str) -> list[Piece]:
        """The non-zero pieces of a coupling, which may carry a minus sign."""
        if name.startswith("-"):
            return [Piece(p.coefficient, -p.value, p.power) for p in self.pieces(name[1:])]
        constant, stronger, _ = self._at(name, 0)
        found = [_piece(name, 0, constant, stronger)]
        total, scale = constant, abs(constant)
        for place, (coefficient, size) in enumerate(generic_point(self.directions).items(), start=1):
            unit, unit_stronger, probed = self._at(name, place)
            slope = unit - constant
            if not cmath.isclose(
                probed, constant + PROBE * slope, rel_tol=1e-8, abs_tol=1e-12 * abs(constant)
            ):
                raise not_linear([coefficient], f"the coupling {name} is not linear in it")
            found.append(_piece(name, place, slope, unit_stronger - stronger))
            total, scale = total + size * slope, scale + abs(slope)
        if abs(self.values[0][name] - total) > 1e-8 * scale:
            raise not_linear(self.directions, f"the coupling {name} holds a product of two of them")
        return [piece for piece in found if piece.value]

    def _at(self, name: str, place: int) -> list[complex]:
        return [point[name] for point in self.values[1 + 3 * place : 4 + 3 * place]]


def _piece(name: str, coefficient: int, value: complex, with_double_coupling: complex) -> Piece:
    power = round(math.log2(abs(with_double_coupling / value))) if value and with_double_coupling else 0
    if not cmath.isclose(with_double_coupling, value * 2**power, rel_tol=1e-5):
        raise UserError(f"The model's coupling {name} is not a single power of the strong coupling.")
    return Piece(coefficient, value, power)
