"""The fifth stage: the limits or the reach from each fit's yields, as tasks whose results are cached."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeVar, get_args

from lhcreach.cache import Cache, code_digest, digest
from lhcreach.config.simulation import Scale
from lhcreach.config.study import Study
from lhcreach.inference import at_luminosity, limits, search
from lhcreach.inference.searches import discovery_strength
from lhcreach.methods.fits import Fit
from lhcreach.methods.measured import measured_yields
from lhcreach.methods.tables import Table
from lhcreach.methods.templates import expected_counts
from lhcreach.pipeline.executor import Executor, built
from lhcreach.pipeline.packing import pack, unpack
from lhcreach.records.limits import Limit, Order, SearchResult
from lhcreach.records.results import SignalPoint
from lhcreach.records.yields import Yields

LEVELS = (0.68, 0.95)
TOYS = 2000
NEAR = 2.0
FEW_EVENTS = 50
CODE = ("inference/*.py", "records/*.py", "pipeline/limits.py", "pipeline/packing.py")
Found = TypeVar("Found")


def _fill(task: Callable[[], object], entry: Path) -> None:
    pack(entry / "found", task())


def _found(tasks: Sequence[partial[Any]], kind: type[Found], cache: Cache, executor: Executor) -> list[Found]:
    code = code_digest(*CODE)
    keys = [digest(task.args, task.keywords, code) for task in tasks]
    fills = {key: partial(_fill, task) for key, task in zip(keys, tasks, strict=True)}
    built(executor, "Setting limits", cache, "limits", fills)
    return [unpack(cache.path("limits", key) / "found", kind) for key in keys]


def _toys(fit: Fit, study: Study, scale: Scale) -> int:
    """A search's reach lies where hardly any background is left, so it needs them at every scale."""
    is_headline = (fit.method, fit.scenario) == (study.headline_method, study.headline_scenario)
    return TOYS if is_headline and (scale != "quick" or study.search) else 0


def _limit_tasks(
    fit: Fit, study: Study, scale: Scale, tables: Sequence[Table]
) -> Iterator[partial[list[Limit]]]:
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
    fits: Sequence[Fit], study: Study, scale: Scale, tables: Sequence[Table], cache: Cache, executor: Executor
) -> list[Limit]:
    tasks = [task for fit in fits for task in _limit_tasks(fit, study, scale, tables)]
    found = (limit for group in _found(tasks, list[Limit], cache, executor) for limit in group)
    return sorted(found, key=lambda limit: study.parameters.index(limit.coefficient))


def _search_results(
    yields: Yields, cl: float, toys: int, seed: int, strengths: Sequence[float]
) -> tuple[SearchResult, float | None]:
    """With toys where counts are low, or where the limit may decide the reach at one of the ``strengths``."""
    discovery = discovery_strength(yields)
    if not toys or expected_counts(yields.channels[0], {}).min() >= FEW_EVENTS:
        limit = (result := search(yields, cl=cl)).expected_limit or math.inf
        if not toys or all(abs(math.log(limit / factor)) >= math.log(NEAR) for factor in strengths):
            return result, discovery
    return search(yields, cl=cl, toys=toys, seed=seed), discovery


def signal_points(
    fits: Sequence[Fit], study: Study, scale: Scale, tables: Sequence[Table], cache: Cache, executor: Executor
) -> list[SignalPoint]:
    assert study.search is not None
    pairs, strengths = (
        list(product(fits, study.luminosity_fb)),
        [factor for _, factor in study.search.strengths],
    )
    tasks = [
        partial(
            _search_results,
            at_luminosity(fit.yields(), luminosity_fb),
            study.scenarios[fit.scenario].exclusion_cl,
            _toys(fit, study, scale),
            study.seed,
            strengths,
        )
        for fit, luminosity_fb in pairs
    ]
    found = _found(tasks, tuple[SearchResult, float | None], cache, executor)
    return [
        SignalPoint(
            fit.point, sum(t.normalisation.sum_of_weights for t in tables if t.point == fit.point), *own
        )
        for (fit, _), own in zip(pairs, found, strict=True)
    ]
