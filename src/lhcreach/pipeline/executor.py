"""Runs tasks on Dask, with a progress bar. A cluster starts only when the first task needs it."""

import operator
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from lhcreach.cache import Cache
from lhcreach.errors import Interruption, ToolError, UserError
from lhcreach.pipeline.batch_cluster import BatchJobs, batch_settings, is_address
from lhcreach.pipeline.local_cluster import LocalWorkers

Result = TypeVar("Result")
ATTEMPTS = 3
AHEAD = 4
"""How many tasks a stream keeps submitted for each worker."""
LIGHT_BYTES = 40_000_000
"""Fewer are read, or selected, in about the time that local workers need to start."""
SETTINGS = {
    # Yields with many terms reach tens of megabytes, and a user can do nothing about that.
    "distributed.admin.large-graph-warning-threshold": "1GB",
    "distributed.scheduler.allowed-failures": 8,
}


def _attempt(task: Callable[[], Result]) -> Result:
    """One task at a time in a process: MadGraph's routines and torch's random numbers allow no more."""
    from distributed import get_worker

    with vars(get_worker()).setdefault("lhcreach_turn", threading.Lock()):
        for _ in range(ATTEMPTS - 1):
            try:
                return task()
            except Interruption:
                continue
        return task()


class Executor(ExitStack):
    """``cluster`` is a running scheduler's address, or a batch system. Its workers share this file system."""

    def __init__(self, workers: int | None = None, cluster: str | None = None, progress: bool = True) -> None:
        super().__init__()
        self.console = Console(stderr=True, quiet=not progress)
        self._size, self._cluster = workers, cluster
        self._batch = batch_settings(cluster) if cluster and not is_address(cluster) else None
        self._own: LocalWorkers | BatchJobs | None = None
        self._client: Any = None

    def map(self, title: str, task: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
        """The results in the order of the arguments. The first failure ends the other tasks."""
        calls = [partial(task, *call) for call in zip(*arguments, strict=True)]
        return list(self.stream(title, calls, len(calls), ahead=len(calls)))

    def stream(
        self, title: str, tasks: Iterable[Callable[[], Result]], count: int, ahead: int | None = None
    ) -> Iterator[Result]:
        """The same for tasks or results that are too large to be held all at once."""
        if not count:
            return
        pool, tasks = self._connect().get_executor(pure=False), iter(tasks)
        ahead = ahead or AHEAD * (self._own.size if self._own else max(1, len(self._client.nthreads())))
        futures, changed = deque[Future[Result]](), threading.Event()
        failures = list[Future[Result]]()
        with self._bar(title, count) as advance:

            def finished(future: Future[Result]) -> None:
                failures.extend([future] if future.cancelled() or future.exception() else [])
                advance()
                changed.set()

            while True:
                for task in islice(tasks, ahead - len(futures)):
                    futures.append(pool.submit(_attempt, task))
                    futures[-1].add_done_callback(finished)
                if not futures:
                    return
                while not (futures[0].done() or failures):
                    changed.wait(1)
                    changed.clear()
                    if self._own:
                        self._own.revive()
                yield self._result(title, failures[0] if failures else futures.popleft())

    @contextmanager
    def _bar(self, title: str, count: int) -> Iterator[Callable[[], None]]:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
        hidden = self.console.quiet
        with Progress(*columns, console=self.console, speed_estimate_period=900, disable=hidden) as progress:
            yield partial(progress.advance, progress.add_task(escape(f"{title:<28}"), total=count))

    def for_reading(self, files: Iterable[Path]) -> "Executor":
        """For tasks whose work follows these files' size."""
        is_light = not (self._cluster or self._client) and sum(f.stat().st_size for f in files) < LIGHT_BYTES
        return InProcess(not self.console.quiet) if is_light else self

    def _result(self, title: str, future: Future[Result]) -> Result:
        from distributed import KilledWorker

        if future.cancelled():
            raise ToolError(f"{title}: the scheduler has gone. Run again to resume.")
        if isinstance(future.exception(), KilledWorker):
            raise ToolError(
                f"{title}: one task ended every worker that took it, perhaps for lack of memory or at a job's "
                "time limit. Give the workers more, or lower 'chunk_events', and run again to resume."
            )
        if self._own:
            self._own.deaths = 0
        return future.result()

    def _connect(self) -> Any:
        import dask.config
        from distributed import Client

        if self._client is not None:
            return self._client
        self.enter_context(dask.config.set(SETTINGS))
        if self._batch:
            self._own = BatchJobs(*self._batch, self._size, self)
        elif not self._cluster:
            self._own = LocalWorkers(self._size, self)
        try:
            client = Client(self._own.cluster if self._own else self._cluster, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at '{self._cluster}': {error}") from error
        self._client = self.enter_context(client)
        if not self._own:
            self._advise(list(client.nthreads().values()))
        return client

    def _advise(self, threads: list[int]) -> None:
        if not threads:
            self.console.print("The scheduler has no workers yet.")
        elif max(threads) > 1:
            self.console.print(
                "A worker runs one task at a time. To use every core: dask worker --nworkers N --nthreads 1"
            )


class InProcess(Executor):
    """Runs the tasks one by one, for work that is light, or is itself a task."""

    def __init__(self, progress: bool = False) -> None:
        super().__init__(progress=progress)

    def stream(
        self, title: str, tasks: Iterable[Callable[[], Result]], count: int, ahead: int | None = None
    ) -> Iterator[Result]:
        if not count:
            return
        with self._bar(title, count) as advance:
            for task in tasks:
                result = task()
                advance()
                yield result


def run_missing(
    executor: Executor, title: str, cache: Cache, stage: str, tasks: Mapping[str, Callable[[], object]]
) -> None:
    """Each task makes the entry under its key, and runs only if the cache lacks that."""
    executor.map(title, operator.call, [task for key, task in tasks.items() if not cache.has(stage, key)])


def built(
    executor: Executor, title: str, cache: Cache, stage: str, fills: Mapping[str, Callable[[Path], object]]
) -> None:
    """The same for functions that only fill an entry's empty folder."""
    tasks = {key: partial(cache.build, stage, key, fill) for key, fill in fills.items()}
    run_missing(executor, title, cache, stage, tasks)
