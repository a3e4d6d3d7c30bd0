"""Which uncertainties cost an expected limit the most."""

from collections.abc import Iterator
from dataclasses import replace

from lhcreach.inference.checks import nuisance_names
from lhcreach.inference.intervals import limits
from lhcreach.inference.searches import search
from lhcreach.inference.transform import (
    map_channels,
    map_processes,
    without_observed,
    without_simulation_statistics,
)
from lhcreach.records.limits import Impact, Kind, Order
from lhcreach.records.yields import Process, Yields


def impacts(
    yields: Yields,
    coefficient: str,
    *,
    order: Order = "quadratic",
    kind: Kind = "individual",
    cl: float = 0.95,
) -> list[Impact]:
    """The expected limit with each nuisance fixed in turn, largest gain first.

    The per-bin uncertainties count as one group, and the simulation's statistics as another.
    """

    def width(variant: Yields) -> float | None:
        if coefficient == yields.signal_strength:
            return search(variant, cl=cl).expected_limit
        (limit,) = limits(variant, kinds=[kind], orders=[order], levels=[cl], coefficients=[coefficient])
        lengths = [high - low for low, high in limit.intervals if low is not None and high is not None]
        return sum(lengths) if len(lengths) == len(limit.intervals) else None

    blind = without_observed(yields)
    full = width(blind)
    found = [
        Impact(name, (less := width(variant)), _fraction(full, less)) for name, variant in _variants(blind)
    ]
    return sorted(found, key=lambda impact: -impact.fraction)


def _fraction(full: float | None, without: float | None) -> float:
    if without is None:
        return 0.0
    return 1 - without / full if full else 1.0


def _variants(yields: Yields) -> Iterator[tuple[str, Yields]]:
    for name in nuisance_names(yields):
        yield name, _without(yields, name)
    if any(channel.uncorrelated for channel in yields.channels):
        yield "uncorrelated", map_channels(yields, lambda channel: replace(channel, uncorrelated=0.0))
    fitted = (process for c in yields.channels if c.simulation_statistics for process in c.processes)
    if any(process.simulation_covariance is not None for process in fitted):
        yield "simulation statistics", without_simulation_statistics(yields)


def _without(yields: Yields, nuisance: str) -> Yields:
    def drop(process: Process) -> Process:
        return replace(
            process,
            normalisations={name: size for name, size in process.normalisations.items() if name != nuisance},
            shapes={name: shape for name, shape in process.shapes.items() if name != nuisance},
        )

    return map_processes(yields, drop)
