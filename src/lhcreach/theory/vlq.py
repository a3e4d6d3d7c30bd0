"""A vectorlike quark B of charge -1/3 and a neutral spinless boson Phi, with free couplings (arXiv:2505.07769).

The defaults are close to a singlet B with a scalar Phi. ``docs/vlq-model.md`` has the Lagrangian.
"""

from collections.abc import Iterator
from dataclasses import replace

from lhcreach.theory.model import Input, Interaction, Model, Order, Particle
from lhcreach.theory.standard_model import LEFT, RIGHT, VECTOR, standard_model

HEAVY = Particle(6000007, "bp", "bp~", 2, 3, -1 / 3, "MBP", "WBP")
PHI = Particle(6100001, "phi", "phi", 1, 1, 0, "MPHI", "WPHI")
COUPLINGS = {
    "gWL": 0.0028, "gWR": 0.0, "gZL": -0.0022, "gZR": 0.0, "yHL": 0.0, "yHR": 0.03,
    "yPL": 0.2, "yPR": 0.0, "zPL": 0.0, "zPR": 0.0,
    "yPb": 0.005, "zPb": 0.0, "yPt": 0.0, "zPt": 0.0, "yPBP": 0.0, "zPBP": 0.0,
    "kG": 2e-5, "kGdual": 0.0, "IBP": 0.0,
}  # fmt: skip
NEW = (("VLQ", 1),)
SAME_COLOR = "Identity(1,2)"


def _rule(names: str, lorentz: str, coupling: str) -> Interaction:
    return Interaction(tuple(names.split()), SAME_COLOR, lorentz, coupling, NEW)


def _gauge_rules() -> Iterator[Interaction]:
    yield Interaction(("bp~", "bp", "g"), "T(3,2,1)", VECTOR, "G", (("QCD", 1),))
    for boson, coupling in (("a", "-ee/3."), ("z", "gw/cw*(IBP + sw**2/3.)")):
        yield Interaction(("bp~", "bp", boson), SAME_COLOR, VECTOR, coupling, (("QED", 1),))


def _decay_rules() -> Iterator[Interaction]:
    """Each vertex of B with a lighter quark, and its conjugate."""
    for side, current, own, flipped in (("L", LEFT, "ProjM", "ProjP"), ("R", RIGHT, "ProjP", "ProjM")):
        for names, boson in (("bp~ t w-", "W"), ("t~ bp w+", "W"), ("bp~ b z", "Z"), ("b~ bp z", "Z")):
            yield _rule(names, current, f"g{boson}{side}")
        for pair, projector, sign in (("bp~ b", own, "+"), ("b~ bp", flipped, "-")):
            yield _rule(f"{pair} h", f"{projector}(2,1)", f"-yH{side}")
            yield _rule(f"{pair} phi", f"{projector}(2,1)", f"-(yP{side} {sign} complex(0,1)*zP{side})")


def _diagonal_rules() -> Iterator[Interaction]:
    for quark, suffix in (("b", "b"), ("t", "t"), ("bp", "BP")):
        yield _rule(f"{quark}~ {quark} phi", "Identity(2,1)", f"-yP{suffix}")
        yield _rule(f"{quark}~ {quark} phi", "Gamma5(2,1)", f"-complex(0,1)*zP{suffix}")


def _gluon_rules(base: Model) -> Iterator[Interaction]:
    """Of -(kG G G + kGdual G G~) Phi / 4. The first is the Yang-Mills term times kG Phi."""
    yield _rule("g g phi", "P(-1,1)*P(-1,2)*Metric(1,2) - P(1,2)*P(2,1)", "kG")
    yield _rule("g g phi", "Epsilon(1,2,-1,-2)*P(-1,1)*P(-2,2)", "-kGdual")
    for rule in base.interactions:
        if set(rule.particles) == {"g"}:
            legs, coupling = (*rule.particles, "phi"), f"kG*{rule.coupling}"
            yield replace(rule, particles=legs, coupling=coupling, orders=rule.orders + NEW)
    dual = " + ".join(f"Epsilon(1,2,3,-1)*P(-1,{leg})" for leg in (1, 2, 3))
    yield Interaction(("g", "g", "g", "phi"), "f(1,2,3)", dual, "complex(0,1)*G*kGdual", (("QCD", 1), *NEW))


def vlq() -> Model:
    """A new vertex ranks as an electroweak one, so ``p p > bp bp~`` is pure QCD unless orders are stated."""
    base = standard_model()
    return replace(
        base,
        particles=(*base.particles, HEAVY, PHI),
        inputs=(
            *base.inputs,
            Input(HEAVY.mass, 1200.0, "MASS", HEAVY.pdg),
            Input(PHI.mass, 400.0, "MASS", PHI.pdg),
            Input(HEAVY.width, 0.42, "DECAY", HEAVY.pdg),
            Input(PHI.width, 0.0022, "DECAY", PHI.pdg),
            *(Input(name, value, "VLQ", code) for code, (name, value) in enumerate(COUPLINGS.items(), 1)),
        ),
        orders=(*base.orders, Order("VLQ", hierarchy=2)),
        interactions=(
            *base.interactions,
            *_gauge_rules(),
            *_decay_rules(),
            *_diagonal_rules(),
            *_gluon_rules(base),
        ),
    )
