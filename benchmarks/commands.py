"""Whole commands against the peers' programs, in wall time with Python's start, from an empty cache."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import observables, statistics
from benchmarks.measure import Comparison
from lhcreach.records.yields_file import write_yields
from lhcreach.report.exports import pyhf_workspace

PEERS = Path(__file__).parent / "peers"
REPEATS = 2


def _seconds(*arguments: object) -> float:
    """The best of a few runs."""
    times = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as scratch:
            start, environment = time.perf_counter(), {**os.environ, "LHCREACH_CACHE": scratch}
            command = [sys.executable, "-P", *map(str, arguments)]
            subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=True)
            times.append(time.perf_counter() - start)
    return min(times)


def _select(folder: Path) -> Comparison:
    """Like the script, the study has no systematics. It needs a signal, whose few events are not counted."""
    observables.write_delphes(signal := folder / "signal.root", observables.FEW)
    observables.write_delphes(events := folder / "events.root", count := observables.EVENTS)
    study = {
        "luminosity_fb": 1,
        "search": {"scan": {"mass": [1]}},
        "samples": {
            "events": {"files": str(events), "cross_section_pb": 1},
            "signal": {"files": str(signal), "cross_section_pb": 1, "signal": True},
        },
        "selection": observables.SELECTION.model_dump(mode="json", by_alias=True, exclude_unset=True),
        "scenarios": {"default": {"jet_energy_scale": 0, "b_tagging": 0}},
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    ours, peer = _seconds("-m", "lhcreach", "select", folder), _seconds(PEERS / "by_hand.py", events)
    return Comparison("observables-cli", "events/s", count / ours, count / peer, observables.PEER)


def _fit(folder: Path) -> Comparison:
    write_yields(yields := statistics.model(statistics.BINS), file := folder / "yields.json")
    (workspace := folder / "workspace.json").write_text(json.dumps(pyhf_workspace(yields)))
    ours, peer = (
        _seconds("-m", "lhcreach", "fit", file, "--json"),
        _seconds(PEERS / "pyhf_limits.py", workspace),
    )
    return Comparison("cls-limit-cli", "limits/s", 1 / ours, 1 / peer, statistics.PEER)


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        return [_select(Path(folder)), _fit(Path(folder))]
