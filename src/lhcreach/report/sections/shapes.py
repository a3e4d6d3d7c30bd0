"""How hypotheses differ in a variable: histograms, densities in a plane, and ROC curves.

A hypothesis is a weight for each event, so all hypotheses share the same events.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from lhcreach.learning.roc import roc_curve
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Boxes, Histogram, Line, Panel

Hypotheses = Mapping[str, Floats]
"""Weights (events,) by their label."""


def class_shares(classes: Iterable[str], weights: Floats) -> dict[str, Floats]:
    """From weights (events, classes), each class's own, which sum to one."""
    return dict(zip(classes, (weights / weights.sum(axis=0)).T, strict=True))


def even_edges(values: Floats, bins: int = 24) -> Floats:
    """Over all but the outermost values; one bin per value where these are few whole numbers."""
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.001, 0.995]) if len(finite) else (0.0, 1.0)
    if high - low <= bins and np.all(finite == np.round(finite)):
        return np.arange(np.floor(low) - 0.5, high + 1)
    return np.linspace(low, high if high > low else low + 1, bins + 1)


def histogram(values: Floats, weights: Floats, edges: Floats, label: str, colour: int) -> Histogram:
    """As shares of all events, with the simulation's errors."""
    bins, scale = np.digitize(values, edges), 1 / (weights.sum() or 1)
    sums, squares = (np.bincount(bins, weights**power, len(edges) + 1)[1:-1] for power in (1, 2))
    return Histogram(edges, sums * scale, np.sqrt(squares) * abs(scale), label, colour)


def shape_panel(values: Floats, hypotheses: Hypotheses, edges: Floats, label: str) -> Panel:
    """On a logarithmic axis, where an empty bin is a gap and not a plunge to the frame."""
    layers = []
    for colour, (name, weights) in enumerate(hypotheses.items()):
        shape = histogram(values, weights, edges, name, colour)
        layers.append(replace(shape, values=[share or None for share in shape.values]))
    return Panel(layers, label, "share of events", log_y=True)


def densities(x: Floats, y: Floats, hypotheses: Hypotheses, edges: Floats) -> list[Boxes]:
    """Each hypothesis's share of events in the cells of a square grid."""
    return [
        Boxes(edges, edges, np.histogram2d(y, x, [edges, edges], weights=w / w.sum())[0], name, colour)
        for colour, (name, w) in enumerate(hypotheses.items())
    ]


def roc_line(scores: Floats, signal: Floats, background: Floats, label: str) -> Line:
    curve = roc_curve(scores, signal, background)
    return Line(curve.signal_efficiency, curve.background_efficiency, f"{label}: AUC {curve.area:.3f}")
