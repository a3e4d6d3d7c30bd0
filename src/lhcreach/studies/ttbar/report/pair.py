"""Section 4.1: two operators and the SM, as three classes."""

import numpy as np

from lhcreach.learning.trained import score_names
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import network_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Boxes, Figure, Heatmap, Line, Panel, Section
from lhcreach.report.sections.coefficients import contour_layer, contours
from lhcreach.report.sections.learning import roc_line
from lhcreach.report.sections.shared import axis_label, histogram, values_of
from lhcreach.studies.ttbar.report.baseline import PAPER

PAIR = ("qq3_ii33", "qu8_ii33")
AXES = ("P(qq3)", "P(qu8)")
EDGES = np.linspace(0, 1, 31)


def class_shares(outcome: Outcome, network: str) -> dict[str, Floats]:
    """Each class's weights (events,), which sum to one."""
    settings = outcome.networks[network].network
    weights = network_weights(outcome.tables[0], settings)
    return dict(zip(settings.classes, (weights / weights.sum(axis=0)).T, strict=True))


def roc_lines(outcome: Outcome, network: str) -> list[Line]:
    """Each class against the rest, then all operators against the SM by the sum of their scores."""
    shares = class_shares(outcome, network)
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
    layers = [
        histogram(values, weights, edges, label, n) for n, (label, weights) in enumerate(shares.items())
    ]
    panel = Panel(layers, axis_label(outcome.study, "pt_b1"), "share of events", log_y=True)
    caption = (
        "Figure 2: the leading b jet's pT. An operator's events are weighted by the size of its linear term."
    )
    return Figure("paper-02", caption, [panel], 1)


def _planes(outcome: Outcome, shares: dict[str, Floats]) -> list[Figure]:
    x, y = (values_of(outcome.tables, f"pair_{label}") for label in ("qq3", "qu8"))
    maps = {label: np.histogram2d(y, x, [EDGES, EDGES], weights=w)[0] for label, w in shares.items()}
    boxes = [Boxes(EDGES, EDGES, z, label, n) for n, (label, z) in enumerate(maps.items())]
    heat = [
        Panel(
            [Heatmap(EDGES, EDGES, np.log10(np.where(z > 0, z, np.nan)), r"$\log_{10}$ share")], *AXES, label
        )
        for label, z in maps.items()
    ]
    caption = "Figure 3: each class in the plane of the two operators' probabilities, and the ROC curves."
    return [
        Figure("paper-03", caption, [Panel(boxes, *AXES), roc_panel(roc_lines(outcome, "pair"))]),
        Figure("paper-04", "Figure 4: the histogram of the two probabilities for each class.", heat, 3),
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
    found = contours(outcome, list(fits.values()), PAIR, {})
    layers = [contour_layer(c, label, n) for n, (label, c) in enumerate(zip(fits, found, strict=True))]
    view = {f"{axis}_range": (1.5 * v[0], 1.5 * v[-1]) for axis, v in (("x", found[0].x), ("y", found[0].y))}
    panels = [
        Panel(shown, *PAIR, x_range=view["x_range"], y_range=view["y_range"])
        for shown in (layers[:4], [layers[0], *layers[4:]])
    ]
    caption = (
        "Figure 5: 95% CL regions with statistical errors alone, from the leading b jet's pT after each cut (left) "
        "and from histograms of the scores (right). A region is a band where the simulation does not establish one "
        "operator's linear term."
    )
    return Figure("paper-05", caption, panels)


def section(outcome: Outcome) -> Section:
    shares = class_shares(outcome, "pair")
    return Section(
        "Two operators", [_spectra(outcome, shares), *_planes(outcome, shares), _contours(outcome)]
    )
