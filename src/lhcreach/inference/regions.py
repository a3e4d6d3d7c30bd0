"""The allowed values of coefficients. Each island of them holds a local minimum, so walks start there."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lhcreach.inference.edges import Walks, find_edges, others_free, positions
from lhcreach.inference.minimise import Fits, best_of
from lhcreach.inference.problem import Problem
from lhcreach.records.arrays import Floats, Ints, Mask
from lhcreach.records.limits import Interval

MOST_GAPS = 3
RIDGE_POINTS = 11


class Region(NamedTuple):
    """The edges of one coefficient's intervals: lower and upper in turn. Intervals may touch or overlap."""

    walks: Walks
    edges: Fits

    @property
    def values(self) -> Floats:
        return positions(self.edges, self.walks.along)

    @property
    def crossed(self) -> Mask:
        """The edges that are crossings of the threshold, not ends of a walk."""
        return np.asarray(self.values != self.walks.ends)


def find_regions(problem: Problem, minima: Fits, indices: Sequence[int], threshold: float) -> list[Region]:
    """The region of each listed coefficient."""
    least = minima.deviance[0]
    allowed = minima.take(minima.deviance - least < threshold)
    plans = [_plan(problem, allowed, index) for index in indices]
    starts, ends = (np.concatenate(column) for column in zip(*plans, strict=True))
    along = np.repeat(indices, [len(rows) for rows, _ in plans])
    walks = Walks(allowed.take(starts), along, ends, np.full(len(ends), threshold))
    edges = find_edges(problem, walks, least)
    return [
        Region(walks.take(rows), edges.take(rows)) for rows in (np.flatnonzero(along == i) for i in indices)
    ]


def _plan(problem: Problem, minima: Fits, index: int) -> tuple[Ints, Floats]:
    """Each walk's starting minimum, and its end: the horizon, or the ridge before the next island."""
    order = np.argsort(minima.points[:, index])
    values = minima.points[order, index]
    widths = np.diff(values)
    gaps = np.sort([g for g in np.argsort(-widths)[:MOST_GAPS] if widths[g] > 0.2 * problem.scale[index]])
    starts, ends = [order[0]], [max(values[0] - problem.horizon[index], problem.model.floor[index])]
    for gap in gaps:
        starts += [order[gap], order[gap + 1]]
        ends += 2 * [_ridge(problem, minima.points[order[gap]], minima.points[order[gap + 1]], index)]
    return np.array([*starts, order[-1]]), np.array([*ends, values[-1] + problem.horizon[index]])


def _ridge(problem: Problem, left: Floats, right: Floats, index: int) -> float:
    """Where the profile is highest between two minima."""
    line = np.linspace(left, right, RIDGE_POINTS + 2)[1:-1]
    free = others_free(problem, np.array([index]))[0]
    fits = best_of(problem.model, problem.data, line[:, None], free, problem.scale)
    return float(line[fits.deviance.argmax(), index])


def region_intervals(problem: Problem, region: Region) -> tuple[Interval, ...]:
    """Disjoint intervals in rising order. An edge that reached the horizon is None."""
    index = region.walks.along[0]
    start = positions(region.walks.starts, region.walks.along)
    beyond = ~region.crossed & (np.abs(region.values - start) > 0.999 * problem.horizon[index])
    edges = [None if gone else float(value) for value, gone in zip(region.values, beyond, strict=True)]
    return union(zip(edges[::2], edges[1::2], strict=True))


def union(intervals: Iterable[Interval]) -> tuple[Interval, ...]:
    """Join the intervals that touch.

    >>> union([(2.0, None), (-1.0, 0.0), (0.0, 1.0)])
    ((-1.0, 1.0), (2.0, None))
    """
    joined: list[list[float]] = []
    for low, high in sorted((-np.inf if a is None else a, np.inf if b is None else b) for a, b in intervals):
        if joined and low <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], high)
        else:
            joined.append([low, high])
    return tuple((None if low == -np.inf else low, None if high == np.inf else high) for low, high in joined)
