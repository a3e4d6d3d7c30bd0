"""Runs one program, and ends it if it hangs, if its disk fills up, or if nobody waits for it any more."""

import errno
import math
import os
import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from lhcreach.errors import Interruption, ToolError, UserError

IDLE_SECONDS = 300.0
BUSY_FACTOR = 12
"""A program that computes may stay silent this much longer than one that does not."""
LEAST_FREE_BYTES = 1 << 20


def idle_seconds() -> float:
    stated = os.environ.get("LHCREACH_HANG_SECONDS") or IDLE_SECONDS
    with suppress(ValueError):
        if 1 <= (seconds := float(stated)) < math.inf:
            return seconds
    raise UserError(f"LHCREACH_HANG_SECONDS must be a number of at least 1, and is '{stated}'.")


def family(pid: int) -> list[psutil.Process]:
    """A process and all that it started."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def require_space(folders: Iterable[Path]) -> None:
    """Generators go on after a failed write, so nothing that they wrote to a full disk can be trusted."""
    for folder in folders:
        if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def _activity(pid: int) -> tuple[float, int]:
    """The processor time used and the bytes written."""
    seconds, written = 0.0, 0
    for process in family(pid):
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
            written += process.io_counters().write_chars
    return seconds, written


def _watch(
    pid: int, ended: threading.Event, limit: float, folders: Sequence[Path], ticket: Path | None
) -> None:
    """Seconds are counted and not read from a clock, as a batch system may suspend the whole job."""
    idle, silent, before = 0, 0, (0.0, 0)
    while not ended.wait(1):
        require_space(folders)
        if ticket and not ticket.exists():
            raise ToolError("its run has ended")
        now = _activity(pid)
        idle, silent, before = (idle + 1) * (now == before), (silent + 1) * (now[1] == before[1]), now
        if idle >= limit or silent >= BUSY_FACTOR * limit:
            raise Interruption(f"it wrote nothing for {silent} s (LHCREACH_HANG_SECONDS allows more)")


@contextmanager
def watched(
    process: subprocess.Popen[bytes], limit: float, folders: Sequence[Path], ticket: Path | None
) -> Iterator[None]:
    """The body waits for the process. Where the watch ends it, the reason is raised after the body."""
    ended, reasons = threading.Event(), list[Exception]()

    def watch() -> None:
        try:
            _watch(process.pid, ended, limit, folders, ticket)
        except (OSError, ToolError) as reason:
            reasons.append(reason)
            kill(family(process.pid))

    (thread := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        if process.poll() is None:
            kill(family(process.pid))
    if reasons:
        raise reasons[0]
    require_space(folders)
