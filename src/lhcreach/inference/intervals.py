"""Confidence intervals of coefficients from the profile likelihood."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple, get_args

import numpy as np
from scipy.special import chdtri

from lhcreach.errors import UserError, suggestion
from lhcreach.inference.checks import check_level, check_names
from lhcreach.inference.mc_error import edge_errors
from lhcreach.inference.minima import local_minima
from lhcreach.inference.minimise import Fits
from lhcreach.inference.model import Model, build_model
from lhcreach.inference.notes import dropped_note, flat_note, open_note, sentences, wall_note
from lhcreach.inference.problem import Problem, Source, data_source, pose, pose_joint
from lhcreach.inference.regions import Region, find_regions, region_intervals, union
from lhcreach.inference.toys import check_toys, widen
from lhcreach.records.limits import Interval, Kind, Limit, Order
from lhcreach.records.yields import Yields


class Allowed(NamedTuple):
    """What the fit found for one coefficient at one level."""

    intervals: tuple[Interval, ...]
    relative_mc_error: float | None
    note: str


_Found = dict[tuple[str, float], Allowed]


def limits(
    yields: Yields,
    *,
    kinds: Sequence[Kind] = ("individual", "profiled"),
    orders: Sequence[Order] = ("linear", "quadratic"),
    levels: Sequence[float] = (0.95,),
    coefficients: Sequence[str] | None = None,
    injected: Mapping[str, float] | None = None,
    observed: bool = False,
    toys: int = 0,
    seed: int = 0,
) -> list[Limit]:
    """A limit for each coefficient, kind, order and level.

    The data are the expected counts at zero, those at ``injected``, or with ``observed`` the channels' own.
    ``coefficients`` chooses which limits to return; a profiled limit still frees all the others.
    With ``toys``, the edges of individual limits move out where the asymptotic threshold undercovers.
    """
    model = build_model(yields)
    names = list(dict.fromkeys(yields.coefficients if coefficients is None else coefficients))
    check_names(names, yields.coefficients)
    check_choices(kinds, orders)
    check_toys(toys, seed)
    for level in levels:
        check_level(level)
    source = data_source(model, injected, observed)
    found: dict[tuple[Kind, Order], _Found] = {}
    for order in orders:
        alone = found["individual", order] = {}
        for name in names:
            alone |= allowed_values(pose(model, [name], order, source), [name], levels, toys, seed)
        if "profiled" in kinds:
            found["profiled", order] = _profiled(model, order, source, levels, alone)
    header = (yields.method, yields.scenario, yields.luminosity_fb, source.kind)
    return [
        Limit(*header, level, name, kind, order, *found[kind, order][name, level])
        for name, kind, order, level in product(names, kinds, orders, levels)
    ]


def check_choices(kinds: Sequence[str], orders: Sequence[str]) -> None:
    """Kinds and orders are spelt as the records spell them."""
    for what, words, known in (
        ("a kind of limit", kinds, get_args(Kind)),
        ("an order", orders, get_args(Order)),
    ):
        for word in words:
            if word not in known:
                raise UserError(f"'{word}' is not {what}. {suggestion(word, known)}")


def _profiled(model: Model, order: Order, source: Source, levels: Sequence[float], alone: _Found) -> _Found:
    """On data expected at zero, a profiled limit contains the individual one, whatever toys did to that."""
    if len(model.coefficients) == 1 or not alone:
        return alone
    problems = pose_joint(model, model.coefficients, order, source)
    names = list(dict.fromkeys(name for name, _ in alone))
    found, *others = (allowed_values(problem, names, levels) for problem in problems)
    contained = [*others, alone] if source.kind == "expected" else others
    for key, one in (item for other in contained for item in other.items()):
        if (joined := union(found[key].intervals + one.intervals)) != found[key].intervals:
            found[key] = found[key]._replace(intervals=joined, note=found[key].note or one.note)
    return found


def allowed_values(
    problem: Problem, names: Sequence[str], levels: Sequence[float], toys: int = 0, seed: int = 0
) -> _Found:
    """The intervals of the named coefficients, with the problem's other free ones profiled."""
    found: _Found = {}
    bounded = {}
    for name in names:
        index = problem.model.coefficients.index(name)
        if note := flat_note(problem, index):
            everything = ((0.0 if name == problem.model.signal_strength else None, None),)
            found |= {(name, level): Allowed(everything, None, note) for level in levels}
        else:
            bounded[name] = index
    if not bounded:
        return found
    minima = local_minima(problem)
    for level in levels:
        regions = find_regions(problem, minima, list(bounded.values()), chdtri(1, 1 - level))
        for name, region in zip(bounded, regions, strict=True):
            final = widen(problem, region, minima.deviance[0], level, toys, seed) if toys else region
            note = (
                "" if np.array_equal(final.values, region.values) else "Toys widened the asymptotic interval."
            )
            found[name, level] = _describe(problem, final, minima, note)
    return found


def _describe(problem: Problem, region: Region, minima: Fits, toy_note: str) -> Allowed:
    intervals = region_intervals(problem, region)
    is_open = intervals[0][0] is None or intervals[-1][1] is None
    note = sentences(
        open_note(problem, region) if is_open else "",
        dropped_note(problem, region.walks.along[0]),
        wall_note(problem, region),
        toy_note,
    )
    return Allowed(intervals, _relative_error(problem, region, minima), note)


def _relative_error(problem: Problem, region: Region, minima: Fits) -> float | None:
    """The mean error of the outermost edges, over their mean distance from the best fit."""
    crossed = np.flatnonzero(region.crossed)
    if not len(crossed):
        return None
    outer = crossed[[0, -1]]
    errors = edge_errors(problem, region.edges.take(outer), region.walks.along[outer], minima.points[0])
    reach = np.abs(region.values[outer] - minima.points[0, region.walks.along[0]]).sum()
    return None if errors is None or reach == 0 else float(errors.sum() / reach)
