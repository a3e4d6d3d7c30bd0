"""The job files for batch systems. `test_survival` runs them where there is one."""

import sys
from contextlib import ExitStack

import pytest
from dask_jobqueue import HTCondorCluster, SLURMCluster

from lhcreach import ToolError, UserError
from lhcreach.pipeline.batch_cluster import BatchJobs, batch_settings, cluster_options
from lhcreach.pipeline.executor import Executor


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.mark.parametrize(
    ("kind", "text", "stated"),
    [
        (SLURMCluster, "slurm: {interface: lo, cores: 4, queue: short}", "#SBATCH -p short"),
        (HTCondorCluster, "htcondor: {interface: lo, cores: 4, disk: 1GB}", "MY.DaskWorkerDisk = 1000000000"),
    ],
)
def test_a_job_has_a_process_for_each_core_and_encrypts_its_traffic(kind, text, stated):
    with kind(**cluster_options(*batch_settings(text))) as cluster:
        script = cluster.job_script()
    wanted = (
        stated,
        sys.executable,
        "tls://127.0.0.1",
        "--tls-key",
        "--nworkers 4",
        "--nthreads 1",
        "OMP_NUM_THREADS=1",
    )
    assert [part for part in wanted if part not in script] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("slrum", "Did you mean 'slurm'"),
        ("slurm: 4", "one system with its settings"),
        ("slurm: {a", "not valid YAML"),
    ],
)
def test_a_wrong_cluster_is_refused_before_any_work(text, message):
    with pytest.raises(UserError, match=message):
        Executor(cluster=text)


def test_settings_may_be_longer_than_a_file_name():
    assert batch_settings(f"slurm: {{queue: {'q' * 300}}}") == ("slurm", {"queue": "q" * 300})


def test_an_unknown_setting_and_a_missing_batch_system_are_named(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="'que'"), ExitStack() as stack:
        BatchJobs("slurm", {"interface": "lo", "que": "short"}, 1, stack)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolError, match=r"Submitting to slurm failed.*sbatch"), ExitStack() as stack:
        BatchJobs("slurm", {"interface": "lo"}, 1, stack)
