"""Fonts, sizes and colours of every plot."""

import itertools
from collections.abc import Sequence
from contextlib import AbstractContextManager

import matplotlib.style

from lhcreach.records.document import Heatmap, Layer, Rule, Span

PALETTE = (
    *("#1a1a1a", "#3f90da", "#bd1f01", "#ffa90e", "#832db6", "#94a4a2"),
    *("#a96b59", "#92dadd", "#e76300", "#b9ac70", "#717581"),
)
"""Black, then Petroff's ten colours, which stay distinct under colour-vision deficiencies."""
FONT = "DejaVu Sans"
FONT_SIZE = 8.5
SMALL_FONT_SIZE = 7.5
SHADE = 0.25
"""The opacity of filled areas."""
DASHES = (0, (3.0, 1.6))

_SETTINGS = {
    "font.family": FONT,
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "axes.linewidth": 0.7,
    "axes.formatter.limits": (-4, 5),
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.3,
    "lines.solid_capstyle": "butt",
    "xtick.top": True,
    "ytick.right": True,
    "legend.fontsize": SMALL_FONT_SIZE,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.4,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.3,
    "legend.handletextpad": 0.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "lhcreach",
} | {
    f"{axis}tick.{name}": value
    for axis in "xy"
    for name, value in {"direction": "in", "labelsize": SMALL_FONT_SIZE, "major.width": 0.7}.items()
}


def plot_style() -> AbstractContextManager[None]:
    """Our settings, whatever the user's ``matplotlibrc`` says, until the block ends."""
    return matplotlib.style.context(["default", _SETTINGS])


def colours(layers: Sequence[Layer]) -> list[str]:
    """Each layer's colour. Those that name none take unused ones in turn, and one label keeps one colour."""
    chosen = [_own_colour(layer) for layer in layers]
    by_label = {layer.label: own for layer, own in zip(layers, chosen, strict=True) if own is not None}
    everything = range(1, len(PALETTE))
    unused = itertools.cycle([index for index in everything if index not in chosen] or everything)
    indices = []
    for layer, own in zip(layers, chosen, strict=True):
        if own is None and not (layer.label and layer.label in by_label):
            by_label[layer.label] = next(unused)
        indices.append(by_label[layer.label] if own is None else own)
    return [PALETTE[index % len(PALETTE)] for index in indices]


def _own_colour(layer: Layer) -> int | None:
    if isinstance(layer, Heatmap):
        return 0
    is_guide = isinstance(layer, Rule | Span) and not layer.label
    return 0 if is_guide and layer.colour is None else layer.colour
