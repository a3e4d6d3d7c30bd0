"""The scale, limits and ticks of an axis."""

import math
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from lhcreach.records.document import Range
from lhcreach.report.labels import width
from lhcreach.report.style import SMALL_FONT_SIZE

_TICK_GAP_INCHES = 0.12
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def fix_axis(axes: Axes, name: Literal["x", "y"], log: bool, wanted: Range | None) -> None:
    """Settle the limits. An axis with nothing positive on it stays linear."""
    axis = axes.xaxis if name == "x" else axes.yaxis
    peers = (axes.get_shared_x_axes() if name == "x" else axes.get_shared_y_axes()).get_siblings(axes)
    log = log and any(math.isfinite(getattr(peer.dataLim, f"minpos{name}")) for peer in peers)
    if log:
        axes.set(**{f"{name}scale": "log"})
    axes.autoscale_view(scalex=name == "x", scaley=name == "y")
    automatic = axis.get_view_interval()
    low, high = (
        float(own if edge is None or (log and edge <= 0) else edge)
        for edge, own in zip(wanted or (None, None), automatic, strict=True)
    )
    axes.set(**{f"{name}lim": tuple(automatic) if low == high else (low, high)})
    if not log:
        if isinstance(ticks := axis.get_major_locator(), MaxNLocator):
            ticks.set_params(steps=[1, 2, 5, 10])
        return
    decades = abs(math.log10(axis.get_view_interval()[1]) - math.log10(axis.get_view_interval()[0]))
    axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(FuncFormatter(_plain if decades < 2.3 else _power))
    if decades < 0.8:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    elif decades < 2.3:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=12))
    if not 0.8 <= decades < 2.3:
        axis.set_minor_locator(NullLocator())


def space_x_ticks(axes: Axes, inches: float, whole: bool) -> None:
    """On a linear axis of about that length, take fewer ticks until their labels stand apart."""
    ticks = axes.xaxis.get_major_locator()
    if axes.get_xscale() != "linear" or not isinstance(ticks, MaxNLocator):
        return
    for count in range(8, 1, -1):
        ticks.set_params(nbins=count, integer=whole)
        places = ticks()
        widest = width(
            "\n".join(axes.xaxis.get_major_formatter().format_ticks(list(places))), SMALL_FONT_SIZE
        )
        if inches * (places[1] - places[0]) / np.ptp(axes.get_xlim()) > widest + _TICK_GAP_INCHES:
            return


def _plain(value: float, _position: int) -> str:
    return f"{value:g}"


def _power(value: float, _position: int) -> str:
    return "10" + str(round(math.log10(value))).translate(_RAISED)
