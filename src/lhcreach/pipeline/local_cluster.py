"""Dask on this machine's cores. It listens on loopback only."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress

from lhcreach.errors import ToolError

ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
MOST_DEATHS = 10
"""For each worker, with no task finished in between."""


class _Worker:
    """In a process group of its own, which its generators share."""

    def __init__(self, address: str) -> None:
        self.scratch = tempfile.mkdtemp(prefix="lhcreach-")
        environment = {
            **os.environ,
            **dict.fromkeys(ONE_THREAD, "1"),
            "TMPDIR": self.scratch,
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "DASK_LOGGING__DISTRIBUTED": "critical",
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
            "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
        }
        command = [sys.executable, "-P", "-m", "lhcreach.pipeline.worker", address]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, env=environment, start_new_session=True
        )

    def end(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        shutil.rmtree(self.scratch, ignore_errors=True)


class LocalWorkers:
    def __init__(self, size: int | None, stack: ExitStack) -> None:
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
        self.cluster = stack.enter_context(cluster)
        self._workers = [_Worker(cluster.scheduler_address) for _ in range(size or CPU_COUNT)]
        self.size, self.deaths = len(self._workers), 0
        stack.callback(self._end)

    def _end(self) -> None:
        for worker in self._workers:
            worker.end()

    def revive(self) -> None:
        """Replaces each worker that has died. Dask gives its task to another."""
        for place, worker in enumerate(self._workers):
            if (status := worker.process.poll()) is None:
                continue
            if (deaths := self.deaths + 1) > MOST_DEATHS * self.size:
                raise ToolError(
                    f"The workers keep dying, the last with status {status}. Run again to resume."
                )
            worker.end()
            self._workers[place], self.deaths = _Worker(self.cluster.scheduler_address), deaths
