"""Each network's training curves, scores and ROC curves."""

import numpy as np

from lhcreach.learning.trained import TrainedNetwork, score_names
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import network_weights
from lhcreach.records.document import Figure, Line, Panel, Section
from lhcreach.report.sections.calibration import calibration_figure
from lhcreach.report.sections.shapes import roc_line, shape_panel
from lhcreach.report.sections.shared import values_of

CLASSES_A_ROW = 5


def _training_figure(trained: TrainedNetwork) -> Figure:
    history, panels = np.array(trained.histories[0]), []
    epochs = np.arange(len(history)) + 1
    for column, measure in enumerate(("loss", "accuracy")[: 1 + (trained.network.kind == "classifier")]):
        lines = [
            Line(epochs, history[:, column], "training", 1),
            Line(epochs, history[:, column + 2], "validation", 2),
        ]
        panels.append(Panel(lines, "epoch", measure))
    caption = f"The training of '{trained.name}' in the first fold."
    if trained.network.dropout:
        caption += " Dropout acts on the training curve alone."
    return Figure(f"training-{trained.name}", caption, panels)


def _score_figure(outcome: Outcome, trained: TrainedNetwork) -> Figure:
    """A row holds the first class and a few others, so that their colours stay distinct."""
    network, panels = trained.network, []
    columns = np.concatenate([network_weights(table, network) for table in outcome.tables]).T
    weights = dict(zip(network.classes, columns, strict=True))
    names = zip(network.classes, score_names(trained.name, network), strict=True)
    scores = {label: values_of(outcome.tables, name) for label, name in names}
    first, *others = network.classes
    edges = np.linspace(0, 1.001 * scores[first].max(), 26)
    for start in range(0, len(others), CLASSES_A_ROW):
        row = others[start : start + CLASSES_A_ROW]
        curves = [
            roc_line(scores[c] / (scores[c] + scores[first] + 1e-300), weights[c], weights[first], c)
            for c in row
        ]
        panels += [
            shape_panel(scores[first], {c: weights[c] for c in (first, *row)}, edges, f"P({first})"),
            Panel(curves, "efficiency of the class", f"efficiency of {first}", log_y=True, y_range=(1e-4, 1)),
        ]
    caption = (
        f"The scores of '{trained.name}' on held-out events, and each class's ROC curve against {first}."
    )
    return Figure(f"scores-{trained.name}", caption, panels)


def _figures(outcome: Outcome, trained: TrainedNetwork) -> list[Figure]:
    if trained.network.kind == "trees":
        return []
    check = calibration_figure if trained.network.kind == "ratios" else _score_figure
    return [_training_figure(trained), check(outcome, trained)]


def section(outcome: Outcome) -> Section:
    return Section(
        "Networks", [figure for trained in outcome.networks.values() for figure in _figures(outcome, trained)]
    )
