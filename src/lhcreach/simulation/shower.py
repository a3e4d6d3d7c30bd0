"""Pythia and Delphes, in one process and with no HepMC on disk unless the files are to be kept."""

import gzip
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.cache import digest, file_digest
from lhcreach.config.simulation import Matching, Truth
from lhcreach.errors import UserError
from lhcreach.events.delphes import Delphes, read_delphes
from lhcreach.events.files import recognise
from lhcreach.events.ids import event_ids
from lhcreach.events.lhe_split import split_lhe
from lhcreach.events.table import Events, Level
from lhcreach.events.text import decoded, pieces
from lhcreach.records.terms import CONSTANT
from lhcreach.simulation.lhe_text import lhe_file
from lhcreach.simulation.programs import Job, Workshop
from lhcreach.simulation.pythia_card import QUIET, matching_settings, pythia_lines
from lhcreach.simulation.pythia_record import read_record

LARGEST_SEED = 900_000_000
MOST_LOST = 0.01
"""The share of events on which Pythia may fail. The others' weights make up for them."""
HARD_PROCESS = ("partons", "scale", "alpha_s")
KEPT_FILES = ("events.lhe", "events.hepmc", "events.root")
PYTHIA = Path(__file__).with_name("run_pythia.cc")
PARTICLE_LEVEL = 1
"""The edition of `events.particle_level`, for cache keys."""
HEAP_MARGIN = {"MALLOC_TOP_PAD_": str(2**30)}
"""Delphes 3.5.1's calorimeter reads past the end of an array, for a number that matters only with pile-up.
It crashes if the heap ends there. The margin is never written to, so it takes no memory."""


@dataclass(frozen=True)
class Showering:
    """All that determines the shower and the detector, but for the seed."""

    level: Level
    pythia_card: str
    delphes_card: str
    collections: Mapping[str, str]
    matching: Matching | None = None
    keep_files: bool = False
    truth: Truth | None = None
    """At particle level, where it takes the place of Delphes."""

    def key(self, workshop: Workshop) -> str:
        matching = self.matching and self.matching.model_dump()
        objects = (
            (PARTICLE_LEVEL, self.truth.model_dump()) if self.truth else (self.delphes_card, self.collections)
        )
        cards = (self.pythia_card, *objects)
        return digest(self.level, cards, matching, self.keep_files, workshop.toolchain.versions())


def _compiled(source: Path, workshop: Workshop) -> Path:
    key = digest(file_digest(source), workshop.toolchain.versions())

    def fill(entry: Path) -> None:
        with workshop.job("programs", key, f"Compiling {source.name}") as job:
            home = Path(job.environment.get("PYTHIA8", "/usr"))
            paths = [f"-I{home / 'include'}", f"-L{home / 'lib'}", f"-Wl,-rpath,{home / 'lib'}"]
            compiler = job.environment.get("CXX", "c++")
            job.run([compiler, "-O1", source, *paths, "-lpythia8", "-lHepMC3", "-o", entry / source.stem])

    return workshop.cache.build("programs", key, fill) / source.stem


def _write_detector_card(job: Job, showering: Showering, seed: int) -> None:
    (job.folder / "detector.tcl").write_text(
        f"{showering.delphes_card}set RandomSeed {1 + seed % LARGEST_SEED}\n"
    )


def _run_delphes(job: Job, workshop: Workshop, program: str, *arguments: str) -> None:
    padded = replace(job, environment={**job.environment, **HEAP_MARGIN})
    padded.run([workshop.toolchain.delphes / program, "detector.tcl", *arguments])


def _read(job: Job, showering: Showering, fields: Sequence[str]) -> Delphes:
    try:
        return read_delphes(job.folder / "events.root", showering.collections, fields)
    except (UserError, OSError) as error:
        raise job.failure("Delphes left no readable events") from error


def _run(
    job: Job, showering: Showering, settings: Mapping[str, object], seed: int, workshop: Workshop
) -> Delphes:
    ours = {**QUIET, **settings, "Random:setSeed": True, "Random:seed": 1 + seed % LARGEST_SEED}
    ours |= {"Beams:LHEF": "events.lhe", "Main:timesAllowErrors": 1000}
    (job.folder / "shower.cmnd").write_text(showering.pythia_card + pythia_lines(ours))
    if showering.truth:
        kept = ["events.hepmc"] if showering.keep_files else []
        job.run([_compiled(PYTHIA, workshop), "shower.cmnd", "events.record", *kept])
        return read_record(job.folder / "events.record", showering.truth)
    _write_detector_card(job, showering, seed)
    if showering.keep_files:
        job.run([_compiled(PYTHIA, workshop), "shower.cmnd", "events.hepmc"])
        _run_delphes(job, workshop, "DelphesHepMC3", "events.root", "events.hepmc")
    else:
        _run_delphes(job, workshop, "DelphesPythia8", "shower.cmnd", "events.root")
    return _read(job, showering, ("AlphaQED", "Weight"))


def _at_level(events: Events, objects: ak.Array, level: Level) -> Events:
    for field in set(HARD_PROCESS) & set(events.objects.fields):
        objects = ak.with_field(objects, events.objects[field], field, highlevel=True)
    return replace(events, level=level, objects=objects[sorted(objects.fields)])


def shower(
    events: Events, lhe: Path, showering: Showering, seed: int, job: Job, workshop: Workshop
) -> Events:
    """The events of an LHE file that pass any matching veto, with their ids and weights."""
    header, texts = split_lhe(lhe)
    settings = {"Beams:frameType": 4, "Main:numberOfEvents": len(events) + 1}
    matching = matching_settings(showering.matching, decoded(header), showering.pythia_card)
    nominal = np.where(events.weights[:, 0] == 0, np.abs(events.weights).max() * 1e-20, events.weights[:, 0])
    (job.folder / "events.lhe").write_bytes(lhe_file(header, list(texts), nominal, numbered=True))
    result = _run(job, showering, settings | matching, seed, workshop)
    rows = np.rint(result.event["AlphaQED"]).astype(np.int64) - 1
    if "reached end of Les Houches Event File" not in job.output() or not len(rows):
        raise job.failure(f"Pythia stopped after {len(rows)} of {len(events)} events")
    if rows[0] < 0 or rows[-1] >= len(events) or np.any(np.diff(rows) <= 0):
        raise job.failure("Delphes did not hand on the events' numbers")
    if not matching and len(rows) < (1 - MOST_LOST) * len(events) - 1:
        raise job.failure(f"Pythia failed on {len(events) - len(rows)} of {len(events)} events")
    passed = events.take(rows).scaled(1.0 if matching else len(events) / len(rows))
    return _at_level(passed, result.objects, showering.level)


def pythia_events(
    count: int, energy_gev: float, showering: Showering, seed: int, job: Job, workshop: Workshop
) -> Events:
    """Events of the hard process that the card names, normalised to Pythia's cross section."""
    # DelphesPythia8 crashes on a failed event unless it has an LHE file open, even one that Pythia ignores.
    (job.folder / "events.lhe").touch()
    settings = {"Beams:frameType": 1, "Beams:eCM": energy_gev, "Main:numberOfEvents": count}
    result = _run(job, showering, settings, seed, workshop)
    (job.folder / "events.lhe").unlink()
    weights = result.event["Weight"].astype(float)
    total_mb = re.search(r"\| sum .*\|\s+(\S+)\s+\S+\s+\|", job.output())
    if total_mb is None or len(weights) < (1 - MOST_LOST) * count - 1 or not len(weights):
        raise job.failure(f"Pythia made {len(weights)} of {count} events")
    weights *= float(total_mb[1]) * 1e9 / weights.sum()
    ids = event_ids(digest(showering.pythia_card, seed), len(weights))
    return Events(showering.level, ids, result.objects, (CONSTANT,), weights[:, None])


def detect(
    events: Events, hepmc: Path, showering: Showering, seed: int, job: Job, workshop: Workshop
) -> Events:
    """All events of a HepMC file, through Delphes."""
    with (job.folder / "input.hepmc").open("wb") as plain:
        plain.writelines(pieces(hepmc))
    _write_detector_card(job, showering, seed)
    program = "DelphesHepMC2" if recognise(hepmc) == "hepmc2" else "DelphesHepMC3"
    _run_delphes(job, workshop, program, "events.root", "input.hepmc")
    objects = _read(job, showering, ()).objects
    if len(objects) != len(events):
        raise job.failure(f"Delphes wrote {len(objects)} of the {len(events)} events of {hepmc}")
    return _at_level(events, objects, showering.level)


def keep_files(job: Job, entry: Path) -> None:
    for path in filter(Path.exists, (job.folder / name for name in KEPT_FILES)):
        if path.suffix == ".root":
            shutil.copy(path, entry)
            continue
        with path.open("rb") as plain, gzip.open(entry / f"{path.name}.gz", "wb", compresslevel=1) as packed:
            shutil.copyfileobj(plain, packed)
