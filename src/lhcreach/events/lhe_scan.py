"""Compiled loops that turn the text of Les Houches events into numbers."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from lhcreach.records.arrays import Floats, Ints

Text = NDArray[np.uint8]

EVENT_COLUMNS = 6
PARTICLE_COLUMNS = 13
_POWERS = np.array([float(f"1e{power}") for power in range(309)])
_NEWLINE, _SPACE, _HASH, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _LESS, _GREATER = b"\n #+-.09<>"
_D, _E, _QUOTE, _DOUBLE_QUOTE, _BANG = b"de'\"!"
_WGT, _WEIGHTS, _TRIALS, _ID, _END_OF_COMMENT = (
    np.frombuffer(word, np.uint8) for word in (b"<wgt", b"<weights", b"trials", b"id", b"-->")
)


class Scan(NamedTuple):
    """The numbers of one batch of events."""

    failed: int
    """The first event whose lines cannot be read, or -1."""
    events: Floats
    """(events, 6): NUP, IDPRUP, XWGTUP, SCALUP, AQEDUP, AQCDUP."""
    trials: Floats
    """(events,), NaN where the event does not state them."""
    particles: Floats
    """(particles, 13), as in the file."""
    values: Floats
    """(further weights,), NaN where one is not a number."""
    labels: Ints
    """(further weights, 3): the event, and the start and stop of the id in the text.

    A weight of a ``<weights>`` block has no id: its start is -1, and its stop is its place in the block.
    """


@njit(cache=True)  # type: ignore[untyped-decorator]
def _digits(text: Text, at: int, stop: int) -> tuple[float, int, int, int]:
    """Digits with an optional point: as an integer, its power of ten, how many there were, and their end."""
    whole, power, count, fraction = 0, 0, 0, 0
    while at < stop:
        if _ZERO <= text[at] <= _NINE:
            count += 1
            if whole < 10**17:
                whole, power = whole * 10 + int(text[at]) - _ZERO, power - fraction
            else:
                power += 1 - fraction
        elif text[at] == _POINT and not fraction:
            fraction = 1
        else:
            break
        at += 1
    while whole > 2**53 and whole % 10 == 0:
        whole, power = whole // 10, power + 1
    return float(whole), power, count, at


@njit(cache=True)  # type: ignore[untyped-decorator]
def _sign(text: Text, at: int) -> tuple[int, int]:
    if text[at] == _MINUS:
        return -1, at + 1
    return 1, at + 1 if text[at] == _PLUS else at


@njit(cache=True)  # type: ignore[untyped-decorator]
def _number(text: Text, at: int, stop: int) -> tuple[float, int]:
    """The number that starts here, or NaN, and its end. Fortran may write D, or no letter, for E."""
    sign, at = _sign(text, at)
    value, power, count, at = _digits(text, at, stop)
    lettered = text[at] | 32 == _E or text[at] | 32 == _D
    if lettered or text[at] == _MINUS or text[at] == _PLUS:
        direction, at = _sign(text, at + 1 if lettered else at)
        exponent, shift, places, at = _digits(text, at, stop)
        power += direction * int(min(exponent, 999.0) * 10.0**shift)
        count = min(count, places)
    if count == 0 or power > 290 or not (text[at] <= _SPACE or text[at] == _LESS or _is_quote(text, at)):
        return np.nan, at
    return sign * (value * _POWERS[power] if power >= 0 else value / _POWERS[min(-power, 308)]), at


@njit(cache=True)  # type: ignore[untyped-decorator]
def _is_quote(text: Text, at: int) -> bool:
    return bool(text[at] == _QUOTE or text[at] == _DOUBLE_QUOTE)


@njit(cache=True)  # type: ignore[untyped-decorator]
def _next(text: Text, at: int, stop: int, byte: int) -> int:
    while at < stop and text[at] != byte:
        at += 1
    return at


@njit(cache=True)  # type: ignore[untyped-decorator]
def _starts(text: Text, at: int, stop: int, word: Text) -> bool:
    matched = 0
    while matched < len(word) and at + matched < stop and text[at + matched] == word[matched]:
        matched += 1
    return matched == len(word)


@njit(cache=True)  # type: ignore[untyped-decorator]
def _find(text: Text, at: int, stop: int, word: Text) -> int:
    while at < stop and not _starts(text, at, stop, word):
        at += 1
    return at


@njit(cache=True)  # type: ignore[untyped-decorator]
def _content(text: Text, at: int, stop: int) -> int:
    """The next place that is neither blank nor a comment."""
    while at < stop:
        if text[at] <= _SPACE:
            at += 1
        elif text[at] == _HASH:
            at = _next(text, at, stop, _NEWLINE)
        elif text[at] == _LESS and text[at + 1] == _BANG:
            at = _find(text, at, stop, _END_OF_COMMENT) + len(_END_OF_COMMENT)
        else:
            break
    return min(at, stop)


@njit(cache=True)  # type: ignore[untyped-decorator]
def _line(text: Text, at: int, stop: int, table: Floats, row: int) -> int:
    """Fill a row from the next line of numbers. Returns where the line ends, or -1."""
    at = _content(text, at, stop)
    for column in range(table.shape[1]):
        while text[at] <= _SPACE and text[at] != _NEWLINE:
            at += 1
        value, at = _number(text, at, stop)
        if np.isnan(value):
            return -1
        table[row, column] = value
    return int(_next(text, at, stop, _NEWLINE))


@njit(cache=True)  # type: ignore[untyped-decorator]
def _attribute(text: Text, at: int, stop: int, name: Text) -> tuple[int, int]:
    """The span of an attribute's value within a tag, which is empty where there is none."""
    start = _find(text, at, stop, name)
    while start < stop and not _is_quote(text, start):
        start += 1
    if start == stop:
        return stop, stop
    return start + 1, _next(text, start + 1, stop, int(text[start]))


@njit(cache=True)  # type: ignore[untyped-decorator]
def _weights(text: Text, at: int, stop: int, event: int, values: Floats, labels: Ints, used: int) -> int:
    """Append the further weights of one event. Returns how many there are now."""
    while at < stop:
        at = _content(text, _next(text, at, stop, _LESS), stop)
        named, listed = _starts(text, at, stop, _WGT), _starts(text, at, stop, _WEIGHTS)
        if not (named or listed):
            at += 1
            continue
        end = _next(text, at, stop, _GREATER)
        first, last = -1, 0
        if named:
            first, last = _attribute(text, at, end, _ID)
        at = _content(text, end + 1, stop)
        while at < stop and text[at] != _LESS:
            value, at = _number(text, at, stop)
            values[used], labels[used, 0], labels[used, 1], labels[used, 2] = value, event, first, last
            used, last = used + 1, last + 1
            if named or np.isnan(value):
                break
            at = _content(text, at, stop)
    return used


@njit(cache=True)  # type: ignore[untyped-decorator]
def _scan(
    text: Text, spans: Ints, events: Floats, trials: Floats, particles: Floats, values: Floats, labels: Ints
) -> tuple[int, int, int]:
    """Fill the arrays. Returns the event that failed or -1, and the numbers of particles and of weights."""
    rows, used = 0, 0
    for event in range(len(spans)):
        stop = spans[event, 1] - len("</event>")
        end = _next(text, spans[event, 0], stop, _GREATER)
        first, last = _attribute(text, spans[event, 0], end, _TRIALS)
        trials[event] = _number(text, _content(text, first, last), last)[0]
        at = _line(text, min(end + 1, stop), stop, events, event)
        if at < 0 or not 0 <= events[event, 0] < len(particles) - rows:
            return event, 0, 0
        for _ in range(int(events[event, 0])):
            at, rows = _line(text, at, stop, particles, rows), rows + 1
            if at < 0:
                return event, 0, 0
        if _line(text, at, stop, particles, rows) >= 0:
            return event, 0, 0
        used = _weights(text, at, stop, event, values, labels, used)
    return -1, rows, used


def scan_events(text: bytes, spans: list[tuple[int, int]]) -> Scan:
    """The numbers of the events at these spans of the text."""
    events, trials = np.empty((len(spans), EVENT_COLUMNS)), np.empty(len(spans))
    # A number takes two bytes or more. Pages that stay untouched cost no memory.
    most = len(text) // 2
    particles = np.empty((most // PARTICLE_COLUMNS + 2, PARTICLE_COLUMNS))
    values, labels = np.empty(most), np.empty((most, 3), np.int64)
    failed, rows, used = _scan(
        np.frombuffer(text, np.uint8), np.array(spans, np.int64), events, trials, particles, values, labels
    )
    return Scan(failed, events, trials, particles[:rows].copy(), values[:used], labels[:used])
