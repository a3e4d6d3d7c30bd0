"""Layers on numeric axes: curves, histograms, guides and grids."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.typing import LineStyleType

from lhcreach.records.arrays import Floats
from lhcreach.records.document import (
    Band,
    Boxes,
    Contours,
    Histogram,
    Layer,
    Line,
    Matrix,
    Numbers,
    Points,
    Rule,
    Span,
)
from lhcreach.report.style import DASHES, SHADE


def floats(numbers: Numbers | Matrix) -> Floats:
    """An array with NaN in the gaps."""
    return np.array(numbers, dtype=float)


def line_style(dashed: bool) -> LineStyleType:
    return DASHES if dashed else "solid"


def draw_layer(axes: Axes, layer: Layer, colour: str) -> None:
    """Draw what does not depend on the axes' final limits."""
    match layer:
        case Line():
            axes.plot(floats(layer.x), floats(layer.y), color=colour, linestyle=line_style(layer.dashed))
        case Points():
            axes.plot(floats(layer.x), floats(layer.y), "o", color=colour, markersize=3.2, zorder=3)
            _error_bars(axes, floats(layer.x), floats(layer.y), layer.errors, colour)
        case Band():
            x, low, high = floats(layer.x), floats(layer.low), floats(layer.high)
            axes.fill_between(x, low, high, color=colour, alpha=SHADE, linewidth=0)
        case Histogram():
            _histogram(axes, layer, colour)
        case Rule(value=float(value)):
            rule = axes.axvline if layer.axis == "x" else axes.axhline
            rule(value, color=colour, linestyle=DASHES, linewidth=0.8, zorder=1.5)
            include(axes, layer.axis, [value])
        case Span():
            include(axes, layer.axis, [layer.low, layer.high])
        case Contours():
            _contours(axes, layer, colour)
        case Boxes():
            _boxes(axes, layer, colour)


def include(axes: Axes, axis: str, values: Numbers) -> None:
    """Make room for values on one axis."""
    known = floats(values)[np.isfinite(floats(values))]
    axes.update_datalim(np.column_stack([known, known]), updatex=axis == "x", updatey=axis == "y")


def draw_span(axes: Axes, span: Span, colour: str) -> None:
    """Draw a strip, once the limits are final."""
    start, stop = sorted(axes.get_xlim() if span.axis == "x" else axes.get_ylim())
    edges = floats([span.low, span.high])
    low, high = np.clip(np.where(np.isnan(edges), [start, stop], edges), start, stop)
    strip = axes.axvspan if span.axis == "x" else axes.axhspan
    strip(low, high, color=colour, alpha=SHADE, linewidth=0, zorder=0.5)


def _error_bars(axes: Axes, x: Floats, y: Floats, errors: Numbers | None, colour: str) -> None:
    if errors is not None:
        # A bar that all but reaches zero must not stretch a logarithmic axis over many empty decades.
        low = np.where(np.isclose(floats(errors), y, rtol=0.05, atol=0), 0, y - floats(errors))
        ends = np.column_stack([low, y + floats(errors), np.full_like(y, np.nan)])
        axes.plot(np.repeat(x, 3), ends.ravel(), color=colour, linewidth=0.7, alpha=0.55)


def _histogram(axes: Axes, layer: Histogram, colour: str) -> None:
    edges, values = floats(layer.edges), floats(layer.values)
    x, y = np.repeat(edges, 2)[1:-1], np.repeat(values, 2)
    axes.plot(x, y, color=colour, linestyle=line_style(layer.dashed), linewidth=1.1)
    if layer.filled:
        axes.fill_between(x, 0, y, color=colour, alpha=SHADE, linewidth=0).sticky_edges.y.append(0)
    _error_bars(axes, (edges[1:] + edges[:-1]) / 2, values, layer.errors, colour)


def _contours(axes: Axes, layer: Contours, colour: str) -> None:
    include(axes, "x", layer.x)
    include(axes, "y", layer.y)
    x, y = floats(layer.x), floats(layer.y)
    columns, rows = np.isfinite(x), np.isfinite(y)
    z = floats(layer.z).reshape(len(y), len(x))[np.ix_(rows, columns)]
    if min(z.shape) < 2 or not (z >= layer.level).any():
        return
    if layer.filled:
        axes.contourf(x[columns], y[rows], z, [layer.level, np.inf], colors=colour, alpha=SHADE)
    if (z < layer.level).any():
        style = [line_style(layer.dashed)]
        axes.contour(x[columns], y[rows], z, [layer.level], colors=colour, linestyles=style)


def _boxes(axes: Axes, layer: Boxes, colour: str) -> None:
    include(axes, "x", layer.x_edges)
    include(axes, "y", layer.y_edges)
    x, y, z = floats(layer.x_edges), floats(layer.y_edges), floats(layer.z)
    if not (z > 0).any():
        return
    rows, columns = np.nonzero(z > 0)
    low, high = np.column_stack([x[columns], y[rows]]), np.column_stack([x[columns + 1], y[rows + 1]])
    half = 0.47 * (high - low) * np.sqrt(z[rows, columns] / np.nanmax(z))[:, None]
    corners = ((low + high) / 2)[:, None] + half[:, None] * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    boxes = PolyCollection(list(corners), facecolors=[(colour, SHADE)], edgecolors=colour, linewidths=0.6)
    axes.add_collection(boxes, autolim=False)
