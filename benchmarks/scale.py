"""How runs scale: with the events in a store, with the workers, and with the number of chunks.

python -m benchmarks.scale events|workers|scheduling
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.cpu import timed
from lhcreach import read_results
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.cache import Cache, file_digest
from lhcreach.events.ids import event_ids
from lhcreach.events.store import write_events
from lhcreach.events.table import Events
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.run import open_run
from lhcreach.pipeline.simulate import prepare, stored_sample
from lhcreach.records.terms import as_terms, quadratic_terms
from lhcreach.simulation.chunks import Chunk
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.watchdog import family

BATCH = 100_000
COEFFICIENTS = ["a", "b"]
STORED = {
    "luminosity_fb": 300,
    "coefficients": COEFFICIENTS,
    "samples": {"store": {"files": "store.parquet"}},
    "selection": {
        "objects": {
            "leptons": {"from": ["electrons", "muons"]},
            "jets": {"from": "jets", "where": "pt > 60"},
        },
        "cuts": ["count(leptons) == 2", "count(jets) >= 2", "count(jets[btag]) >= 1"],
        "observables": {"ht": "sum(jets.pt)", "m_ll": "(leptons[0] + leptons[1]).mass"},
    },
    "methods": {"ht": {"histogram": {"on": "ht"}}, "optimal": {"learned": "optimal"}},
    "networks": {"optimal": {"ensemble": 1, "training": {"epochs": 4}}},
}


class Cost(NamedTuple):
    wall_s: float
    processor_s: float
    peak_gb: float
    """The resident memory of the main process and its workers together."""


def command(folder: Path, cache: Path, *words: str) -> Cost:
    def run() -> int:
        environment, peak = {**os.environ, "LHCREACH_CACHE": str(cache)}, 0
        with subprocess.Popen(
            [sys.executable, "-m", "lhcreach", *words], cwd=folder, env=environment, stdout=2
        ) as main:
            while main.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, sum(process.memory_info().rss for process in family(main.pid)))
                time.sleep(0.2)
        if main.returncode:
            raise SystemExit(main.returncode)
        return peak

    start, found = time.monotonic(), timed(run)
    return Cost(time.monotonic() - start, found.children_s, found.result / 1e9)


def made_up(count: int) -> Iterator[Events]:
    """Detector-level events. One coefficient grows with HT, and one with the missing momentum."""
    for seed in range(count // BATCH):
        events = synthetic_events(BATCH, seed)
        objects = events.objects[["jets", "electrons", "muons", "photons", "met"]]
        ht = np.asarray(np.sum(objects.jets.pt, axis=1))
        amplitudes = np.column_stack([np.ones(BATCH), (ht / 1000) ** 2, np.asarray(objects.met.pt) / 300])
        weights = as_terms(amplitudes[:, :, None] * amplitudes[:, None]) / count
        running = {
            f"renormalisation_scale:{side}": 1 + sign * ht[:, None] / 2e4
            for side, sign in (("up", -1), ("down", 1))
        }
        yield Events(
            "detector",
            event_ids(f"store {seed}", BATCH),
            objects,
            quadratic_terms(COEFFICIENTS),
            weights,
            running,
        )


def events(folder: Path) -> None:
    (folder / "study.yaml").write_text(json.dumps(STORED))
    for count in (10**6, 10**7):
        write_events(made_up(count), folder / "store.parquet")
        cost = command(
            folder, folder / f"cache {count}", "run", "study.yaml", "--out", "out", "--workers", "2"
        )
        results = read_results(folder / "out" / "results.json")
        print(
            f"{count:,} events, {results.samples[0].selected_events:,} selected: {cost}",
            results.select()["a"].intervals,
            flush=True,
        )


def workers(folder: Path) -> None:
    """The ttbb study's chunks, from its grids in the usual cache."""
    changes = ("samples.ttbb.events=10000", "samples.ttbb.chunk_events=2500")
    with open_run("ttbb", "quick", changes, Executor()) as run:
        prepare(run.plans, run.study, run.scale, run.workshop, run.executor)
    found, seconds = [], []
    for count in (1, 2):
        for stage in ("models", "amplitudes", "grids"):
            shutil.copytree(run.cache.root / stage, folder / str(count) / stage, copy_function=os.symlink)
        words = ("simulate", "ttbb", "--workers", str(count), *(f"--set={change}" for change in changes))
        cost = command(folder, folder / str(count), *words)
        found.append(sorted(map(file_digest, folder.glob(f"{count}/events/*/events.parquet"))))
        seconds.append(cost.wall_s)
        print(f"{count} workers: {cost}", flush=True)
    print(f"Two workers are {seconds[0] / seconds[1]:.2f} times as fast.")
    print("The events are the same." if found[0] == found[1] else "The events differ.")


def _empty_chunk(chunk: Chunk, workshop: Workshop) -> None:
    workshop.cache.build("events", chunk.key(workshop), lambda _: None)


def scheduling(folder: Path) -> None:
    """A thousand of the ttbb study's chunks are planned, looked up, sent to workers and stored, but not simulated."""
    with open_run("ttbb", "quick", ["samples.ttbb.events=5000000"], Executor(2)) as run:
        prepared, start = (
            prepare(run.plans, run.study, run.scale, run.workshop, run.executor),
            time.monotonic(),
        )
        workshop = replace(prepared.workshop, cache=Cache(folder))
        chunks = stored_sample(run.plans[0], prepared, workshop.cache).chunks
        missing = [chunk for key, chunk in chunks.items() if not workshop.cache.has("events", key)]
        run.executor.map("Empty chunks", partial(_empty_chunk, workshop=workshop), missing)
        print(f"{len(missing):,} chunks: {time.monotonic() - start:.1f} s, with the start of the cluster")


def main() -> None:
    checks = {check.__name__: check for check in (events, workers, scheduling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    check = checks[parser.parse_args().check]
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))


if __name__ == "__main__":
    main()
