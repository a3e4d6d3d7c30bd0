"""A method's map from events to bins: one set of edges per fold, each tuned on other events than it bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import awkward as ak
import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.events.ids import uniform
from lhcreach.events.table import Events
from lhcreach.learning.folds import result_fold
from lhcreach.methods.cells import Partition
from lhcreach.methods.optimal import OptimalObservable, SearchObservable
from lhcreach.methods.tables import region_field
from lhcreach.records.arrays import Floats, Ids, Ints, Mask

OUTSIDE = -1


@dataclass(frozen=True)
class Variable:
    expression: str
    edges: Floats
    """(folds, bins): each bin's lower edge. In a fold with fewer bins, some are empty."""
    upper: float = np.inf
    """The last bin's upper edge."""
    learnt: OptimalObservable | SearchObservable | None = None
    """It then gives the values, and ``expression`` only names them."""

    def _values(self, events: Events, folds: Ints) -> Floats:
        return self.learnt.values(events, folds) if self.learnt else evaluate(self.expression, events)

    def margins(self, events: Events) -> Floats:
        """How far each event lies above its fold's first finite edge."""
        folds, finite = result_fold(events.ids), np.isfinite(self.edges)
        first = np.where(finite.any(axis=1), self.edges[np.arange(len(finite)), finite.argmax(axis=1)], 0)
        return np.asarray(self._values(events, folds) - first[folds])

    def index(self, events: Events) -> Ints:
        """`OUTSIDE` beyond the outer edges, and where the event has no value."""
        values = self._values(events, folds := result_fold(events.ids))
        index = np.full(len(values), OUTSIDE)
        for column in self.edges.T:
            index += values >= column.take(folds)
        return np.where(values >= self.upper, OUTSIDE, index)

    def label(self, first: int, last: int) -> str:
        """Of those bins and all between them, with the folds' median edges."""
        edges = [*np.sort(self.edges, axis=0)[len(self.edges) // 2], self.upper]
        low, high = edges[first], edges[last + 1]
        if (low, high) == (-np.inf, np.inf):
            return f"any {self.expression}"
        return (
            f"{low:.4g} ≤ " * bool(low > -np.inf) + self.expression + f" < {high:.4g}" * bool(high < np.inf)
        )


@dataclass(frozen=True)
class Cells:
    """Bins in several coefficients' observables at once."""

    observables: tuple[OptimalObservable, ...]
    partitions: tuple[Partition, ...]
    """One for each fold."""

    @property
    def count(self) -> int:
        return len(self.partitions[0].centres)

    def index(self, events: Events) -> Ints:
        folds = result_fold(events.ids)
        values = np.column_stack([observable.values(events, folds) for observable in self.observables])
        index = np.zeros(len(events), np.int64)
        for fold, partition in enumerate(self.partitions):
            index[folds == fold] = partition.index(values[folds == fold])
        return index


def is_held_out(ids: Ids, share: float) -> Mask:
    return uniform(ids, "held out") < share if share else np.zeros(len(ids), bool)


def aligned(edges: Sequence[Floats]) -> Floats:
    """The folds' edges as one table. A fold with fewer keeps its lowest bin lowest, and its others highest.

    >>> aligned([np.array([0, 1, 2]), np.array([0, 5]), np.array([0])]).tolist()
    [[0.0, 1.0, 2.0], [0.0, 5.0, 5.0], [0.0, inf, inf]]
    """
    width = max(map(len, edges))
    return np.array(
        [np.r_[row[0], np.full(width - len(row), np.r_[row, np.inf][1]), row[1:]] for row in edges]
    )


@dataclass(frozen=True)
class Binning:
    cut: Variable | None = None
    regions: tuple[str, ...] = ()
    histograms: tuple[Variable, ...] = ()
    merged: tuple[int, ...] | None = None
    """The final bin of each cell, the last histogram's index running fastest."""
    cells: Cells | None = None
    """Instead of all of the above."""
    held_out: float = 0.0
    """The share of the events that chose these bins. They lie outside, and the rest stand in for them."""

    @property
    def shape(self) -> tuple[int, ...]:
        if self.cells:
            return (self.cells.count,)
        return (len(self.regions) or 1, *(variable.edges.shape[1] for variable in self.histograms))

    @property
    def size(self) -> int:
        return max(self.merged) + 1 if self.merged else int(np.prod(self.shape))

    def bins(self, events: Events) -> Ints:
        """Each event's bin, or `OUTSIDE`."""
        region = np.full(len(events), OUTSIDE if self.regions else 0)
        for place, name in reversed(list(enumerate(self.regions))):
            region[ak.to_numpy(events.objects[region_field(name)])] = place
        region = self.cells.index(events) if self.cells else region
        cells, inside = region, (region >= 0) & ~is_held_out(events.ids, self.held_out)
        for variable in self.histograms:
            inside &= (index := variable.index(events)) >= 0
            cells = cells * variable.edges.shape[1] + index
        if self.cut:
            inside &= self.cut.index(events) >= 0
        return np.where(inside, np.take(self.merged, cells, mode="clip") if self.merged else cells, OUTSIDE)

    def positions(self, events: Events, bins: Ints) -> Floats:
        """What orders the events in and around a row of bins; NaN where they have no such order."""
        if self.regions or len(self.histograms) > 1 or not (self.histograms or self.cut):
            return np.full(len(events), np.nan)
        if self.cut and not self.histograms:
            return self.cut.margins(events)
        return np.where(bins >= 0, self.histograms[0].margins(events), np.nan)

    @property
    def differs_by_fold(self) -> bool:
        variables = filter(None, (self.cut, *self.histograms))
        return any((variable.edges != variable.edges[0]).any() for variable in variables)

    def _label(self, cells: Ints) -> str:
        """Of cells (cells, axes) that fill a box. Others get a label for each step along their first open axis."""
        first, last = cells.min(axis=0), cells.max(axis=0)
        if first[0] < last[0] or len(cells) < np.prod(last - first + 1):
            steps = cells[:, np.argmax(first < last)]
            return " or ".join(self._label(cells[steps == step]) for step in np.unique(steps))
        cut = [self.cut.label(0, 0)] if self.cut else []
        ranges = map(Variable.label, self.histograms, first[1:], last[1:])
        return ", ".join((*cut, *self.regions[first[0] : first[0] + 1], *ranges)) or "all"

    def labels(self) -> tuple[str, ...]:
        if self.cells:
            return tuple(f"cell {number + 1}" for number in range(self.size))
        bins = np.reshape(self.merged or range(self.size), self.shape)
        return tuple(self._label(np.argwhere(bins == number)) for number in range(self.size))

    def with_cut_moved(self, shift: float) -> "Binning":
        return replace(self, cut=self.cut and replace(self.cut, edges=self.cut.edges + shift))
