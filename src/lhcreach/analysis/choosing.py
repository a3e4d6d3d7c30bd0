"""Collections from collections: indexing, filtering, sorting, merging and combining."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from lhcreach.analysis import kernels
from lhcreach.analysis.kinematics import POLAR, add, field_names, number
from lhcreach.analysis.logic import compare
from lhcreach.analysis.reductions import extreme
from lhcreach.analysis.values import ExpressionError, Numbers, Objects, Rows, rows_of, shared_rows, spread
from lhcreach.records.arrays import Floats, Ints

MAX_OBJECTS = 10_000
"""In one collection of one event."""
MAX_COMBINATIONS = 20_000_000
"""In all the events that are selected in one call."""

V = TypeVar("V", bound=Numbers | Objects)


def _take(value: V, positions: Ints, rows: Rows | None) -> V:
    return cast(V, value.take(positions, rows))


def item(value: V, position: int) -> V:
    """Each event's item at a position, counted from the end if negative; missing where there is none."""
    rows = rows_of(value)
    local = position if position >= 0 else rows.counts + position
    return _take(value, np.where((local >= 0) & (local < rows.counts), rows.starts + local, -1), None)


def part(value: V, start: int | None, stop: int | None) -> V:
    """Python's slice of each event's items."""
    rows = rows_of(value)
    first = _bound(start or 0, rows.counts)
    last = rows.counts if stop is None else _bound(stop, rows.counts)
    chosen = Rows(np.maximum(last - first, 0), rows.unknown)
    return _take(value, chosen.spans(rows.starts + first), chosen)


def _bound(position: int, counts: Ints) -> Ints:
    return np.minimum(position, counts) if position >= 0 else np.maximum(counts + position, 0)


def _per_item(value: Numbers | Objects, key: Numbers) -> Floats:
    rows = rows_of(value)
    data = spread(key, shared_rows(value, key))
    return data if data.ndim else np.full(rows.counts.sum(), data)


def keep(value: V, condition: Numbers) -> V:
    """The items that satisfy a condition. Where it cannot be decided for one, the event's list is unknown."""
    rows = rows_of(value)
    positions, counts, undecided = kernels.kept(_per_item(value, condition), rows.counts)
    return _take(value, positions, Rows(counts, rows.unknown | undecided))


def best(objects: Objects, key: Numbers, operation: np.ufunc) -> Objects:
    """The first object whose key is the event's `np.minimum` or `np.maximum`."""
    keys = Numbers(_per_item(objects, key), objects.rows)
    return item(keep(objects, compare(np.equal, keys, extreme(operation, keys))), 0)


def ordered(value: V, key: Numbers, sign: float = 1.0) -> V:
    """Each event's items by rising ``sign * key``. Where a key is missing, the event's list is unknown."""
    rows, keys = rows_of(value), sign * _per_item(value, key)
    _check_size(rows.counts)
    order = kernels.rising_order(keys, rows.counts)
    result = _take(value, order, rows)
    if not np.isnan(keys).any():
        return result
    return keep(result, Numbers(np.where(np.isnan(keys[order]), np.nan, 1.0), result.rows))


def by_pt(objects: Objects) -> Objects:
    """By falling transverse momentum."""
    return ordered(objects, number(objects, "pt"), -1.0)


def _check_size(counts: Ints) -> None:
    if (largest := counts.max(initial=0)) > MAX_OBJECTS:
        raise ExpressionError(
            f"an event has {largest:,} objects or combinations in it, and the limit is {MAX_OBJECTS:,}. "
            "Choose fewer first, as in jets[:8] or jets[pt > 30]."
        )


def as_collection(objects: Objects) -> Objects:
    """A single object as a list of one; unknown where it is missing."""
    if objects.rows is not None:
        return objects
    present = objects.index >= 0
    return objects.take(np.flatnonzero(present), Rows(present.astype(np.int64), ~present))


def merge(parts: Sequence[Objects]) -> Objects:
    """One collection from several, with the fields that they share; tags and charges are 0 where absent."""
    lists = [as_collection(objects) for objects in parts]
    if len(lists) == 1:
        return lists[0]
    layouts = [rows_of(objects) for objects in lists]
    rows = Rows(np.sum([one.counts for one in layouts], 0), np.any([one.unknown for one in layouts], 0))
    places = np.cumsum([rows.starts, *(one.counts for one in layouts[:-1])], axis=0)
    positions = np.concatenate([one.spans(starts) for one, starts in zip(layouts, places, strict=True)])
    index = np.empty_like(positions)
    index[positions] = np.arange(len(positions))
    columns = {name: cache(partial(_merged_column, lists, name)) for name in _merged_fields(lists)}
    return Objects("+".join(dict.fromkeys(objects.origin for objects in lists)), columns, index, rows)


def _merged_fields(lists: Sequence[Objects]) -> list[str]:
    momentum = [name for name in POLAR if all(name in field_names(objects) for objects in lists)]
    stored = [name for name in lists[0].columns if all(name in objects.columns for objects in lists)]
    numbers = [name for name in stored if not any(isinstance(one.columns[name](), Objects) for one in lists)]
    labels = ("charge", "flavor", "btag", "tautag")
    return [*momentum, *numbers, *(name for name in labels if any(name in one.columns for one in lists))]


def _merged_column(lists: Sequence[Objects], name: str) -> NDArray[Any]:
    return np.concatenate([_column(objects, name) for objects in lists])


def _column(objects: Objects, name: str) -> NDArray[Any]:
    if name in objects.columns and isinstance(stored := objects.columns[name](), np.ndarray):
        return stored.take(objects.index)
    return number(objects, name).data if name in POLAR else np.zeros(len(objects.index), np.int32)


def combinations(objects: Objects, size: int) -> Objects:
    """The sum of every set of ``size`` different objects of an event."""
    rows = rows_of(objects)
    counts = np.ones_like(rows.counts)
    for step in range(size):
        counts = counts * np.maximum(rows.counts - step, 0) // (step + 1)
        _check_combinations(counts)
    members = [np.arange(len(rows.event))]
    for _ in range(size - 1):
        partners = Rows.of((rows.starts + rows.counts)[rows.event[members[-1]]] - members[-1] - 1)
        members = [*(member[partners.event] for member in members), partners.spans(members[-1] + 1)]
    sets = Rows(counts, rows.unknown)
    return _system([objects.take(member, sets) for member in members])


def cross(first: Objects, second: Objects) -> Objects:
    """The sum of every pair of one object from each collection."""
    first, second = as_collection(first), as_collection(second)
    ours, theirs = rows_of(first), rows_of(second)
    rows = Rows(ours.counts * theirs.counts, ours.unknown | theirs.unknown)
    _check_combinations(rows.counts)
    partners = Rows.of(theirs.counts[ours.event])
    return _system(
        [first.take(partners.event, rows), second.take(partners.spans(theirs.starts[ours.event]), rows)]
    )


def _check_combinations(counts: Ints) -> None:
    _check_size(counts)
    if counts.sum() > MAX_COMBINATIONS:
        raise ExpressionError(
            f"it makes {counts.sum():,} combinations in {len(counts):,} events, and the limit is "
            f"{MAX_COMBINATIONS:,}. Choose fewer objects first, as in jets[:8]."
        )


def _system(members: Sequence[Objects]) -> Objects:
    total = reduce(add, members)
    named = zip(("first", "second", "third"), members, strict=False)
    return replace(total, columns={**total.columns, **{n: partial(replace, m, rows=None) for n, m in named}})


def min_delta_r(objects: Objects, others: Objects) -> Numbers:
    """Each object's distance to the nearest of the others; infinite where there are none."""
    others = as_collection(others)
    theirs = rows_of(others)
    counts = np.ones_like(theirs.counts) if objects.rows is None else objects.rows.counts
    ours_at, theirs_at = ([number(one, name).data for name in ("eta", "phi")] for one in (objects, others))
    distance = kernels.smallest_delta_r(*ours_at, counts, *theirs_at, theirs.counts)
    distance[np.repeat(theirs.unknown, counts) | (objects.index < 0)] = np.nan
    return Numbers(distance, objects.rows)
