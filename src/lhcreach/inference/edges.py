"""Walk from allowed points to where the profiled deviance crosses a threshold. No range is set by hand."""

from typing import NamedTuple

import numpy as np

from lhcreach.inference.likelihood import deviance
from lhcreach.inference.minima import ROUGH, lowest
from lhcreach.inference.minimise import Fits, minimise
from lhcreach.inference.model import predict
from lhcreach.inference.problem import Problem
from lhcreach.records.arrays import Floats, Ints, Mask

PRECISION = 1e-6
"""Of an edge, in standard deviations."""
SLACK = 1e-3
MOST_STEPS = 80
MOST_RESTARTS = 8


class Walks(NamedTuple):
    """One walk per row, along one coefficient."""

    starts: Fits
    along: Ints
    ends: Floats
    """The value at which a walk stops if it is still allowed there."""
    thresholds: Floats
    """Of the deviance above its global minimum."""

    def take(self, rows: Ints) -> "Walks":
        return Walks(self.starts.take(rows), self.along[rows], self.ends[rows], self.thresholds[rows])


def positions(fits: Fits, along: Ints) -> Floats:
    """The value of each row's coefficient."""
    return fits.points[np.arange(len(along)), along]


def others_free(problem: Problem, along: Ints) -> Mask:
    """The coefficients that are profiled on each walk, (rows, K)."""
    return np.asarray(problem.free & (np.arange(len(problem.free)) != along[:, None]))


def find_edges(problem: Problem, walks: Walks, least: float) -> Fits:
    """Walk, and walk on wherever a better choice of the other coefficients leaves an edge still allowed."""
    edges = _walk(problem, walks, least)
    if problem.free.sum() == 1:
        return edges
    unchecked = np.ones(len(walks.along), bool)
    for attempt in range(MOST_RESTARTS):
        before = positions(edges, walks.along)
        donors = _outermost(edges, walks)
        rows = np.flatnonzero((unchecked | (donors != np.arange(len(donors)))) & (before != walks.ends))
        if not len(rows):
            break
        checked = lowest(
            problem, edges.points[donors[rows]], others_free(problem, walks.along[rows]), attempt
        )
        allowed = (checked.deviance - least < walks.thresholds[rows] - SLACK) | (donors[rows] != rows)
        rows = rows[allowed]
        edges.put(rows, _walk(problem, walks.take(rows)._replace(starts=checked.take(allowed)), least))
        unchecked = np.abs(positions(edges, walks.along) - before) > SLACK * problem.scale[walks.along]
    # The true profile is continuous. A walk that stopped short of the threshold has lost its valley.
    lost = (edges.deviance - least < walks.thresholds / 2) & ~empty_bins(problem, edges).any(axis=1)
    edges.points[lost, walks.along[lost]] = walks.ends[lost]
    return edges


def empty_bins(problem: Problem, fits: Fits) -> Mask:
    """The Poisson bins whose expected count the coefficients have used up, (rows, Poisson bins)."""
    model = problem.model
    counts = predict(model, fits.points).counts
    return np.asarray((counts < 1e-6 * model.nominal[0]) | (counts < 0))[:, : model.poisson_bins]


def _outermost(edges: Fits, walks: Walks) -> Ints:
    """For each walk, the edge that lies farthest on its way: that of another coefficient may be ahead."""
    sign = np.sign(walks.ends - positions(walks.starts, walks.along))
    ahead = sign * (edges.points[:, walks.along] - positions(edges, walks.along))
    usable = (sign * (walks.ends - edges.points[:, walks.along]) > 0) & (ahead > 0)
    usable &= (positions(edges, walks.along) != walks.ends)[:, None]
    return np.where(usable.any(axis=0), np.where(usable, ahead, 0).argmax(axis=0), np.arange(len(sign)))


def _walk(problem: Problem, walks: Walks, least: float) -> Fits:
    """Newton's method on the root of the deviance, kept inside a bracket once there is one."""
    rows = np.arange(len(walks.along))
    inside, origin = walks.starts.take(rows), positions(walks.starts, walks.along)
    sign, target, unit = np.sign(walks.ends - origin), np.sqrt(walks.thresholds), problem.scale[walks.along]
    room = np.abs(walks.ends - origin)
    near, far = np.zeros(len(rows)), np.full(len(rows), np.inf)
    distance = np.minimum(unit * (target - np.sqrt(np.maximum(inside.deviance - least, 0))), room)
    rows = rows[distance > 0]
    for step in range(MOST_STEPS):
        if not len(rows):
            break
        here, along = distance[rows], walks.along[rows]
        values = np.where(here == room[rows], walks.ends[rows], origin[rows] + sign[rows] * here)
        stretch = here / np.where(near[rows] > 0, near[rows], here)
        fits = _advance(problem, walks.take(rows), inside.points[rows], values, stretch)
        height = np.sqrt(np.maximum(fits.deviance - least, 0))
        miss = height - target[rows]
        allowed = miss < PRECISION
        inside.put(rows[allowed], fits.take(allowed))
        near[rows[allowed]], far[rows[~allowed]] = here[allowed], here[~allowed]
        slope = sign[rows] * fits.slopes[np.arange(len(rows)), along]
        newton = here - 2 * height * miss / np.where(slope > 0, slope, np.nan)
        distance[rows] = np.minimum(_safeguard(newton, near[rows], far[rows], step), room[rows])
        closed = far[rows] - near[rows] < 1e-9 * (near[rows] + unit[rows])
        rows = rows[~((np.abs(miss) < PRECISION) | closed | (near[rows] == room[rows]))]
    return inside


def _safeguard(newton: Floats, near: Floats, far: Floats, step: int) -> Floats:
    """Grow at most fourfold; bisect where Newton's step leaves the bracket, or has had its chance."""
    trusted = (newton > near) & (newton < far) & (step < 12 or step % 2 == 0)
    return np.where(np.isinf(far), np.fmin(newton, 4 * near), np.where(trusted, newton, (near + far) / 2))


def _advance(problem: Problem, walks: Walks, last: Floats, values: Floats, stretch: Floats) -> Fits:
    """Fit at new values, from the last allowed point or the line through it, whichever is lower.

    The sketch finds its way back into a narrow valley from farther away than the likelihood does.
    """
    rows, count, free = np.arange(len(values)), len(problem.free), others_free(problem, walks.along)
    tries = np.stack([last, *2 * [walks.starts.points + (last - walks.starts.points) * stretch[:, None]]])
    tries[:, rows, walks.along] = values
    start = tries[0]
    if free.any():
        tries[2] = problem.padded(
            minimise(*problem.sketch, tries[1, :, :count], free, problem.scale, ROUGH).points
        )
        heights = [deviance(problem.model, problem.data, points) for points in tries]
        start = tries[np.argmin(heights, axis=0), rows]
    return minimise(problem.model, problem.data, start, free, problem.scale)
