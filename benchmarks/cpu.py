"""Processor time, which other work on the machine disturbs less than it does wall time."""

import os
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

Result = TypeVar("Result")


class Timed(NamedTuple, Generic[Result]):
    result: Result
    own_s: float
    children_s: float
    """Of the programs that the work started and waited for."""

    @property
    def total_s(self) -> float:
        return self.own_s + self.children_s


def timed(work: Callable[[], Result]) -> Timed[Result]:
    before, result, after = os.times(), work(), os.times()
    user, system, children_user, children_system, _ = (b - a for a, b in zip(before, after, strict=True))
    return Timed(result, user + system, children_user + children_system)


def marginal_rate(small: tuple[int, float], large: tuple[int, float]) -> float:
    """Events per second from two runs, as (events, seconds). What both spend on starting up cancels."""
    events, seconds = large[0] - small[0], large[1] - small[1]
    if events <= 0 or seconds <= 0:
        raise ValueError(f"The runs {small} and {large}, as (events, seconds), are too alike to give a rate.")
    return events / seconds
