"""Keys and seeds from plain data, from files and from lhcreach's own code."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np


def _plain(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest(), value.shape
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.item()


def digest(*parts: object) -> str:
    """A key for anything that JSON can hold, and for arrays and dataclasses.

    >>> digest({"a": 1, "b": np.ones(2)}) == digest({"b": np.ones(2), "a": 1}) != digest(np.ones(2))
    True
    """
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:24]


def derived_seed(*parts: object) -> int:
    """A seed for one task, from the study's seed and the task's place."""
    return int(digest(*parts), 16) % 2**63


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:24]


def code_digest(*patterns: str) -> str:
    """Of lhcreach's sources that match, for entries that a changed lhcreach should make anew."""
    paths = sorted(path for pattern in patterns for path in Path(__file__).parents[1].glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:24]
