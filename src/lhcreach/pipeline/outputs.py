"""The files of a run. They are made in the cache, then copied to the user's folder."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from lhcreach.errors import UserError
from lhcreach.events.store import write_events
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table
from lhcreach.pipeline.simulate import StoredSample
from lhcreach.records.points import Point, spelt
from lhcreach.records.yields_file import write_yields
from lhcreach.report.exports import write_exports

MANIFEST = ".lhcreach-files.json"


def file_stem(*words: str, point: Point | None = None) -> str:
    """Any text as one safe name; different texts stay different.

    >>> file_stem("tt", "../a b", point={"m": 1500.0})
    'tt_%2E%2E%2Fa%20b_m=1500'
    """
    safe = [re.sub(r"[^\w+-]", lambda m: "".join(f"%{b:02X}" for b in m[0].encode()), word) for word in words]
    return "_".join((*safe, *(f"{name}={spelt(value)}" for name, value in (point or {}).items())))


def write_selected(tables: Sequence[Table], folder: Path) -> None:
    (folder / "events").mkdir()
    for table in tables:
        write_events(table.events, folder / "events" / f"{file_stem(table.name, point=table.point)}.parquet")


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


def files_in(folder: Path) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}


def _listed(out: Path) -> set[str]:
    """What the last run wrote there, as far as it lies inside the folder."""
    names = json.loads((out / MANIFEST).read_text()) if (out / MANIFEST).exists() else []
    return {name for name in names if (out / name).resolve().is_relative_to(out.resolve())}


def refuse_foreign_files(out: Path, names: Collection[str] = ("report.html", "results.json")) -> None:
    nearest = next(folder for folder in (out, *out.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UserError(f"{nearest} is not a folder that you can write to. Name another with --out.")
    if foreign := sorted(name for name in set(names) - _listed(out) if (out / name).exists()):
        raise UserError(
            f"{out / foreign[0]} was not written by lhcreach, and would be lost. Name another folder with --out."
        )


def refuse_own_inputs(out: Path, inputs: Collection[Path]) -> None:
    """A run replaces the last one's files, so it cannot read them."""
    if own := sorted({(out / name).resolve() for name in _listed(out)} & {path.resolve() for path in inputs}):
        raise UserError(
            f"The study reads {own[0]}, which this run would replace. Name another folder with --out."
        )


def publish(files: Mapping[str, Path], out: Path, replacing: bool = True) -> None:
    """Touches no file that lhcreach did not write. If ``replacing``, the rest of the last run's files go."""
    refuse_foreign_files(out, files)
    out.mkdir(parents=True, exist_ok=True)
    earlier = _listed(out) - set(files)
    for name in earlier if replacing else ():
        (out / name).unlink(missing_ok=True)
    (out / MANIFEST).write_text(json.dumps(sorted(files if replacing else {*files, *earlier})))
    for name, source in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, out / name)
