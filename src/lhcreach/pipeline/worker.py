"""A local worker, as a program of its own, so that a user's script needs no ``__main__`` guard."""

import asyncio
import gc
import os
import shutil
import signal
import sys
import threading

from distributed import Worker

from lhcreach.simulation.watchdog import family, kill


def _end() -> None:
    """With the worker go the generators that it started, and its scratch files."""
    _, *descendants = family(os.getpid())
    kill(descendants)
    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _end_with_the_run() -> None:
    """Standard input closes when the run ends, however it does."""
    os.read(sys.stdin.fileno(), 1)
    _end()


async def _work(address: str) -> None:
    try:
        worker = await Worker(
            address,
            nthreads=1,
            memory_limit=0,
            death_timeout=60,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        )
        await worker.finished()
    finally:
        _end()


if __name__ == "__main__":
    gc.set_threshold(10_000)  # As in the command.
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    asyncio.run(_work(sys.argv[1]))
