"""Section 4.3 and appendix B: the eighteen variables, and the cut on M4b."""

from dataclasses import replace

import numpy as np

from lhcreach.methods.fits import in_scenario
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import class_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Figure, Heatmap, Panel, Rule, Section, Table
from lhcreach.records.wording import interval_text
from lhcreach.report.sections.shapes import shape_panel
from lhcreach.report.sections.shared import axis_label, values_of
from lhcreach.studies.ttbb.report.views import EXAMPLES, interval, paper_scenario, rate_figure, threshold_scan

EVENTS_PER_CLASS = 28_000
PUBLISHED_F = {
    "dr_l1_l2": 274, "dr_b1_b2": 12, "dr_b1_l1": 1493, "dr_b2_l2": 714, "dr_add1_add2": 309,
    "m_l1_l2": 312, "m_b1_b2": 8455, "m_b1_l1": 1505, "m_b2_l2": 1673, "m_add1_add2": 6589,
    "m4b": 14805, "m4b2l": 12895,
    "pt_l1": 580, "pt_l2": 10, "pt_b1": 8500, "pt_b2": 8434, "pt_add1": 9664, "pt_add2": 5081,
}  # fmt: skip


def anova_f(values: Floats, weights: Floats, events_per_class: int) -> float:
    """The F statistic that classes (events, classes) of that many unweighted events each would have."""
    shares = weights / weights.sum(axis=0)
    means = values @ shares
    return float(events_per_class * means.var(ddof=1) / np.mean(values**2 @ shares - means**2))


def _shapes(outcome: Outcome) -> Figure:
    events, panels = outcome.tables[0].events, []
    hypotheses = {"SM": events.weights_at({})}
    hypotheses |= {f"cQb1 = {value}": events.weights_at({"cQb1": value}) for value in (10, 20)}
    for name in ("ht", "m4b"):
        values, edges = values_of(outcome.tables, name), np.linspace(0, 4000, 33)
        panel = shape_panel(values, hypotheses, edges, axis_label(outcome.study, name))
        panels.append(replace(panel, layers=[*panel.layers, Rule("x", 2000, r"$M_\mathrm{cut}$", 3)]))
    return Figure("paper-05-06", "The paper's figures 5 and 6: HT and M4b before M_cut.", panels)


def _variables(outcome: Outcome) -> tuple[Table, Figure]:
    (table,) = in_scenario(outcome.tables, paper_scenario(outcome))
    weights = class_weights(table.events, outcome.networks["nn"].network.classes)
    values = np.array([values_of([table], name) for name in PUBLISHED_F])
    rows = [
        [name, f"{published}", f"{anova_f(row, weights, EVENTS_PER_CLASS):.0f}"]
        for (name, published), row in zip(PUBLISHED_F.items(), values, strict=True)
    ]
    caption = (
        "The paper's table 3: ANOVA F values among the three classes after M_cut, "
        f"for the paper's {EVENTS_PER_CLASS:,} events "
        "a class. Leptons are ordered by pT here, and at random there. The distributions are under 'Observables'."
    )
    covariance = np.cov(values, aweights=np.abs(weights / weights.sum(axis=0)).sum(axis=1))
    labels = [outcome.study.selection.observables[name].label or name for name in PUBLISHED_F]
    layer = Heatmap(
        labels,
        labels,
        covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2)),
        "correlation",
        diverging=True,
    )
    figure = Figure(
        "paper-18",
        "The paper's figure 18: the correlations of the network's inputs, with the classes mixed equally.",
        [Panel([layer])],
        1,
    )
    return Table("paper-table-3", caption, ["variable", "published F", "our F"], rows), figure


def _m_cut_after_m4b(outcome: Outcome) -> Table:
    method, m_cuts = outcome.study.methods["m4b-cut"], (1750, 2000, 2500, 3000, 4000)
    yields = [
        outcome.refit([method], paper_scenario(outcome, m_cut), EXAMPLES)[0].yields() for m_cut in m_cuts
    ]
    edges = np.array([[interval(y, name) for name in EXAMPLES] for y in yields])
    gains = 1 - np.ptp(edges, axis=2) / np.ptp(edges[m_cuts.index(2000)], axis=1)
    rows = [
        [
            f"{m_cut}",
            *(f"{interval_text([tuple(edge)])} ({gain:+.0%})" for edge, gain in zip(pair, row, strict=True)),
        ]
        for m_cut, pair, row in zip(m_cuts, edges, gains, strict=True)
    ]
    caption = (
        "The paper's section 4.3: limits after the M4b cut, with the gain over "
        "M_cut = 2 TeV (published: up to 15% at 4 TeV)."
    )
    return Table("m-cut-after-m4b", caption, ["M_cut [GeV]", *EXAMPLES], rows)


def section(outcome: Outcome) -> Section:
    scan = threshold_scan(
        "paper-07", "The paper's figure 7: limits and the SM's cross section against the threshold on M4b.",
        outcome, "m4b", np.arange(200.0, 1700, 100), 1100, axis_label(outcome.study, "m4b"),
    )  # fmt: skip
    cut = rate_figure(
        "paper-08",
        "The paper's figure 8: the cross section and the limits after M4b > 1.1 TeV.",
        outcome,
        "m4b-cut",
    )
    return Section(
        "Kinematics and the M4b cut",
        [_shapes(outcome), *_variables(outcome), scan, cut, _m_cut_after_m4b(outcome)],
    )
