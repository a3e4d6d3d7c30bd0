"""Results on disk, each under a key of exactly what determines it."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock
from platformdirs import user_cache_path


def digest(*parts: object) -> str:
    """A key for anything that JSON can hold.

    >>> digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    True
    """
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def derived_seed(*parts: object) -> int:
    """A seed for one task, from the study's seed and the task's place."""
    return int(digest(*parts), 16) % 2**63


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:24]


@dataclass(frozen=True)
class Cache:
    """Each entry is a folder that appears whole or not at all. Several runs may share a cache."""

    root: Path

    @classmethod
    def default(cls) -> Self:
        return cls(
            Path(os.environ.get("LHCREACH_CACHE") or user_cache_path("lhcreach")).expanduser().absolute()
        )

    def path(self, stage: str, key: str) -> Path:
        return self.root / stage / key

    def log(self, stage: str, key: str) -> Path:
        """A fresh log for the programs that build an entry. It outlives a failure."""
        path = self.root / "logs" / f"{stage}-{key}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        return path

    def build(self, stage: str, key: str, fill: Callable[[Path], object]) -> Path:
        """The entry's folder, after ``fill`` has written into an empty one if it was missing."""
        entry = self.path(stage, key)
        if entry.is_dir():
            return entry
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):
            if not entry.is_dir():
                partial = entry.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                try:
                    fill(partial)
                    partial.rename(entry)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
        return entry
