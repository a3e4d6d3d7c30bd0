"""Discovery significances and CLs upper limits on a signal strength (arXiv:1007.1727)."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, ndtri

from lhcreach.errors import UserError
from lhcreach.inference.checks import check_level
from lhcreach.inference.data import Data, asimov
from lhcreach.inference.edges import Walks, find_edges
from lhcreach.inference.mc_error import edge_errors
from lhcreach.inference.minima import local_minima
from lhcreach.inference.minimise import Fits, minimise
from lhcreach.inference.model import build_model
from lhcreach.inference.notes import flat_note, sentences
from lhcreach.inference.problem import Problem, Source, pose
from lhcreach.inference.reach import DISCOVERY
from lhcreach.inference.toys import TIE, check_toys, draw, exceeds, fitted_asimov, toy_statistics
from lhcreach.inference.transform import without_observed
from lhcreach.records.arrays import Floats
from lhcreach.records.limits import SearchResult
from lhcreach.records.yields import Yields

BAND = np.arange(-2.0, 3.0)
RUNG = 1.04
"""The factor by which toys push a limit up in one step."""
MOST_RUNGS = 40
FEWEST_IN_TAIL = 10
"""Toys correct a significance only where this many of them reach it."""


def search(yields: Yields, *, cl: float = 0.95, toys: int = 0, seed: int = 0) -> SearchResult:
    """The significance of the signal and the upper limit on its strength, other coefficients being zero.

    With observed counts, the expected limits take the nuisances from the background-only fit to them.
    With ``toys``, a result is replaced by that of the toys where the asymptotic one claims too much.
    """
    check_level(cl)
    check_toys(toys, seed)
    problem = search_problem(yields)
    background = _fit_at(problem, 0.0).points[0]
    expected = replace(problem, data=fitted_asimov(problem, background), truth=np.zeros(1))
    band, error = _expected_band(expected, background, cl)
    signal = problem.on(asimov(problem.model, np.ones(1)))
    result = SearchResult(
        method=yields.method,
        scenario=yields.scenario,
        luminosity_fb=yields.luminosity_fb,
        cl=cl,
        expected_significance=_significance(signal),
        observed_significance=_significance(problem) if problem.truth is None else None,
        expected_limit=band[2],
        expected_band=band,
        observed_limit=_observed_limit(problem, expected, band[2], cl) if problem.truth is None else None,
        relative_mc_error=error,
        note=flat_note(problem, 0)
        or ("" if band[2] else "No strength is excluded: the uncertainties hide it."),
    )
    return _with_toys(result, problem, expected, signal, toys, seed) if toys else result


def discovery_strength(yields: Yields) -> float | None:
    """The strength at which the asymptotic expected significance is 5; None if there is none."""
    problem = search_problem(without_observed(yields))
    if flat_note(problem, 0):
        return None

    @cache
    def excess(log_strength: float) -> float:
        """On data expected at a strength, the best fit has no deviance."""
        at = problem.on(asimov(problem.model, np.exp([log_strength])))
        return float(np.log(max(_fit_at(at, 0.0).deviance[0], 1e-300) / DISCOVERY**2))

    low = high = float(np.log(DISCOVERY * problem.scale[0]))
    while excess(low) > 0:
        low, high = low - 0.5, low
    while excess(high) < 0:
        low, high = high, high + 0.5
        if high > np.log(problem.horizon[0]):
            return None
    return float(np.exp(brentq(excess, low, high, xtol=1e-3))) if low < high else float(np.exp(low))


def search_problem(yields: Yields) -> Problem:
    """The fit of the signal strength, to the observed counts if there are any."""
    if yields.signal_strength is None:
        raise UserError("A search needs 'signal_strength': the coefficient that multiplies the signal.")
    model = build_model(yields)
    source = Source("expected" if model.observed is None else "observed", {})
    problem = pose(model, [yields.signal_strength], "quadratic", source)
    background, *signal = problem.model.nominal
    bare = (background == 0) & np.any(signal, axis=0) & model.counted
    if problem.model.fitted_simulation is not None:
        bare &= problem.model.fitted_simulation[0, :, 0] == 0
    if bare.any():
        raise UserError(
            f"There is signal but no background in {model.bins[bare.argmax()]}, so one event would be a "
            "discovery. Merge the bin with a neighbour, or give the background's simulation variance there."
        )
    return problem


def _fit_at(problem: Problem, strength: float) -> Fits:
    start = problem.padded(np.array([[strength]]))
    return minimise(problem.model, problem.data, start, np.zeros(1, bool), problem.scale)


def _significance(problem: Problem) -> float:
    return float(np.sqrt(max(_fit_at(problem, 0.0).deviance[0] - local_minima(problem).deviance[0], 0)))


def _expected_band(
    expected: Problem, background: Floats, cl: float
) -> tuple[tuple[float | None, ...], float | None]:
    """The five limits, and the relative Monte Carlo error of the median one."""
    along = np.zeros(len(BAND), np.int64)
    start = Fits(background[None], np.zeros(1), np.zeros((1, 1))).take(along)
    thresholds = (BAND - ndtri((1 - cl) * ndtr(BAND))) ** 2
    edges = find_edges(expected, Walks(start, along, expected.horizon[along], thresholds), 0.0)
    band = tuple(float(value) if value < expected.horizon[0] else None for value in edges.points[:, 0])
    errors = edge_errors(expected, edges, along, background)
    return band, None if errors is None or not band[2] else float(errors[2] / band[2])


def _observed_limit(problem: Problem, expected: Problem, guess: float | None, cl: float) -> float | None:
    best = local_minima(problem)

    def excess(strength: float) -> float:
        """ln CLs above its value at the limit."""
        root = np.sqrt(max(_fit_at(expected, strength).deviance[0], 1e-300))
        found = max(_fit_at(problem, strength).deviance[0] - best.deviance[0], 0) * (
            strength > best.points[0, 0]
        )
        shift = np.sqrt(found) - root if found <= root**2 else (found - root**2) / (2 * root)
        return float(log_ndtr(-shift - root) - log_ndtr(-shift) - np.log(1 - cl))

    low = high = best.points[0, 0] + (guess or problem.scale[0])
    while excess(high) > 0:
        low, high = high, 2 * high
        if high > problem.horizon[0]:
            return None
    while low == high or excess(low) < 0:
        low /= 2
    return float(brentq(excess, low, high, xtol=1e-7 * low))


def _with_toys(
    result: SearchResult, problem: Problem, expected: Problem, signal: Problem, toys: int, seed: int
) -> SearchResult:
    """The bands move with the median limit, since their own tails would need many more toys."""
    median = _toy_limit(expected, result.expected_limit, np.median, result.cl, toys, seed)
    factor = median / result.expected_limit if median and result.expected_limit else 1.0
    checked = replace(
        result,
        expected_significance=_toy_significance(signal, result.expected_significance, toys, seed),
        expected_limit=result.expected_limit and result.expected_limit * factor,
        expected_band=tuple(limit and limit * factor for limit in result.expected_band),
        observed_limit=_toy_limit(problem, result.observed_limit, None, result.cl, toys, seed),
    )
    if result.observed_significance is not None:
        significance = _toy_significance(problem, result.observed_significance, toys, seed)
        checked = replace(checked, observed_significance=significance)
    if checked == result:
        return result
    return replace(checked, note=sentences(result.note, "Toys weakened the asymptotic result."))


def _toy_significance(problem: Problem, asymptotic: float, toys: int, seed: int) -> float:
    background = _fit_at(problem, 0.0).points[0]
    statistics, _ = toy_statistics(problem, draw(problem, background, toys, seed), background)
    tail = float(np.mean(statistics >= asymptotic**2 - TIE))
    if tail * toys < FEWEST_IN_TAIL or not exceeds(tail, ndtr(-asymptotic), toys):
        return asymptotic
    return float(max(-ndtri(tail), 0))


def _toy_limit(
    problem: Problem,
    limit: float | None,
    typical: Callable[[Floats], float] | None,
    cl: float,
    toys: int,
    seed: int,
) -> float | None:
    """Raise a limit until toys exclude it: for the data, or for the ``typical`` background-only toy."""
    if limit is None:
        return None
    background = draw(problem, _fit_at(problem, 0.0).points[0], toys, seed + 1)
    for _ in range(MOST_RUNGS):
        point = _fit_at(problem, limit).points[0]
        without = upper_statistics(problem, background, point)
        with_signal = upper_statistics(problem, draw(problem, point, toys, seed), point)
        found = (typical(without) if typical else upper_statistics(problem, problem.data, point)[0]) - TIE
        power = max(float(np.mean(without >= found)), 1 / toys)
        if not exceeds(float(np.mean(with_signal >= found)), (1 - cl) * power, toys):
            break
        limit *= RUNG
    return limit


def upper_statistics(problem: Problem, toys: Data, point: Floats) -> Floats:
    """The statistic for an upper limit on the point's strength: zero where a toy prefers a larger one."""
    statistics, best = toy_statistics(problem, toys, point)
    return np.where(best < point[0], statistics, 0)
