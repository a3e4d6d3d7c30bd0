"""Legends above the axes, where they cannot cover data."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lhcreach.records.document import Heatmap, Layer, Panel
from lhcreach.report.labels import label, width
from lhcreach.report.layers import line_style
from lhcreach.report.style import SHADE, SMALL_FONT_SIZE, colours

_SWATCH_INCHES = 0.42
_SHAPES = {"band": "area", "span": "area", "boxes": "outlined", "bars": "solid", "points": "points"}


class Swatch(NamedTuple):
    shape: str
    colour: str
    dashed: bool


Entries = dict[str, tuple[Swatch, ...]]
"""For each label, the swatches to draw on top of each other."""


def entries_of(panel: Panel) -> Entries:
    entries: Entries = {}
    for layer, colour in zip(panel.layers, colours(panel.layers), strict=True):
        if layer.label.strip() and not isinstance(layer, Heatmap):
            swatches = (*entries.get(layer.label, ()), _swatch(layer, colour))
            entries[layer.label] = tuple(dict.fromkeys(swatches))
    return entries


def merged(legends: Sequence[Entries]) -> Entries | None:
    """One legend for several panels; None if a label would have two looks, or a look two labels."""
    pairs = list(dict.fromkeys(pair for legend in legends for pair in legend.items()))
    union = dict(pairs)
    distinct = union in legends or len(set(union.values())) == len(union)
    return union if distinct and len(pairs) == len(union) else None


def legend_arguments(entries: Entries, inches: float) -> dict[str, Any]:
    """What matplotlib needs for a legend with as few rows as fit the width."""
    labels = _labels(entries, inches)
    handles = [tuple(map(_handle, swatches)) for swatches in entries.values()]
    return {"handles": handles, "labels": labels, "ncols": len(_columns(labels, inches))}


def legend_height(entries: Entries, inches: float) -> float:
    """In inches."""
    columns = _columns(_labels(entries, inches), inches)
    lines = max((sum(text.count("\n") + 1 for text in column) for column in columns), default=0)
    return lines * (1.75 if "$" in "".join(entries) else 1.45) * SMALL_FONT_SIZE / 72


def _labels(entries: Entries, inches: float) -> list[str]:
    return [label(text, inches - _SWATCH_INCHES, SMALL_FONT_SIZE) for text in entries]


def _columns(labels: list[str], inches: float) -> list[list[str]]:
    for rows in range(1, len(labels)):
        count = math.ceil(len(labels) / rows)
        starts = [index * (len(labels) // count) + min(index, len(labels) % count) for index in range(count)]
        columns = [labels[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]
        if sum(width("\n".join(column), SMALL_FONT_SIZE) + _SWATCH_INCHES for column in columns) <= inches:
            return columns
    return [labels]


def _swatch(layer: Layer, colour: str) -> Swatch:
    shape = "outlined" if getattr(layer, "filled", False) else _SHAPES.get(layer.kind, "line")
    return Swatch(shape, colour, getattr(layer, "dashed", layer.kind == "rule"))


def _handle(swatch: Swatch) -> Artist:
    style = line_style(swatch.dashed)
    if swatch.shape == "line":
        return Line2D([], [], color=swatch.colour, linestyle=style)
    if swatch.shape == "points":
        return Line2D([], [], color=swatch.colour, linestyle="none", marker="o", markersize=3.2)
    face = (swatch.colour, 1 if swatch.shape == "solid" else SHADE)
    return Patch(facecolor=face, edgecolor=swatch.colour if swatch.shape == "outlined" else "none", ls=style)
