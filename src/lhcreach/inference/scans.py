"""The test statistic along one coefficient, and over the plane of two."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtr, chdtri

from lhcreach.errors import UserError
from lhcreach.inference.checks import check_names
from lhcreach.inference.intervals import allowed_values, check_choices
from lhcreach.inference.minima import local_minima, lowest
from lhcreach.inference.minimise import best_of
from lhcreach.inference.model import Model, build_model
from lhcreach.inference.notes import sentences
from lhcreach.inference.problem import Problem, Source, data_source, pose_joint
from lhcreach.records.arrays import Floats
from lhcreach.records.limits import Contour, Kind, Order
from lhcreach.records.yields import Yields

ANCHORS = 48
"""Points of a grid that get a global search. The others start from the nearest few of them."""
NEIGHBOURS = 3
LEVELS = (0.68, 0.95)
Extent = tuple[tuple[float, float], tuple[float, float]]


def scan(
    yields: Yields,
    coefficient: str,
    values: ArrayLike,
    *,
    order: Order = "quadratic",
    kind: Kind = "individual",
    injected: Mapping[str, float] | None = None,
    observed: bool = False,
) -> Floats:
    """-2 ln of the profile likelihood ratio at each value, measured from the global minimum."""
    model = build_model(yields)
    problems = _pose(model, [coefficient], order, kind, data_source(model, injected, observed))
    return _least_statistic(problems, np.asarray(values, float).reshape(-1, 1))


def contour(
    yields: Yields,
    pair: tuple[str, str],
    *,
    order: Order = "quadratic",
    kind: Kind = "individual",
    injected: Mapping[str, float] | None = None,
    observed: bool = False,
    extent: Extent | None = None,
    points: int | None = None,
) -> Contour:
    """The statistic on a square grid, with the other coefficients at zero (individual) or profiled.

    Without an ``extent``, the grid holds the whole 95% region, or its middle if it is unbounded.
    ``points`` per side is 81, or 31 where other coefficients are profiled.
    """
    if pair[0] == pair[1]:
        raise UserError(f"A contour needs two different coefficients, not '{pair[0]}' twice.")
    model = build_model(yields)
    source = data_source(model, injected, observed)
    problem, *_ = problems = _pose(model, pair, order, kind, source)
    thresholds = tuple(float(chdtri(2, 1 - level)) for level in LEVELS)
    ranges, note = (extent, "") if extent else _extent(problem, pair, thresholds[-1])
    side = points or (81 if problem.free.sum() == 2 else 31)
    x, y = (np.linspace(low, high, side) for low, high in ranges)
    statistic = _least_statistic(problems, np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)).reshape(
        side, side
    )
    grid = tuple(x.tolist()), tuple(y.tolist()), tuple(map(tuple, statistic.tolist()))
    return Contour((pair[0], pair[1]), kind, order, source.kind, *grid, LEVELS, thresholds, note)


def _pose(model: Model, names: Sequence[str], order: Order, kind: Kind, source: Source) -> list[Problem]:
    check_names(names, model.coefficients)
    check_choices([kind], [order])
    others = [name for name in model.coefficients if name not in names and kind == "profiled"]
    return pose_joint(model, [*names, *others], order, source)


def _extent(problem: Problem, pair: tuple[str, str], threshold: float) -> tuple[Extent, str]:
    found = allowed_values(problem, pair, [chdtr(1, threshold)])
    allowed = {name: values for (name, _), values in found.items()}
    ranges = []
    for index, name in enumerate(pair):
        centre = 0.0 if problem.truth is None else problem.truth[index]
        low, high = allowed[name].intervals[0][0], allowed[name].intervals[-1][1]
        reach = 10 * problem.scale[index]
        low, high = (
            min(centre, high or centre) - reach if low is None else low,
            max(centre, low or centre) + reach if high is None else high,
        )
        ranges.append((low - 0.1 * (high - low), high + 0.1 * (high - low)))
    return (ranges[0], ranges[1]), sentences(*dict.fromkeys(values.note for values in allowed.values()))


def _least_statistic(problems: Sequence[Problem], values: Floats) -> Floats:
    return np.asarray(np.min([_statistic(problem, values) for problem in problems], axis=0))


def _statistic(problem: Problem, values: Floats) -> Floats:
    """At values (rows, n) of the first n coefficients."""
    if not np.isfinite(values).all():
        raise UserError("A scan takes finite values only.")
    rows, fixed = values.shape
    minima = local_minima(problem)
    free = problem.free & (np.arange(len(problem.free)) >= fixed)
    starts = np.tile(minima.points[0], (rows, 1, 1))
    starts[:, :, :fixed] = values[:, None]
    if problem.is_quartic and free.any():
        chosen = np.random.default_rng(0).permutation(rows)[:ANCHORS]
        anchors = lowest(problem, starts[chosen, 0], np.tile(free, (len(chosen), 1))).points
        distances = np.linalg.norm((values[:, None] - anchors[:, :fixed]) / problem.scale[:fixed], axis=2)
        starts = anchors[np.argsort(distances, axis=1)[:, :NEIGHBOURS]]
        starts[:, :, :fixed] = values[:, None]
    deviance = best_of(problem.model, problem.data, starts, free, problem.scale).deviance
    return np.asarray(deviance - min(minima.deviance[0], deviance.min()))
