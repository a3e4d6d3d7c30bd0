"""What is allowed at 95% CL: intervals of single coefficients, and regions in the plane of two."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lhcreach.config.study import Study
from lhcreach.inference import contour
from lhcreach.methods.fits import Fit
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Contours, Intervals, Numbers, Panel, Points, Range
from lhcreach.report.sections.shared import coefficient_label, point_text

Pair = tuple[str, str]
MOST_SPREAD = 4
"""An axis spans at most this many times what is typical on it."""


def interval_series(outcome: Outcome, label: str, colour: int, **wanted: object) -> Intervals:
    """A row for every coefficient, from the limits that `Results.select` gives for ``wanted``."""
    names, found = list(outcome.study.coefficients), outcome.results.select(**wanted)
    return Intervals(names, [found[name].intervals if name in found else () for name in names], label, colour)


def forest_panel(study: Study, series: Sequence[Intervals], title: str = "") -> Panel:
    """A few very wide intervals run out of the frame, rather than shrink all others to dots."""
    edges = np.abs([edge for s in series for row in s.intervals for pair in row for edge in pair if edge])
    usual = edges[edges <= MOST_SPREAD * np.quantile(edges, 0.75)] if len(edges) else edges
    x_range = (-1.1 * usual.max(), 1.1 * usual.max()) if len(usual) < len(edges) else None
    return Panel(series, coefficient_label(study, "coefficient"), title=title, x_range=x_range)


def regions(
    study: Study, fits: Mapping[str, Fit], pair: Pair, truth: Mapping[str, float]
) -> Iterator[Contours]:
    """One for each labelled fit, for data at ``truth``, with all other coefficients at zero."""
    for colour, (label, fit) in enumerate(fits.items(), start=1):
        found = contour(fit.yields(truth), pair, order=study.order, injected=truth or None)
        level = found.thresholds[found.levels.index(0.95)]
        yield Contours(found.x, found.y, found.statistic, level, label, colour, dashed=colour % 2 == 0)


def _view(grids: Sequence[Numbers]) -> Range:
    """Along one axis: all grids, but no more than a few times the narrowest. An open region's grid is vast.

    >>> _view([[-1, 1], [-2, 3]]), _view([[-1, 1], [-2, 100]])
    ((-2.0, 3.0), (-2.0, 4.0))
    """
    ends = np.array([(grid[0], grid[-1]) for grid in grids], dtype=float)
    narrowest = ends[np.argmin(np.ptp(ends, axis=1))]
    centre, reach = narrowest.mean(), MOST_SPREAD * np.ptp(narrowest) / 2
    return float(max(ends.min(), centre - reach)), float(min(ends.max(), centre + reach))


def plane_panel(study: Study, layers: Sequence[Contours], pair: Pair, truth: Mapping[str, float]) -> Panel:
    """The regions, and a mark at the truth."""
    mark = Points([truth.get(pair[0], 0)], [truth.get(pair[1], 0)], label="true value", colour=0)
    return Panel(
        [*layers, mark],
        coefficient_label(study, pair[0]),
        coefficient_label(study, pair[1]),
        f"injected: {point_text(truth)}" if truth else "SM",
        x_range=_view([layer.x for layer in layers]),
        y_range=_view([layer.y for layer in layers]),
    )
