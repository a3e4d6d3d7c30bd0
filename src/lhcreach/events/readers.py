"""Read one file with the reader of its format, or from the cache."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.cache import code_digest, digest, file_digest
from lhcreach.errors import UserError
from lhcreach.events.cross_section import CrossSection
from lhcreach.events.parquet import DamagedFileError, read_columns, write_columns
from lhcreach.events.particles import records
from lhcreach.events.source import EventFile, Meanings, Options


def read_file(path: Path, kind: str, options: Options, cache: Path | None) -> EventFile:
    """The content of a file of a recognised format. With a cache, it is parsed only once."""
    if cache is None:
        return _parse(path, kind, options)
    entry = Path(cache) / f"{_key(path, kind, options)}.parquet"
    if entry.exists():
        with suppress(DamagedFileError):
            return _load(entry)
    file = _parse(path, kind, options)
    _save(file, entry)
    return file


def _parse(path: Path, kind: str, options: Options) -> EventFile:
    """Each reader is imported only when needed, because its libraries are slow to load."""
    if kind == "lhe":
        from lhcreach.events.lhe import read_lhe

        file = read_lhe(path)
    elif kind == "lhco":
        from lhcreach.events.lhco import read_lhco

        file = read_lhco(path)
    elif kind == "delphes":
        from lhcreach.events.delphes_file import read_delphes_file

        file = read_delphes_file(path, options.collections)
    else:
        from lhcreach.events.hepmc import read_hepmc

        file = read_hepmc(path, kind, options.truth)
    if len(broken := np.flatnonzero(~np.isfinite(file.nominal))):
        raise UserError(f"{path}: the weight of event {broken[0] + 1} is missing. Generate the file again.")
    if not file.nominal.any():
        raise UserError(f"{path}: every event has the weight zero. Check the process, and generate it again.")
    return file


def _key(path: Path, kind: str, options: Options) -> str:
    """A digest of the content, of the options that bear on its format, and of the readers' code."""
    truth = repr(options.truth)
    relevant = {"delphes": dict(options.collections), "hepmc2": truth, "hepmc3": truth}
    return digest(file_digest(path), relevant.get(kind), code_digest("events/*.py"))


def _save(file: EventFile, entry: Path) -> None:
    columns = {"nominal": file.nominal, **{f"weight:{name}": values for name, values in file.further.items()}}
    columns |= {f"objects:{name}": file.objects[name] for name in file.objects.fields}
    header = {
        "file_format": file.format,
        "level": file.level,
        "fingerprint": file.fingerprint,
        "cross_section": asdict(file.cross_section),
        "meanings": asdict(file.meanings),
        "warnings": file.warnings,
    }
    write_columns([ak.Array(columns)], entry, header)


def _load(entry: Path) -> EventFile:
    columns, header = read_columns(entry)

    def group(prefix: str) -> dict[str, ak.Array]:
        return {
            name.removeprefix(prefix): columns[name] for name in columns.fields if name.startswith(prefix)
        }

    return EventFile(
        format=header["file_format"],
        level=header["level"],
        fingerprint=header["fingerprint"],
        objects=records(group("objects:"), len(columns)),
        nominal=ak.to_numpy(columns["nominal"]),
        cross_section=CrossSection(**header["cross_section"]),
        further={name: ak.to_numpy(values) for name, values in group("weight:").items()},
        meanings=Meanings(**header["meanings"]),
        warnings=tuple(header["warnings"]),
    )
