"""``python -m benchmarks [--json] [NAME...]``: each of our stages beside its peer."""

import argparse
import json
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib import import_module

from rich.console import Console
from rich.table import Column, Table

from benchmarks.measure import Comparison
from lhcreach.pipeline.local_cluster import ONE_THREAD

MODULES = {
    "chain": ("chain-ttbb", "chain-ttbb-helicity"),
    "chain_ttbar": ("chain-ttbar",),
    "chain_vlq": ("chain-vlq",),
    "weights": ("weights", "weights-helicity"),
    "observables": ("observables", "observables-small"),
    "madminer": ("observables-madminer",),
    "edgeconv": ("edgeconv-train", "edgeconv-score"),
    "gatv2": ("gatv2-train", "gatv2-train-vlq"),
    "gpu": ("edgeconv-gpu", "gatv2-vlq-gpu", "optimal-gpu"),
    "statistics": ("cls-limit", "cls-limit-small", "toys"),
    "commands": ("observables-cli", "cls-limit-cli"),
}
"""Each module's ``run()`` gives these rows, if the machine can. One whose rows an earlier module gave is skipped."""
NAMES = tuple(name for names in MODULES.values() for name in names)


def collect(wanted: Collection[str]) -> list[Comparison]:
    rows: dict[str, Comparison] = {}
    for module, names in MODULES.items():
        if missing := [name for name in names if name in wanted and name not in rows]:
            print(f"Measuring {', '.join(missing)}", file=sys.stderr)
            with redirect_stdout(sys.stderr):
                rows |= {row.name: row for row in import_module(f"benchmarks.{module}").run()}
    return [rows[name] for name in NAMES if name in wanted and name in rows]


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.10g}"


def table(rows: Sequence[Comparison]) -> Table:
    numbers = (Column(title, justify="right") for title in ("lhcreach", "peer", "ratio"))
    shown = Table("name", "unit", *numbers, "the peer", box=None)
    for row in rows:
        shown.add_row(row.name, row.unit, *map(_rounded, (row.ours, row.peer, row.ratio)), row.peer_name)
    return shown


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Above a ratio of 1, we are faster.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument("--json", action="store_true", help="print only a JSON list")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"'{unknown[0]}' is not a benchmark. Choose from {', '.join(NAMES)}.")
    rows = collect(options.names or NAMES)
    if options.json:
        print(json.dumps([{**asdict(row), "ratio": row.ratio} for row in rows], indent=2))
    else:
        Console().print(table(rows))


if __name__ == "__main__":
    # As in a worker. Idle threads spin, which counts as time.
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    main()
