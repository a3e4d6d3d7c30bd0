"""Section 4.4: the discriminants of the three-class network, a cut on them, and template fits."""

import numpy as np

from lhcreach.methods.fits import in_scenario
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import class_weights
from lhcreach.methods.templates import template_shapes
from lhcreach.records.document import Figure, Histogram, Panel, Paragraph, Section, Table
from lhcreach.report.sections.shapes import class_shares, histogram, roc_line
from lhcreach.report.sections.shared import axis_label, values_of
from lhcreach.studies.ttbb.report.views import PAPER, paper_scenario, rate_figure, threshold_scan

DISCRIMINANTS = {
    "left": ("tL", "SM"),
    "right": ("tR", "SM"),
    "eft": ("EFT", "SM"),
    "handedness": ("tL", "tR"),
}


def _discriminants(outcome: Outcome) -> tuple[Table, Figure]:
    (table,) = in_scenario(outcome.tables, paper_scenario(outcome))
    network = outcome.networks["nn"].network
    weights = class_shares(network.classes, class_weights(table.events, network.classes))
    weights["EFT"] = weights["tL"] + weights["tR"]
    colours = {label: colour for colour, label in enumerate(weights)}
    rows, panels = [], []
    for name, labels in DISCRIMINANTS.items():
        values = values_of([table], name)
        curve = roc_line(values, weights[labels[0]], weights[labels[1]], " against ".join(labels))
        rows.append([name, network.outputs[name].value, curve.label])
        if name in ("eft", "handedness"):
            shapes = [
                histogram(values, weights[label], np.linspace(0, 1, 26), label, colours[label])
                for label in labels
            ]
            panels += [Panel(shapes, axis_label(outcome.study, name), "share of events")]
            panels += [Panel([curve], f"efficiency of {labels[0]}", f"efficiency of {labels[1]}")]
    return (
        Table(
            "paper-table-2",
            "The paper's table 2: the discriminants, after M_cut.",
            ["name", "definition", "separates"],
            rows,
        ),
        Figure(
            "paper-09",
            "The paper's figure 9: the two combined discriminants and their ROC curves, after M_cut.",
            panels,
        ),
    )


def _templates(outcome: Outcome) -> Figure:
    panels = []
    for fit in outcome.fits_of("nn-template", PAPER):
        shapes = template_shapes(fit.binned.channels[0], fit.templates)
        edges = np.arange(shapes.shape[1] + 1) + 0.5
        layers = [
            Histogram(edges, shape, None, label, n)
            for n, (label, shape) in enumerate(zip(("SM", "operators"), shapes, strict=False))
        ]
        label = axis_label(outcome.study, fit.binning.histograms[0].expression)
        panels.append(
            Panel(layers, f"bin of {label}", "share of events", ", ".join(fit.templates), log_y=True)
        )
    return Figure(
        "templates", "The paper's section 4.4.2: the templates of the one-dimensional fits.", panels, 3
    )


def section(outcome: Outcome) -> Section:
    scan = threshold_scan(
        "paper-10", "The paper's figure 10: limits and the SM's cross section "
        "against the threshold on the network's output.",
        outcome, "left", np.linspace(0.05, 0.95, 19), 0.83, axis_label(outcome.study, "left"),
    )  # fmt: skip
    cut = rate_figure(
        "paper-11",
        "The paper's figure 11: the cross section and the limits for an output above 0.83.",
        outcome,
        "nn-cut",
    )
    note = Paragraph(
        "The fitted yield of an operator's template is zero in the SM, so the paper's 10% on it leaves the statistical "
        "error alone. The training curves of figure 17 are under 'Networks'."
    )
    return Section(
        "The three-class network", [*_discriminants(outcome), scan, cut, _templates(outcome), note]
    )
