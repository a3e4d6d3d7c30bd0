"""The files of a run, which are made in the cache."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lhcreach.cache import digest
from lhcreach.events.store import write_events
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table
from lhcreach.pipeline.selected import SelectedSample
from lhcreach.pipeline.simulate import StoredSample
from lhcreach.records.points import Point, spelt
from lhcreach.records.yields_file import write_yields
from lhcreach.report.exports import write_exports

LONGEST_STEM = 180
"""In bytes. File systems allow 255, with suffixes."""


def file_stem(*words: str, point: Point | None = None) -> str:
    """Any text as one safe name; different texts stay different.

    >>> file_stem("tt", "../a b", point={"m": 1500.0})
    'tt_%2E%2E%2Fa%20b_m=1500'
    """
    safe = [re.sub(r"[^\w+-]", lambda m: "".join(f"%{b:02X}" for b in m[0].encode()), word) for word in words]
    stem = "_".join((*safe, *(f"{name}={spelt(value)}" for name, value in (point or {}).items())))
    return (
        stem
        if len(stem.encode()) <= LONGEST_STEM
        else f"{stem.encode()[:150].decode(errors='ignore')}-{digest(stem)}"
    )


def write_selected(samples: Sequence[SelectedSample], tables: Sequence[Table], folder: Path) -> None:
    """All events, also of a sample that its table holds only in part."""
    (folder / "events").mkdir()
    for sample, table in zip(samples, tables, strict=True):
        pieces = (piece.table(shifted=False).events for piece in sample.pieces())
        path = folder / "events" / f"{file_stem(table.name, point=table.point)}.parquet"
        write_events(pieces if sample.share < 1 else table.events, path)


def write_fits(outcome: Outcome, folder: Path) -> None:
    """A yields file for each fit, and the headline's exports. Several of one method are named by a coefficient."""
    (folder / "yields").mkdir()
    groups = Counter(key[:2] for key in {(fit.method, fit.scenario, fit.targets) for fit in outcome.fits})
    for fit in outcome.fits:
        several = groups[fit.method, fit.scenario] > 1
        stem = file_stem(
            fit.method,
            fit.scenario,
            *(["joint"] if fit.binning.cells else fit.targets[:several]),
            point=fit.point,
        )
        write_yields(fit.yields(), folder / "yields" / f"{stem}.json")
        if (names := (fit.method, fit.scenario)) == (
            outcome.study.headline_method,
            outcome.study.headline_scenario,
        ):
            limits = [
                x
                for x in outcome.results.limits
                if (x.method, x.scenario) == names and x.coefficient in fit.targets and x.kind in fit.kinds
            ]
            points = (p.result for p in outcome.results.signal_points if p.signal == fit.point)
            write_exports(
                folder / "exports" / stem,
                fit.yields(),
                limits,
                [p for p in points if (p.method, p.scenario) == names],
            )


def kept_files(samples: Sequence[StoredSample]) -> dict[str, Path]:
    """By their names in the output. Each chunk estimates its slice's whole cross section, so a slice is a folder."""
    files = {}
    for stored in (stored for stored in samples if stored.plan.sample.keep_files):
        for number, piece in enumerate(stored.pieces):
            name = file_stem(
                stored.plan.name,
                *[f"slice{piece.slice}"] * bool(stored.pieces[-1].slice),
                point=stored.plan.point,
            )
            for path in piece.path.parent.glob("events.*"):
                if path != piece.path:
                    files[f"files/{name}/{path.name.replace('events', str(number), 1)}"] = path
    return files
