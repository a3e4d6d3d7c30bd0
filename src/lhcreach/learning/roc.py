"""The ROC curve of weighted events."""

from typing import NamedTuple

import numpy as np

from lhcreach.records.arrays import Floats

POINTS = 200


class Roc(NamedTuple):
    signal_efficiency: Floats
    background_efficiency: Floats
    area: float


def roc_curve(scores: Floats, signal: Floats, background: Floats) -> Roc:
    """Each is (events,): an event counts for both hypotheses, with its weight under each.

    >>> roc_curve(np.array([0.1, 0.9]), np.array([0.0, 1]), np.array([1.0, 0])).area
    1.0
    """
    _, rank = np.unique(-scores, return_inverse=True)
    passed = np.array(
        [np.r_[0, np.cumsum(np.bincount(rank, weights))] / weights.sum() for weights in (signal, background)]
    )
    shown = np.unique(np.linspace(0, rank.max() + 1, POINTS).astype(int))
    return Roc(passed[0, shown], passed[1, shown], float(np.trapezoid(*passed)))
