"""Feynman rules of a product of two fermion bilinears."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

from lhcreach.theory.model import Interaction


@dataclass(frozen=True)
class Bilinear:
    """``barred`` Gamma P ``field`` for two quarks, where the projector P acts on ``field``."""

    barred: str
    field: str
    chirality: Literal["L", "R"]
    vector: bool = True

    def conjugate(self) -> "Bilinear":
        flipped: Literal["L", "R"] = "R" if self.chirality == "L" else "L"
        return Bilinear(self.field, self.barred, self.chirality if self.vector else flipped, self.vector)

    def lorentz(self, row: int, column: int) -> str:
        projector = "ProjM" if self.chirality == "L" else "ProjP"
        if self.vector:
            return f"Gamma(-1,{row},-{row})*{projector}(-{row},{column})"
        return f"{projector}({row},{column})"


def contact_rules(first: Bilinear, second: Bilinear, octet: bool, coupling: str) -> Iterator[Interaction]:
    """One rule for each way to attach the legs. MadGraph adds the sign of a crossed fermion flow itself."""
    fields, barred = sorted((first.field, second.field)), sorted((first.barred, second.barred))
    particles = (f"{fields[0]}~", barred[0], f"{fields[1]}~", barred[1])
    for a, b in permutations((first, second)):
        for row_a, row_b in ((2, 4), (4, 2)):
            if [a.field, b.field] == fields and (particles[row_a - 1], particles[row_b - 1]) == (
                a.barred,
                b.barred,
            ):
                color = (
                    f"T(-1,{row_a},1)*T(-1,{row_b},3)"
                    if octet
                    else f"Identity(1,{row_a})*Identity(3,{row_b})"
                )
                lorentz = f"{a.lorentz(row_a, 1)}*{b.lorentz(row_b, 3)}"
                yield Interaction(particles, color, lorentz, coupling, (("NP", 1),))
