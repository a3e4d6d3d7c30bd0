"""Results in words, the same in the terminal and in tables."""

import math
from collections.abc import Iterable, Sequence

from lhcreach.records.limits import Interval, Limit, SearchResult


def heading(result: Limit | SearchResult) -> str:
    """What a group of results has in common."""
    luminosity = [] if result.luminosity_fb is None else [f"{result.luminosity_fb:g}/fb"]
    data = [result.data] if isinstance(result, Limit) else []
    return ", ".join(
        [result.method, f"{result.scenario} scenario", *luminosity, *data, f"{100 * result.cl:g}% CL"]
    )


def number_text(value: float | None) -> str:
    """Three digits; None is an edge that does not exist."""
    return "unbounded" if value is None else f"{value:.3g}"


def percent_text(fraction: float) -> str:
    """A relative error.

    >>> percent_text(0.0312), percent_text(1.5)
    ('3.1%', '150%')
    """
    return f"{float(f'{100 * fraction:.2g}'):g}%"


def interval_text(intervals: Sequence[Interval]) -> str:
    """Intervals with three digits, or as many as tell the edges apart.

    >>> interval_text([(None, -100.21), (-100.18, -100.12), (0.0, 1.2345)])
    '(-inf, -100.21] U [-100.18, -100.12] U [0, 1.2345]'
    >>> interval_text([(None, None)])
    'unbounded'
    """
    if list(intervals) == [(None, None)]:
        return "unbounded"
    ratios = [
        max(abs(low), abs(high)) / (high - low) for low, high in intervals if low and high and low < high
    ]
    digits = max(3, 2 + math.floor(math.log10(max(ratios, default=1))))
    lows = ("(-inf" if low is None else f"[{low:.{digits}g}" for low, _ in intervals)
    highs = ("inf)" if high is None else f"{high:.{digits}g}]" for _, high in intervals)
    return " U ".join(f"{low}, {high}" for low, high in zip(lows, highs, strict=True))


def note_marks(notes: Iterable[str]) -> dict[str, str]:
    """The mark by which a table refers to each note.

    >>> note_marks(["flat", "", "noise", "flat"])
    {'flat': '(1)', 'noise': '(2)'}
    """
    return {note: f"({number})" for number, note in enumerate(dict.fromkeys(filter(None, notes)), 1)}
