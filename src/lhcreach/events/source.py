"""What a reader makes of one file, whatever its format."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.config.simulation import Truth
from lhcreach.events.table import Level
from lhcreach.records.arrays import Floats

CANCELLATION = 0.2
"""Weights cancel where their sum is below this share of the sum of their magnitudes."""


@dataclass(frozen=True)
class Options:
    """All that changes what a reader makes of a file."""

    collections: Mapping[str, str] = field(default_factory=dict)
    """Delphes: the branch of each collection."""
    truth: Truth | None = field(default_factory=Truth)
    """HepMC: the definition of the objects. With None, none are built."""


@dataclass(frozen=True)
class CrossSection:
    """A file's cross section, and how it was found."""

    pb: float | None
    rule: str
    error_pb: float = 0.0
    unit: float | None = None
    """The factor from the file's weights to pb, where it is known without dividing by their sum."""
    matching_efficiency: float | None = None
    before_matching: bool = False
    conflict: bool = False
    """Whether the file contradicts itself, as the rule then explains."""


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


def cancels(weights: Floats) -> bool:
    """Whether the weights sum to about zero, as those of an interference term can.

    >>> cancels(np.array([1.0, -1.0, 1.0, -0.9])), cancels(np.array([1.0, 1.0, 1.0, -1.0]))
    (True, False)
    """
    return bool(abs(weights.sum()) <= CANCELLATION * np.abs(weights).sum())


def scalable(weights: Floats) -> bool:
    """Whether one may divide by the sum: the weights do not cancel, or their sum is known to 10%.

    >>> scalable(np.tile([1.0, -0.9], 10)), scalable(np.tile([1.0, -0.9], 100_000))
    (False, True)
    """
    return not cancels(weights) or bool(abs(weights.sum()) > 10 * np.linalg.norm(weights))


def stated(pb: float, error_pb: float, rule: str, weights: Floats) -> CrossSection:
    """A cross section stated beside weights of unknown unit, which must be scaled to sum to it."""
    if scalable(weights) and weights.sum() * pb > 0:
        return CrossSection(pb, rule, error_pb)
    for unit, total in ((1 / len(weights), "average"), (1.0, "sum")):
        if math.isclose(weights.sum() * unit, pb, rel_tol=1e-3):
            return CrossSection(pb, f"{rule}, to which the weights {total}", error_pb, unit)
    return CrossSection(None, f"the weights cannot be scaled to {rule}, {pb:.6g} pb, because they cancel")


def listing(names: Sequence[str], most: int = 20) -> str:
    """Names for a message.

    >>> listing(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
