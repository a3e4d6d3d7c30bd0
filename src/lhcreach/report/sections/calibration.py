"""Whether learnt ratios are what the held-out events' weights say."""

from collections.abc import Iterator

import numpy as np

from lhcreach.config.learned import AT_POINT, ratio_label
from lhcreach.learning.trained import TrainedNetwork
from lhcreach.methods.fits import at_point, in_scenario
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import term_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Figure, Layer, Line, Panel, Points
from lhcreach.records.terms import CONSTANT
from lhcreach.report.sections.shared import MOST_PANELS, point_text, shown_points, values_of

QUANTILES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99)


def calibration(predicted: Floats, sm: Floats, term: Floats) -> tuple[Floats, Floats, Floats]:
    """In bins of the predicted ratio: its mean, the ratio of the summed weights, and the error of their difference."""
    edges = np.quantile(predicted, QUANTILES, weights=np.abs(term) + 1e-300, method="inverted_cdf")
    bins = np.searchsorted(np.unique(edges), predicted)
    total, mean, found, variance = (
        np.bincount(bins, values) for values in (sm, sm * predicted, term, (term - sm * predicted) ** 2)
    )
    known = total > 0
    return mean[known] / total[known], found[known] / total[known], np.sqrt(variance[known]) / total[known]


def _panel(title: str, predicted: Floats, weights: Floats, logarithmic: bool) -> Panel:
    mean, found, errors = calibration(predicted, *weights.T)
    layers: list[Layer] = [Line(mean, mean, colour=0, dashed=True), Points(mean, found, errors, colour=1)]
    logarithmic = logarithmic and bool(len(mean)) and mean.min() > 0
    return Panel(layers, "learnt ratio", "ratio of weights", title, logarithmic, logarithmic)


def _panels(outcome: Outcome, name: str) -> Iterator[Panel]:
    study = outcome.study
    scenario = study.scenarios[study.headline_scenario].model_copy(
        update={"without": (), "fixed_widths": False}
    )
    tables = in_scenario([table.nominal() for table in outcome.tables], scenario)
    for point in shown_points(outcome):
        present = at_point(tables, study, point)
        weights = np.vstack([term_weights(table.events, [CONSTANT, *study.parameters]) for table in present])
        ratios = np.exp(values_of(present, name + AT_POINT))
        yield _panel(point_text(point), ratios, weights / weights.sum(axis=0), True)
    squares = [f"{c}*{c}" for c in study.coefficients if study.order == "quadratic"]
    acting = np.any(
        [term_weights(t.events, [*study.coefficients, *squares]).any(axis=0) for t in tables], axis=0
    )
    terms = [term for term, acts in zip([*study.coefficients, *squares], acting, strict=True) if acts]
    for term in terms[:: -(-len(terms) // (MOST_PANELS + 3)) or 1]:
        weights = np.vstack([term_weights(table.events, [CONSTANT, term]) for table in tables])
        yield _panel(term, values_of(tables, f"{name}_{ratio_label(term)}"), weights, term in squares)


def calibration_figure(outcome: Outcome, trained: TrainedNetwork) -> Figure:
    caption = (
        f"The calibration of '{trained.name}' on held-out events. Points off the diagonal cost sensitivity, "
        "and never bias a limit: the scores only choose the bins."
    )
    return Figure(f"calibration-{trained.name}", caption, list(_panels(outcome, trained.name)), 3)
