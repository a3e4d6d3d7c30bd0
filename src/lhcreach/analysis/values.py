"""What an expression evaluates to: numbers or objects, one per event or a list per event, as flat arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lhcreach.analysis import kernels
from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats, Ints, Mask


class ExpressionError(UserError):
    """An expression that cannot be evaluated."""


@dataclass(frozen=True, eq=False)
class Rows:
    """How the items of a flat array divide into events."""

    counts: Ints
    """(events,)"""
    unknown: Mask
    """(events,): where the list is empty because choosing it needed an object that the event lacks."""

    @classmethod
    def of(cls, counts: Ints) -> Self:
        return cls(counts, np.zeros(len(counts), bool))

    @cached_property
    def starts(self) -> Ints:
        """The position of each event's first item, (events,)."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def event(self) -> Ints:
        """The event of each item, (items,)."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def place(self) -> Ints:
        """The place of each item within its event, (items,)."""
        return self.spans(np.zeros_like(self.counts))

    def spans(self, starts: Ints) -> Ints:
        """Consecutive positions for each event's items, from its entry in ``starts`` on, (items,)."""
        return np.asarray(kernels.spans(starts.astype(np.int64, copy=False), self.counts))


@dataclass(frozen=True, eq=False)
class Tag:
    """The bit masks behind a condition such as ``jets.btag``."""

    name: str
    masks: Floats
    """One for each value of the condition."""
    stored: NDArray[Any]
    """Those of all objects, before any was chosen."""


@dataclass(frozen=True, eq=False)
class Numbers:
    """NaN stands for whatever needs an object that the event lacks. A condition is 0, 1 or NaN."""

    data: Floats
    """(items,) with rows, else (events,), or () for a constant."""
    rows: Rows | None = None
    is_condition: bool = False
    tag: Tag | None = None

    def take(self, positions: Ints, rows: Rows | None) -> "Numbers":
        """The values at some positions; -1 gives a missing one."""
        if self.data.ndim == 0:
            return self
        tag = self.tag and replace(self.tag, masks=gather(self.tag.masks, positions))
        return Numbers(gather(self.data, positions), rows, self.is_condition, tag)


@dataclass(frozen=True, eq=False)
class Objects:
    """A choice of records from a table. A column is only read, or computed, when an expression needs it."""

    origin: str
    """The table's name, for messages."""
    columns: Mapping[str, Callable[[], "NDArray[Any] | Objects"]]
    index: Ints
    """Rows of the table, (items,) with rows, else (events,) with -1 for a missing object."""
    rows: Rows | None = None
    known: dict[str, "Value"] = field(default_factory=dict)
    """The fields that have been computed."""

    def take(self, positions: Ints, rows: Rows | None) -> "Objects":
        """The objects at some positions; -1 gives a missing one."""
        return Objects(self.origin, self.columns, follow(self.index, positions), rows)


Value = Numbers | Objects


def gather(data: NDArray[Any], positions: Ints) -> Floats:
    """``data[positions]`` as floats, with NaN for -1."""
    return _take(data, positions, np.float64(np.nan))


def follow(index: NDArray[Any], positions: Ints, missing: int = -1) -> Ints:
    """``index[positions]``, with ``missing`` for -1."""
    return _take(index, positions, np.int64(missing))


def _take(data: NDArray[Any], positions: Ints, missing: np.number[Any]) -> NDArray[Any]:
    if not len(data):
        return np.full(len(positions), missing)
    values = data.take(positions).astype(missing.dtype, copy=False)
    if positions.min(initial=0) < 0:
        values[positions < 0] = missing
    return values


def take_events(value: Value, events: Ints) -> Value:
    """A value in some events only."""
    if value.rows is None:
        return value.take(events, None)
    rows = Rows(value.rows.counts[events], value.rows.unknown[events])
    return value.take(rows.spans(value.rows.starts[events]), rows)


def shared_rows(*values: Value) -> Rows | None:
    """The rows of the one collection that the values run over, if any."""
    found = [value.rows for value in values if value.rows is not None]
    if any(rows is not found[0] and not np.array_equal(rows.counts, found[0].counts) for rows in found):
        raise ExpressionError(
            "it mixes two collections object by object. Choose one object, as in jets[0], "
            "or use sum, min_delta_r or pairs."
        )
    return found[0] if found else None


def spread(value: Numbers, rows: Rows | None) -> Floats:
    """The data, with an event's value repeated for each of its items in ``rows``."""
    repeat = rows is not None and value.rows is None and value.data.ndim
    return value.data[rows.event] if rows is not None and repeat else value.data


def elementwise(function: Callable[..., Any], *values: Numbers, is_condition: bool = False) -> Numbers:
    """A function of arrays, applied per event or per object."""
    rows = shared_rows(*values)
    data = function(*(spread(value, rows) for value in values))
    return Numbers(np.asarray(data, np.float64), rows, is_condition)


def as_numbers(value: Value) -> Numbers:
    if not isinstance(value, Numbers):
        raise ExpressionError(
            "it needs a number where it has an object. Add a field such as .pt, or use count()."
        )
    return value


def as_condition(value: Value) -> Numbers:
    if not (isinstance(value, Numbers) and value.is_condition):
        raise ExpressionError("it needs a condition, such as 'count(jets) >= 2' or 'met.pt > 30'.")
    return value


def as_objects(value: Value) -> Objects:
    if not isinstance(value, Objects):
        raise ExpressionError("it needs an object, such as jets[0], where it has a number.")
    return value


def rows_of(value: Value) -> Rows:
    if value.rows is None:
        raise ExpressionError(
            "it needs a collection, such as jets or jets.pt, where it has one value per event."
        )
    return value.rows


def as_integer(value: Value) -> int:
    data = as_numbers(value).data
    if data.ndim or not (abs(data) <= 1e6 and data == np.round(data)):
        raise ExpressionError(
            "it needs a fixed whole number, up to a million, or a condition on each object."
        )
    return int(data)
