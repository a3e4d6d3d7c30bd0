"""A record of dataclasses, arrays and plain data as two files in a cache entry. Loading them runs no code."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, BinaryIO, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import awkward as ak
import numpy as np
from numpy.typing import NDArray

Record = TypeVar("Record")


def _plain(value: Any, data: BinaryIO) -> Any:
    if isinstance(value, np.ndarray):
        start = data.tell()
        data.write(np.ascontiguousarray(value).ravel().view(np.uint8).data)
        data.write(bytes(-value.nbytes % 8))
        return {"array": [value.shape, value.dtype.str, start]}
    if isinstance(value, ak.Array):
        form, length, buffers = ak.to_buffers(value)
        return {"awkward": [form.to_dict(), length, {name: _plain(b, data) for name, b in buffers.items()}]}
    if is_dataclass(value):
        return {"fields": {field.name: _plain(getattr(value, field.name), data) for field in fields(value)}}
    if isinstance(value, Mapping):
        return {"items": _plain(list(value.items()), data)}
    if isinstance(value, list | tuple):
        return [_plain(item, data) for item in value]
    return value.item() if isinstance(value, np.generic) else str(value) if isinstance(value, Path) else value


def pack(stem: Path, record: object) -> None:
    with stem.with_suffix(".bin").open("wb") as data:
        stem.with_suffix(".json").write_text(json.dumps(_plain(record, data)))


def _rebuilt(value: Any, kind: Any, data: NDArray[np.uint8]) -> Any:
    if get_origin(kind) in (Union, UnionType):
        kind = next(option for option in get_args(kind) if option is not NoneType)
    inner = get_args(kind)
    match value:
        case {"array": [shape, dtype, start]}:
            return np.ndarray(shape, dtype, data, start)
        case {"awkward": [form, length, buffers]}:
            return ak.from_buffers(
                form, length, {name: _rebuilt(b, None, data) for name, b in buffers.items()}
            )
        case {"fields": stored}:
            hints = get_type_hints(kind)
            return kind(**{name: _rebuilt(item, hints[name], data) for name, item in stored.items()})
        case {"items": items}:
            return {_rebuilt(key, inner[0], data): _rebuilt(item, inner[1], data) for key, item in items}
        case list():
            is_fixed = get_origin(kind) is tuple and inner[-1] is not ...
            items = [_rebuilt(item, inner[n * is_fixed], data) for n, item in enumerate(value)]
            return items if get_origin(kind) is list else tuple(items)
    return Path(value) if kind is Path else value


def unpack(stem: Path, kind: type[Record]) -> Record:
    """The annotations of ``kind`` say what is rebuilt."""
    data = np.fromfile(stem.with_suffix(".bin"), np.uint8)
    return cast(Record, _rebuilt(json.loads(stem.with_suffix(".json").read_bytes()), kind, data))
