"""A private, Python 3 copy of a UFO model, with a value for each of its inputs."""

import json
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lhcreach.cache import digest, file_digest
from lhcreach.errors import UserError, suggestion
from lhcreach.events.banner import Address
from lhcreach.simulation.madgraph_bridge import ask_madgraph
from lhcreach.simulation.programs import Job, Workshop
from lhcreach.theory import BUILT_IN_MODELS, ufo_files


@dataclass(frozen=True)
class Input:
    name: str
    value: float
    block: str
    code: tuple[int, ...]

    @property
    def address(self) -> Address:
        return (self.block, *map(str, self.code))


@dataclass(frozen=True)
class Ufo:
    folder: Path
    """In the cache, under a key of the model's files."""
    inputs: tuple[Input, ...]
    decay_tables: str = ""
    """The SLHA text of widths that MadGraph computed."""

    @property
    def key(self) -> str:
        return digest(self.folder.parent.name, self.values(), self.decay_tables)

    def values(self) -> dict[str, float]:
        return {entry.name: entry.value for entry in self.inputs}

    def require(self, name: str) -> Input:
        for entry in self.inputs:
            if entry.name == name:
                return entry
        raise UserError(f"The model has no input parameter '{name}'. {suggestion(name, self.values())}")

    def at(self, values: Mapping[str, float]) -> Self:
        """The same model with some inputs changed."""
        changed = {self.require(name).name: float(value) for name, value in values.items()}
        return replace(
            self, inputs=tuple(replace(e, value=changed.get(e.name, e.value)) for e in self.inputs)
        )

    def with_card(self, card: Mapping[Address, float]) -> Self:
        """The same model with the values that a parameter card holds, by block and code."""
        return self.at({e.name: card[e.address] for e in self.inputs if e.address in card})

    def card(self) -> str:
        lines = []
        for block in dict.fromkeys(entry.block for entry in self.inputs):
            lead = "DECAY" if block == "decay" else ""
            lines += [] if lead else [f"Block {block}"]
            lines += [
                f"{lead} {' '.join(map(str, e.code))} {e.value!r}" for e in self.inputs if e.block == block
            ]
        return "\n".join(lines) + "\n"

    def place(self, job: Job) -> str:
        """Copies the model into a job, restricted to its non-zero inputs, and gives the name to import."""
        shutil.copytree(self.folder, job.folder / "ufo")
        (job.folder / "ufo" / "restrict_lhcreach.dat").write_text(self.card())
        return "./ufo-lhcreach"


def _extracted(archive: Path, scratch: Path) -> Path:
    try:
        if zipfile.is_zipfile(archive):
            shutil.unpack_archive(archive, scratch, "zip")
        else:
            shutil.unpack_archive(archive, scratch, "tar", filter="data")
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{archive} is neither a folder nor a whole zip or tar archive: {error}") from error
    return scratch


def _unpacked(source: Path, scratch: Path) -> Path:
    root = source if source.is_dir() else _extracted(source, scratch)
    found = [root] if (root / "vertices.py").exists() else sorted(p.parent for p in root.rglob("vertices.py"))
    if len(found) != 1:
        listed = "".join(f"\n    {path.relative_to(root)}" for path in found[:20])
        raise UserError(
            f"{source} holds {len(found)} UFO models (folders with vertices.py). Name one.{listed}"
        )
    return found[0]


def _source(name: str, folder: Path, workshop: Workshop, scratch: Path) -> Path:
    if name in BUILT_IN_MODELS:
        for file, text in ufo_files(BUILT_IN_MODELS[name]()).items():
            (scratch / file).write_text(text)
        return scratch
    shipped = {
        path.parent.name: path.parent for path in workshop.toolchain.madgraph.glob("models/*/vertices.py")
    }
    if (path := folder / Path(name).expanduser()).exists():
        return _unpacked(path, scratch)
    if name in shipped:
        return shipped[name]
    beside = sorted(path.parent.name for path in folder.glob("*/vertices.py"))
    raise UserError(
        f"'{name}' is neither a path from {folder} nor a known model. "
        + suggestion(name, [*beside, *BUILT_IN_MODELS, *shipped])
    )


def load_ufo(name: str, folder: Path, workshop: Workshop) -> Ufo:
    """The model with its own default values. Pickles beside a user's model are left behind."""
    with tempfile.TemporaryDirectory() as scratch:
        source = _source(name, folder, workshop, Path(scratch))
        files = [
            p for p in sorted(source.rglob("[!.]*")) if p.suffix in (".py", ".dat", ".f") and p.is_file()
        ]
        key = digest({str(path.relative_to(source)): file_digest(path) for path in files})

        def fill(entry: Path) -> None:
            with workshop.job("models", key, "Loading the model") as job:
                for path in files:
                    copy = job.folder / "ufo" / path.relative_to(source)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
                inputs = ask_madgraph(job, workshop.toolchain, "describe_model", folder="ufo")
                shutil.copytree(
                    job.folder / "ufo", entry / "ufo", ignore=shutil.ignore_patterns("__pycache__")
                )
                (entry / "inputs.json").write_text(json.dumps(inputs))

        entry = workshop.cache.build("models", key, fill)
    inputs = json.loads((entry / "inputs.json").read_text())
    return Ufo(entry / "ufo", tuple(Input(**{**item, "code": tuple(item["code"])}) for item in inputs))
