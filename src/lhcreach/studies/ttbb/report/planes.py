"""Section 5: cQb1 and ctb1 at once."""

from dataclasses import replace

import numpy as np

from lhcreach.config.statistics import Histogram as Bins
from lhcreach.methods.fits import Fit, in_scenario
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.summing import sum_process
from lhcreach.methods.templates import expected_counts, template_estimator, template_shapes
from lhcreach.records.document import Figure, Histogram, Layer, Line, Panel, Points, Section
from lhcreach.records.yields import Channel
from lhcreach.report.sections.regions import plane_panel, regions
from lhcreach.report.sections.shapes import densities
from lhcreach.report.sections.shared import axis_label, point_text, values_of
from lhcreach.studies.ttbb.report.views import PAPER, paper_scenario

PAIR = ("cQb1", "ctb1")
AXES = ("eft", "handedness")


def _fit(outcome: Outcome, method: str) -> Fit:
    return outcome.fit_for(PAIR[0], method, PAPER)


def _split(outcome: Outcome) -> float:
    """The folds' median; the middle, where too few events pass the cut to tune one."""
    edges = _fit(outcome, "plane-regions").binning.histograms[0].edges[:, -1]
    return float(np.median(tuned)) if len(tuned := edges[np.isfinite(edges)]) else 0.5


def _one_region(outcome: Outcome, upper: bool) -> Fit:
    """SR1 or SR2 alone."""
    method, split = outcome.study.methods["plane-regions"], _split(outcome)
    side = Bins(on="handedness", edges=(split,)) if upper else Bins(on="-handedness", edges=(-split,))
    return outcome.refit([method.model_copy(update={"histogram": side})], paper_scenario(outcome), PAIR)[0]


def _abundances(outcome: Outcome) -> Figure:
    (table,) = in_scenario(outcome.tables, paper_scenario(outcome))
    x, y = (values_of([table], name) for name in AXES)
    edges, binning = np.linspace(0, 1, 17), _fit(outcome, "plane-regions").binning
    points: list[dict[str, float]] = [{}, {"cQb1": 20}, {"ctb1": 20}]
    hypotheses = {point_text(point) or "SM": table.events.weights_at(point) for point in points}
    layers: list[Layer] = [*densities(x, y, hypotheses, edges)]
    assert binning.cut is not None
    cut, split = binning.cut.edges[0, 0], _split(outcome)
    layers.append(
        Line([cut, cut, None, cut, 1], [0, 1, None, split, split], "SR1 above, SR2 below", 4, dashed=True)
    )
    panel = Panel(layers, axis_label(outcome.study, AXES[0]), axis_label(outcome.study, AXES[1]))
    return Figure(
        "paper-13",
        "The paper's figure 13: each hypothesis in the plane of the two discriminants.",
        [panel],
        1,
    )


def _regions(outcome: Outcome) -> Figure:
    fits = {
        "one cut": _fit(outcome, "plane-cut"),
        "SR1": _one_region(outcome, upper=True),
        "SR2": _one_region(outcome, upper=False),
        "SR1 and SR2": _fit(outcome, "plane-regions"),
        "template fit": _fit(outcome, "plane-template"),
    }
    study = outcome.study
    panels = [
        plane_panel(study, list(regions(study, fits, PAIR, truth)), PAIR, truth)
        for truth in ({}, study.injection)
    ]
    return Figure(
        "paper-14",
        "The paper's figure 14: 95% CL regions if the SM is seen, and for an injected signal.",
        panels,
    )


def _projections(outcome: Outcome) -> Figure:
    """The templates on an even grid, fitted to one pseudo-experiment."""
    stated, edges = outcome.study.methods["plane-template"], np.linspace(0, 1, 11)
    grid = {
        key: Bins(on=on, edges=tuple(edges[:-1]))
        for key, on in zip(("histogram", "second_histogram"), AXES, strict=True)
    }
    fit = outcome.refit([stated.model_copy(update=grid)], paper_scenario(outcome), PAIR)[0]
    (table,) = in_scenario(outcome.tables, scenario := paper_scenario(outcome))
    unmerged = sum_process(table, replace(fit.binning, merged=None), scenario, outcome.study.luminosity_fb[0])
    cells = Channel("cells", (unmerged,))
    expected = expected_counts(cells, outcome.study.injection)
    data = np.random.default_rng(outcome.study.seed).poisson(expected)
    merged, channel = np.array(fit.binning.merged), fit.binned.channels[0]
    estimator = template_estimator(
        template_shapes(channel, fit.templates), expected_counts(channel, outcome.study.injection)
    )
    fitted = estimator @ np.bincount(merged, data)
    parts = (fitted[:, None] * template_shapes(cells, fit.templates)).reshape(-1, 10, 10)
    panels = []
    for summed, name in zip((-1, -2), AXES, strict=True):
        seen = data.reshape(10, 10).sum(axis=summed)
        layers: list[Layer] = [
            Histogram(edges, part.sum(axis=summed), None, f"{label}: {total:.0f} events", n + 1)
            for n, (label, total, part) in enumerate(zip(("SM", *fit.templates), fitted, parts, strict=True))
        ]
        layers += [
            Histogram(edges, parts.sum(axis=(0, summed)), None, "sum", 0),
            Points(edges[:-1] + 0.05, seen, np.sqrt(seen), "pseudo-data", 0),
        ]
        panels.append(Panel(layers, axis_label(outcome.study, name), "events", log_y=True))
    caption = (
        "The paper's figure 15: the templates fitted to one pseudo-experiment at "
        f"{point_text(outcome.study.injection)}."
    )
    return Figure("paper-15", caption, panels)


def section(outcome: Outcome) -> Section:
    return Section(
        "Two coefficients at once", [_abundances(outcome), _regions(outcome), _projections(outcome)]
    )
