"""Bins for several coefficients at once: cells around centres in the space of their predicted effects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lhcreach.records.arrays import Floats, Ints

RIDGE = 1e-3
"""Directions with less than this share of the coefficients' own variance are not stretched further."""
ROUNDS = 12


def _compressed(effects: Floats) -> Floats:
    """A large relative change of a count matters by its logarithm."""
    return np.asarray(np.sign(effects) * np.log1p(np.abs(np.nan_to_num(effects))))


def _nearest(places: Floats, centres: Floats) -> Ints:
    return np.asarray((places @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1))


@dataclass(frozen=True)
class Partition:
    """One fold's cells."""

    mean: Floats
    metric: Floats
    """(coefficients,) and (coefficients, coefficients): from compressed effects to the space of the centres."""
    centres: Floats
    """(cells, coefficients)."""

    def index(self, effects: Floats) -> Ints:
        return _nearest((_compressed(effects) - self.mean) @ self.metric, self.centres)


def _whitening(centred: Floats, weights: Floats) -> Floats:
    """The symmetric choice, which keeps each axis nearest to its coefficient, and so is alike in every fold."""
    covariance = (centred.T * weights) @ centred
    scale = np.sqrt(np.maximum(np.diag(covariance), 1e-6 * np.diag(covariance).max() + 1e-300))
    variances, axes = np.linalg.eigh(covariance / np.outer(scale, scale))
    return np.asarray((axes / np.sqrt(np.maximum(variances, 0) + RIDGE)) @ axes.T / scale[:, None])


def _first_centres(places: Floats, weights: Floats, cells: int, signed: bool) -> Floats:
    """One in the middle, and the rest along the axes, at distances that share out each axis's variance."""
    axes = np.kron(np.eye(places.shape[1]), [[1], [-1]] if signed else [[1]])
    centres = np.zeros((cells, places.shape[1]))
    for number, axis in enumerate(axes[: cells - 1]):
        along = np.maximum(places @ axis, 0)
        own = np.arange(1 + number, cells, len(axes))
        shares = (np.arange(len(own)) + 0.5) / len(own)
        distances = np.quantile(along, shares, weights=weights * along**2 + 1e-300, method="inverted_cdf")
        centres[own] = distances[:, None] * axis
    return centres


def partition(effects: Floats, weights: Floats, cells: int, is_linear: bool) -> Partition:
    """Weighted k-means of the effects (events, coefficients), which loses the least summed information.

    At linear order every direction must be resolved, so they are whitened first. Squares only add up.
    """
    effects, weights = _compressed(effects), weights / weights.sum()
    mean = weights @ effects
    metric = _whitening(effects - mean, weights) if is_linear else np.eye(len(mean))
    places = (effects - mean) @ metric
    centres = _first_centres(places, weights, cells, is_linear)
    for _ in range(ROUNDS):
        totals = np.bincount(index := _nearest(places, centres), weights, cells)
        sums = np.column_stack([np.bincount(index, weights * column, cells) for column in places.T])
        np.divide(sums, totals[:, None], out=centres, where=totals[:, None] > 0)
    return Partition(mean, metric, centres)


def matched(partitions: Sequence[Partition]) -> tuple[Partition, ...]:
    """Cells of one number are alike in all folds, whose yields are added, and near those of the next number."""
    first = partitions[0].centres
    path = first[leaves_list(linkage(first, "average", optimal_ordering=True))] if len(first) > 2 else first
    orders = (linear_sum_assignment(cdist(path, one.centres, "sqeuclidean"))[1] for one in partitions)
    return tuple(
        Partition(one.mean, one.metric, one.centres[order])
        for one, order in zip(partitions, orders, strict=True)
    )
