"""No simulated events is not no background: a bin without enough of them is widened until it has them."""

from collections.abc import Sequence
from dataclasses import replace

import awkward as ak
import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.errors import UserError
from lhcreach.learning.folds import result_fold
from lhcreach.methods.binning import Binning
from lhcreach.methods.tables import SLICE, Table
from lhcreach.records.arrays import Floats, Ints

UPPER_BOUND = 1.84
"""Events that a count of zero allows, at the upper end of its 68% interval."""


def slice_counts(table: Table, bins: Ints, size: int) -> Ints:
    """Simulated events, (slices, bins)."""
    slices, inside = ak.to_numpy(table.events.objects[SLICE]), bins >= 0
    cells = np.bincount(slices[inside] * size + bins[inside], minlength=len(table.slice_weights) * size)
    return cells.reshape(-1, size)


def unseen_variance(slice_weights: Sequence[float], counts: Ints) -> Floats:
    """(bins,) in pb^2: the squared upper bound of each slice that has no event in the bin."""
    return np.asarray((UPPER_BOUND * np.array(slice_weights)) ** 2 @ (counts == 0))


def _cell_sums(backgrounds: Sequence[Table], binning: Binning) -> Floats:
    """(2 + slices, bins): the sums of weights and of their squares, then each slice's events."""
    moments, counts = np.zeros((2, binning.size)), []
    for table in backgrounds:
        bins, weights = binning.bins(table.events), table.events.weights_at({})
        moments += [np.bincount(bins + 1, weights**power, binning.size + 1)[1:] for power in (1, 2)]
        counts.append(slice_counts(table, bins, binning.size))
    return np.vstack([moments, *counts])


def _effective_events(sums: Floats, backgrounds: Sequence[Table]) -> Floats:
    slice_weights = [weight for table in backgrounds for weight in table.slice_weights]
    variance = sums[1] + unseen_variance(slice_weights, sums[2:].astype(int))
    return np.where(sums[0] > 0, sums[0] ** 2 / np.maximum(variance, 1e-300), 0.0)


def _with_enough_above_cut(binning: Binning, backgrounds: Sequence[Table], fewest: float) -> Binning:
    """The cut is lowered, in all folds alike, just as far as it must be."""

    def effective(candidate: Binning) -> float:
        return float(
            _effective_events(_cell_sums(backgrounds, candidate).sum(axis=1, keepdims=True), backgrounds)[0]
        )

    if effective(binning) >= fewest:
        return binning
    if cut := binning.cut:
        events = [table.events for table in backgrounds]
        margins = np.concatenate(
            [evaluate(cut.expression, e) - cut.edges[result_fold(e.ids), 0] for e in events]
        )
        below = np.sort(margins[margins < 0])[::-1]
        for rank in np.unique(np.geomspace(1, len(below), 80).astype(int)) if len(below) else ():
            if effective(lowered := binning.with_cut_moved(below[rank - 1] * (1 + 1e-9))) >= fewest:
                return lowered
    widest = binning.with_cut_moved(-np.inf)
    raise UserError(
        f"All bins together hold {effective(widest):.1f} effective simulated background events, and one bin needs "
        f"{fewest:g}. {_remedy(widest, backgrounds)}"
    )


def _remedy(binning: Binning, backgrounds: Sequence[Table]) -> str:
    for table in backgrounds:
        if empty := [step.name for step in table.cutflow.steps if not step.count]:
            return (
                f"No event of '{table.name}' passes the cut '{empty[0]}'. Loosen it, or simulate more events."
            )
    if not any((binning.bins(table.events) >= 0).any() for table in backgrounds):
        return "No selected event falls into a bin. Check the method's variables, edges and regions."
    return (
        "Simulate more events, above all of a slice that the selection leaves empty, or loosen the selection."
    )


def without_starved_bins(binning: Binning, backgrounds: Sequence[Table], fewest: float) -> Binning:
    """The poorest bin joins its poorer neighbour, until every bin has ``fewest`` effective events."""
    binning = _with_enough_above_cut(binning, backgrounds, fewest)
    sums = _cell_sums(backgrounds, binning)
    cells = np.arange(binning.size).reshape(-1, binning.shape[-1])
    cells[1::2] = cells[1::2, ::-1]
    groups = [[int(cell)] for cell in cells.ravel()]
    while True:
        effective = _effective_events(
            np.column_stack([sums[:, group].sum(axis=1) for group in groups]), backgrounds
        )
        if effective[poorest := int(effective.argmin())] >= fewest:
            break
        neighbours = [n for n in (poorest - 1, poorest + 1) if 0 <= n < len(groups)]
        first = min(poorest, min(neighbours, key=lambda n: effective[n]))
        groups[first : first + 2] = [groups[first] + groups[first + 1]]
    place = {cell: number for number, group in enumerate(sorted(groups, key=min)) for cell in group}
    return replace(binning, merged=tuple(place[cell] for cell in range(binning.size)))
