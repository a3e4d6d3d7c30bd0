"""Each network's training curves, scores and ROC curves."""

from collections.abc import Iterator

import numpy as np

from lhcreach.learning.roc import roc_curve
from lhcreach.learning.trained import TrainedNetwork, score_names
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import network_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Figure, Line, Panel, Section
from lhcreach.report.sections.calibration import calibration_figure
from lhcreach.report.sections.shared import histogram, values_of


def roc_line(scores: Floats, signal: Floats, background: Floats, label: str) -> Line:
    curve = roc_curve(scores, signal, background)
    return Line(curve.signal_efficiency, curve.background_efficiency, f"{label}: AUC {curve.area:.3f}")


def _training_figure(trained: TrainedNetwork) -> Figure:
    history, panels = np.array(trained.histories[0]), []
    epochs = np.arange(len(history)) + 1
    for column, measure in enumerate(("loss", "accuracy")[: 1 + (trained.network.kind == "classifier")]):
        lines = [
            Line(epochs, history[:, column], "training", 1),
            Line(epochs, history[:, column + 2], "validation", 2),
        ]
        panels.append(Panel(lines, "epoch", measure))
    return Figure(
        f"training-{trained.name}",
        f"The training of '{trained.name}' in the first fold. Dropout acts on the training curve alone.",
        panels,
    )


def _figures(outcome: Outcome, trained: TrainedNetwork) -> Iterator[Figure]:
    if trained.network.kind == "trees":
        return
    yield _training_figure(trained)
    if trained.network.kind == "ratios":
        yield calibration_figure(outcome, trained)
        return
    classes = trained.network.classes
    weights = np.concatenate([network_weights(table, trained.network) for table in outcome.tables])
    scores = [values_of(outcome.tables, name) for name in score_names(trained.name, trained.network)]
    first, edges = next(iter(classes)), np.linspace(0, 1.001 * scores[0].max(), 26)
    shapes = [histogram(scores[0], weights[:, n], edges, label, n) for n, label in enumerate(classes)]
    curves = [
        roc_line(scores[n] / (scores[n] + scores[0] + 1e-300), weights[:, n], weights[:, 0], label)
        for n, label in enumerate(classes)
        if n
    ]
    panels = [
        Panel(shapes, f"P({first})", "share of events", log_y=True),
        Panel(curves, "efficiency of the class", f"efficiency of {first}", log_y=True, y_range=(1e-4, 1)),
    ]
    caption = (
        f"The scores of '{trained.name}' on held-out events, and each class's ROC curve against {first}."
    )
    yield Figure(f"scores-{trained.name}", caption, panels)


def section(outcome: Outcome) -> Section:
    return Section(
        "Networks", [figure for trained in outcome.networks.values() for figure in _figures(outcome, trained)]
    )
