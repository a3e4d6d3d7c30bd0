"""The distribution of each observable, for the SM and for signals."""

from collections.abc import Sequence

import numpy as np

from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table, class_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Figure, Section
from lhcreach.report.sections.shapes import even_edges, shape_panel
from lhcreach.report.sections.shared import axis_label, point_text, shown_tables, values_of

MOST_OBSERVABLES = 30
MOST_CLASSES = 6


def _hypotheses(outcome: Outcome, tables: Sequence[Table]) -> dict[str, Floats]:
    """Weights of all selected events: three grid points, the first classifier's classes, or the coefficients' terms."""
    study = outcome.study
    if study.search:
        points = {"SM": {}, **{point_text(table.point): table.point for table in tables if table.point}}
        return {
            label: np.concatenate([t.events.weights[:, 0] * (t.point == point) for t in tables])
            for label, point in points.items()
        }
    classifiers = (
        trained.network for trained in outcome.networks.values() if trained.network.kind == "classifier"
    )
    classes = next((network.classes for network in classifiers), study.default_classes)
    weights = np.concatenate([class_weights(table.events, classes) for table in tables])
    return dict(list(zip(classes, weights.T, strict=True))[:MOST_CLASSES])


def section(outcome: Outcome) -> Section:
    tables = shown_tables(outcome)
    hypotheses, panels = _hypotheses(outcome, tables), []
    for name in list(outcome.study.selection.observables)[:MOST_OBSERVABLES]:
        values = values_of(tables, name)
        panels.append(shape_panel(values, hypotheses, even_edges(values), axis_label(outcome.study, name)))
    caption = (
        "The observables after the selection and before any validity cut, each hypothesis normalised to one."
    )
    return Section("Observables", [Figure("observables", caption, panels, 3)] if panels else [])
