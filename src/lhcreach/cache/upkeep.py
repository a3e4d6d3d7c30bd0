"""Lists what the cache holds, and deletes from it. Only names that lhcreach gives are ever touched."""

import re
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lhcreach.cache.entries import TICKETS, Cache, is_locked
from lhcreach.cache.seal import SEAL, read_seal
from lhcreach.errors import UserError, suggestion

LASTING: Mapping[str, str] = {
    "models": "UFO models",
    "widths": "computed widths",
    "amplitudes": "compiled matrix elements",
    "programs": "compiled programs",
    "rivet": "published measurements",
    "grids": "compiled processes with their integration grids",
    "hard": "chunks of hard events",
    "events": "chunks of simulated events",
    "networks": "trained networks",
    "trials": "losses of `tune`",
    "runs": "finished runs",
}
PASSING: Mapping[str, str] = {
    "checks": "which studies have passed their trial on made-up events",
    "parsed": "your event files, parsed",
    "files": "the same, in pieces",
    "selected": "selected events",
    "training": "networks' inputs",
    "scored": "scores of large samples",
    "limits": "limits",
    "logs": "the generators' logs",
}
"""These cost little to make again."""
STAGES = {**LASTING, **PASSING}
OWN_NAME = re.compile(r"\.?([a-z-]+-)?[0-9a-f]{24,32}(-\d+)*(\.[\w.]+)?")
LEFTOVERS = (".partial", ".lock")
DAY = 86_400


class Item(NamedTuple):
    stage: str
    path: Path
    size: int
    seconds: float
    """What it took to make."""
    last_used: float

    @property
    def is_leftover(self) -> bool:
        return self.path.suffix in LEFTOVERS


def _item(stage: str, path: Path) -> Item:
    if seal := read_seal(path):
        return Item(stage, path, seal.size, seal.seconds, (path / SEAL).stat().st_mtime)
    size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
    return Item(stage, path, size, 0.0, path.stat().st_mtime)


def items(cache: Cache) -> Iterator[Item]:
    for stage in (*STAGES, TICKETS):
        for path in sorted((cache.root / stage).glob("*")):
            try:
                yield from [_item(stage, path)] if OWN_NAME.fullmatch(path.name) else []
            except FileNotFoundError:  # A run has just finished it.
                continue


def prunable(cache: Cache, stages: Collection[str] = (), unused_days: float | None = None) -> list[Item]:
    """What killed runs left, and the entries that meet both conditions; with neither, the `PASSING` stages."""
    for stage in stages:
        if stage not in STAGES:
            raise UserError(f"The cache has no stage '{stage}'. {suggestion(stage, STAGES)}")
    chosen = stages or (PASSING if unused_days is None else STAGES)
    latest = time.time() - (unused_days or 0) * DAY
    return [i for i in items(cache) if i.is_leftover or (i.stage in chosen and i.last_used <= latest)]


def delete(cache: Cache, doomed: Collection[Item]) -> None:
    if any(is_locked(ticket) for ticket in (cache.root / TICKETS).glob("*.lock")):
        raise UserError(f"A run is using {cache.root}. Prune it once that run has ended.")
    for item in doomed:
        shutil.rmtree(item.path) if item.path.is_dir() else item.path.unlink(missing_ok=True)
