"""From a method and a scenario to yields: the one path that every method takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.statistics import PER_COEFFICIENT, Axis, Histogram, Method, Scenario, Threshold, Validity
from lhcreach.config.study import Study
from lhcreach.events.table import Events
from lhcreach.inference import rebase
from lhcreach.learning.folds import FOLDS, tuning_fold
from lhcreach.methods.binning import Binning, Variable, aligned
from lhcreach.methods.candidates import Candidate, candidates
from lhcreach.methods.choosing import most_sensitive
from lhcreach.methods.published import with_measured_errors
from lhcreach.methods.starvation import without_starved_bins
from lhcreach.methods.summing import normalisation_of, sum_process
from lhcreach.methods.tables import FB_PER_PB, Table, term_weights
from lhcreach.methods.templates import fitted_yields
from lhcreach.methods.tuning import Goal, best_edges, best_threshold
from lhcreach.records.arrays import Floats, Mask
from lhcreach.records.points import Point
from lhcreach.records.terms import CONSTANT, factors
from lhcreach.records.yields import Channel, Yields


@dataclass(frozen=True)
class Fit:
    """One method in one scenario, for the coefficients that share its bins or for one point of a search."""

    targets: tuple[str, ...]
    point: Point
    binning: Binning
    binned: Yields
    """Expected events per bin."""
    templates: Mapping[str, Sequence[str]]
    free: tuple[str, ...]
    """The coefficients that may vary, where not all of them do."""

    @property
    def method(self) -> str:
        return self.binned.method

    @property
    def scenario(self) -> str:
        return self.binned.scenario

    def yields(self, truth: Mapping[str, float] | None = None) -> Yields:
        """What the likelihood takes, for data at ``truth``: the bins, or the yields of a template fit to them."""
        yields = self.binned
        if self.templates:
            yields = replace(
                yields, channels=(fitted_yields(yields.channels[0], self.templates, truth or {}),)
            )
        return rebase(yields, {name: {name: 1.0} for name in self.free}) if self.free else yields


def valid(events: Events, validity: Validity | None) -> Events:
    """An event that lacks an object of some mass passes that limit."""
    if validity is None:
        return events
    return events.take(
        ~np.any([evaluate(text, events) >= validity.below_gev for text in validity.on], axis=0)
    )


def in_scenario(tables: Sequence[Table], scenario: Scenario) -> list[Table]:
    kept = (table.at_widths(scenario.fixed_widths) for table in tables if table.name not in scenario.without)
    return [table.mapped(lambda events: valid(events, scenario.validity)) for table in kept]


def expression_for(axis: Axis, coefficient: str) -> str | None:
    if isinstance(axis.on, str):
        return axis.on.replace(PER_COEFFICIENT, coefficient)
    return next((text for text, names in axis.on.items() if coefficient in names), None)


def target_groups(method: Method, study: Study) -> list[tuple[str, ...]]:
    """Coefficients with the same expressions share their bins, unless each chooses among published ones."""
    groups: dict[tuple[str | None, ...], list[str]] = {}
    for name in method.coefficients or study.parameters:
        own = name if method.published else ""
        groups.setdefault((own, *(expression_for(axis, name) for axis in method.axes)), []).append(name)
    return [tuple(names) for expressions, names in groups.items() if None not in expressions]


@dataclass(frozen=True)
class _Tuner:
    study: Study
    scenario: Scenario
    tables: Sequence[Table]
    targets: tuple[str, ...]

    def values(self, expression: str) -> Floats:
        return np.concatenate([evaluate(expression, table.tuning) for table in self.tables])

    def goals(self, inside: Mask) -> Iterator[tuple[Mask, Goal]]:
        """Each fold's tuning events among those ``inside`` (folds, events), scaled up to the whole sample."""
        per_pb = self.study.luminosity_fb[0] * FB_PER_PB
        terms = [CONSTANT, *self.targets, *(f"{name}*{name}" for name in self.targets)]
        columns = FOLDS * per_pb * np.vstack([term_weights(table.tuning, terms) for table in self.tables])
        linear, quadratic = np.split(columns[:, 1:], 2, axis=1)
        totals = np.array([table.tuning.weights_at({}).sum() for table in self.tables])
        sizes = np.array([normalisation_of(table, self.scenario) for table in self.tables])
        folds = np.concatenate([tuning_fold(table.tuning.ids) for table in self.tables])
        for fold in range(FOLDS):
            rows = inside[fold] & (folds == fold)
            yield rows, Goal(
                background=columns[rows, 0],
                linear=linear[rows],
                quadratic=quadratic[rows] * (self.study.order == "quadratic"),
                normalisation=float(np.linalg.norm(totals * sizes) / (abs(totals.sum()) or 1)),
                uncorrelated=self.scenario.uncorrelated,
                simulation_share=1 / FOLDS,
                simulation_statistics=self.scenario.simulation_statistics,
                fewest_effective_events=self.scenario.fewest_effective_events,
            )  # fmt: skip

    def variable(
        self, axis: Axis, stated: Sequence[float] | None, bins: int | None, inside: Mask
    ) -> Variable:
        """With the stated edges, or else a tuned threshold (no ``bins``) or tuned edges."""
        expression = expression_for(axis, self.targets[0]) or ""
        if stated is not None:
            return Variable(expression, np.tile(np.array(stated, float), (FOLDS, 1)))
        values = self.values(expression)
        edges = [
            best_edges(values[rows], goal, bins) if bins else np.array([best_threshold(values[rows], goal)])
            for rows, goal in self.goals(inside)
        ]
        return Variable(expression, aligned(edges))

    def _stated(self, cut: Threshold) -> float | None:
        return cut.above if self.scenario.thresholds == "stated" else None

    def choice(self, method: Method) -> Candidate:
        if method.published is None:
            return Candidate(self.study.name, self.binning(method))
        offered, name = candidates(method.published, self.scenario, self.tables), self.targets[0]
        cut = (expression_for(method.cut, name) or "", self._stated(method.cut)) if method.cut else None
        return most_sensitive(offered, cut, name, self.study, self.scenario, self.tables)

    def binning(self, method: Method) -> Binning:
        inside, cut = np.ones((FOLDS, sum(len(table.tuning) for table in self.tables)), bool), None
        if method.cut:
            stated = self._stated(method.cut)
            cut = self.variable(method.cut, None if stated is None else [stated], None, inside)
            inside = self.values(cut.expression) >= cut.edges
        histograms: list[Variable] = []
        for axis in method.histograms:
            histograms.append(self.variable(axis, axis.edges, self._bins(axis, method, histograms), inside))
        return Binning(cut, method.regions, tuple(histograms))

    def _bins(self, axis: Histogram, method: Method, earlier: Sequence[Variable]) -> int:
        most = self.scenario.most_joint_bins if earlier else self.scenario.most_bins
        taken = (len(method.regions) or 1) * (earlier[0].edges.shape[1] if earlier else 1)
        return max(1, min(axis.bins, most // taken))


def fit_method(
    study: Study,
    names: tuple[str, str],
    method: Method,
    scenario: Scenario,
    tables: Sequence[Table],
    targets: tuple[str, ...],
) -> Fit:
    """``names`` are the method's and the scenario's. The tables are those `in_scenario`, at one grid point."""
    chosen = _Tuner(study, scenario, tables, targets).choice(method)
    binning = without_starved_bins(
        chosen.binning, [table for table in tables if not table.point], scenario.fewest_effective_events
    )
    luminosity_fb, gaussian = study.luminosity_fb[0], scenario.likelihood == "chi-square"
    channel = Channel(
        name=chosen.name,
        processes=tuple(
            sum_process(table, binning, scenario, luminosity_fb / (1 - binning.held_out)) for table in tables
        ),
        likelihood="gaussian" if gaussian else "poisson",
        bins=binning.labels(),
        uncorrelated=scenario.uncorrelated,
        simulation_statistics=scenario.simulation_statistics,
    )
    if chosen.systematics is not None:
        channel = with_measured_errors(channel, chosen, binning, tables, study.parameters)
    yields = Yields(
        study.parameters, (channel,), study.parameters[0] if study.search else None, *names, luminosity_fb
    )
    templates = {
        name: terms
        for name, terms in method.templates.items()
        if gaussian and any(factor in targets for term in terms for factor in factors(term))
    }
    templates = templates if len(templates) < binning.size else {}
    point = next((table.point for table in tables if table.point), {})
    return Fit(targets, point, binning, yields, templates, method.coefficients)
