"""The mass at which a search's sensitivity runs out."""

from collections.abc import Sequence

import numpy as np

from lhcreach.records.points import Point
from lhcreach.records.results import Reach, SignalPoint

DISCOVERY = 5.0


def last_crossing(masses: Sequence[float], margins: Sequence[float]) -> tuple[float | None, str]:
    """Where the margin falls below 1 for good, interpolated in its logarithm, or why the grid cannot tell.

    >>> last_crossing([1000, 2000], [10, 0.1]), last_crossing([1000, 2000], [10, 2])
    ((1500.0, ''), (None, 'lies beyond 2000, the end of the grid'))
    """
    if not len(within := np.flatnonzero(np.array(margins) >= 1)):
        return None, "is not reached anywhere on the grid"
    if (last := within[-1]) == len(masses) - 1:
        return None, f"lies beyond {masses[-1]:g}, the end of the grid"
    note = "" if len(within) == last + 1 else "does not hold at every lower mass"
    if margins[last + 1] <= 0:
        return float(masses[last]), note
    inside, outside = np.log(margins[last : last + 2])
    return float(
        masses[last] + (masses[last + 1] - masses[last]) * round(inside / (inside - outside), 12)
    ), note


def _reach(line: Sequence[SignalPoint], mass: str, signal: Point, factor: float) -> Reach:
    masses, result = [float(point.signal[mass]) for point in line], line[0].result
    margins = (
        [factor / (point.discovery_strength or np.inf) for point in line],
        [factor / (point.result.expected_limit or np.inf) for point in line],
    )
    discovery, exclusion = (last_crossing(masses, own) for own in margins)
    found_beyond, excluded_beyond = (masses[-1] if own[-1] >= 1 else None for own in margins)
    notes = (
        f"{name} {note}." for name, (_, note) in (("Discovery", discovery), ("Exclusion", exclusion)) if note
    )
    header = (result.method, result.scenario, result.luminosity_fb or 0)
    return Reach(
        *header, signal, discovery[0], exclusion[0], " ".join(notes), (found_beyond, excluded_beyond)
    )


def mass_reach(
    points: Sequence[SignalPoint], mass: str, strengths: Sequence[tuple[Point, float]] = (({}, 1.0),)
) -> list[Reach]:
    """One for each method, scenario, luminosity, value of the other scanned names, and named factor on the signal."""
    lines: dict[tuple[object, ...], list[SignalPoint]] = {}
    for point in sorted(points, key=lambda point: point.signal[mass]):
        others, result = (item for item in point.signal.items() if item[0] != mass), point.result
        lines.setdefault((result.method, result.scenario, result.luminosity_fb, *others), []).append(point)
    return [
        _reach(line, mass, {n: value for n, value in line[0].signal.items() if n != mass} | {**named}, factor)
        for line in lines.values()
        for named, factor in strengths
    ]
