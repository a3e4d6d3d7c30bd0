"""Pseudo-experiments, drawn and fitted all at once."""

import numpy as np
from scipy.special import ndtri

from lhcreach.errors import UserError
from lhcreach.inference.data import Data
from lhcreach.inference.edges import find_edges, positions
from lhcreach.inference.likelihood import compare
from lhcreach.inference.minima import starting_points
from lhcreach.inference.minimise import Fits, best_of, minimise
from lhcreach.inference.model import predict
from lhcreach.inference.problem import Problem
from lhcreach.inference.regions import Region
from lhcreach.records.arrays import Floats

FEWEST_TOYS, MOST_TOYS = 100, 100_000
TIE = 1e-4
"""Test statistics this close are equal: at low counts, many toys repeat the data."""
RUNG = 0.05
"""The step by which an edge is pushed out, in standard deviations."""
MOST_RUNGS = 30


def check_toys(toys: int, seed: int) -> None:
    """The number of toys is zero or useful, and the seed is one that numpy takes."""
    if toys and not FEWEST_TOYS <= toys <= MOST_TOYS:
        raise UserError(f"Cannot run {toys} toys. Ask for none, or for {FEWEST_TOYS} to {MOST_TOYS:,}.")
    if seed < 0:
        raise UserError(f"The seed is {seed}. Give a whole number of zero or more.")


def fitted_asimov(problem: Problem, point: Floats) -> Data:
    """The data, auxiliary measurements included, for which a fitted point is exactly right."""
    prediction = predict(problem.model, point[None])
    bins = compare(problem.model, problem.data, prediction)
    counts = prediction.counts + bins.spread * bins.pulls
    split = problem.model.poisson_bins
    counts[:, :split] = np.maximum(counts[:, :split], 0)
    return Data(counts, point[None, len(problem.free) :], bins.pulls, problem.data.whitening)


def draw(problem: Problem, point: Floats, toys: int, seed: int) -> Data:
    """Counts and auxiliary measurements scattered around a fitted point."""
    random, split = np.random.default_rng(seed), problem.model.poisson_bins
    mean = fitted_asimov(problem, point)
    centres = mean.centres + random.normal(size=(toys, mean.centres.shape[1]))
    bin_centres = mean.bin_centres + random.normal(size=(toys, mean.counts.shape[1]))
    scatter = random.normal(size=(toys, len(mean.whitening))) @ np.linalg.pinv(mean.whitening).T
    counts = [random.poisson(mean.counts[:, :split], (toys, split)), mean.counts[:, split:] + scatter]
    return Data(np.concatenate(counts, axis=1), centres, bin_centres, mean.whitening)


def toy_statistics(problem: Problem, toys: Data, point: Floats) -> tuple[Floats, Floats]:
    """Each toy's test statistic for the coefficients of a point, and its best value of the first one."""
    rows, count = len(toys.counts), len(problem.free)
    fixed = minimise(problem.model, toys, np.tile(point, (rows, 1)), np.zeros(count, bool), problem.scale)
    there = Problem(problem.resolved, fitted_asimov(problem, point), problem.free, point[:count])
    places = starting_points(there, fluctuating=True)
    starts = np.repeat(fixed.points[:, None], len(places), axis=1)
    starts[:, :, :count] = places
    best = best_of(problem.model, toys, starts, problem.free, problem.scale)
    return np.maximum(fixed.deviance - best.deviance, 0), best.points[:, 0]


def exceeds(found: float, nominal: float, toys: int) -> bool:
    """Whether a tail probability from toys lies above the nominal one by more than its standard error."""
    return bool(found > nominal + np.sqrt(nominal * (1 - nominal) / toys))


def widen(problem: Problem, region: Region, least: float, level: float, toys: int, seed: int) -> Region:
    """Push each edge of an individual limit out, until toys made there exclude it at the level."""
    edges, walks = region.edges.take(np.arange(len(region.values))), region.walks

    def undercovers(edge: Fits) -> bool:
        statistics, _ = toy_statistics(problem, draw(problem, edge.points[0], toys, seed), edge.points[0])
        return exceeds(float(np.mean(statistics >= edge.deviance[0] - least - TIE)), 1 - level, toys)

    for row in np.arange(len(walks.ends))[:, None]:
        for rung in range(1, MOST_RUNGS + 1):
            edge = edges.take(row)
            if positions(edge, walks.along[row]) == walks.ends[row] or not undercovers(edge):
                break
            threshold = np.array([ndtri((1 + level) / 2) + rung * RUNG]) ** 2
            edges.put(
                row, find_edges(problem, walks.take(row)._replace(starts=edge, thresholds=threshold), least)
            )
    return Region(walks, edges)
