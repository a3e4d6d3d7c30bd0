"""A study on the real generators is killed, starved and damaged, and ends as an unbroken one does."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from lhcreach import read_results
from lhcreach.cache import Cache, file_digest
from tests.studies import entries, write_study

pytestmark = pytest.mark.toolchain
KILLS = int(os.environ.get("LHCREACH_TEST_KILLS", 0))
"""With a number, the whole study is also killed that often, from an empty cache on."""
STUDY = {
    "model": {"name": "four-heavy", "parameters": {"MB": 0}},
    "coefficients": ["cQb1"],
    "samples": {
        "t t's $x": {
            "events": 600,
            "chunk_events": 150,
            "madgraph": {"process": "b b~ > t t~", "settings": {"dynamical_scale_choice": 4}},
            "shower": {"settings": {"PartonLevel:MPI": False}},
        }
    },
    "selection": {"observables": {"ht": "sum(jets.pt)"}},
    "methods": {"optimal": {"learned": "optimal"}},
    "networks": {"optimal": {"hidden": [8], "ensemble": 1, "objects": {}, "training": {"epochs": 3}}},
}
GENERATORS = {"madevent", "DelphesPythia8"}


class Bench:
    """Commands in one folder with one cache. Every process that they start inherits a mark."""

    def __init__(self, folder):
        self.folder, self.cache, self.started = folder, Cache(folder / "the cache"), []
        (folder / "tmp").mkdir(parents=True)
        write_study(folder, **STUDY)

    def program(self, *words, **variables):
        ours = {
            "LHCREACH_CACHE": str(self.cache.root),
            "TMPDIR": str(self.folder / "tmp"),
            "MARK": str(self.folder),
        }
        process = subprocess.Popen(
            [sys.executable, "-m", *words],
            cwd=self.folder,
            env={**os.environ, **ours, **variables},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
        )
        self.started.append(process)
        return process

    def start(self, verb, *words, workers=1, **variables):
        return self.program("lhcreach", verb, "study.yaml", "--workers", str(workers), *words, **variables)

    def processes(self, names=None):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if (not names or process.name() in names) and process.environ().get("MARK") == str(
                    self.folder
                ):
                    found.append(process)
        return found

    def generator(self):
        return until(lambda: self.processes({"DelphesPythia8"}))[0]

    def events(self):
        return {
            path.parent.name: file_digest(path) for path in self.cache.root.glob("events/*/events.parquet")
        }

    def close(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        for process in self.started:
            process.communicate()


def until(condition, seconds=600):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.1)
    return found


def succeeds(process):
    errors = process.communicate(timeout=900)[1]
    assert process.returncode == 0, errors
    return True


@contextmanager
def bench_in(folder):
    bench = Bench(folder / "my study")
    try:
        yield bench
    finally:
        bench.close()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, workshop):
    with bench_in(tmp_path_factory.mktemp("unbroken")) as bench:
        assert succeeds(bench.start("run", "--out", "out")) and len(bench.events()) == 4
        yield bench


@pytest.fixture
def bench(unbroken, tmp_path):
    """Its cache lacks two chunks and all that follows them."""
    with bench_in(tmp_path) as bench:
        for stage in ("models", "amplitudes", "grids", "hard", "events"):
            shutil.copytree(unbroken.cache.root / stage, bench.cache.root / stage)
        for key in sorted(bench.events())[:2]:
            shutil.rmtree(bench.cache.path("events", key))
        yield bench


def assert_same_results(bench, unbroken, out="out"):
    assert bench.events() == unbroken.events()
    assert read_results(bench.folder / out / "results.json") == read_results(
        unbroken.folder / "out" / "results.json"
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_no_scratch_file(bench, number):
    run = bench.start("simulate")
    bench.generator().suspend()
    os.killpg(run.pid, number)
    assert "Traceback" not in run.communicate(timeout=60)[1] and run.returncode
    assert until(lambda: not bench.processes() and not any(bench.folder.glob("tmp/lhcreach*")), 20)


def test_a_killed_worker_a_hung_generator_and_a_damaged_chunk_change_nothing(bench, unbroken):
    damaged = bench.cache.path("events", min(bench.events())) / "events.parquet"
    damaged.write_bytes(damaged.read_bytes().replace(b"\1", b"\2", 1))
    run = bench.start("simulate", LHCREACH_HANG_SECONDS="5")
    (orphan := bench.generator()).suspend()
    orphan.parent().kill()
    until(lambda: orphan not in bench.processes(), 20)
    bench.generator().suspend()
    assert succeeds(run) and bench.events() == unbroken.events() and not bench.processes()


def test_two_runs_share_a_cache_and_two_workers_give_what_one_does(bench, unbroken):
    runs = [bench.start("run", "--out", "out", workers=2), bench.start("simulate")]
    assert all(map(succeeds, runs))
    assert_same_results(bench, unbroken)
    assert len(list(bench.cache.root.glob("logs/events-*"))) == 2


@pytest.mark.parametrize("place", ["tmp", "the cache/events"])
def test_a_full_disk_is_named_and_spoils_nothing(bench, unbroken, place):
    disk = bench.folder / place
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=12m", "test", disk], capture_output=True
    ).returncode:
        pytest.skip("Only root can make a small disk.")
    try:
        run = bench.start("simulate")
        bench.generator()
        with pytest.raises(OSError, match="No space"):
            (disk / "ballast").write_bytes(bytes(13_000_000))
        assert "A disk is full" in (errors := run.communicate(timeout=120)[1]) and "Traceback" not in errors
        assert run.returncode == 1 and bench.events().items() <= unbroken.events().items()
        (disk / "ballast").unlink()
        assert succeeds(bench.start("simulate")) and bench.events() == unbroken.events()
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_running_scheduler_gives_the_same_events_and_ctrl_c_stops_its_generators(bench, unbroken):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    quiet = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    bench.program("dask", "scheduler", "--host", address, *quiet, DASK_LOGGING__DISTRIBUTED="critical")
    worker = ("--host", "127.0.0.1", "--nthreads", "2", "--no-nanny", *quiet)
    bench.program("dask", "worker", address, *worker, DASK_LOGGING__DISTRIBUTED="critical")
    run = bench.start("simulate", "--cluster", address)
    bench.generator().suspend()
    run.send_signal(signal.SIGINT)
    run.communicate(timeout=60)
    until(lambda: not bench.processes(GENERATORS), 20)
    assert succeeds(bench.start("simulate", "--cluster", address)) and bench.events() == unbroken.events()


@pytest.mark.parametrize(("system", "cancel"), [("slurm", "scancel"), ("htcondor", "condor_rm")])
def test_a_batch_system_gives_the_same_results_though_a_job_is_cancelled(bench, unbroken, system, cancel):
    if os.environ.get("LHCREACH_TEST_BATCH") != system:
        pytest.skip(f"Set LHCREACH_TEST_BATCH={system} where that runs on this machine alone.")
    (bench.folder / "cluster.yaml").write_text(
        f"{system}:\n  interface: lo\n  memory: 2GB\n  job_script_prologue: ['export MARK=\"{bench.folder}\"']\n"
    )
    run = bench.start("run", "--out", "out", "--cluster", "cluster.yaml")
    variables = bench.generator().environ()
    subprocess.run([cancel, variables.get("SLURM_JOB_ID") or "-all"], check=True)
    assert succeeds(run) and until(lambda: not bench.processes(), 90)
    assert_same_results(bench, unbroken)


@pytest.mark.skipif(not KILLS, reason="Set LHCREACH_TEST_KILLS=20; it takes minutes.")
def test_a_run_that_is_killed_at_random_moments_resumes(unbroken, tmp_path):
    """Each kill comes a random time after a random number of the run's entries are there."""
    rng, total, finished = random.Random(1), len(entries(unbroken.cache)), {}
    with bench_in(tmp_path) as bench:
        for wanted in sorted(rng.randrange(total) for _ in range(KILLS)):
            run, begun = bench.start("run", "--out", "out", workers=2), time.time()
            until(lambda: is_working(bench, wanted, begun) or run.poll() is not None)  # noqa: B023
            time.sleep(rng.random())
            run.kill()
            assert run.wait() == -signal.SIGKILL and until(lambda: not bench.processes(), 20)
            before, finished = finished, entries(bench.cache)
            assert before.items() <= finished.items()
            print(
                len(finished),
                "of",
                total,
                sorted({p.parent.name for p in bench.cache.root.glob("*/*.partial")}),
            )
        assert succeeds(bench.start("run", "--out", "out", workers=2))
        assert finished.items() <= entries(bench.cache).items()
        assert_same_results(bench, unbroken)


def is_working(bench, wanted, begun):
    with suppress(FileNotFoundError):
        is_fresh = any(path.stat().st_mtime > begun for path in bench.cache.root.glob("*/*.partial"))
        return is_fresh and len(entries(bench.cache)) >= wanted
    return False
