"""Sections 4.1 and 4.2: the fiducial cross section, the acceptance, and the choice of M_cut."""

import numpy as np

from lhcreach.config.statistics import Method
from lhcreach.events.table import Events
from lhcreach.methods.binning import OUTSIDE
from lhcreach.methods.measured import measured_yields
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.summing import per_bin
from lhcreach.methods.tables import FB_PER_PB, term_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Band, Bars, Figure, Layer, Panel, Section, Table
from lhcreach.records.yields import Yields
from lhcreach.studies.ttbb.report.views import (
    CMS,
    EXAMPLES,
    PAPER,
    UNIT,
    edge_lines,
    interval,
    paper_scenario,
    projection,
    rate_figure,
)

M_CUTS_GEV = (1000, 1250, 1500, 1750, 2000, 2500, 3000, 3500, 4000)
STRONGEST_COUPLING = 4 * np.pi


def _measured(outcome: Outcome, m_cut_gev: float | None = None) -> Yields:
    return measured_yields(outcome.study, "rate", PAPER, paper_scenario(outcome, m_cut_gev), outcome.tables)


def _acceptances(fiducial: Events, selected: Events, terms: list[str]) -> tuple[Floats, Floats]:
    """With their errors. A selected event's weight holds its chance to be tagged."""
    weights, order = term_weights(fiducial, terms), np.argsort(fiducial.ids)
    places = order[np.searchsorted(fiducial.ids, selected.ids, sorter=order) % len(order)]
    places[fiducial.ids[places] != selected.ids] = OUTSIDE
    kept, totals = per_bin(term_weights(selected, terms), places, len(order)).T, weights.sum(axis=0)
    acceptance = kept.sum(axis=0) / totals
    return acceptance, np.linalg.norm(kept - acceptance * weights, axis=0) / np.abs(totals)


def _terms(outcome: Outcome) -> tuple[Figure, Table]:
    table, names = outcome.tables[0], list(outcome.study.coefficients)
    assert table.fiducial is not None
    terms = ["1", *names, *(f"{name}*{name}" for name in names)]
    acceptance, errors = _acceptances(table.fiducial, table.events, terms)
    totals = term_weights(table.fiducial, terms).sum(axis=0)
    p1, p2 = np.split(totals[1:] / totals[0], 2)
    rows = [["SM", "", "", f"{acceptance[0]:.3f} ± {errors[0]:.3f}", ""]] + [
        [
            name,
            f"{p1[n]:.5f}",
            f"{p2[n]:.5f}",
            f"{acceptance[k]:.3f} ± {errors[k]:.3f}",
            f"{acceptance[k] / acceptance[0]:.2f}",
        ]
        for n, name in enumerate(names)
        for k in [1 + len(names) + n]
    ]
    total_fb = totals[0] * FB_PER_PB
    caption = f"The paper's figure 2: the fiducial cross section is {total_fb:.1f} fb × (1 + p1 C + p2 C²)."
    panels = [
        Panel([Bars(names, p, colour=n)], label)
        for n, (p, label) in enumerate(((p1, "$p_1$ [TeV²]"), (p2, "$p_2$ [TeV⁴]")), start=1)
    ]
    check = (
        "The paper's section 3: the same terms, and the selection's acceptance for the SM and for each squared term. "
        "The paper takes these acceptances as equal; here each event carries its own."
    )
    return Figure("paper-02", caption, panels), Table(
        "acceptance", check, ["", "p1 [TeV²]", "p2 [TeV⁴]", "acceptance", "over the SM's"], rows
    )


def _perturbativity(m_cuts_tev: Floats, share: float, label: str, colour: int) -> list[Layer]:
    bound = share * STRONGEST_COUPLING**2 / m_cuts_tev**2
    return [
        Band(m_cuts_tev * 1000, sign * bound, np.full_like(bound, sign * 1e3), label, colour)
        for sign in (1, -1)
    ]


def _m_cut_scan(outcome: Outcome) -> Figure:
    measured = [_measured(outcome, m_cut) for m_cut in M_CUTS_GEV]
    projected = [
        outcome.refit([Method()], paper_scenario(outcome, m_cut), EXAMPLES)[0].yields()
        for m_cut in M_CUTS_GEV
    ]
    smooth, panels = np.linspace(M_CUTS_GEV[0], M_CUTS_GEV[-1], 60) / 1000, []
    for name in EXAMPLES:
        seen, expected = [interval(y, name, True) for y in measured], [interval(y, name) for y in projected]
        kappa_squared = expected[M_CUTS_GEV.index(2000)][1] * 2**2 / STRONGEST_COUPLING**2
        layers = [
            *_perturbativity(smooth, kappa_squared, r"$|C| M_\mathrm{cut}^2 > (4\pi\kappa)^2$", 3),
            *_perturbativity(smooth, 1, r"$|C| M_\mathrm{cut}^2 > (4\pi)^2$", 2),
            *edge_lines(M_CUTS_GEV, seen, CMS, 0),
            *edge_lines(M_CUTS_GEV, expected, projection(outcome), 1, dashed=True),
        ]
        reach = 2.2 * np.abs(seen[M_CUTS_GEV.index(2000)]).max()
        panels.append(
            Panel(
                layers,
                r"$M_\mathrm{cut}$ [GeV]",
                name + UNIT,
                rf"$\kappa^2$ = {kappa_squared:.2f}",
                y_range=(-reach, reach),
            )
        )
    caption = (
        "The paper's figure 4: the rate's limits against M_cut. The bound with κ "
        "meets the projected limit at 2 TeV."
    )
    return Figure("paper-04", caption, panels)


def section(outcome: Outcome) -> Section:
    caption = (
        "The paper's figure 3: the fiducial cross section against the CMS "
        "measurement of 88 ± 31 fb, and the projection of the "
        "selected rate. M_cut = 2 TeV applies to the coefficients' terms."
    )
    rate = rate_figure("paper-03", caption, outcome, "rate", _measured(outcome))
    return Section("The inclusive cross section", [*_terms(outcome), rate, _m_cut_scan(outcome)])
