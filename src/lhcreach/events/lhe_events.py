"""The events of a Les Houches file as arrays."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import awkward as ak
import numpy as np
import pyarrow as pa

from lhcreach.errors import UserError
from lhcreach.events.lhe_scan import Scan, scan_events
from lhcreach.events.lhe_split import Batch
from lhcreach.events.particles import Particles, jagged, parton_collections
from lhcreach.events.source import joined_weights
from lhcreach.events.text import decoded
from lhcreach.records.arrays import Floats, Ints


class LheEvents(NamedTuple):
    """All numbers of a file's events."""

    events: Floats
    """(events, 6): NUP, IDPRUP, XWGTUP, SCALUP, AQEDUP, AQCDUP."""
    trials: Floats
    particles: Floats
    """(particles, 13), as in the file."""
    named: dict[str, Floats]
    """The ``<wgt>`` weights by id, each (events,), with NaN where an event lacks one."""
    listed: dict[str, Floats]
    """The same for the weights of ``<weights>`` blocks, by their place from "0"."""


def parse_events(batches: Iterable[Batch], path: Path) -> LheEvents:
    """Parse every event."""
    parts = [_parse(batch, path) for batch in batches]
    if not parts:
        raise UserError(f"{path}: the file holds no events. See the generator's log, and generate it again.")
    sizes = [len(part.events) for part in parts]
    return LheEvents(
        np.concatenate([part.events for part in parts]),
        np.concatenate([part.trials for part in parts]),
        np.concatenate([part.particles for part in parts]),
        joined_weights([part.named for part in parts], sizes),
        joined_weights([part.listed for part in parts], sizes),
    )


def parton_objects(parsed: LheEvents, invisible: Collection[int]) -> ak.Array:
    """The whole record of each event, and the collections made of its outgoing particles."""
    count, table = len(parsed.events), parsed.particles
    event = np.repeat(np.arange(count), parsed.events[:, 0].astype(np.int64))
    pdg, status, mother = (table[:, column].astype(np.int32) for column in range(3))
    record = {name: table[:, 6 + axis].copy() for axis, name in enumerate(("px", "py", "pz", "energy"))}
    outgoing = Particles(count, event, pdg, table[:, 6:11]).where(status == 1)
    return ak.Array(
        {
            **parton_collections(outgoing, invisible),
            "partons": jagged({**record, "pdg": pdg, "status": status, "mother": mother - 1}, event, count),
            "scale": parsed.events[:, 3].copy(),
            "alpha_s": parsed.events[:, 5].copy(),
        }
    )


def _parse(batch: Batch, path: Path) -> LheEvents:
    scan = scan_events(batch.text, batch.spans)
    if scan.failed >= 0:
        raise UserError(
            f"{path}: event {batch.before + scan.failed + 1} cannot be read. It needs a line of 6 finite "
            "numbers, then a line of 13 for each particle that the first number counts. "
            "Generate the file again, or remove that event."
        )
    named = scan.labels[:, 1] >= 0
    ids, columns = _ids(batch.text, scan.labels[named, 1], scan.labels[named, 2])
    places = scan.labels[~named, 2]
    numbers = [str(place) for place in range(places.max(initial=-1) + 1)]
    return LheEvents(
        scan.events,
        scan.trials,
        scan.particles,
        _table(scan, np.flatnonzero(named), columns, ids),
        _table(scan, np.flatnonzero(~named), places, numbers),
    )


def _ids(text: bytes, starts: Ints, stops: Ints) -> tuple[list[str], Ints]:
    """The distinct ids in order of appearance, and which of them stands at each span."""
    if not len(starts):
        return [], starts
    bounds = np.stack([starts, stops], axis=1).ravel()
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(text)]
    ids_and_gaps = pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)
    encoded = ids_and_gaps.take(np.arange(0, len(bounds), 2)).dictionary_encode()
    ids = [decoded(name).strip() for name in encoded.dictionary.to_pylist()]
    return ids, encoded.indices.to_numpy().astype(np.int64)


def _table(scan: Scan, chosen: Ints, columns: Ints, names: Sequence[str]) -> dict[str, Floats]:
    table = np.full((len(names), len(scan.events)), np.nan)
    table[columns, scan.labels[chosen, 0]] = scan.values[chosen]
    return dict(zip(names, table, strict=True))
