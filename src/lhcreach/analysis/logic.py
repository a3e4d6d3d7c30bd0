"""Conditions with three values: true (1), false (0), and undecided for lack of an object (NaN)."""

from functools import partial

import numpy as np

from lhcreach.analysis.values import ExpressionError, Numbers, elementwise
from lhcreach.records.arrays import Floats


def compare(operation: np.ufunc, left: Numbers, right: Numbers) -> Numbers:
    """Undecided where either side is missing."""
    for one, other in ((left, right), (right, left)):
        if one.tag and other.data.ndim == 0 and other.data > 1:
            raise ExpressionError("a tag is true or false. For one bit of its mask, write bit(btag, 1).")
    return elementwise(partial(_compare, operation), left, right, is_condition=True)


def _compare(operation: np.ufunc, left: Floats, right: Floats) -> Floats:
    result = np.asarray(operation(left, right), np.float64)
    for side in (left, right):
        if (missing := np.isnan(side)).any():
            np.copyto(result, np.nan, where=missing)
    return result


def both(left: Numbers, right: Numbers) -> Numbers:
    """False as soon as one side is false."""
    return elementwise(_both, left, right, is_condition=True)


def _both(left: Floats, right: Floats) -> Floats:
    product = left * right
    return np.where((left == 0) | (right == 0), 0.0, product) if np.isnan(product).any() else product


def either(left: Numbers, right: Numbers) -> Numbers:
    """True as soon as one side is true."""
    return negate(both(negate(left), negate(right)))


def negate(condition: Numbers) -> Numbers:
    """What is undecided stays so."""
    return Numbers(np.asarray(1.0 - condition.data), condition.rows, is_condition=True)


def choose(condition: Numbers, chosen: Numbers, otherwise: Numbers) -> Numbers:
    """Only the value that is chosen needs to exist."""
    return elementwise(
        lambda test, yes, no: np.where(test == 1, yes, np.where(test == 0, no, np.nan)),
        condition,
        chosen,
        otherwise,
        is_condition=chosen.is_condition and otherwise.is_condition,
    )
