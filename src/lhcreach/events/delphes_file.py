"""The reader of Delphes ROOT files: objects, weights and cross section."""

from collections.abc import Mapping
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.errors import UserError, listing
from lhcreach.events.cross_section import CrossSection, stated
from lhcreach.events.delphes import STANDARD_BRANCHES, Leaves, delphes_leaves, event_column, read_objects
from lhcreach.events.source import EventFile
from lhcreach.records.arrays import Floats

_UNSET = np.frombuffer(b"\x99" * 4, np.float32)[0]
"""ROOT fills new objects with this pattern, and DelphesPythia8 leaves the cross section so."""


def read_delphes_file(path: Path, collections: Mapping[str, str]) -> EventFile:
    """Read one file at detector level."""
    with delphes_leaves(path) as leaves:
        if not (events := leaves.tree.num_entries):
            raise UserError(f"{path}: the file holds no events. See the log of Delphes, and run it again.")
        weighted = "Event.Weight" in leaves.by_name
        nominal = event_column(leaves, "Weight").astype(np.float64) if weighted else np.ones(events)
        objects = read_objects(leaves, collections)
        warnings = [] if weighted else ["The events have no weights, so all count the same."]
        return EventFile(
            format="delphes",
            level="detector",
            fingerprint=leaves.tree.file.hex_uuid,
            objects=objects,
            nominal=nominal,
            cross_section=_cross_section(leaves, nominal),
            further=_further(leaves),
            warnings=(*warnings, *_absence_warnings(leaves, objects.fields)),
        )


def _cross_section(leaves: Leaves, nominal: Floats) -> CrossSection:
    if "Event.CrossSection" not in leaves.by_name:
        return CrossSection(None, "the file has no Event.CrossSection")
    last = event_column(leaves, "CrossSection")[-1]
    has_error = "Event.CrossSectionError" in leaves.by_name
    error = event_column(leaves, "CrossSectionError")[-1] if has_error else 0.0
    # Events read from an LHE file have no error, and 1 unless the generator was Whizard.
    placeholder = last == 1 and not has_error
    impossible = not 1e-30 < abs(last) < 1e15 or (last < 0 and nominal.min() >= 0)
    if last == _UNSET or placeholder or impossible:
        return CrossSection(None, f"Event.CrossSection was never set (it holds {last:.3g})")
    return stated(float(last), max(float(error), 0.0), "Event.CrossSection of the last event", nominal)


def _further(leaves: Leaves) -> dict[str, Floats]:
    """Delphes drops the names, so the weights go by their places. An event with too few has none.

    The ``WeightLHEF`` branch is not used: it falls out of step when the shower vetoes an event.
    """
    if "Weight.Weight" not in leaves.by_name:
        return {}
    weights = leaves.read("Weight.Weight")
    counts = ak.to_numpy(ak.num(weights))
    if (width := counts.max()) < 2:
        return {}
    table = np.full((width, len(counts)), np.nan)
    table[:, counts == width] = ak.to_numpy(ak.flatten(weights[counts == width])).reshape(-1, width).T
    return {str(place): column for place, column in enumerate(table)}


def _absence_warnings(leaves: Leaves, found: list[str]) -> list[str]:
    if not (absent := [branch for name, branch in STANDARD_BRANCHES.items() if name not in found]):
        return []
    return [
        f"These branches are absent: {listing(absent)}. Under 'collections', name any of the file's own to "
        f"take their place: {listing(leaves.branches())}."
    ]
