"""Give the weights of showered events their meaning, from the LHE file that they came from.

Delphes drops the weights' names, interfaces rename and reorder them, and matching vetoes events. So neither
a weight's place nor an event's row is trusted: the ratios of an event's weights identify it in the LHE
file, and a few such events identify the weights.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from lhcreach.errors import UserError
from lhcreach.events.cross_section import CrossSection, cancels, stated
from lhcreach.events.source import EventFile
from lhcreach.records.arrays import Floats, Ints, Mask

_TOLERANCE = 1e-6
"""A few roundings to single precision."""


class Match(NamedTuple):
    """How a showered file lies in its LHE file."""

    origin: EventFile
    nominal: Floats
    further: dict[str, Floats]
    efficiency: float | None = None
    """The share of the LHE file's weights that the shower kept, where that can be told."""


def explained(file: EventFile, origins: Sequence[EventFile]) -> EventFile:
    """The file with the names, points and, where it has none, the cross section of its origin."""
    if file.format == "lhe":
        raise UserError("an LHE file explains its own weights. Remove 'weights_from'.")
    match = _match(file, origins)
    return replace(
        file,
        nominal=match.nominal,
        further=match.further,
        meanings=match.origin.meanings,
        cross_section=_cross_section(file.cross_section, match),
    )


def _match(file: EventFile, origins: Sequence[EventFile]) -> Match:
    if not (file.further and any(origin.further for origin in origins)):
        return Match(replace(origins[0], meanings=file.meanings), file.nominal, dict(file.further))
    for origin in origins:
        if origin.further and (match := _by_values(file, origin)):
            return match
    for origin in origins:
        if origin.further and file.format != "delphes" and origin.further.keys() <= file.further.keys():
            return Match(origin, file.nominal, {name: file.further[name] for name in origin.further})
    raise UserError(
        "its weights are not those of the events in 'weights_from'. Give the very LHE files that these "
        "events were showered from, and have the shower pass on all of their weights."
    )


def _by_values(file: EventFile, origin: EventFile) -> Match | None:
    names = [name for name, weights in origin.further.items() if np.isfinite(weights).any()]
    theirs = np.stack([origin.nominal, *(origin.further[name] for name in names)], axis=1)
    ours = np.stack([file.nominal, *file.further.values()], axis=1)
    usable = np.flatnonzero(np.isfinite(ours).all(axis=1) & ours.any(axis=1))
    if not len(usable) or (found := _assign(ours[usable], theirs)) is None:
        return None
    columns, rows = found
    nominal = ours[:, columns[0]]
    further = {name: np.full(len(ours), np.nan) for name in origin.further}
    further |= {name: ours[:, column] for name, column in zip(names, columns[1:], strict=True)}
    located = {int(usable[probe]): row for probe, row in rows.items()}
    return Match(origin, nominal, further, _efficiency(nominal, origin.nominal, located))


def _efficiency(kept: Floats, generated: Floats, located: dict[int, int]) -> float | None:
    """The share of the weights that passed, among the LHE events up to the last one that was kept.

    ``located`` gives the LHE row of some kept events. They show whether the shower only changed the unit.
    """
    units = generated[list(located.values())] / kept[list(located)]
    tried = generated[: located.get(len(kept) - 1, -1) + 1]
    if len(tried) < len(kept) or cancels(tried) or not _close(units, units[:1]).all():
        return None
    return float(kept.sum() * units[0] / tried.sum())


def _assign(ours: Floats, theirs: Floats) -> tuple[Ints, dict[int, int]] | None:
    """Our column for each of theirs, and their row of a few of ours. Both are (events, weights)."""
    possible = np.ones((theirs.shape[1], ours.shape[1]), bool)
    rows: dict[int, int] = {}
    probes = [0, len(ours) // 2, len(ours) - 1]
    while probes:
        probe = probes.pop()
        if (located := _locate(ours[probe], theirs, possible)) is None:
            return None
        rows[probe], possible = located
        probes = probes or [row for row in _most_telling(ours, possible) if row not in rows][:1]
    return possible.argmax(axis=1), rows


def _locate(weights: Floats, theirs: Floats, possible: Mask) -> tuple[int, Mask] | None:
    """Their row whose weights are among these, up to one factor, and the pairs of columns still possible."""
    for nominal in dict.fromkeys(weights[possible[0] & (weights != 0)]):
        ratios = np.sort(weights / nominal)
        rows = np.flatnonzero(theirs[:, 0])
        for column in theirs.T[1:]:
            rows = rows[_among(column[rows] / theirs[rows, 0], ratios)]
        for row in rows[::-1]:
            pairs = possible & _close((theirs[row] / theirs[row, 0])[:, None], weights / nominal)
            if pairs[linear_sum_assignment(pairs, maximize=True)].sum() == len(pairs):
                return int(row), pairs
    return None


def _most_telling(ours: Floats, possible: Mask) -> Iterator[int]:
    """The events that best tell apart columns that could still be the same weight."""
    for candidates in np.unique(possible[possible.sum(axis=1) > 1], axis=0):
        columns = ours[:, candidates]
        spread = np.ptp(columns, axis=1) / np.maximum(np.abs(columns).max(axis=1), np.finfo(float).tiny)
        if spread.max() > 4 * _TOLERANCE:
            yield int(spread.argmax())


def _close(one: Floats, other: Floats) -> Mask:
    return np.isclose(one, other, rtol=_TOLERANCE, atol=0.0)


def _among(values: Floats, ascending: Floats) -> Mask:
    above = np.searchsorted(ascending, values).clip(1, len(ascending) - 1)
    return _close(values, ascending[above - 1]) | _close(values, ascending[above])


def _cross_section(own: CrossSection, match: Match) -> CrossSection:
    """The showered file's own value already holds the veto, which must not be applied twice."""
    before = match.origin.cross_section
    if not before.pb:
        return own
    if own.pb is not None:
        return replace(own, matching_efficiency=own.pb / before.pb if before.before_matching else None)
    if not before.before_matching:
        return stated(before.pb, before.error_pb, "the cross section in 'weights_from'", match.nominal)
    if (efficiency := match.efficiency) is None:
        return CrossSection(None, f"{own.rule}, and the value in 'weights_from' is before the matching veto")
    rule = "the cross section in 'weights_from' times the share of its weights that passed the matching veto"
    found = stated(before.pb * efficiency, before.error_pb, rule, match.nominal)
    return replace(found, matching_efficiency=efficiency)
