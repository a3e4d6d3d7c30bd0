"""The Standard Model in unitary gauge: inputs (MW, MZ, Gf), no mixing, and masses for t, b and tau alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from lhcreach.theory.model import Input, Interaction, Model, Order, Particle

VECTOR = "Gamma(3,2,1)"
LEFT = "Gamma(3,2,-1)*ProjM(-1,1)"
RIGHT = "Gamma(3,2,-1)*ProjP(-1,1)"
TRIPLE = "Metric(1,2)*(P(3,1) - P(3,2)) + Metric(1,3)*(P(2,3) - P(2,1)) + Metric(2,3)*(P(1,2) - P(1,3))"
QUARTIC = "Metric(1,4)*Metric(2,3) + Metric(1,3)*Metric(2,4) - 2*Metric(1,2)*Metric(3,4)"

DOUBLETS = (
    (Particle(2, "u", "u~", 2, 3, 2 / 3), Particle(1, "d", "d~", 2, 3, -1 / 3)),
    (Particle(4, "c", "c~", 2, 3, 2 / 3), Particle(3, "s", "s~", 2, 3, -1 / 3)),
    (Particle(6, "t", "t~", 2, 3, 2 / 3, "MT", "WT"), Particle(5, "b", "b~", 2, 3, -1 / 3, "MB")),
    (Particle(12, "ve", "ve~", 2, 1, 0), Particle(11, "e-", "e+", 2, 1, -1)),
    (Particle(14, "vm", "vm~", 2, 1, 0), Particle(13, "mu-", "mu+", 2, 1, -1)),
    (Particle(16, "vt", "vt~", 2, 1, 0), Particle(15, "ta-", "ta+", 2, 1, -1, "MTA")),
)
BOSONS = (
    Particle(21, "g", "g", 3, 8, 0),
    Particle(22, "a", "a", 3, 1, 0),
    Particle(23, "z", "z", 3, 1, 0, "MZ", "WZ"),
    Particle(24, "w+", "w-", 3, 1, 1, "MW", "WW"),
    Particle(25, "h", "h", 1, 1, 0, "MH", "WH"),
)
INPUTS = (
    Input("Gf", 1.166379e-5, "SMINPUTS", 2),
    Input("aS", 0.118, "SMINPUTS", 3),
    Input("MB", 4.7, "MASS", 5),
    Input("MT", 172.5, "MASS", 6),
    Input("MTA", 1.777, "MASS", 15),
    Input("MZ", 91.1876, "MASS", 23),
    Input("MW", 80.387, "MASS", 24),
    Input("MH", 125.09, "MASS", 25),
    Input("WT", 1.4762, "DECAY", 6),
    Input("WZ", 2.4952, "DECAY", 23),
    Input("WW", 2.085, "DECAY", 24),
    Input("WH", 0.00407, "DECAY", 25),
)
DERIVED = {
    "G": "2*cmath.sqrt(aS*cmath.pi)",
    "vev": "1/cmath.sqrt(Gf*cmath.sqrt(2))",
    "cw": "MW/MZ",
    "sw": "cmath.sqrt(1 - cw**2)",
    "gw": "2*MW/vev",
    "ee": "gw*sw",
    "aEWM1": "4*cmath.pi/ee**2",
}


def _rule(names: str, lorentz: str, coupling: str, color: str = "1", order: str = "QED") -> Interaction:
    particles = tuple(names.split())
    return Interaction(particles, color, lorentz, coupling, ((order, len(particles) - 2),))


def _neutral_currents(fermion: Particle, isospin: float) -> Iterator[Interaction]:
    pair = f"{fermion.antiname} {fermion.name}"
    color = "Identity(1,2)" if fermion.color == 3 else "1"
    charge = f"({round(3 * fermion.charge)}/3.)"
    yield _rule(f"{pair} z", LEFT, f"gw/cw*({isospin} - {charge}*sw**2)", color)
    if fermion.charge:
        yield _rule(f"{pair} z", RIGHT, f"-gw/cw*{charge}*sw**2", color)
        yield _rule(f"{pair} a", VECTOR, f"{charge}*ee", color)
    if fermion.color == 3:
        yield _rule(f"{pair} g", VECTOR, "G", "T(3,2,1)", "QCD")
    if fermion.mass != "ZERO":
        yield _rule(f"{pair} h", "Identity(2,1)", f"-{fermion.mass}/vev", color)


def _fermion_rules() -> Iterator[Interaction]:
    for up, down in DOUBLETS:
        color = "Identity(1,2)" if up.color == 3 else "1"
        yield _rule(f"{down.antiname} {up.name} w-", LEFT, "gw/cmath.sqrt(2)", color)
        yield _rule(f"{up.antiname} {down.name} w+", LEFT, "gw/cmath.sqrt(2)", color)
        yield from _neutral_currents(up, 0.5)
        yield from _neutral_currents(down, -0.5)


def _gluon_rules() -> Iterator[Interaction]:
    yield _rule("g g g", TRIPLE, "complex(0,1)*G", "f(1,2,3)", "QCD")
    for b, c, d in ((2, 3, 4), (3, 2, 4), (4, 2, 3)):
        lorentz = f"Metric(1,{d})*Metric({b},{c}) - Metric(1,{c})*Metric({b},{d})"
        yield _rule("g g g g", lorentz, "G**2", f"f(-1,1,{b})*f({c},{d},-1)", "QCD")


def _electroweak_boson_rules() -> Iterator[Interaction]:
    yield _rule("a w- w+", TRIPLE, "ee")
    yield _rule("z w- w+", TRIPLE, "gw*cw")
    yield _rule("w- w- w+ w+", QUARTIC, "-gw**2")
    for pair, coupling in (("a a", "ee**2"), ("a z", "ee*gw*cw"), ("z z", "(gw*cw)**2")):
        yield _rule(f"{pair} w- w+", QUARTIC, coupling)
    for pair, mass in (("w- w+", "MW"), ("z z", "MZ")):
        yield _rule(f"{pair} h", "Metric(1,2)", f"2*{mass}**2/vev")
        yield _rule(f"{pair} h h", "Metric(1,2)", f"2*{mass}**2/vev**2")
    yield _rule("h h h", "1", "-3*MH**2/vev")
    yield _rule("h h h h", "1", "-3*MH**2/vev**2")


def standard_model() -> Model:
    """The base of every built-in model."""
    return Model(
        particles=(*(fermion for doublet in DOUBLETS for fermion in doublet), *BOSONS),
        inputs=INPUTS,
        derived=DERIVED,
        orders=(Order("QCD", 1), Order("QED", 2)),
        interactions=(*_fermion_rules(), *_gluon_rules(), *_electroweak_boson_rules()),
    )


def with_operators(coefficients: Iterable[str], rules: Iterable[Interaction], hierarchy: int) -> Model:
    """The Standard Model and dimension-six operators at a cutoff of 1 TeV. An amplitude has one insertion, `NP`."""
    base = standard_model()
    inputs = (Input(name, 0.0, "SMEFT", code) for code, name in enumerate(coefficients, start=1))
    return replace(
        base,
        inputs=(*base.inputs, Input("Lambda", 1000.0, "CUTOFF", 1), *inputs),
        orders=(*base.orders, Order("NP", hierarchy, most=1)),
        interactions=(*base.interactions, *rules),
    )
