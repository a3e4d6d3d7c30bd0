"""The fourth stage: yields for every method in every scenario, and the limits or the reach from them."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import get_args

from lhcreach.config.search import Search
from lhcreach.config.simulation import Scale
from lhcreach.config.study import Study
from lhcreach.errors import SettingError, UserError
from lhcreach.inference import at_luminosity, limits, search
from lhcreach.inference.searches import discovery_strength
from lhcreach.methods.fits import Fit, at_point, fit_method, in_scenario, target_groups
from lhcreach.methods.measured import measured_yields
from lhcreach.methods.tables import Table
from lhcreach.methods.templates import expected_counts
from lhcreach.pipeline.executor import Executor
from lhcreach.records.limits import Limit, Order, SearchResult
from lhcreach.records.results import SignalPoint
from lhcreach.records.yields import Yields

LEVELS = (0.68, 0.95)
TOYS = 2000
NEAR = 2.0
FEW_EVENTS = 50


def make_fits(study: Study, tables: Sequence[Table]) -> list[Fit]:
    fits, is_used = [], cache(lambda field: any(method.uses(field) for method in study.methods.values()))
    for scenario_name, scenario in study.scenarios.items():
        kept = [table.with_only(is_used) for table in in_scenario(tables, scenario)]
        for point in study.search.points() if study.search else [{}]:
            present = at_point(kept, study, point)
            for name, method in study.methods.items():
                try:
                    groups = target_groups(method, study, scenario)
                    fits += [
                        fit_method(study, (name, scenario_name), method, scenario, present, g) for g in groups
                    ]
                except UserError as error:
                    raise SettingError(
                        ("methods", name), f"In the scenario '{scenario_name}': {error}"
                    ) from error
    return fits


def _toys(fit: Fit, study: Study, scale: Scale) -> int:
    """A search's reach lies where hardly any background is left, so it needs them at every scale."""
    is_headline = (fit.method, fit.scenario) == (study.headline_method, study.headline_scenario)
    return TOYS if is_headline and (scale != "quick" or study.search) else 0


def _limit_tasks(
    fit: Fit, study: Study, scale: Scale, tables: Sequence[Table]
) -> Iterator[Callable[[], list[Limit]]]:
    fitted = partial(limits, coefficients=fit.targets, kinds=fit.kinds, levels=LEVELS, seed=study.seed)
    toys = _toys(fit, study, scale) * ("individual" in fit.kinds)
    for luminosity_fb in study.luminosity_fb:
        expected = at_luminosity(fit.yields(), luminosity_fb)
        yield from (partial(fitted, expected, orders=[order], toys=toys) for order in get_args(Order))
    if fit.free and (truth := {name: value for name, value in study.injection.items() if name in fit.free}):
        yield partial(fitted, fit.yields(truth), injected=truth)
    elif study.injection and fit.method == study.headline_method and "profiled" in fit.kinds:
        yield partial(
            fitted,
            fit.yields(study.injection),
            kinds=["profiled"],
            orders=[study.order],
            injected=study.injection,
        )
    if study.methods[fit.method].measurement:
        observed = measured_yields(study, fit.method, fit.scenario, study.scenarios[fit.scenario], tables)
        yield partial(fitted, observed, kinds=["individual"], observed=True)


def coefficient_limits(
    fits: Sequence[Fit], study: Study, scale: Scale, tables: Sequence[Table], executor: Executor
) -> list[Limit]:
    tasks = [task for fit in fits for task in _limit_tasks(fit, study, scale, tables)]
    found = (limit for group in executor.map("Setting limits", operator.call, tasks) for limit in group)
    return sorted(found, key=lambda limit: study.parameters.index(limit.coefficient))


def _needs_toys(yields: Yields, limit: float | None, search: Search) -> bool:
    """Where the limit may decide a reach, or where counts are low."""
    is_near = any(
        abs(math.log((limit or math.inf) / factor)) < math.log(NEAR) for _, factor in search.strengths
    )
    return is_near or expected_counts(yields.channels[0], {}).min() < FEW_EVENTS


def _search_results(
    fit: Fit, study: Study, toys: int, luminosity_fb: float
) -> tuple[SearchResult, float | None]:
    yields, cl = at_luminosity(fit.yields(), luminosity_fb), study.scenarios[fit.scenario].exclusion_cl
    result = search(yields, cl=cl)
    if toys and study.search and _needs_toys(yields, result.expected_limit, study.search):
        result = search(yields, cl=cl, toys=toys, seed=study.seed)
    return result, discovery_strength(yields)


def signal_points(
    fits: Sequence[Fit], study: Study, scale: Scale, tables: Sequence[Table], executor: Executor
) -> list[SignalPoint]:
    pairs = [(fit, luminosity_fb) for fit in fits for luminosity_fb in study.luminosity_fb]
    tasks = [partial(_search_results, fit, study, _toys(fit, study, scale), fb) for fit, fb in pairs]
    return [
        SignalPoint(
            fit.point, sum(t.normalisation.sum_of_weights for t in tables if t.point == fit.point), *found
        )
        for (fit, _), found in zip(pairs, executor.map("Setting limits", operator.call, tasks), strict=True)
    ]
