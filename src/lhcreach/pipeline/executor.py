"""Runs tasks on Dask, with a progress bar. A local cluster starts only when the first task needs it."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, suppress
from typing import Any, Self, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from lhcreach.errors import ToolError, UserError

Result = TypeVar("Result")
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def _end(worker: subprocess.Popen[bytes]) -> None:
    """With the worker go the generators that it started."""
    with suppress(ProcessLookupError):
        os.killpg(worker.pid, signal.SIGKILL)
    worker.wait()


class Executor(ExitStack):
    """``cluster`` is the address of a running scheduler whose workers share this file system."""

    def __init__(self, workers: int | None = None, cluster: str | None = None, progress: bool = True) -> None:
        super().__init__()
        self.console = Console(stderr=True, quiet=not progress)
        self._size, self._address = workers, cluster
        self._workers: list[subprocess.Popen[bytes]] = []
        self._client: Any = None

    def __enter__(self) -> Self:
        return self

    def map(self, title: str, task: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
        """The results in the order of the arguments. The first failure ends the other tasks."""
        if not (calls := list(zip(*arguments, strict=True))):
            return []
        pool = self._connect().get_executor(pure=False)
        futures = [pool.submit(task, *call) for call in calls]
        columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=self.console, speed_estimate_period=900) as progress:
            bar, pending = progress.add_task(escape(f"{title:<28}"), total=len(calls)), set(futures)
            while pending:
                finished, pending = wait(pending, timeout=2, return_when=FIRST_COMPLETED)
                progress.advance(bar, len([future.result() for future in finished]))
                if self._workers and all(worker.poll() is not None for worker in self._workers):
                    raise ToolError(
                        f"{title}: every worker has died, perhaps for lack of memory. Run again to resume."
                    )
        return [future.result() for future in futures]

    def _connect(self) -> Any:
        import dask.config
        from distributed import Client

        if self._client is None:
            # Yields with many terms reach tens of megabytes, and a user can do nothing about that.
            self.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}))
            try:
                self._client = self.enter_context(
                    Client(self._address or self._start(), set_as_default=False)
                )
            except (OSError, ValueError) as error:
                raise UserError(f"No Dask scheduler answers at '{self._address}': {error}") from error
        return self._client

    def _start(self) -> str:
        """Workers are programs of their own, so a user's script needs no ``__main__`` guard."""
        from dask.system import CPU_COUNT
        from distributed import LocalCluster

        cluster = LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
            scheduler_kwargs={"dashboard": False, "worker_ttl": None},
        )
        address: str = self.enter_context(cluster).scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--memory-limit", "0"]
        command += ["--dashboard-address", "127.0.0.1:0", "--death-timeout", "60"]
        scratch = self.enter_context(
            tempfile.TemporaryDirectory(prefix="lhcreach-", ignore_cleanup_errors=True)
        )
        environment = {
            **os.environ,
            "TMPDIR": scratch,
            **dict.fromkeys(ONE_THREAD, "1"),
            "DASK_LOGGING__DISTRIBUTED": "critical",
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
            "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
        }
        for _ in range(self._size or CPU_COUNT):
            self._workers.append(subprocess.Popen(command, env=environment, start_new_session=True))
            self.callback(_end, self._workers[-1])
        return address
