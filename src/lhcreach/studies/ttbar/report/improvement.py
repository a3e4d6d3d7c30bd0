"""Section 4.2: all fourteen classes, and what a cut on their score gains."""

from collections.abc import Iterator

import numpy as np

from lhcreach.config.statistics import Method, Threshold
from lhcreach.methods.choosing import thresholds_keeping
from lhcreach.methods.fits import fit_method
from lhcreach.methods.outcome import Outcome
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Figure, Layer, Line, Panel, Points, Rule, Section, Table
from lhcreach.records.limits import Kind, Limit
from lhcreach.report.sections.shared import values_of
from lhcreach.studies.ttbar.report import ceiling
from lhcreach.studies.ttbar.report.baseline import (
    BASELINE,
    PAPER,
    gain,
    gain_cell,
    linear_limits,
    measurement,
    stated_limit,
)
from lhcreach.studies.ttbar.report.pair import roc_lines, roc_panel

SCORE, METHOD = "bsm", "gnn-cut"
KINDS: tuple[Kind, ...] = ("individual", "profiled")
KEPT_SHARES = np.geomspace(0.7, 0.005, 7)
"""Of the SM, above each threshold of the scan."""
MOST_ERROR = 0.25
"""Statistical control ends where a bound's Monte Carlo error is larger."""


def _after_cuts(outcome: Outcome, name: str, thresholds: Floats) -> Iterator[list[Limit]]:
    """From the most sensitive input above each threshold, for as long as simulated events fill one bin."""
    scenario = outcome.study.scenarios[PAPER].model_copy(update={"thresholds": "stated"})
    for threshold in thresholds:
        method = Method(cut=Threshold(on=SCORE, above=threshold), published=measurement(outcome))
        fit = fit_method(outcome.study, (METHOD, PAPER), method, scenario, outcome.tables, (name,))
        if fit.binning.cut is None or fit.binning.cut.edges[0, 0] != threshold:
            return
        yield linear_limits(fit.yields(), name)


def _scan_panel(outcome: Outcome, name: str, thresholds: Floats) -> Panel:
    found, layers = list(_after_cuts(outcome, name, thresholds)), list[Layer]()
    for n, kind in enumerate(KINDS):
        before, x = stated_limit(outcome, name, kind=kind), thresholds[: len(found)]
        errors = np.array([after[n].relative_mc_error or 0 for after in found])
        gains = np.where(errors < MOST_ERROR, [gain(before, after[n]) for after in found], np.nan)
        if np.isfinite(gains).sum() > 1:
            layers += [
                Line(x, gains, kind, n + 1, bool(n)),
                Points(x, gains, (100 - gains) * errors, colour=n + 1),
            ]
    ends = (thresholds[0], thresholds[-1])
    return Panel([*layers, Rule("y", 0)], "cut on P(BSM)", "improvement [%]", name, x_range=ends)


def _table(outcome: Outcome) -> Table:
    def cell(name: str, scenario: str, kind: Kind) -> str:
        return gain_cell(*(stated_limit(outcome, name, x, scenario, kind) for x in (BASELINE, METHOD)))

    columns, rows = [(s, kind) for s in reversed(outcome.study.scenarios) for kind in KINDS], []
    for fit in outcome.fits_of(METHOD, PAPER):
        assert fit.binning.cut is not None
        cut = f"{threshold:.3f}" if np.isfinite(threshold := np.median(fit.binning.cut.edges)) else "none"
        rows.append(
            [*fit.targets, fit.binned.channels[0].name, cut, *(cell(fit.targets[0], *c) for c in columns)]
        )
    caption = (
        "The paper's table 3: by how many percent the tuned cut on P(BSM) narrows each linear bound, with the "
        "Monte Carlo error. The paper finds 5 to 60: much for uG and uW, and little for G."
    )
    header = [
        "coefficient",
        "input, paper",
        "cut, paper",
        *(f"{kind}, {scenario}" for scenario, kind in columns),
    ]
    return Table("paper-table-3", caption, header, rows)


def section(outcome: Outcome) -> Section:
    lines = roc_lines(outcome, "gnn")
    panels = [roc_panel(lines[start : start + 4]) for start in range(0, len(lines), 4)]
    curves = Figure(
        "paper-06", "The paper's figure 6: the ROC curves of each class against the rest.", panels
    )
    sm = outcome.tables[0].events.weights[:, 0]
    thresholds = np.unique(thresholds_keeping(KEPT_SHARES, values_of(outcome.tables, SCORE), sm))
    scans = [_scan_panel(outcome, name, thresholds) for name in outcome.study.parameters]
    caption = (
        "The paper's figure 7: how much a cut narrows each linear bound of the baseline. A bound is left out where it "
        f"is open, or its Monte Carlo error exceeds {MOST_ERROR:.0%}. A profiled one is open where its input "
        "does not resolve all coefficients."
    )
    shown = [panel for panel in scans if len(panel.layers) > 1]
    gains = [Figure("paper-07", caption, shown, 3)] if shown else []
    return Section("Thirteen operators", [curves, *gains, _table(outcome), ceiling.table(outcome)])
