"""Section 2.2 and appendix A: the comparison with four-top production, and the axigluon."""

import numpy as np

from lhcreach.inference import rebase
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Band, Figure, Layer, Line, Panel, Paragraph, Section, Span, Table
from lhcreach.records.wording import interval_text
from lhcreach.report.sections.regions import regions
from lhcreach.report.sections.shared import limit_cell
from lhcreach.studies.ttbb.report.published import PUBLISHED
from lhcreach.studies.ttbb.report.views import PAPER, UNIT, interval

FOUR_TOP = {
    "cQQ1": ((-3.9, 3.5), (-2.9, 2.6), (-2.8, 2.5)),
    "cQQ8": ((-11.8, 10.5), (-8.8, 7.8), (-8.4, 7.4)),
    "cQt1": ((-3.2, 3.3), (-2.4, 2.4), (-2.2, 2.3)),
    "cQt8": ((-7.4, 5.8), (-5.4, 4.3), (-5.1, 4.1)),
}
"""Table 1 of the paper, for M_cut of 2, 3 and 4 TeV."""
FLAT_IN_FOUR_TOP = {"cQQ1": 1.0, "cQQ8": -3.0}
STRONG_COUPLING = 1.03
"""g_s at 2 TeV."""


def axigluon_direction(axial: float) -> dict[str, float]:
    """The coefficients for g*^2 / M^2 = 1 TeV^-2, from equations 33 and 34: (1 + C_A gamma5) is 1 -+ C_A on L and R.

    >>> axigluon_direction(1.0)["ctb8"]
    -4.0
    """
    left, right = 1 - axial, 1 + axial
    return {"cQQ8": -left * left, "cQt8": -left * right, "cQb8": -left * right, "ctb8": -right * right}


def _four_top(outcome: Outcome) -> tuple[Table, Figure, Paragraph]:
    published = {item.coefficient: item for item in PUBLISHED if item.place == "table 1"}
    rows = [
        [
            name,
            *(interval_text([edges]) for edges in (*limits, published[name][-2:])),
            limit_cell(outcome.results.select(method="nn-cut", scenario=PAPER)[name]),
        ]
        for name, limits in FOUR_TOP.items()
    ]
    header = ["", *(f"four tops, M_cut {tev} TeV" for tev in (2, 3, 4)), "ttbb, published", "ttbb, ours"]
    fit, singlet = outcome.fit_for("cQQ1", "nn-cut", PAPER), np.array([-8.0, 8.0])
    lower, upper = (3 * (edge - singlet) for edge in FOUR_TOP["cQQ1"][0])
    strip = Band(singlet, lower, upper, "four tops", 2)
    (region,) = regions(outcome.study, {"ttbb, nn-cut": fit}, ("cQQ1", "cQQ8"), {})
    panel = Panel([strip, region], "cQQ1" + UNIT, "cQQ8" + UNIT, x_range=(-8, 8), y_range=(-15, 15))
    low, high = interval(rebase(fit.yields(), {"flat": FLAT_IN_FOUR_TOP}), "flat")
    return (
        Table(
            "paper-table-1",
            "The paper's table 1: projected individual 95% CL intervals in TeV⁻²; the published ones are for 300 fb⁻¹.",
            header,
            rows,
        ),
        Figure(
            "flat-direction",
            "The paper's section 2.2: four-top production sees only cQQ1 / 2 + cQQ8 / 6; ttbb closes the strip.",
            [panel],
            1,
        ),
        Paragraph(
            f"Along the flat direction cQQ8 = -3 cQQ1, ttbb confines cQQ1 to {interval_text([(low, high)])} TeV⁻²."
        ),
    )


def _excluded_mass_tev(outcome: Outcome, coupling: float, scenario: str) -> float:
    """Equation 29 ties the axial coupling to g*: C_A^2 = 1 + g_s^2 / g*^2."""
    direction = axigluon_direction(np.hypot(1, STRONG_COUPLING / coupling))
    yields = rebase(outcome.fit_for("ctb8", "nn-cut", scenario).yields(), {"strength": direction})
    return float(coupling / np.sqrt(interval(yields, "strength")[1]))


def _axigluon(outcome: Outcome) -> tuple[Figure, Paragraph]:
    couplings, strongest = np.linspace(1, 4 * np.pi, 12), 4 * np.pi
    masses = {
        s: np.array([_excluded_mass_tev(outcome, g, s) for g in couplings]) for s in outcome.study.scenarios
    }
    layers: list[Layer] = [
        Span("x", 0, 2, r"not valid: $M < M_\mathrm{cut}$", 0),
        Span("y", strongest, 14, r"not perturbative: $g_* > 4\pi$", 6),
        *(
            Line(mass, couplings, f"95% CL, scenario {s}", n + 1, bool(n))
            for n, (s, mass) in enumerate(masses.items())
        ),
    ]
    panel = Panel(layers, "axigluon mass $M$ [TeV]", "$g_*$", x_range=(0, None), y_range=(0, 14))
    caption = (
        "The paper's appendix A: the axigluon, matched onto the octets. The nn-cut "
        "excludes the region left of each line."
    )
    text = (
        f"For strong coupling ctb8 = -4 g*² / M² dominates, and M / g* must exceed "
        f"{masses[PAPER][-1] / strongest:.2f} TeV under the paper's assumptions. The limit lies above M_cut, "
        f"and so is valid, for g* above {np.interp(2, masses[PAPER], couplings):.1f}."
    )
    return Figure("axigluon", caption, [panel], 1), Paragraph(text)


def section(outcome: Outcome) -> Section:
    return Section("Four tops and the axigluon", [*_four_top(outcome), *_axigluon(outcome)])
