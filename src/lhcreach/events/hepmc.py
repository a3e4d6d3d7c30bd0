"""The reader of HepMC 2 and 3 text files."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import pyhepmc
from numpy.typing import NDArray

from lhcreach.config.simulation import Truth
from lhcreach.errors import UserError
from lhcreach.events.cross_section import CrossSection, stated
from lhcreach.events.particle_level import BATCH, STABLE, Record, particle_objects
from lhcreach.events.particles import Particles, records
from lhcreach.events.source import EventFile, Meanings, fingerprint, joined_weights
from lhcreach.events.text import BrokenStreamError, cut_short, open_bytes, whole_lines
from lhcreach.records.arrays import Floats, Ints

_NOMINAL_NAMES = ("weight", "default", "nominal", "")


class Event(NamedTuple):
    """What is kept of one event."""

    particles: NDArray[Any]
    """HepMC's own rows."""
    mother: Ints
    """The row of each particle's first mother, or -1."""
    weights: dict[str, float]
    cross_section: tuple[float, float] | None
    """The running estimate and its error, in pb."""


def read_hepmc(path: Path, kind: str, truth: Truth | None) -> EventFile:
    """Read one file, plain or gzipped, at particle level. Without a definition, no objects are built."""
    events = _events(path, kind, _count(path))
    objects, digests, weights, estimate = [], [], [], None
    while batch := list(islice(events, BATCH)):
        record = _record(batch)
        objects.append(particle_objects(record, truth) if truth else records({}, len(batch)))
        digests.append(fingerprint(record.particles.momenta[record.status == STABLE].astype(np.float32)))
        weights.append(_weight_columns(batch))
        estimate = next((event.cross_section for event in reversed(batch) if event.cross_section), estimate)
    named = joined_weights(weights, [len(part) for part in objects])
    nominal, warnings = _nominal(named, sum(map(len, objects)))
    return EventFile(
        format=kind,
        level="particle",
        fingerprint="".join(digests),
        objects=ak.concatenate(objects),
        nominal=nominal,
        cross_section=_cross_section(estimate, nominal),
        further=named,
        meanings=Meanings({name: name for name in named}),
        warnings=warnings,
    )


def _count(path: Path) -> int:
    """The number of events. The library takes an early end for a normal one, so look for the last line."""
    count, closed = 0, False
    try:
        for text in whole_lines(path):
            lines = b"\n" + text
            count += lines.count(b"\nE ")
            last_event, end = lines.rfind(b"\nE "), lines.rfind(b"-END_EVENT_LISTING")
            closed = closed if last_event == end else end > last_event
    except BrokenStreamError:
        closed = False
    if not closed:
        raise cut_short(path, max(count - 1, 0))
    if not count:
        raise UserError(f"{path}: the file holds no events. See the generator's log, and generate it again.")
    return count


def _events(path: Path, kind: str, count: int) -> Iterator[Event]:
    pyhepmc.Setup.print_warnings = pyhepmc.Setup.print_errors = False  # They would go to standard output.
    pyhepmc.Setup.debug_level = 0
    with open_bytes(path) as stream, pyhepmc.open(stream, format=kind) as reader:
        for complete in range(count):
            try:
                event = reader.read()
            except (RuntimeError, ValueError, IndexError) as error:
                raise cut_short(path, complete) from error
            if event is None:
                raise cut_short(path, complete)
            yield _kept(event)


def _kept(event: Any) -> Event:
    event.set_units(pyhepmc.Units.GEV, pyhepmc.Units.MM)
    event.write_data(data := pyhepmc.GenEventData())
    names = event.run_info.weight_names if event.run_info else []
    values = event.weights
    weights = dict(zip(names or map(str, range(len(values))), values, strict=False))
    estimate = event.cross_section
    stated_here = (estimate.xsec(), estimate.xsec_err()) if estimate else None
    return Event(data.particles.copy(), _mothers(data), weights, stated_here)


def _mothers(data: Any) -> Ints:
    """A link leads from a particle, numbered from 1, to a vertex, numbered from -1, or the other way."""
    start, end = data.links1, data.links2
    entering, mother = np.full(len(data.vertices) + 1, -1), np.full(len(data.particles), -1)
    entering[-end[start > 0][::-1]] = start[start > 0][::-1] - 1
    mother[end[start < 0] - 1] = entering[-start[start < 0]]
    return mother


def _record(batch: list[Event]) -> Record:
    rows, mother = np.concatenate([e.particles for e in batch]), np.concatenate([e.mother for e in batch])
    counts = np.array([len(event.particles) for event in batch])
    event = np.repeat(np.arange(len(batch)), counts)
    momenta = np.column_stack([rows[name] for name in ("px", "py", "pz", "e", "mass")])
    mother = np.where(mother < 0, -1, mother + (counts.cumsum() - counts)[event])
    return Record(Particles(len(batch), event, rows["pid"], momenta), rows["status"], mother)


def _weight_columns(batch: list[Event]) -> dict[str, Floats]:
    names = dict.fromkeys(name for event in batch for name in event.weights)
    return {name: np.array([event.weights.get(name, np.nan) for event in batch]) for name in names}


def _nominal(named: dict[str, Floats], events: int) -> tuple[Floats, tuple[str, ...]]:
    """HepMC 2 sorts the weights by name, so the nominal one need not be the first."""
    if not named:
        return np.ones(events), ("The events have no weights, so all count the same.",)
    lowered = {name.strip().lower(): name for name in named}
    name = next((lowered[word] for word in _NOMINAL_NAMES if word in lowered), next(iter(named)))
    place = list(named).index(name) + 1
    note = f"The nominal weight is '{name}', number {place} of {len(named)}. Delphes would take the first."
    return named[name], (note,) if place > 1 else ()


def _cross_section(estimate: tuple[float, float] | None, nominal: Floats) -> CrossSection:
    if estimate is None or not math.isfinite(estimate[0]) or estimate[0] == 0:
        return CrossSection(None, "no event states one")
    return stated(*estimate, "the generator's last running estimate", nominal)
