"""Layers with one row per category: grouped bars and forest plots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from lhcreach.records.arrays import Floats
from lhcreach.records.document import Bars, Intervals, Panel
from lhcreach.report.labels import label
from lhcreach.report.layers import floats, include, line_style
from lhcreach.report.style import SMALL_FONT_SIZE

_FILLED = 0.8
"""The part of a row that its series take."""


def series_of(panel: Panel) -> list[Bars | Intervals]:
    return [layer for layer in panel.layers if isinstance(layer, Bars | Intervals)]


def categories_of(panel: Panel) -> list[str]:
    return list(dict.fromkeys(name for layer in series_of(panel) for name in layer.categories))


def tick_labels(names: Sequence[object], inches: float) -> list[str]:
    return [label(str(name), inches, SMALL_FONT_SIZE) for name in names]


def lay_out_rows(axes: Axes, panel: Panel, inches: float) -> None:
    """Name and stripe the rows, first on top, and make room for the values."""
    names = categories_of(panel)
    axes.set_yticks(range(len(names)), tick_labels(names, 0.45 * inches), fontsize=SMALL_FONT_SIZE + 0.5)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(names) - 0.5, -0.5)
    for row in range(1, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.955", linewidth=0, zorder=0)
    for layer in series_of(panel):
        values = [0, *layer.values] if isinstance(layer, Bars) else _edges(layer).ravel()
        include(axes, "x", values)


def draw_series(axes: Axes, panel: Panel, colours: Sequence[str]) -> None:
    """Draw the series side by side in each row, once the limits are final."""
    names, count = categories_of(panel), len(series_of(panel))
    coloured = [(x, c) for x, c in zip(panel.layers, colours, strict=True) if isinstance(x, Bars | Intervals)]
    for place, (layer, colour) in enumerate(coloured):
        offset = _FILLED * ((place + 0.5) / count - 0.5)
        y = floats([names.index(name) + offset for name in layer.categories])
        if isinstance(layer, Bars):
            axes.barh(y, np.nan_to_num(floats(layer.values)), 0.9 * _FILLED / count, color=colour)
        else:
            _intervals(axes, np.repeat(y, [len(entry) for entry in layer.intervals]), layer, colour)


def _edges(layer: Intervals) -> Floats:
    return floats([pair for entry in layer.intervals for pair in entry]).reshape(-1, 2)


def _intervals(axes: Axes, y: Floats, layer: Intervals, colour: str) -> None:
    edges = _edges(layer)
    unbounded = np.isnan(edges)
    tips = (axes.transAxes - axes.transData).transform([(0.015, 0), (0.985, 0)])[:, 0]
    ends = np.where(unbounded, tips, edges)
    path = np.column_stack([ends, np.full_like(y, np.nan)]).ravel()
    axes.plot(path, np.repeat(y, 3), color=colour, linestyle=line_style(layer.dashed), linewidth=1.7)
    axes.plot(edges.ravel(), np.repeat(y, 2), "|", color=colour, markersize=4)
    for side, arrow in enumerate("<>"):
        rows = unbounded[:, side]
        axes.plot(ends[rows, side], y[rows], arrow, color=colour, markersize=5, markeredgewidth=0)
