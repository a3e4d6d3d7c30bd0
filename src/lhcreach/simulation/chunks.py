"""The unit of simulation: one seeded task that leaves one Parquet file in the cache."""

from dataclasses import dataclass, replace
from pathlib import Path

from lhcreach.cache import digest
from lhcreach.events import read_events
from lhcreach.events.ids import event_ids
from lhcreach.events.lhe_split import split_lhe
from lhcreach.events.store import load_events, write_events
from lhcreach.events.table import Events
from lhcreach.simulation.grid import Grid
from lhcreach.simulation.hard_events import generate_chunk
from lhcreach.simulation.lhe_text import qcd_power
from lhcreach.simulation.programs import Job, Workshop
from lhcreach.simulation.shower import Showering, detect, keep_files, pythia_events, shower
from lhcreach.simulation.weights import Weighting, with_polynomial_weights, with_scale_variations

STORE = "events.parquet"


@dataclass(frozen=True)
class FromMadGraph:
    grid: Grid
    count: int


@dataclass(frozen=True)
class FromPythia:
    energy_gev: float
    count: int


@dataclass(frozen=True)
class FromFile:
    """A piece of the user's files: its table and, where it goes on to Pythia or Delphes, its text."""

    key: str
    table: Path
    text: Path | None
    count: int


@dataclass(frozen=True)
class Chunk:
    source: FromMadGraph | FromPythia | FromFile
    seed: int
    weighting: Weighting | None
    showering: Showering | None

    def key(self, workshop: Workshop) -> str:
        match self.source:
            case FromMadGraph(grid, count):
                origin: object = (grid.key, count)
            case FromPythia(energy_gev, count):
                origin = (energy_gev, count)
            case FromFile(key):
                origin = key
        stages = (self.weighting and self.weighting.key, self.showering and self.showering.key(workshop))
        return digest(origin, self.seed, stages)


def _hard_events(
    chunk: Chunk, source: FromMadGraph | FromFile, workshop: Workshop
) -> tuple[Events, Path | None]:
    if isinstance(source, FromFile):
        events, text = load_events(source.table), source.text
    else:
        text = generate_chunk(source.grid, source.count, chunk.seed, workshop)
        events = read_events(text)
        events = replace(events, ids=event_ids(text.parent.name, len(events)))
        events = with_scale_variations(events, [qcd_power(event) for event in split_lhe(text)[1]])
    return with_polynomial_weights(events, chunk.weighting) if chunk.weighting else events, text


def _simulate(chunk: Chunk, job: Job, workshop: Workshop) -> tuple[Events, Events]:
    """The events before and after the shower's veto."""
    source, showering = chunk.source, chunk.showering
    if isinstance(source, FromPythia):
        assert showering is not None
        events = pythia_events(source.count, source.energy_gev, showering, chunk.seed, job, workshop)
        return events, events
    events, text = _hard_events(chunk, source, workshop)
    if showering is None or text is None:
        return events, events
    step = shower if events.level == "parton" else detect
    return events, step(events, text, showering, chunk.seed, job, workshop)


def simulate_chunk(chunk: Chunk, workshop: Workshop) -> Path:
    """The chunk's Parquet file, from the cache where it is there."""
    key = chunk.key(workshop)

    def fill(entry: Path) -> None:
        with workshop.job("events", key, "The shower and detector simulation") as job:
            before, after = _simulate(chunk, job, workshop)
            write_events(after, entry / STORE, {"before_veto_pb": float(before.weights[:, 0].sum())})
            if chunk.showering and chunk.showering.keep_files:
                keep_files(job, entry)

    return workshop.cache.build("events", key, fill) / STORE
