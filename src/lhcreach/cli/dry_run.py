"""``run --dry-run``: what is cached, what would run, and about what that costs."""

import os
from collections.abc import Sequence

from lhcreach.cache import Cache
from lhcreach.cli.terminal import print_table
from lhcreach.config.simulation import Scale
from lhcreach.pipeline.batch_cluster import WORKERS
from lhcreach.pipeline.catalogue import load_study
from lhcreach.pipeline.executor import InProcess
from lhcreach.pipeline.forecast import Outlook, forecast
from lhcreach.pipeline.run import open_run
from lhcreach.records.amounts import duration_text, size_text
from lhcreach.simulation.toolchain import NotInstalled


def _outlooks(study: str, scale: Scale, overrides: Sequence[str]) -> list[Outlook]:
    try:
        with open_run(study, scale, overrides, InProcess(), installing=False) as run:
            return forecast(run.study, scale, run)
    except NotInstalled:
        return forecast(load_study(study, overrides)[0].at_scale(scale), scale, None)


def print_forecast(
    study: str, scale: Scale, overrides: Sequence[str], workers: int | None, cluster: str | None
) -> None:
    rows = _outlooks(study, scale, overrides)
    cells = [
        [row.work, f"{row.cached:,}", f"{row.missing:,}"]
        + [duration_text(row.missing * row.seconds), size_text(row.missing * row.size)] * bool(row.missing)
        for row in rows
    ]
    print_table(f"At the scale '{scale}'", ["work", "cached", "to run", "processor time", "disk"], cells)
    if not any(row.missing for row in rows):
        print("\nThis run is in the cache. Only its files would be copied.")
        return
    workers = workers or (WORKERS if cluster else len(os.sched_getaffinity(0)))
    free = Cache.default().free_bytes()
    wall = duration_text(sum(row.seconds * max(row.missing / workers, 1) for row in rows if row.missing))
    seconds = sum(row.missing * row.seconds for row in rows)
    size = sum(row.missing * row.size for row in rows)
    print(
        f"\nAbout {duration_text(seconds)} of processor time, or {wall} with {workers} worker{'s' * (workers > 1)}, "
        f"and {size_text(size)} of the {size_text(free)} that are free.\nExpect errors of a factor of two, and more "
        "for a process with many legs until its first chunks are cached."
    )
