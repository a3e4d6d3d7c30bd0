"""The global minimum of a quartic: many starts on the Gaussian sketch, the best few on the likelihood."""

import numpy as np

from lhcreach.inference.minimise import Fits, best_of, minimise
from lhcreach.inference.polynomials import term_values
from lhcreach.inference.problem import Problem
from lhcreach.records.arrays import Floats, Ints, Mask

RAYS = 96
"""Random lines along which starts for the free fit are sought, and as many random starts."""
MOST_MINIMA = 32
TRIES = 32
"""Random starts at each point of a profile."""
POLISHED = 2
ROUGH = 1e-5
"""The tolerance of fits to the sketch."""


def local_minima(problem: Problem) -> Fits:
    """The minima over all free coefficients, lowest first."""
    starts = starting_points(problem, fluctuating=problem.truth is None)
    if problem.is_quartic and problem.free.sum() > 1:
        scatter = (
            np.random.default_rng(1).normal(size=(RAYS, len(problem.free))) * problem.free * problem.scale
        )
        starts = np.concatenate([starts, scatter * np.geomspace(1, 300, RAYS)[:, None]])
        rough = minimise(*problem.sketch, starts, problem.free, problem.scale, ROUGH)
        starts = rough.points[_distinct(rough, problem.scale)[:MOST_MINIMA]]
    fits = minimise(problem.model, problem.data, problem.padded(starts), problem.free, problem.scale)
    return fits.take(_distinct(fits, problem.scale))


def starting_points(problem: Problem, fluctuating: bool) -> Floats:
    """The origin or the truth, and the minima of the sketch along lines through it, (starts, K).

    Data that are ``fluctuating`` can have a second minimum that the sketch lacks.
    """
    count = len(problem.free)
    centre = np.zeros(count) if problem.truth is None else problem.truth * problem.free
    if not problem.is_quartic:
        return centre[None]
    lines = np.eye(count)[problem.free]
    if len(lines) > 1:
        lines = np.concatenate([lines, np.random.default_rng(0).normal(size=(RAYS, count))])
    found = [centre]
    for line in lines * problem.free * problem.scale:
        cubic = _slope_along(problem, centre, line)
        steps = _line_minima(cubic) + (_flanks(cubic) if fluctuating and len(lines) == 1 else [])
        found += [centre + step * line for step in steps]
    return np.array(found)


def _slope_along(problem: Problem, centre: Floats, line: Floats) -> Floats:
    """The slope of the sketch's deviance at centre + t line, as a cubic in t with the highest power first."""
    model, data = problem.sketch
    values = term_values(centre + np.outer([-1, 0, 1], line), model.terms)[0]
    before, offset, after = values @ model.nominal - data.counts
    slope, bend = (after - before) / 2, (after + before) / 2 - offset
    return np.array([2 * bend @ bend, 3 * bend @ slope, slope @ slope + 2 * bend @ offset, slope @ offset])


def _line_minima(cubic: Floats) -> list[float]:
    roots = np.roots(cubic)
    real = roots[roots.imag == 0].real
    rising = (3 * cubic[0] * real + 2 * cubic[1]) * real + cubic[2] > 0
    return [float(root) for root in real[rising] if 1e-6 < abs(root) < 1e8]


def _flanks(cubic: Floats) -> list[float]:
    """A start on each outer slope of a quartic, which together reach both of its minima."""
    if abs(cubic[1]) >= 60 * cubic[0]:
        return []
    middle = -cubic[1] / (3 * cubic[0])
    return [middle - abs(middle) - 2, middle + abs(middle) + 2]


def _distinct(fits: Fits, scale: Floats) -> Ints:
    """The rows, lowest first, that do not repeat a lower one."""
    order = np.argsort(fits.deviance, kind="stable")
    places = fits.points[order, : len(scale)] / scale
    close = np.abs(places[:, None] - places).max(axis=2) < 0.05
    return np.asarray(order[~np.tril(close, -1).any(axis=1)])


def lowest(problem: Problem, starts: Floats, free: Mask, seed: int = 0) -> Fits:
    """The global minimum over the free coefficients, (rows, K), given starts (rows, parameters)."""
    tries = starts[:, None]
    if problem.is_quartic and free.any():
        found = _explore(problem, starts[:, : free.shape[1]], free, np.random.default_rng(seed))
        tries = np.concatenate([tries, problem.padded(found)], axis=1)
    return best_of(problem.model, problem.data, tries, free, problem.scale)


def _explore(problem: Problem, starts: Floats, free: Mask, random: np.random.Generator) -> Floats:
    """The best distinct minima of the sketch from random starts, (rows, POLISHED, K)."""
    rows, count = starts.shape
    radius = np.maximum(np.abs(starts / problem.scale).max(axis=1), 1)[:, None, None]
    sizes = radius * np.geomspace(0.1, 3, TRIES)[:, None] * problem.scale
    tries = np.where(free[:, None], sizes * random.normal(size=(rows, TRIES, count)), starts[:, None])
    fits = minimise(
        *problem.sketch, tries.reshape(-1, count), free.repeat(TRIES, axis=0), problem.scale, ROUGH
    )
    groups = (fits.take(group) for group in np.arange(rows * TRIES).reshape(rows, TRIES))
    return np.array([group.points[np.resize(_distinct(group, problem.scale), POLISHED)] for group in groups])
