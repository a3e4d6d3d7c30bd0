"""The ten four-heavy-quark operators of arXiv:1807.02130 that hold a t t~ b b~ vertex."""

from collections.abc import Iterator
from itertools import product

from lhcreach.theory.four_fermion import Bilinear, contact_rules
from lhcreach.theory.model import Interaction, Model
from lhcreach.theory.standard_model import with_operators

CURRENTS = {
    "Q": (Bilinear("t", "t", "L"), Bilinear("b", "b", "L")),
    "t": (Bilinear("t", "t", "R"),),
    "b": (Bilinear("b", "b", "R"),),
}
VECTOR_OPERATORS = {"QQ": 0.5, "Qt": 1.0, "Qb": 1.0, "tb": 1.0}
COEFFICIENTS = tuple(f"c{name}{color}" for name in (*VECTOR_OPERATORS, "QtQb") for color in "18")


def _rules(color: str) -> Iterator[Interaction]:
    for name, factor in VECTOR_OPERATORS.items():
        for first, second in product(CURRENTS[name[0]], CURRENTS[name[1]]):
            yield from contact_rules(first, second, color == "8", f"{factor}*c{name}{color}/Lambda**2")
    for upper, lower, epsilon in (("t", "b", 1), ("b", "t", -1)):
        first, second = Bilinear(upper, "t", "R", vector=False), Bilinear(lower, "b", "R", vector=False)
        for pair in ((first, second), (first.conjugate(), second.conjugate())):
            yield from contact_rules(*pair, color == "8", f"{epsilon}*cQtQb{color}/Lambda**2")


def four_heavy() -> Model:
    """A contact vertex ranks as the gluon exchange that it replaces, so a process needs no stated orders."""
    return with_operators(COEFFICIENTS, (*_rules("1"), *_rules("8")), hierarchy=2)
