"""Expected counts per bin, as polynomials in the coefficients: all that a likelihood needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from lhcreach.records.arrays import Floats

MOST_COEFFICIENTS = 30
MOST_BINS = 1000
MOST_NUISANCES = 300
MOST_COVARIANCE_ENTRIES = 50_000_000
"""Bins times the square of the terms."""


@dataclass(frozen=True)
class Shape:
    """A process's counts, (terms, bins), with one nuisance at plus and minus one standard deviation."""

    up: Floats
    down: Floats


@dataclass(frozen=True)
class Process:
    """One process in one channel. Nuisances of the same name are shared between processes and channels."""

    name: str
    terms: tuple[str, ...]
    counts: Floats
    """Expected events, (terms, bins)."""
    simulation_covariance: Floats | None = None
    """Sum over simulated events of the product of two terms' weights, (bins, terms, terms)."""
    normalisations: Mapping[str, float] = field(default_factory=dict)
    """Relative size of each log-normal nuisance: 0.1 is a factor of 1.1 per standard deviation."""
    shapes: Mapping[str, Shape] = field(default_factory=dict)


@dataclass(frozen=True)
class Channel:
    """Bins that share no event with those of any other channel."""

    name: str
    processes: tuple[Process, ...]
    likelihood: Literal["poisson", "gaussian"] = "poisson"
    bins: tuple[str, ...] = ()
    """A label per bin, for messages and tables."""
    observed: Floats | None = None
    uncorrelated: float = 0.0
    """Relative uncertainty of each bin's total, independent between bins."""
    simulation_statistics: bool = True
    """Whether the simulation's own statistics enter the likelihood, where the processes state them."""
    covariance: Floats | None = None
    """Gaussian only, (bins, bins). It replaces the counting error, so the bins need not be counts."""


@dataclass(frozen=True)
class Yields:
    """The input of every fit."""

    coefficients: tuple[str, ...]
    channels: tuple[Channel, ...]
    signal_strength: str | None = None
    """In a search: the coefficient that multiplies the signal, and cannot be negative."""
    method: str = "yields"
    scenario: str = "default"
    luminosity_fb: float | None = None
