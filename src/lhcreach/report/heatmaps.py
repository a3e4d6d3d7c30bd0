"""Coloured cells, with their colour bar."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from lhcreach.records.arrays import Floats
from lhcreach.records.document import Axis, Heatmap, names_categories
from lhcreach.report.categories import tick_labels
from lhcreach.report.labels import label, width
from lhcreach.report.layers import floats
from lhcreach.report.style import SMALL_FONT_SIZE

_MOST_VECTOR_CELLS = 900
_WRAP_INCHES = 1.3
"""Under a column this wide, a long name wraps rather than turns."""


def draw_heatmap(axes: Axes, layer: Heatmap, inches: float) -> None:
    x, y = _edges(layer.x), _edges(layer.y)
    columns, rows = np.flatnonzero(np.isfinite(x)), np.flatnonzero(np.isfinite(y))
    if min(len(columns), len(rows)) < 2:
        return
    x, y, z = x[columns], y[rows], floats(layer.z)[np.ix_(rows[:-1], columns[:-1])]
    z = np.where(z > 0, z, np.nan) if layer.log else z
    colour_map, norm = _colouring(layer, z)
    mesh = axes.pcolormesh(x, y, z, cmap=colour_map, norm=norm, edgecolors="face", linewidth=0.2)
    mesh.set_rasterized(z.size > _MOST_VECTOR_CELLS)
    if np.isfinite(z).any():
        axes.figure.colorbar(mesh, ax=axes, pad=0.02, aspect=25, label=label(layer.label, 0.75 * inches))
    cell_inches = 0.62 * inches / z.shape[1]
    _name_cells(axes, layer, inches, cell_inches)
    if layer.annotate:
        _annotate(axes, mesh, x, y, z, cell_inches)


def _colouring(layer: Heatmap, z: Floats) -> tuple[str, Normalize | None]:
    if layer.diverging:
        return "RdBu_r", CenteredNorm()
    return "viridis", LogNorm() if layer.log and np.isfinite(z).any() else None


def _edges(axis: Axis) -> Floats:
    return np.array(np.arange(len(axis) + 1) - 0.5 if names_categories(axis) else axis, dtype=float)


def _name_cells(axes: Axes, layer: Heatmap, inches: float, cell_inches: float) -> None:
    if names_categories(layer.x):
        names = tick_labels(list(layer.x), cell_inches if cell_inches > _WRAP_INCHES else 0.35 * inches)
        crowded = max(width(name, SMALL_FONT_SIZE) for name in names) > cell_inches
        axes.set_xticks(range(len(names)), names, rotation=90 if crowded else 0)
        axes.tick_params(axis="x", length=0)
    if names_categories(layer.y):
        axes.set_yticks(range(len(layer.y)), tick_labels(list(layer.y), 0.35 * inches))
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(len(layer.y) - 0.5, -0.5)


def _briefly(value: float) -> str:
    """
    >>> [_briefly(value) for value in (123.4, 12.34, 1.234, 0.1234, 0.001234)]
    ['123', '12', '1.2', '0.12', '0.001']
    """
    return f"{value:.1g}" if value < 0.01 else f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f}"


def _annotate(axes: Axes, mesh: QuadMesh, x: Floats, y: Floats, z: Floats, cell_inches: float) -> None:
    """Write each value in its cell, unless it would be too small to read."""
    known = np.isfinite(z)
    form = "z.2f" if 0.1 <= np.abs(z[known]).max(initial=0) < 10 else "z.4g"
    written = _briefly if isinstance(mesh.norm, LogNorm) else lambda value: format(value, form)
    texts = [written(value).replace("-", "\N{MINUS SIGN}") for value in z[known]]
    size = min(SMALL_FONT_SIZE, 0.85 * cell_inches / width("\n".join([*texts, "0"]), 1))
    if size < 3.5:
        return
    dark = np.asarray(mesh.to_rgba(z[known]))[:, :3] @ [0.3, 0.59, 0.11] < 0.5
    for (row, column), text, on_dark in zip(np.argwhere(known), texts, dark, strict=True):
        centre = x[column : column + 2].mean(), y[row : row + 2].mean()
        colour = "white" if on_dark else "black"
        axes.text(*centre, text, size=size, color=colour, ha="center", va="center_baseline", in_layout=False)
