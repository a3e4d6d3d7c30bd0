"""Tunes a method's thresholds and edges, each fold's on its own tuning events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.statistics import PER_COEFFICIENT, Axis, Histogram, Method, Scenario, Threshold
from lhcreach.config.study import Study
from lhcreach.learning.folds import FOLDS, tuning_fold
from lhcreach.methods.binning import Binning, Variable, aligned
from lhcreach.methods.summing import normalisation_of, two_sided
from lhcreach.methods.tables import FB_PER_PB, Table, sm_shift, term_weights
from lhcreach.methods.tuning import Goal, best_edges, best_threshold
from lhcreach.records.arrays import Floats, Ints, Mask
from lhcreach.records.terms import CONSTANT

MINOR = 0.01
"""Samples with less than this share of the background have no nuisances in the tuning."""


def expression_for(axis: Axis, coefficient: str) -> str | None:
    if isinstance(axis.on, str):
        return axis.on.replace(PER_COEFFICIENT, coefficient)
    return next((text for text, names in axis.on.items() if coefficient in names), None)


def _relative_shifts(table: Table, scenario: Scenario) -> Iterator[Floats]:
    """(events,) for the sample's normalisation, and for the shape of each two-sided weight variation."""
    events, sm = table.tuning, table.tuning.weights_at({})
    yield np.full(len(events), normalisation_of(table, scenario))
    for name in two_sided(events.variations) if scenario.scale_and_pdf else ():
        shift = sm_shift(events, name)
        yield shift - shift @ sm / sm.sum()


@dataclass(frozen=True)
class Tuner:
    study: Study
    scenario: Scenario
    tables: Sequence[Table]
    targets: tuple[str, ...]

    def values(self, expression: str) -> Floats:
        return np.concatenate([evaluate(expression, table.tuning) for table in self.tables])

    @cached_property
    def folds(self) -> Ints:
        return np.concatenate([tuning_fold(table.tuning.ids) for table in self.tables])

    @cached_property
    def _counts(self) -> Floats:
        """(events, 1 + 2 targets): the SM's, linear and squared terms, scaled up from one fold to all."""
        terms = [CONSTANT, *self.targets, *(f"{name}*{name}" for name in self.targets)]
        weights = np.vstack([term_weights(table.tuning, terms) for table in self.tables])
        return np.asarray(FOLDS * self.study.luminosity_fb[0] * FB_PER_PB * weights)

    @cached_property
    def _shifts(self) -> Floats:
        """(events, nuisances), relative."""
        ends, sm = np.cumsum([0, *(len(table.tuning) for table in self.tables)]), self._counts[:, 0]
        parts = [
            (start, shift)
            for table, start, stop in zip(self.tables, ends, ends[1:], strict=False)
            if abs(sm[start:stop].sum()) > MINOR * abs(sm.sum())
            for shift in _relative_shifts(table, self.scenario)
            if shift.any()
        ]
        shifts = np.zeros((len(sm), len(parts)))
        for column, (start, shift) in enumerate(parts):
            shifts[start : start + len(shift), column] = shift
        return shifts

    def goal(self, rows: Mask) -> Goal:
        """For some of one fold's tuning events."""
        counts = self._counts[rows]
        linear, quadratic = np.split(counts[:, 1:], 2, axis=1)
        return Goal(
            background=counts[:, 0],
            linear=linear,
            quadratic=quadratic * (self.study.order == "quadratic"),
            shifts=self._shifts[rows] * counts[:, :1],
            uncorrelated=self.scenario.uncorrelated,
            simulation_share=np.concatenate([np.full(len(t.tuning), t.share / FOLDS) for t in self.tables])[
                rows
            ],
            simulation_statistics=self.scenario.simulation_statistics,
            fewest_effective_events=self.scenario.fewest_effective_events,
            is_signal=self.study.search is not None,
        )

    def variable(self, expression: str, bins: int | None, inside: Mask | bool = True) -> Variable:
        """With tuned edges or, without ``bins``, a threshold; from the events ``inside``, (folds, events)."""
        values, chosen = self.values(expression), inside & (self.folds == np.arange(FOLDS)[:, None])
        return Variable(expression, aligned([tuned(values[rows], self.goal(rows), bins) for rows in chosen]))

    def stated(self, cut: Threshold) -> float | None:
        return cut.above if self.scenario.thresholds == "stated" else None

    def _along(
        self, axis: Axis, stated: Sequence[float] | None, bins: int | None, inside: Mask | bool
    ) -> Variable:
        expression = expression_for(axis, self.targets[0]) or ""
        if stated is None:
            return self.variable(expression, bins, inside)
        return Variable(expression, np.tile(np.array(stated, float), (FOLDS, 1)))

    def binning(self, method: Method) -> Binning:
        inside: Mask | bool = True
        cut = None
        if method.cut:
            stated = self.stated(method.cut)
            cut = self._along(method.cut, None if stated is None else [stated], None, inside)
            inside = self.values(cut.expression) >= cut.edges if method.histograms else inside
        histograms: list[Variable] = []
        for axis in method.histograms:
            histograms.append(self._along(axis, axis.edges, self._bins(axis, method, histograms), inside))
        return Binning(cut, method.regions, tuple(histograms))

    def _bins(self, axis: Histogram, method: Method, earlier: Sequence[Variable]) -> int:
        most = self.scenario.most_joint_bins if earlier else self.scenario.most_bins
        taken = (len(method.regions) or 1) * (earlier[0].edges.shape[1] if earlier else 1)
        return max(1, min(axis.bins, most // taken))


def tuned(values: Floats, goal: Goal, bins: int | None) -> Floats:
    return best_edges(values, goal, bins) if bins else np.array([best_threshold(values, goal)])
