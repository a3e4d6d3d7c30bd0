"""Section 4.1: two operators and the SM, as three classes."""

from dataclasses import replace

import numpy as np

from lhcreach.learning.trained import score_names
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import network_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Figure, Heatmap, Line, Panel, Section
from lhcreach.report.sections.regions import plane_panel, regions
from lhcreach.report.sections.shapes import class_shares, densities, roc_line, shape_panel
from lhcreach.report.sections.shared import axis_label, values_of
from lhcreach.studies.ttbar.report.baseline import PAPER

PAIR = ("qq3_ii33", "qu8_ii33")
AXES = ("P(qq3)", "P(qu8)")
EDGES = np.linspace(0, 1, 31)


def _shares(outcome: Outcome, network: str) -> dict[str, Floats]:
    settings = outcome.networks[network].network
    return class_shares(settings.classes, network_weights(outcome.tables[0], settings))


def roc_lines(outcome: Outcome, network: str) -> list[Line]:
    """Each class against the rest, then all operators against the SM by the sum of their scores."""
    shares = _shares(outcome, network)
    scores = [
        values_of(outcome.tables, name) for name in score_names(network, outcome.networks[network].network)
    ]
    every = np.sum(list(shares.values()), axis=0)
    lines = [
        roc_line(x, own, every - own, label) for x, (label, own) in zip(scores, shares.items(), strict=True)
    ]
    return [*lines, roc_line(1 - scores[0], every - shares["SM"], shares["SM"], "EFT against SM")]


def roc_panel(lines: list[Line]) -> Panel:
    return Panel(lines, "efficiency of the class", "efficiency of the rest")


def _spectra(outcome: Outcome, shares: dict[str, Floats]) -> Figure:
    values, edges = values_of(outcome.tables, "pt_b1"), np.linspace(25, 525, 21)
    panel = shape_panel(values, shares, edges, axis_label(outcome.study, "pt_b1"))
    caption = (
        "The paper's figure 2: the leading b jet's pT. "
        "An operator's events are weighted by the size of its linear term."
    )
    return Figure("paper-02", caption, [panel], 1)


def _planes(outcome: Outcome, shares: dict[str, Floats]) -> list[Figure]:
    x, y = (values_of(outcome.tables, f"pair_{label}") for label in ("qq3", "qu8"))
    boxes = densities(x, y, shares, EDGES)
    heat = [Panel([Heatmap(EDGES, EDGES, b.z, "share of events", log=True)], *AXES, b.label) for b in boxes]
    curves = [replace(line, colour=n) for n, line in enumerate(roc_lines(outcome, "pair"))]
    caption = "The paper's figure 3: each class in the plane of the two operators' probabilities, and the ROC curves."
    return [
        Figure("paper-03", caption, [Panel(boxes, *AXES), roc_panel(curves)]),
        Figure(
            "paper-04",
            "The paper's figure 4: the histogram of the two probabilities for each class.",
            heat,
            3,
        ),
    ]


def _contours(outcome: Outcome) -> Figure:
    fits = {
        "no cut": outcome.fit_for(PAIR[0], "pair-no-cut", PAPER),
        "cut on P(qq3)": outcome.fit_for(PAIR[0], "pair-operator-cut", PAPER),
        "cut on P(qu8)": outcome.fit_for(PAIR[1], "pair-operator-cut", PAPER),
        "cut on P(BSM)": outcome.fit_for(PAIR[0], "pair-bsm-cut", PAPER),
        "2D scores": outcome.fit_for(PAIR[0], "pair-scores-2d", PAPER),
        "1D score": outcome.fit_for(PAIR[0], "pair-scores-1d", PAPER),
    }
    uncut, *others = regions(outcome.study, fits, PAIR, {})
    x_range, y_range = (tuple(1.5 * np.array(axis)[[0, -1]]) for axis in (uncut.x, uncut.y))
    panels = [
        replace(
            plane_panel(outcome.study, [uncut, *shown], PAIR, {}), title="", x_range=x_range, y_range=y_range
        )
        for shown in (others[:3], others[3:])
    ]
    caption = (
        "The paper's figure 5: 95% CL regions with statistical errors alone, from the leading b jet's pT after each "
        "cut (left) and from histograms of the scores (right). A region is a band where the simulation does not "
        "establish one operator's linear term."
    )
    return Figure("paper-05", caption, panels)


def section(outcome: Outcome) -> Section:
    shares = _shares(outcome, "pair")
    return Section(
        "Two operators", [_spectra(outcome, shares), *_planes(outcome, shares), _contours(outcome)]
    )
