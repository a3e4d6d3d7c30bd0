"""What limits a cut's gain: how far an operator's events differ from the SM's, and which score is cut."""

import numpy as np

from lhcreach.config.statistics import Method, Threshold
from lhcreach.learning.roc import roc_curve
from lhcreach.methods.fits import fit_method
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import term_weights
from lhcreach.records.document import Table
from lhcreach.records.terms import CONSTANT
from lhcreach.report.sections.shared import values_of
from lhcreach.studies.ttbar.report.baseline import PAPER, gain_cell, linear_limits, measurement, stated_limit


def _gain_by_own_class(outcome: Outcome, name: str, score: str) -> str:
    method = Method(cut=Threshold(on=score), published=measurement(outcome))
    scenario = outcome.study.scenarios[PAPER]
    fit = fit_method(outcome.study, ("", PAPER), method, scenario, outcome.tables, (name,))
    return gain_cell(stated_limit(outcome, name), linear_limits(fit.yields(), name)[0])


def _row(outcome: Outcome, name: str) -> list[str]:
    sm, linear = term_weights(outcome.tables[0].events, (CONSTANT, name)).T
    ratio, own = linear / sm, f"gnn_{name} / gnn_SM"
    mean = np.average(ratio, weights=sm)
    spread = np.sqrt(np.average((ratio - mean) ** 2, weights=sm))
    scores = (np.abs(ratio).round(4), *(values_of(outcome.tables, x) for x in (own, "bsm")))
    areas = (f"{roc_curve(score, np.abs(linear), sm).area:.3f}" for score in scores)
    return [name, f"{mean:.3f}", f"{spread:.3f}", *areas, _gain_by_own_class(outcome, name, own)]


def table(outcome: Outcome) -> Table:
    caption = (
        "Each linear term over the SM weight, as its mean and spread over the selected events. Then the area under "
        "the class's ROC curve against the SM: for a score that knows the partons, for the class's own probability "
        "over the SM's, and for P(BSM). Last, by how many percent a cut on that own score narrows the bound."
    )
    header = ["coefficient", "mean", "spread", "AUC, ideal", "AUC, own", "AUC, P(BSM)", "gain, own"]
    return Table("ceiling", caption, header, [_row(outcome, name) for name in outcome.study.parameters])
