"""A file's cross section, and whether its weights can be scaled to one."""

import math
from dataclasses import dataclass

import numpy as np

from lhcreach.records.arrays import Floats

CANCELLATION = 0.2
"""Weights cancel where their sum is below this share of the sum of their magnitudes."""


@dataclass(frozen=True)
class CrossSection:
    """A file's cross section, and how it was found."""

    pb: float | None
    rule: str
    error_pb: float = 0.0
    unit: float | None = None
    """The factor from the file's weights to pb, where it is known without dividing by their sum."""
    matching_efficiency: float | None = None
    before_matching: bool = False
    conflict: bool = False
    """Whether the file contradicts itself, as the rule then explains."""
    energy_gev: float | None = None
    """Of the collisions, where the file states it."""


def cancels(weights: Floats) -> bool:
    """Whether the weights sum to about zero, as those of an interference term can.

    >>> cancels(np.array([1.0, -1.0, 1.0, -0.9])), cancels(np.array([1.0, 1.0, 1.0, -1.0]))
    (True, False)
    """
    return bool(abs(weights.sum()) <= CANCELLATION * np.abs(weights).sum())


def scalable(weights: Floats) -> bool:
    """Whether one may divide by the sum: the weights do not cancel, or their sum is known to 10%.

    >>> scalable(np.tile([1.0, -0.9], 10)), scalable(np.tile([1.0, -0.9], 100_000))
    (False, True)
    """
    return not cancels(weights) or bool(abs(weights.sum()) > 10 * np.linalg.norm(weights))


def stated(pb: float, error_pb: float, rule: str, weights: Floats) -> CrossSection:
    """A cross section stated beside weights of unknown unit, which must be scaled to sum to it."""
    if scalable(weights) and weights.sum() * pb > 0:
        return CrossSection(pb, rule, error_pb)
    for unit, total in ((1 / len(weights), "average"), (1.0, "sum")):
        if math.isclose(weights.sum() * unit, pb, rel_tol=1e-3):
            return CrossSection(pb, f"{rule}, to which the weights {total}", error_pb, unit)
    return CrossSection(None, f"the weights cannot be scaled to {rule}, {pb:.6g} pb, because they cancel")
