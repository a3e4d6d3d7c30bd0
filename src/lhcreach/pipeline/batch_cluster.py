"""Dask workers as jobs of Slurm or HTCondor, through dask-jobqueue."""

import logging
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from lhcreach.config.document import DocumentError, parse_yaml
from lhcreach.config.files import read_text
from lhcreach.errors import ToolError, UserError, suggestion
from lhcreach.pipeline.local_cluster import ONE_THREAD

DEFAULTS: Mapping[str, Mapping[str, object]] = {
    "slurm": {"cores": 1, "memory": "4GB"},
    "htcondor": {"cores": 1, "memory": "4GB", "disk": "10GB"},
}
QUEUES = {
    "slurm": ("squeue", "--me", "--noheader", "--format=%A"),
    "htcondor": ("condor_q", "-constraint", "JobStatus <= 2", "-autoformat:j", "Owner"),
}
WORKERS = 10
CHECK_SECONDS = 30
MOST_DEATHS = 3
"""For each worker, with no task finished in between."""


def is_address(cluster: str) -> bool:
    """
    >>> [is_address(text) for text in ("tcp://head:8786", "head:8786", "slurm", "slurm: {cores: 4}")]
    [True, True, False, False]
    """
    return bool(re.fullmatch(r"\w+://\S+|[\w.-]+:\d+", cluster))


def batch_settings(cluster: str) -> tuple[str, dict[str, Any]]:
    """The system and its settings, from a system's name, a YAML file, or that file's text."""
    try:
        # Path.is_file raises for a text that is too long to be a name.
        is_file = cluster not in DEFAULTS and os.path.isfile(os.path.expanduser(cluster))  # noqa: PTH111, PTH113
        data = parse_yaml(read_text(cluster, Path()) if is_file else cluster).data
    except DocumentError as error:
        raise UserError(f"--cluster {cluster}: line {error.line}: {error.message}") from error
    entries = list(data.items()) if isinstance(data, dict) else [(data, None)]
    if len(entries) != 1 or not isinstance(entries[0][1], dict | None):
        raise UserError(
            f"--cluster {cluster}: name one system with its settings, as in 'slurm: {{queue: short}}'."
        )
    if (system := str(entries[0][0])) not in DEFAULTS:
        raise UserError(
            f"--cluster: '{system}' is no file, no address with a port such as tcp://host:8786, and no batch system. "
            + suggestion(system, DEFAULTS)
        )
    return system, {str(key).replace("-", "_"): value for key, value in (entries[0][1] or {}).items()}


def cluster_options(system: str, stated: Mapping[str, Any]) -> dict[str, Any]:
    """What is stated comes before Dask's own configuration, and that before our defaults."""
    import dask.config

    def setting(key: str, default: object) -> Any:
        return stated.get(key) or dask.config.get(f"jobqueue.{system}.{key}", None) or default

    (folder := user_state_path("lhcreach") / "jobs").mkdir(parents=True, exist_ok=True)
    defaults = {
        **DEFAULTS[system],
        "python": shlex.quote(sys.executable) + " -P",
        "log_directory": str(folder),
        "shared_temp_directory": str(folder),
    }
    options = {**stated, **{key: setting(key, value) for key, value in defaults.items()}}
    prologue = setting("job_script_prologue", [])
    return {
        "security": True,
        **options,
        "processes": options["cores"],
        "job_script_prologue": [
            *([prologue] if isinstance(prologue, str) else prologue),
            *(f"export {name}=1" for name in ONE_THREAD),
        ],
        "worker_extra_args": [*setting("worker_extra_args", []), "--memory-limit", "0", "--no-dashboard"],
        "scheduler_options": {
            "dashboard": False,
            "dashboard_address": "127.0.0.1:0",
            **setting("scheduler_options", {}),
        },
        "silence_logs": logging.CRITICAL,
    }


class BatchJobs:
    """Their traffic is encrypted with keys made for this run."""

    def __init__(self, system: str, stated: Mapping[str, Any], size: int | None, stack: ExitStack) -> None:
        from dask_jobqueue import HTCondorCluster, SLURMCluster

        self.system, self.options = system, cluster_options(system, stated)
        try:
            cluster = (SLURMCluster if system == "slurm" else HTCondorCluster)(**self.options)
        except (ValueError, TypeError) as error:
            raise UserError(f"--cluster {system}: {str(error).partition('. Very likely')[0]}") from error
        self.cluster, self.size, self.deaths = cluster, size or WORKERS, 0
        stack.callback(self._close)
        self._checked = time.monotonic()
        self._submit()

    def _close(self) -> None:
        with suppress(AssertionError):  # Dask's, about a job that was refused.
            self.cluster.close()

    def _submit(self, without: Collection[str] = ()) -> None:
        async def adjust() -> None:
            for name in without:
                del self.cluster.worker_spec[name]
            while len(self.cluster.worker_spec) * self.options["cores"] < self.size:
                self.cluster.worker_spec.update(self.cluster.new_worker_spec())
            await self.cluster

        try:
            self.cluster.sync(adjust)
        except (OSError, RuntimeError) as error:
            raise ToolError(f"Submitting to {self.system} failed: {error}") from error

    def revive(self) -> None:
        """Replaces each job that has left the queue, be it at its time limit or before its worker started."""
        if time.monotonic() < self._checked + CHECK_SECONDS:
            return
        self._checked, jobs = time.monotonic(), dict(self.cluster.workers)
        listing = subprocess.run(QUEUES[self.system], capture_output=True, text=True, check=False)
        if listing.returncode:  # A busy batch system often fails to answer.
            return
        ended = [
            name for name, job in jobs.items() if job.job_id and job.job_id not in listing.stdout.split()
        ]
        if (deaths := self.deaths + len(ended)) > MOST_DEATHS * self.size:
            raise ToolError(
                f"The jobs keep ending before a task is done. Their logs are in {self.options['log_directory']}."
            )
        self.deaths = deaths
        self._submit(without=ended)
