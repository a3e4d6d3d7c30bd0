"""The record of what a result was made from: its study, cards, seeds, input files and versions."""

import io
import json
import platform
import shutil
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from ruamel.yaml import YAML

from lhcreach.cache import digest
from lhcreach.config.plugins import plugin_digest, plugin_file
from lhcreach.config.source import Source
from lhcreach.config.study import Study
from lhcreach.pipeline.citations import BIBLIOGRAPHY, bibliography
from lhcreach.pipeline.preflight import plugins
from lhcreach.pipeline.simulate import StoredSample
from lhcreach.simulation.chunks import Chunk, FromMadGraph
from lhcreach.simulation.programs import Workshop

LIBRARIES = ("numpy", "scipy", "awkward", "numba", "torch", "lightgbm")
MADGRAPH_CARDS = ("proc_card_mg5.dat", "run_card.dat", "param_card.dat")


def versions(workshop: Workshop | None) -> dict[str, str]:
    programs = workshop.toolchain.versions() if workshop else {}
    libraries = {name: version(name) for name in LIBRARIES}
    return {"lhcreach": version("lhcreach"), **programs, "python": platform.python_version(), **libraries}


def as_yaml(settings: Mapping[str, object]) -> str:
    """For a study file, in which the order of keys matters."""
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(settings, text)
    return text.getvalue()


def _cards(chunk: Chunk) -> Iterator[tuple[str, str]]:
    """Each one's name and text."""
    if isinstance(chunk.source, FromMadGraph):
        yield from (
            (name, (chunk.source.grid.folder / "Cards" / name).read_text()) for name in MADGRAPH_CARDS
        )
    if chunk.showering:
        yield from (
            ("pythia.cmnd", chunk.showering.pythia_card),
            ("delphes.tcl", chunk.showering.delphes_card),
        )


def _of_sample(stored: StoredSample, folder: Path) -> dict[str, object]:
    """Chunks with the same cards make one group. Equal cards are written once."""
    groups: dict[tuple[str, ...], list[int]] = {}
    known: dict[tuple[object, ...], tuple[str, ...]] = {}
    for chunk in stored.chunks.values():
        origin = (
            chunk.source.grid.key if isinstance(chunk.source, FromMadGraph) else "",
            id(chunk.showering),
        )
        if origin not in known:
            cards = {f"cards/{digest(text)[:8]}-{name}": text for name, text in _cards(chunk) if text}
            for name, text in cards.items():
                (folder / name).write_text(text)
            known[origin] = tuple(cards)
        groups.setdefault(known[origin], []).append(chunk.seed)
    request = stored.plan.files
    files = {**request.files, **request.origins} if request else {}
    return {
        "name": stored.plan.name,
        "signal": stored.plan.point,
        "chunks": [{"cards": cards, "seeds": seeds} for cards, seeds in groups.items()],
        "files": [{"name": path.name, "sha256_start": content} for content, path in files.items()],
    }


def _copy_plugins(study: Study, source: Source, folder: Path) -> None:
    """Each keeps its path from the study's folder. One from elsewhere goes by its content."""
    for _, reference in plugins(study):
        if (place := Path(reference.rpartition(":")[0]).expanduser()).suffix == ".py":
            if place.is_absolute() or ".." in place.parts:
                place = Path(f"{plugin_digest(reference, source.folder)[:8]}-{place.name}")
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(plugin_file(reference, source.folder), folder / place)


def write_provenance(study: Study, source: Source, samples: Sequence[StoredSample], out: Path) -> None:
    (out / BIBLIOGRAPHY).write_text(bibliography(study))
    ((folder := out / "inputs") / "cards").mkdir(parents=True)
    (folder / "study.yaml").write_text(as_yaml({"name": study.name, **source.settings}), encoding="utf-8")
    _copy_plugins(study, source, folder)
    record = {"format": 1, "seed": study.seed, "samples": [_of_sample(stored, folder) for stored in samples]}
    (folder / "samples.json").write_text(json.dumps(record, indent=1))
