"""One value per event from a list per event."""

import numpy as np

from lhcreach.analysis import kernels
from lhcreach.analysis.kinematics import additive_fields, from_components, number
from lhcreach.analysis.values import Numbers, Objects, Rows, Value, as_condition, gather, rows_of
from lhcreach.records.arrays import Floats


def _per_event(data: Floats, rows: Rows, is_condition: bool = False) -> Numbers:
    return Numbers(np.where(rows.unknown, np.nan, data), is_condition=is_condition)


def count(value: Value) -> Numbers:
    """The number of objects, or of those that satisfy a condition."""
    rows = rows_of(value)
    if isinstance(value, Objects):
        return _per_event(rows.counts.astype(np.float64), rows)
    return total(as_condition(value))


def total(values: Numbers) -> Numbers:
    """Zero for an empty list."""
    rows = rows_of(values)
    return _per_event(kernels.sums(values.data, rows.counts), rows)


def total_momentum(objects: Objects) -> Objects:
    """Missing for an empty list."""
    sums = {name: total(number(objects, name)) for name in additive_fields([objects])}
    return from_components(sums, (rows_of(objects).counts > 0) & ~np.isnan(sums["px"].data), None)


def mean(values: Numbers) -> Numbers:
    """Missing for an empty list."""
    return Numbers(total(values).data / rows_of(values).counts)


def extreme(operation: np.ufunc, values: Numbers) -> Numbers:
    """The `np.minimum` or `np.maximum`; missing for an empty list."""
    rows = rows_of(values)
    result = gather(values.data, np.where(rows.counts > 0, rows.starts, -1))
    operation.at(result, rows.event, values.data)
    return _per_event(result, rows)


def settled_by(decisive: float, conditions: Numbers) -> Numbers:
    """``any`` for a decisive value of 1, ``all`` for 0: one such item settles it, whatever is missing."""
    rows = rows_of(conditions)
    result = np.full(len(rows.counts), 1.0 - decisive)
    result[rows.event[np.isnan(conditions.data)]] = np.nan
    result[rows.event[conditions.data == decisive]] = decisive
    return _per_event(result, rows, is_condition=True)
