"""From a method and a scenario to yields: the one path that every method takes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from operator import itemgetter

from lhcreach.config.statistics import Method, Scenario
from lhcreach.config.study import Study
from lhcreach.inference import rebase
from lhcreach.methods.binning import Binning
from lhcreach.methods.candidates import Candidate, candidates
from lhcreach.methods.choosing import most_sensitive
from lhcreach.methods.learned import learned_binning
from lhcreach.methods.published import with_measured_errors
from lhcreach.methods.starvation import without_starved_bins
from lhcreach.methods.summing import Sums, object_shifts, sum_process
from lhcreach.methods.tables import Table, valid
from lhcreach.methods.templates import fitted_yields
from lhcreach.methods.tuner import Tuner, expression_for
from lhcreach.records.limits import Kind
from lhcreach.records.points import Point
from lhcreach.records.terms import factors
from lhcreach.records.yields import Channel, Process, Yields


@dataclass(frozen=True)
class Fit:
    """One method in one scenario, for the coefficients that share its bins or for one point of a search."""

    targets: tuple[str, ...]
    point: Point
    chosen: Candidate
    """Before starved bins were merged."""
    binning: Binning
    binned: Yields
    """Expected events per bin."""
    templates: Mapping[str, Sequence[str]]
    free: tuple[str, ...]
    """The coefficients that may vary, where not all of them do."""
    kinds: tuple[Kind, ...] = ("individual", "profiled")
    """The limits that these bins are for."""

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


def in_scenario(tables: Sequence[Table], scenario: Scenario) -> list[Table]:
    kept = (table.at_widths(scenario.fixed_widths) for table in tables if table.name not in scenario.without)
    kept = (table if object_shifts(scenario) else table.nominal() for table in kept)
    return [table.mapped(lambda events: valid(events, scenario.validity)) for table in kept]


def at_point(tables: Sequence[Table], study: Study, point: Point) -> Sequence[Table]:
    """In a search, the backgrounds and one signal, with the scores for its grid point."""
    if study.search is None:
        return tables
    place = study.search.points().index(point)
    return [table.at_point(place) for table in tables if not table.point or table.point == point]


def settings(
    study: Study, tables: Sequence[Table], wanted: Iterable[tuple[str, Point]]
) -> Iterator[Sequence[Table]]:
    """The tables for each scenario and grid point, with only what the methods use."""
    is_used = cache(lambda field: any(method.uses(field) for method in study.methods.values()))
    for name, places in groupby(wanted, itemgetter(0)):
        kept = [table.with_only(is_used) for table in in_scenario(tables, study.scenarios[name])]
        for point, repeats in groupby(point for _, point in places):
            yield from [at_point(kept, study, point)] * len(list(repeats))


def _has_joint_bins(method: Method, study: Study, scenario: Scenario) -> bool:
    is_ratios = method.learned is not None and study.networks[method.learned].kind == "ratios"
    return is_ratios and scenario.learned == "bins" and len(method.coefficients or study.parameters) > 1


def target_groups(method: Method, study: Study, scenario: Scenario) -> list[tuple[str, ...]]:
    """Coefficients with the same expressions share their bins, unless each chooses its own.

    Learnt ratios give each coefficient its bins, and then all of them joint ones.
    """
    groups: dict[tuple[str | None, ...], list[str]] = {}
    names = method.coefficients or study.parameters
    if method.learned:
        alone = [(name,) for name in names if scenario.learned != "none"]
        return [*alone, names] if _has_joint_bins(method, study, scenario) else list(alone)
    for name in names:
        own = name if method.published else ""
        groups.setdefault((own, *(expression_for(axis, name) for axis in method.axes)), []).append(name)
    return [tuple(names) for expressions, names in groups.items() if None not in expressions]


def _choice(method: Method, tuner: Tuner) -> Candidate:
    study, name = tuner.study, tuner.targets[0]
    if method.published is None:
        return Candidate(
            study.name, learned_binning(method.learned, tuner) if method.learned else tuner.binning(method)
        )
    offered = candidates(method.published, tuner.scenario, tuner.tables)
    cut = (expression_for(method.cut, name) or "", tuner.stated(method.cut)) if method.cut else None
    return most_sensitive(offered, cut, name, study, tuner.scenario, tuner.tables)


def backgrounds_of(tables: Sequence[Table]) -> list[Table]:
    return [table for table in tables if not table.point]


def processes_of(
    binning: Binning, study: Study, scenario: Scenario, tables: Sequence[Table], sums: Mapping[str, Sums] = {}
) -> tuple[Process, ...]:
    """``sums`` are by name, for the samples of which the tables hold only a share."""
    luminosity_fb = study.luminosity_fb[0] / (1 - binning.held_out)
    return tuple(
        sum_process(table, binning, scenario, luminosity_fb, sums.get(table.name)) for table in tables
    )


def channel_of(
    chosen: Candidate,
    binning: Binning,
    processes: tuple[Process, ...],
    study: Study,
    scenario: Scenario,
    tables: Sequence[Table],
) -> Channel:
    channel = Channel(
        name=chosen.name,
        processes=processes,
        likelihood="gaussian" if scenario.likelihood == "chi-square" else "poisson",
        bins=binning.labels(),
        uncorrelated=scenario.uncorrelated,
        simulation_statistics=scenario.simulation_statistics,
    )
    if chosen.systematics is None:
        return channel
    return with_measured_errors(channel, chosen, binning, tables, study.parameters)


def fit_method(
    study: Study,
    names: tuple[str, str],
    method: Method,
    scenario: Scenario,
    tables: Sequence[Table],
    targets: tuple[str, ...],
) -> Fit:
    """``names`` are the method's and the scenario's. The tables are those `in_scenario`, at one grid point."""
    chosen = _choice(method, Tuner(study, scenario, tables, targets))
    binning = without_starved_bins(chosen.binning, backgrounds_of(tables), scenario.fewest_effective_events)
    channel = channel_of(
        chosen, binning, processes_of(binning, study, scenario, tables), study, scenario, tables
    )
    strength = study.parameters[0] if study.search else None
    yields = Yields(study.parameters, (channel,), strength, *names, study.luminosity_fb[0])
    templates = {
        name: terms
        for name, terms in method.templates.items()
        if channel.likelihood == "gaussian"
        and any(factor in targets for term in terms for factor in factors(term))
    }
    templates = templates if len(templates) < binning.size else {}
    point = next((table.point for table in tables if table.point), {})
    fit = Fit(targets, point, chosen, binning, yields, templates, method.coefficients)
    if _has_joint_bins(method, study, scenario):
        return replace(fit, kinds=("profiled",) if binning.cells else ("individual",))
    return fit
