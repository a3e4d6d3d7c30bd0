"""The cache: folders that appear whole or not at all."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from lhcreach.cache.seal import SEAL, is_whole, read_seal, write_seal

TICKETS = "tickets"


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


@dataclass(frozen=True)
class Cache:
    """Several runs may share one. A damaged entry counts as missing."""

    root: Path

    @classmethod
    def default(cls) -> Self:
        return cls(
            Path(os.environ.get("LHCREACH_CACHE") or user_cache_path("lhcreach")).expanduser().absolute()
        )

    def path(self, stage: str, key: str) -> Path:
        return self.root / stage / key

    def free_bytes(self) -> int:
        return shutil.disk_usage(
            next(folder for folder in (self.root, *self.root.parents) if folder.exists())
        ).free

    def has(self, stage: str, key: str) -> bool:
        """The seal's time then says when the entry was last used."""
        if found := is_whole(entry := self.path(stage, key)):
            with suppress(OSError):
                os.utime(entry / SEAL)
        return found

    def files(self, stage: str, key: str) -> dict[str, Path]:
        """Of an entry that is there, by their names in it."""
        seal = read_seal(entry := self.path(stage, key))
        return {name: entry / name for name in sorted(seal.files if seal else ())}

    def log(self, stage: str, key: str) -> Path:
        """A fresh log for the programs that build an entry. It outlives a failure."""
        path = self.root / "logs" / f"{stage}-{key}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        return path

    def lock(self, stage: str, key: str) -> FileLock:
        """It ends with its process, however that ends."""
        (self.root / stage).mkdir(parents=True, exist_ok=True)
        return FileLock(self.path(stage, key).with_suffix(".lock"))

    def is_building(self, stage: str, key: str) -> bool:
        return is_locked(self.path(stage, key).with_suffix(".lock"))

    @contextmanager
    def ticket(self) -> Iterator[Path]:
        """A file that is there while a run lasts. It keeps the cache from being pruned."""
        lock = self.lock(TICKETS, uuid.uuid4().hex)
        try:
            with lock:
                yield Path(lock.lock_file)
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)

    def build(self, stage: str, key: str, fill: Callable[[Path], object]) -> Path:
        """The entry's folder, after ``fill`` has written into an empty one if it was missing."""
        entry = self.path(stage, key)
        if self.has(stage, key):
            return entry
        with self.lock(stage, key):
            if not is_whole(entry):
                partial, start = entry.with_suffix(".partial"), time.monotonic()
                for stale in (entry, partial):
                    shutil.rmtree(stale, ignore_errors=True)
                partial.mkdir()
                try:
                    fill(partial)
                    write_seal(partial, time.monotonic() - start)
                    partial.rename(entry)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
        return entry
