"""Finds a Rivet analysis's measurement, fetching Rivet's data from conda-forge where the user has none."""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

from lhcreach.cache import Cache, digest
from lhcreach.errors import ToolError, UserError, suggestion

VERSION = "4.1.4"
SUFFIXES = (".yoda", ".yoda.gz")


async def _unpack(prefix: Path) -> None:
    """Only data are read, so one platform's package serves all, without its dependencies."""
    import rattler

    platform = rattler.Subdir("linux-64")
    found = await rattler.Gateway().query(
        ["conda-forge"], [platform], [f"rivet =={VERSION}"], recursive=False
    )
    record = max((record for group in found for record in group), key=lambda record: record.build_number)
    await rattler.install([record], prefix, platform=platform, show_progress=False)


def _fetch(entry: Path) -> None:
    print(f"Fetching the measurements of Rivet {VERSION} (60 MB).", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            asyncio.run(_unpack(Path(scratch)))
        except Exception as error:
            raise ToolError(
                f"Fetching Rivet's measurements failed: {error}\n"
                "Run the command again, or set RIVET_DATA_PATH to the folder share/Rivet of an installation."
            ) from error
        for path in Path(scratch).glob("share/Rivet/*.yoda*"):
            shutil.copyfile(path, entry / path.name)


def find_measurement(name: str, folder: Path, cache: Cache) -> Path:
    """A YODA file beside the study, or an analysis on ``RIVET_DATA_PATH`` or in Rivet's package."""
    if name.endswith(SUFFIXES):
        if not (path := folder / Path(name).expanduser()).is_file():
            raise UserError(f"There is no file '{name}' in '{folder}'.")
        return path
    for place in filter(None, os.environ.get("RIVET_DATA_PATH", "").split(os.pathsep)):
        for path in filter(Path.is_file, (Path(place, name + suffix) for suffix in SUFFIXES)):
            return path
    entry = cache.build("rivet", digest(VERSION), _fetch)
    shipped = {path.name.partition(".yoda")[0]: path for path in entry.glob("*.yoda*")}
    if name not in shipped:
        raise UserError(f"Rivet {VERSION} has no measurement '{name}'. {suggestion(name, shipped)}")
    return shipped[name]
