"""What a reader makes of one file, whatever its format."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.config.simulation import Truth
from lhcreach.events.cross_section import CrossSection
from lhcreach.events.table import Level
from lhcreach.records.arrays import Floats


@dataclass(frozen=True)
class Options:
    """All that changes what a reader makes of a file."""

    collections: Mapping[str, str] = field(default_factory=dict)
    """Delphes: the branch of each collection."""
    truth: Truth | None = field(default_factory=Truth)
    """HepMC: the definition of the objects. With None, none are built."""


@dataclass(frozen=True)
class Meanings:
    """What a file's header says about its further weights."""

    descriptions: Mapping[str, str] = field(default_factory=dict)
    """By weight, for all but reweight points."""
    points: Mapping[str, str] = field(default_factory=dict)
    """The commands of each MadGraph reweight point."""
    param_card: str = ""


@dataclass(frozen=True)
class EventFile:
    """One file's events, with the weights as the file has them."""

    format: str
    level: Level
    fingerprint: str
    """Identifies the events, whatever the file's name, compression or line ends."""
    objects: ak.Array
    nominal: Floats
    """(events,)"""
    cross_section: CrossSection
    further: Mapping[str, Floats] = field(default_factory=dict)
    """The named weights, each (events,), with NaN where an event lacks one."""
    meanings: Meanings = Meanings()
    warnings: tuple[str, ...] = ()

    def warned(self, *warnings: str) -> Self:
        """The same file with more warnings."""
        return replace(self, warnings=(*self.warnings, *warnings))


def fingerprint(*arrays: NDArray[Any]) -> str:
    """A digest of numbers."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array + 0.0, dtype="<f8").data)  # Adding zero turns -0 into 0.
    return digest.hexdigest()


def joined_weights(parts: Sequence[dict[str, Floats]], sizes: Sequence[int]) -> dict[str, Floats]:
    """The weights of several batches of these sizes, with NaN where a batch lacks one."""
    absent = [np.full(size, np.nan) for size in sizes]
    return {
        name: np.concatenate([part.get(name, gap) for part, gap in zip(parts, absent, strict=True)])
        for name in dict.fromkeys(name for part in parts for name in part)
    }
