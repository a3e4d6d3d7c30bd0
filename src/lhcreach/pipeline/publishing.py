"""Copies a run's files to the user's folder, and harms nothing that lhcreach did not write there."""

import json
import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from lhcreach.errors import UserError

MANIFEST = ".lhcreach-files.json"
STAGING = ".lhcreach-staging"


def files_in(folder: Path) -> dict[str, Path]:
    return {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}


def _listed(out: Path) -> set[str]:
    """What the last run wrote there, as far as it lies inside the folder."""
    if not (out / MANIFEST).exists():
        return set()
    try:
        names = TypeAdapter(list[str]).validate_json((out / MANIFEST).read_bytes())
    except ValidationError as error:
        raise UserError(
            f"{out / MANIFEST}, the list of lhcreach's files there, is damaged. Name another folder with --out."
        ) from error
    inside = out.resolve()
    return {name for name in names if (inside / name).resolve().is_relative_to(inside)}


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


def _write_list(names: Collection[str], out: Path) -> None:
    (out / STAGING / MANIFEST).write_text(json.dumps(sorted(names)))
    (out / STAGING / MANIFEST).replace(out / MANIFEST)


def publish(files: Mapping[str, Path], out: Path, replacing: bool = True) -> None:
    """If ``replacing``, the rest of the last run's files go. All of them stay until the new ones are on the disk."""
    refuse_foreign_files(out, files)
    (out / STAGING).mkdir(parents=True, exist_ok=True)
    try:
        for number, source in enumerate(files.values()):
            shutil.copyfile(source, out / STAGING / str(number))
        earlier = _listed(out) - set(files)
        _write_list({*files, *earlier}, out)
        for number, name in enumerate(files):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(out / STAGING / str(number), out / name)
        if replacing:
            for name in earlier:
                (out / name).unlink(missing_ok=True)
                for folder in Path(name).parents[:-1]:
                    with suppress(OSError):
                        (out / folder).rmdir()
            _write_list(files, out)
    finally:
        shutil.rmtree(out / STAGING)
