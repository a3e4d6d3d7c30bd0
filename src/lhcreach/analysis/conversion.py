"""Between awkward arrays and the flat values of expressions, on the layouts, which costs microseconds."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.analysis.choosing import keep
from lhcreach.analysis.kinematics import POLAR, field_names, number
from lhcreach.analysis.values import Numbers, Objects, Rows, Value, follow, gather
from lhcreach.errors import UserError
from lhcreach.records.arrays import Ints

Layout = Any
"""An `awkward.contents.Content`."""

_FLAVORS = {"electrons": 11, "muons": 13, "photons": 22}


def read_names(objects: ak.Array) -> dict[str, Value | UserError]:
    """A value for each field of the events' records, or the reason why there is none."""
    layout, index = _resolve(objects.layout, np.arange(len(objects)))
    return {name: read_value(name, layout.content(name), index) for name in layout.fields}


def read_value(name: str, layout: Layout, index: Ints) -> Value | UserError:
    """Some events of an array that holds a number, a record or a list of either per event."""
    layout, index = _resolve(layout, index)
    rows = None
    if layout.is_list and layout.parameter("__array__") is None:
        starts, stops = (follow(ends.data, index, 0) for ends in (layout.starts, layout.stops))
        rows = Rows(stops - starts, index < 0)
        layout, index = _resolve(layout.content, rows.spans(starts))
    if layout.is_record:
        return _without_padding(_objects(name, layout, index, rows))
    if _is_number(layout):
        return Numbers(gather(layout.data, index), rows, is_condition=layout.dtype == bool)
    return UserError(f"it holds {layout.form.type}, not numbers, records or one list of either per event.")


def _without_padding(objects: Objects) -> Objects:
    """A None in a list of records is no object."""
    if objects.rows is None or objects.index.min(initial=0) >= 0:
        return objects
    return keep(objects, Numbers((objects.index >= 0).astype(np.float64), objects.rows, is_condition=True))


def _resolve(layout: Layout, index: Ints) -> tuple[Layout, Ints]:
    """The content under any indirection, and the index into it, with -1 for what is missing."""
    if layout.is_option or layout.is_indexed:
        indexed = layout if layout.is_indexed else layout.to_IndexedOptionArray64()
        return _resolve(indexed.content, np.maximum(follow(indexed.index.data, index), -1))
    if layout.is_unknown:
        return layout.to_NumpyArray(np.float64), index
    return (layout.to_RegularArray() if layout.is_numpy and layout.data.ndim > 1 else layout), index


def _is_number(layout: Layout) -> bool:
    return bool(layout.is_numpy and layout.dtype.kind in "biuf")


def _objects(name: str, layout: Layout, index: Ints, rows: Rows | None) -> Objects:
    columns: dict[str, Any] = {}
    for key, content in zip(layout.fields, layout.contents, strict=True):
        inner, _ = _resolve(content, index[:0])
        if inner.is_record or _is_number(inner):
            columns[key] = partial(_read_column, key, content)
    if name in _FLAVORS and "flavor" not in columns:
        columns["flavor"] = partial(np.full, layout.length, _FLAVORS[name], np.int32)
    return Objects(name, columns, index, rows)


def _read_column(name: str, layout: Layout) -> NDArray[Any] | Objects:
    if layout.is_numpy:
        return np.asarray(layout.data)
    layout, index = _resolve(layout, np.arange(layout.length))
    if layout.is_record:
        return _objects(name, layout, index, None)
    return gather(layout.data, index) if (index < 0).any() else np.asarray(layout.data[index])


def with_values(objects: ak.Array, values: Mapping[str, Value]) -> ak.Array:
    """The events' records with more fields, or with some replaced."""
    contents = {name: objects.layout[name] for name in objects.fields if name not in values}
    contents |= {name: to_layout(value, len(objects)) for name, value in values.items()}
    return ak.Array(ak.contents.RecordArray(list(contents.values()), list(contents), length=len(objects)))


def to_layout(value: Value, size: int) -> Layout:
    """A value in ``size`` events. A missing object or condition becomes None; a missing number stays NaN."""
    if isinstance(value, Objects):
        items = _records(value)
    else:
        items = _numbers(np.broadcast_to(value.data, size) if value.data.ndim == 0 else value.data, value)
    if value.rows is None:
        return items
    return ak.contents.ListOffsetArray(ak.index.Index64(np.append(0, np.cumsum(value.rows.counts))), items)


def _numbers(data: NDArray[Any], value: Numbers) -> Layout:
    if not value.is_condition:
        return ak.contents.NumpyArray(np.ascontiguousarray(data))
    return _optional(ak.contents.NumpyArray(data[~np.isnan(data)] == 1), ~np.isnan(data))


def _optional(content: Layout, present: NDArray[np.bool_]) -> Layout:
    return ak.contents.IndexedOptionArray(
        ak.index.Index64(np.where(present, np.cumsum(present) - 1, -1)), content
    )


def _records(objects: Objects) -> Layout:
    present = objects.index >= 0
    chosen = replace(
        objects, index=objects.index if present.all() else objects.index[present], rows=None, known={}
    )
    derived = [name for name in POLAR if name not in objects.columns and name in field_names(objects)]
    with np.errstate(all="ignore"):
        contents = {name: ak.contents.NumpyArray(number(chosen, name).data) for name in derived}
    for name, read in objects.columns.items():
        if isinstance(column := read(), Objects):
            contents[name] = _records(column.take(chosen.index, None))
        else:
            contents[name] = ak.contents.NumpyArray(column.take(chosen.index))
    records = ak.contents.RecordArray(list(contents.values()), list(contents), length=len(chosen.index))
    return records if objects.rows is not None and present.all() else _optional(records, present)
