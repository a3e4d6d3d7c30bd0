"""A figure's panels, laid out once and saved as PDF and SVG."""

import io
import threading
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine

from lhcreach.records.document import Bars, Figure, Heatmap, Histogram, Line, Panel, Span, names_categories
from lhcreach.report.categories import categories_of, draw_series, lay_out_rows, series_of, tick_labels
from lhcreach.report.heatmaps import draw_heatmap
from lhcreach.report.labels import label, width
from lhcreach.report.layers import draw_layer, draw_span, floats
from lhcreach.report.legends import Entries, entries_of, legend_arguments, legend_height, merged
from lhcreach.report.scales import fix_axis, space_x_ticks
from lhcreach.report.style import FONT_SIZE, colours, plot_style

_Cell = TypeVar("_Cell")
_PAGE_INCHES = 7.0
_MARGIN_INCHES = 0.6
"""About what the ticks and label of an axis take."""
_ONE_AT_A_TIME = threading.Lock()
"""Threads share matplotlib's settings, fonts and parser."""


class Drawing(NamedTuple):
    pdf: bytes
    svg: bytes
    inches: tuple[float, float]


def draw(figure: Figure) -> Drawing:
    with _ONE_AT_A_TIME, plot_style():
        canvas = compose(figure)
        pdf, svg = io.BytesIO(), io.BytesIO()
        canvas.savefig(svg, format="svg", dpi=200, metadata=dict.fromkeys(["Date", "Creator", "Type"]))
        canvas.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    return Drawing(pdf.getvalue(), svg.getvalue(), (canvas.get_figwidth(), canvas.get_figheight()))


def compose(figure: Figure) -> Canvas:
    """The matplotlib figure, with everything in its final place."""
    panels = list(figure.panels) or [Panel([])]
    columns = min(figure.columns, len(panels))
    page = _PAGE_INCHES if columns > 1 or max(map(_named_rows, panels)) > 8 else 4.8
    inches = page / columns
    shared, legends = _legends(panels, columns, figure.share_x)
    heights = _row_heights(panels, columns, inches, figure.share_x)
    above = [
        max(legend_height(own, inches - _MARGIN_INCHES) for own in row) for row in _rows(legends, columns)
    ]
    margins = _MARGIN_INCHES * (1 if figure.share_x else len(heights))
    margins += sum(max(_title_inches(panel, inches) for panel in row) for row in _rows(panels, columns))
    canvas = Canvas((page, sum(heights) + sum(above) + margins + legend_height(shared, page - 0.2)), dpi=72)
    layout = ConstrainedLayoutEngine(h_pad=0.04, w_pad=0.06, hspace=0 if figure.share_x else 0.03)
    canvas.set_layout_engine(layout)
    FigureCanvasSVG(canvas)
    grid = canvas.add_gridspec(len(heights), columns, height_ratios=heights)
    cells: list[Axes] = []
    for index, (panel, legend) in enumerate(zip(panels, legends, strict=True)):
        top = cells[index % columns] if figure.share_x and index >= columns else None
        cells.append(canvas.add_subplot(grid[index], sharex=top))
        _fill(cells[-1], panel, inches, heights[index // columns])
        _head(cells[-1], panel, legend, inches, above[index // columns])
    stacks = range(columns if figure.share_x else len(panels))
    for first in stacks:
        _finish(cells[first :: len(stacks)], panels[first :: len(stacks)], inches)
    if shared:
        canvas.legend(loc="outside upper center", **legend_arguments(shared, page - 0.2))
    _freeze(canvas, layout)
    return canvas


def _freeze(canvas: Canvas, layout: ConstrainedLayoutEngine) -> None:
    """Lay out once for both formats. The solver's last digits vary between runs, so they are dropped."""
    layout.execute(canvas)
    canvas.set_layout_engine(None)
    for axes in canvas.axes:
        left, bottom, across, up = (round(edge, 4) for edge in axes.get_position(original=True).bounds)
        axes.set_position((left, bottom, across, up))


def _rows(cells: list[_Cell], columns: int) -> list[list[_Cell]]:
    return [cells[start : start + columns] for start in range(0, len(cells), columns)]


def _title(panel: Panel, inches: float) -> str:
    return label(panel.title, inches - _MARGIN_INCHES + 0.2)


def _title_inches(panel: Panel, inches: float) -> float:
    """The height of the lines after the first, which the margin does not hold."""
    return _title(panel, inches).count("\n") * 1.25 * FONT_SIZE / 72


def _legends(panels: list[Panel], columns: int, share_x: bool) -> tuple[Entries, list[Entries]]:
    """The figure's legend and each panel's own, with as few repeats as leave them clear."""
    legends = [entries_of(panel) for panel in panels]
    if len(panels) > 1 and (shared := merged(legends)) is not None:
        return shared, [{} for _ in panels]
    for column in range(columns if share_x else 0):
        if (stacked := merged(legends[column::columns])) is not None:
            legends[column::columns] = [stacked, *({} for _ in legends[column + columns :: columns])]
    return {}, legends


def _named_rows(panel: Panel) -> int:
    maps = [layer for layer in panel.layers if isinstance(layer, Heatmap) and names_categories(layer.y)]
    return max([len(categories_of(panel)), *(len(layer.y) for layer in maps)])


def _row_heights(panels: list[Panel], columns: int, inches: float, share_x: bool) -> list[float]:
    """The height of the axes in each row, in inches."""
    heights = [_height(panel, inches, share_x and index >= columns) for index, panel in enumerate(panels)]
    return [max(row) for row in _rows(heights, columns)]


def _height(panel: Panel, inches: float, hanging: bool) -> float:
    if categories_of(panel):
        return max(1.0, _named_rows(panel) * max(0.22, 0.06 + 0.07 * len(series_of(panel))))
    if _named_rows(panel):
        return max(0.68 * inches, 0.13 * _named_rows(panel) + 0.5)
    return max(0.8, (0.26 if hanging else 0.6) * min(inches, 4.8))


def _fill(axes: Axes, panel: Panel, inches: float, height: float) -> None:
    for layer, colour in zip(panel.layers, colours(panel.layers), strict=True):
        if isinstance(layer, Heatmap):
            draw_heatmap(axes, layer, inches)
        else:
            draw_layer(axes, layer, colour)
    if categories_of(panel):
        lay_out_rows(axes, panel, inches)
    axes.set_ylabel(label(panel.y_label, height + 0.2))
    if {layer.kind for layer in panel.layers} & {"boxes", "contours", "heatmap"}:
        axes.set_ymargin(0)


def _head(axes: Axes, panel: Panel, legend: Entries, inches: float, legend_inches: float) -> None:
    if legend:
        axes.legend(
            loc="lower center", bbox_to_anchor=(0.5, 1), **legend_arguments(legend, inches - _MARGIN_INCHES)
        )
    axes.set_title(_title(panel, inches), y=1, pad=5 + 72 * legend_inches * bool(legend))


def _finish(cells: Sequence[Axes], panels: Sequence[Panel], inches: float) -> None:
    """Settle the axes of panels that share their x axis, and draw what reaches to the borders."""
    _fix_x(cells, panels)
    space_x_ticks(cells[0], _axis_inches(panels, inches), all(map(_counts_along_x, panels)))
    cells[-1].set_xlabel(label(next((p.x_label for p in panels[::-1] if p.x_label), ""), inches - 0.4))
    for axes, panel in zip(cells, panels, strict=True):
        axes.tick_params(axis="x", labelbottom=axes is cells[-1])
        if not _named_rows(panel):
            fix_axis(axes, "y", panel.log_y, panel.y_range)
        palette = colours(panel.layers)
        draw_series(axes, panel, palette)
        for layer, colour in zip(panel.layers, palette, strict=True):
            if isinstance(layer, Span):
                draw_span(axes, layer, colour)


def _axis_inches(panels: Sequence[Panel], inches: float) -> float:
    """About what the labels of the y axis, names of rows or a colour bar leave for the x axis."""
    names = [name for panel in panels for name in tick_labels(categories_of(panel), 0.45 * inches)]
    has_bar = any(isinstance(layer, Heatmap) for panel in panels for layer in panel.layers)
    beside = width("\n".join(names), FONT_SIZE) if names else _MARGIN_INCHES * (2 if has_bar else 1)
    return inches - beside - 0.15


def _counts_along_x(panel: Panel) -> bool:
    """Whether the panel shows only whole numbers, like epochs or the numbers of bins."""
    return all(
        (isinstance(layer, Line) and not (floats(layer.x) % 1).any())
        or (isinstance(layer, Histogram) and (floats(layer.edges) % 1 == 0.5).all())
        for layer in panel.layers
    )


def _fix_x(cells: Sequence[Axes], panels: Sequence[Panel]) -> None:
    layers = [layer for panel in panels for layer in panel.layers]
    kinds = {layer.kind for layer in layers}
    loose = not kinds & {"histogram", "contours", "heatmap", "boxes"} and kinds & {
        "points",
        "intervals",
        "bars",
    }
    cells[0].set_xmargin(0.05 if loose else 0)
    wanted = next((panel.x_range for panel in panels if panel.x_range), None)
    bars = [value for layer in layers if isinstance(layer, Bars) for value in layer.values if value]
    if wanted is None and bars and min(bars) > 0 and "intervals" not in kinds:
        wanted = (0, None)
    fix_axis(cells[0], "x", any(panel.log_x for panel in panels), wanted)
