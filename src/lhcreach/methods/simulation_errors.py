"""The simulation's own statistics in a bin: by generated event, and for what it may have missed."""

import awkward as ak
import numpy as np

from lhcreach.events.ids import generated_numbers
from lhcreach.methods.binning import Binning
from lhcreach.methods.tables import SLICE, Table
from lhcreach.records.arrays import Floats, Ids, Ints

UPPER_BOUND = 1.84
"""Events that a count of zero allows, at the upper end of its 68% interval."""
NEIGHBOURS = 10


def by_generated_event(weights: Floats, bins: Ints, ids: Ids) -> tuple[Floats, Ints]:
    """The weights (rows, terms) and bins of the rows inside a bin, with an event's copies in one bin added up."""
    rows = np.flatnonzero(bins >= 0)
    if not len(rows) or (generated := generated_numbers(ids[rows]))[-1] == len(rows) - 1:
        return weights[rows], bins[rows]
    keys = generated * (bins.max() + 1) + bins[rows]
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return np.add.reduceat(weights[rows[order]], starts), bins[rows[order[starts]]]


def _nearest_squares(weights: Floats, positions: Floats, bins: Ints, empty: Ints) -> Floats:
    """For each empty bin, the mean squared weight of the events next to it on either side."""
    order = np.lexsort((positions, bins))
    squares, starts = weights[order] ** 2, np.searchsorted(bins[order], empty)
    return np.array([squares[max(start - NEIGHBOURS, 0) : start + NEIGHBOURS].mean() for start in starts])


def occupancy(table: Table, bins: Ints, size: int) -> Ints:
    """(slices, bins): how many events lie there."""
    slices, inside = ak.to_numpy(table.events.objects[SLICE]), bins >= 0
    counts = np.bincount(slices[inside] * size + bins[inside], minlength=len(table.slice_weights) * size)
    return counts.reshape(-1, size)


def unseen_variances(table: Table, binning: Binning, bins: Ints, counts: Ints) -> Floats:
    """(slices, bins) in pb^2: the squared upper bound of a slice whose `occupancy` of a bin is zero, or else zero.

    A missed event would weigh what the slice's nearest ones do; where that is unknown, what its average one does.
    """
    squares = np.square(table.slice_weights)[:, None] * (counts == 0)
    if squares.any():
        slices, positions = ak.to_numpy(table.events.objects[SLICE]), binning.positions(table.events, bins)
        weights = table.share * table.events.weights[:, 0]
        for number, row in enumerate(squares):
            if row.any() and (own := (slices == number) & ~np.isnan(positions)).sum() >= NEIGHBOURS:
                row[row > 0] = _nearest_squares(weights[own], positions[own], bins[own], np.flatnonzero(row))
    return np.asarray(UPPER_BOUND**2 * squares)
