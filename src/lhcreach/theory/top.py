"""Fifteen operators of top-pair production and top decay, as SMEFTsim (arXiv:2012.11343) defines them.

SMEFTsim's gauge fields are minus ours, so an operator with an odd number of field strengths gets a minus sign.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import perm

from lhcreach.theory.four_fermion import Bilinear
from lhcreach.theory.model import Interaction, Model
from lhcreach.theory.standard_model import DOUBLETS, LEFT, with_operators
from lhcreach.theory.triple_gluon import triple_gluon_rules

FOUR_QUARK = ("cQj11", "cQj18", "cQj31", "cQj38", "ctu1", "ctu8", "ctd8", "cQu8", "ctj8", "cQd8")
COEFFICIENTS = ("cG", "ctG", "ctW", "cHQ3", *FOUR_QUARK, "cQl3")
DECAYS = ("t > b j j", "t > b l+ vl", "t > b ta+ vt")
ANTINAMES = {fermion.name: fermion.antiname for doublet in DOUBLETS for fermion in doublet}
LEFT_HANDED = {
    "Q": (("t", "b"),),
    "j": (("u", "d"), ("c", "s")),
    "l": (("ve", "e-"), ("vm", "mu-"), ("vt", "ta-")),
}
RIGHT_HANDED = {"t": "t", "u": "uc", "d": "ds"}


def _orders(strong: int, weak: int) -> tuple[tuple[str, int], ...]:
    """Those of the SM diagram that the vertex stands in for, so that MadGraph keeps the two together."""
    return tuple((name, power) for name, power in (("NP", 1), ("QCD", strong), ("QED", weak)) if power)


def _with_higgs(names: str, color: str, lorentz: str, coupling: str, power: int) -> Iterator[Interaction]:
    """The rules of a fermion pair and gauge bosons, times (v + h) to a power."""
    for count in range(power + 1):
        particles = (*names.split(), *"h" * count)
        factor = f"{perm(power, count)}{'*vev' * (power - count)}*({coupling})/Lambda**2"
        gluons = particles.count("g")
        yield Interaction(particles, color, lorentz, factor, _orders(gluons, len(particles) - 2 - gluons))


def _dipole(
    names: str, coupling: str, projector: str = "", color: str = "Identity(1,2)"
) -> Iterator[Interaction]:
    """[gamma_3, p_3] for one gauge boson, and [gamma_3, gamma_4] for two."""
    other, momentum = (4, "") if len(names.split()) == 4 else (-1, "P(-1,3)*")
    column, tail = (-3, f"*{projector}(-3,1)") if projector else (1, "")
    products = (
        f"{momentum}Gamma({a},2,-2)*Gamma({b},-2,{column}){tail}" for a, b in ((3, other), (other, 3))
    )
    return _with_higgs(names, color, " - ".join(products), coupling, 1)


def _dipole_rules() -> Iterator[Interaction]:
    yield from _dipole("t~ t g", "-ctG/cmath.sqrt(2)", color="T(3,2,1)")
    yield from _dipole("t~ t g g", "-complex(0,1)*G*ctG/cmath.sqrt(2)", color="f(-1,3,4)*T(-1,2,1)")
    yield from _dipole("t~ t w- w+", "-gw*ctW/cmath.sqrt(2)")
    yield from _dipole("t~ b w+", "-ctW", "ProjP")
    yield from _dipole("b~ t w-", "-ctW", "ProjM")
    for neutral, mixing in (("a", "sw"), ("z", "cw")):
        yield from _dipole(f"t~ t {neutral}", f"-{mixing}*ctW/cmath.sqrt(2)")
        yield from _dipole(f"t~ b {neutral} w+", f"gw*{mixing}*ctW", "ProjP")
        yield from _dipole(f"b~ t {neutral} w-", f"-gw*{mixing}*ctW", "ProjM")


def _current_rules() -> Iterator[Interaction]:
    charged = "gw/cmath.sqrt(2)"
    couplings = {"t~ b w+": charged, "b~ t w-": charged, "t~ t z": "gw/cw/2", "b~ b z": "-gw/cw/2"}
    for names, coupling in couplings.items():
        yield from _with_higgs(names, "Identity(1,2)", LEFT, f"{coupling}*cHQ3", 2)


def _neutral_currents(field: str) -> list[tuple[Bilinear, int]]:
    """Each with twice its weak isospin."""
    if field in RIGHT_HANDED:
        return [(Bilinear(name, name, "R"), 0) for name in RIGHT_HANDED[field]]
    return [
        (Bilinear(name, name, "L"), isospin)
        for doublet in LEFT_HANDED[field]
        for name, isospin in zip(doublet, (1, -1), strict=True)
    ]


def _contact(heavy: Bilinear, light: Bilinear, name: str, factor: int) -> Interaction:
    is_lepton = name[2] == "l"
    singlet = "Identity(1,2)" if is_lepton else "Identity(1,2)*Identity(3,4)"
    return Interaction(
        (ANTINAMES[heavy.field], heavy.barred, ANTINAMES[light.field], light.barred),
        "T(-1,2,1)*T(-1,4,3)" if name.endswith("8") else singlet,
        f"{heavy.lorentz(2, 1)}*{light.lorentz(4, 3)}",
        f"{factor}*{name}/Lambda**2",
        _orders(0, 2) if is_lepton or heavy.field != heavy.barred else _orders(2, 0),
    )


def _contact_rules(name: str) -> Iterator[Interaction]:
    """The name spells the operator: its two fields, 3 for an isospin triplet, and 8 for a colour octet."""
    is_triplet = name[3] == "3"
    for (heavy, one), (light, other) in product(_neutral_currents(name[1]), _neutral_currents(name[2])):
        yield _contact(heavy, light, name, one * other if is_triplet else 1)
    for up, down in LEFT_HANDED[name[2]] if is_triplet else ():
        raising, lowering = Bilinear("t", "b", "L"), Bilinear(down, up, "L")
        yield _contact(raising, lowering, name, 2)
        yield _contact(raising.conjugate(), lowering.conjugate(), name, 2)


def top() -> Model:
    """Every vertex of each operator is there. NP has no rank of its own, so a process needs no stated orders."""
    rules = (
        *triple_gluon_rules("-cG/Lambda**2"),
        *_dipole_rules(),
        *_current_rules(),
        *(rule for name in (*FOUR_QUARK, "cQl3") for rule in _contact_rules(name)),
    )
    return replace(with_operators(COEFFICIENTS, rules, hierarchy=0), decays=DECAYS)
