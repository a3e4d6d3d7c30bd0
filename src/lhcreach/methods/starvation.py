"""No simulated events is not no background: a bin without enough of them is widened until it has them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lhcreach.errors import UserError
from lhcreach.methods.binning import Binning
from lhcreach.methods.simulation_errors import by_generated_event, occupancy, unseen_variances
from lhcreach.methods.summing import Sums
from lhcreach.methods.tables import Table
from lhcreach.records.arrays import Floats


def cell_sums(backgrounds: Sequence[Table], binning: Binning, whole: Mapping[str, Sums] = {}) -> Floats:
    """(2 + slices, bins): the sums of weights and of their squares, then what each slice may have missed.

    For a table that holds a share of its sample these are estimates, unless ``whole`` has the sample's own.
    """
    moments, unseen = np.zeros((2, binning.size)), []
    for table in backgrounds:
        bins, known = binning.bins(table.events), whole.get(table.name)
        counts = known.occupancy if known else occupancy(table, bins, binning.size)
        unseen.append(unseen_variances(table, binning, bins, counts))
        if known:
            moments += [known.nominal[0, 1:], known.covariance[:, 0, 0]]
            continue
        weights, bins = by_generated_event(table.events.weights_at({})[:, None], bins, table.events.ids)
        moments += [
            np.bincount(bins, w, binning.size) for w in (weights[:, 0], table.share * weights[:, 0] ** 2)
        ]
    return np.vstack([moments, *unseen])


def _effective_events(sums: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    """(groups,). A slice with an event anywhere in a group of bins has missed nothing there."""
    totals = np.column_stack([sums[:2, group].sum(axis=1) for group in groups])
    unseen = [sums[2:, group].max(axis=1) @ sums[2:, group].all(axis=1) for group in groups]
    return np.where(totals[0] > 0, totals[0] ** 2 / np.maximum(totals[1] + unseen, 1e-300), 0.0)


def with_enough_above_cut(binning: Binning, backgrounds: Sequence[Table], fewest: float) -> Binning:
    """The cut is lowered, in all folds alike, just as far as it must be."""

    def effective(candidate: Binning) -> float:
        whole = replace(candidate, merged=(0,) * candidate.size)
        return float(_effective_events(cell_sums(backgrounds, whole), [[0]])[0])

    if effective(binning) >= fewest:
        return binning
    if cut := binning.cut:
        margins = np.concatenate([cut.margins(table.events) for table in backgrounds])
        below = np.sort(margins[margins < 0])[::-1]
        for rank in np.unique(np.geomspace(1, len(below), 50).astype(int)) if len(below) else ():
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


def _joined(sums: Floats, fewest: float) -> list[list[int]]:
    """The poorest bin joins a starved neighbour, or else the one that it harms least, until none is starved."""
    groups = [[cell] for cell in range(sums.shape[1])]
    while len(groups) > 1 and (effective := _effective_events(sums, groups)).min() < fewest:
        poorest = int(effective.argmin())
        neighbours = [n for n in (poorest - 1, poorest + 1) if 0 <= n < len(groups)]
        together = _effective_events(sums, [groups[poorest] + groups[n] for n in neighbours])
        first = min(poorest, max(zip(effective[neighbours] < fewest, together, neighbours, strict=True))[-1])
        groups[first : first + 2] = [groups[first] + groups[first + 1]]
    return groups


def is_starved(sums: Floats, fewest: float) -> bool:
    """Whether all bins together are, by their `cell_sums`."""
    return bool(_effective_events(sums, [range(sums.shape[1])])[0] < fewest)


def merged_further(binning: Binning, sums: Floats, fewest: float) -> Binning:
    """By its `cell_sums`. Neighbours follow each other on a path that winds through the cells."""
    cells = np.arange(math.prod(binning.shape)).reshape(-1, binning.shape[-1])
    cells[1::2] = cells[1::2, ::-1]
    merged = binning.merged or range(cells.size)
    row = list(dict.fromkeys(merged[cell] for cell in cells.ravel()))
    group_of = {row[place]: n for n, group in enumerate(_joined(sums[:, row], fewest)) for place in group}
    numbers = {group: n for n, group in enumerate(dict.fromkeys(group_of[old] for old in merged))}
    return replace(binning, merged=tuple(numbers[group_of[old]] for old in merged))


def without_starved_bins(binning: Binning, backgrounds: Sequence[Table], fewest: float) -> Binning:
    """Copies of one event count once in a merged bin, so the sums are taken again until no more bins merge."""
    binning, before = with_enough_above_cut(binning, backgrounds, fewest), math.inf
    while 1 < binning.size < before:
        binning, before = merged_further(binning, cell_sums(backgrounds, binning), fewest), binning.size
    return binning
