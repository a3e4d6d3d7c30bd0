"""The event store: one compact Parquet file per table of events."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from lhcreach.errors import UserError
from lhcreach.events.parquet import DamagedFileError, read_batches, read_columns, read_header, write_columns
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats

__all__ = ["DamagedFileError", "batch_size", "event_batches", "load_events", "read_metadata", "write_events"]


def write_events(
    events: Events | Iterable[Events],
    path: Path | str,
    metadata: Mapping[str, Any] = {},
    *,
    exact: bool = False,
) -> None:
    """Store events, or batches of them, with any JSON metadata. Numbers keep seven digits, or all if ``exact``."""
    batches = iter([events] if isinstance(events, Events) else events)
    units = _units((first := next(batches)).weights)
    header: dict[str, Any] = {
        "level": first.level,
        "events": 0,
        "terms": first.terms,
        "weight_units_pb": units.tolist(),
        "variations": list(first.variations),
        "normalised": first.normalised,
        "metadata": dict(metadata),
    }

    def rows(batch: Events) -> ak.Array:
        header["events"] += len(batch)
        variations = {f"variation:{name}": batch.variations[name] for name in first.variations}
        columns = {"objects": batch.objects, "weights": batch.weights / units, **variations}
        if not exact:
            columns = {name: ak.transform(_narrowed, column) for name, column in columns.items()}
        return ak.Array({"id": batch.ids, **columns})

    write_columns(map(rows, chain([first], batches)), Path(path), header)


def load_events(path: Path | str) -> Events:
    """The events of one stored file. Damage raises `DamagedFileError`."""
    columns, header = read_columns(Path(path))
    _require_events(header, path)
    return _events(columns, header)


def event_batches(path: Path) -> Iterator[Events]:
    """The same, a bounded number at a time."""
    _require_events(header := read_header(path), path)
    return (_events(columns, header) for columns in read_batches(path, batch_size(len(header["terms"]))))


def batch_size(terms: int) -> int:
    """How many events are handled at a time."""
    return min(100_000, 2_000_000 // terms)


def _events(columns: ak.Array, header: Mapping[str, Any]) -> Events:
    return Events(
        level=header["level"],
        ids=ak.to_numpy(columns["id"]),
        objects=columns["objects"],
        terms=tuple(header["terms"]),
        weights=_floats(columns["weights"]) * header["weight_units_pb"],
        variations={name: _floats(columns[f"variation:{name}"]) for name in header["variations"]},
        normalised=header["normalised"],
    )


def read_metadata(path: Path | str) -> dict[str, Any]:
    """The metadata given to `write_events`, without reading the events."""
    header = read_header(Path(path))
    _require_events(header, path)
    return dict(header["metadata"])


def _require_events(header: Mapping[str, Any], path: Path | str) -> None:
    if "terms" not in header:
        raise UserError(f"{path}: this is a reader's cache entry. Give the original event file.")


def _units(weights: Floats) -> Floats:
    """A power of two per term, near its largest weight, so that single precision cannot underflow."""
    _, exponents = np.frexp(np.abs(weights).max(axis=0, initial=0.0))
    return np.asarray(np.ldexp(1.0, exponents))


def _narrowed(layout: Any, **_: Any) -> Any:
    if not layout.is_numpy:
        return None
    data = layout.data
    if data.dtype == np.float64:
        return ak.contents.NumpyArray(data.astype(np.float32))
    if data.dtype == np.int64 and np.abs(data).max(initial=0) < 2**31:
        return ak.contents.NumpyArray(data.astype(np.int32))
    return layout


def _floats(column: ak.Array) -> Floats:
    return np.asarray(ak.to_numpy(column), dtype=np.float64)
