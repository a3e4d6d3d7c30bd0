"""The loops that whole-array operations do slowly. Events lie one after another in flat arrays."""

import numba
import numpy as np

from lhcreach.records.arrays import Floats, Ints, Mask


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def sums(values: Floats, counts: Ints) -> Floats:
    """The sum of each event's values, (events,)."""
    totals = np.zeros(len(counts))
    start = 0
    for event, count in enumerate(counts):
        for item in range(start, start + count):
            totals[event] += values[item]
        start += count
    return totals


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def kept(decisions: Floats, counts: Ints) -> tuple[Ints, Ints, Mask]:
    """The positions of the decisions that are 1; per event, their number and whether a NaN voids them all."""
    positions, survivors = np.empty(len(decisions), np.int64), np.empty_like(counts)
    undecided = np.zeros(len(counts), np.bool_)
    start = filled = 0
    for event, count in enumerate(counts):
        end, void = filled, False
        for item in range(start, start + count):
            positions[end] = item
            end += decisions[item] == 1
            void |= np.isnan(decisions[item])
        survivors[event], undecided[event] = 0 if void else end - filled, void
        filled += survivors[event]
        start += count
    return positions[:filled], survivors, undecided


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def spans(starts: Ints, counts: Ints) -> Ints:
    """For each event in turn, ``count`` consecutive positions from its start on, (items,)."""
    positions = np.empty(counts.sum(), np.int64)
    item = 0
    for event in range(len(counts)):
        for step in range(counts[event]):
            positions[item + step] = starts[event] + step
        item += counts[event]
    return positions


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def rising_order(keys: Floats, counts: Ints) -> Ints:
    """Positions that sort each event's keys, (items,). Ties keep their order, and NaN comes last."""
    order = np.empty(len(keys), np.int64)
    start = 0
    for count in counts:
        for item in range(start, start + count):
            place = item
            while place > start and not np.isnan(keys[item]) and not keys[order[place - 1]] <= keys[item]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = item
        start += count
    return order


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def smallest_delta_r(
    eta: Floats, phi: Floats, counts: Ints, other_eta: Floats, other_phi: Floats, other_counts: Ints
) -> Floats:
    """Each item's distance to the nearest other item of its event, (items,); infinite if there is none."""
    squares = np.full(len(eta), np.inf)
    start = other_start = 0
    for event in range(len(counts)):
        for item in range(start, start + counts[event]):
            for other in range(other_start, other_start + other_counts[event]):
                turn = phi[item] - other_phi[other]
                turn -= 2 * np.pi * np.rint(turn / (2 * np.pi))
                squares[item] = np.minimum(squares[item], (eta[item] - other_eta[other]) ** 2 + turn**2)
        start += counts[event]
        other_start += other_counts[event]
    return np.asarray(np.sqrt(squares))
