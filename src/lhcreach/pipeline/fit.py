"""The fourth stage: yields for every method in every scenario."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from lhcreach.config.study import Study
from lhcreach.errors import SettingError, UserError
from lhcreach.methods.fits import Fit, fit_method, settings, target_groups
from lhcreach.methods.tables import Table
from lhcreach.pipeline.executor import Executor, InProcess


def _fits_in(study: Study, scenario_name: str, tables: Sequence[Table]) -> list[Fit]:
    fits, scenario = [], study.scenarios[scenario_name]
    for name, method in study.methods.items():
        try:
            groups = target_groups(method, study, scenario)
            fits += [fit_method(study, (name, scenario_name), method, scenario, tables, g) for g in groups]
        except UserError as error:
            raise SettingError(("methods", name), f"In the scenario '{scenario_name}': {error}") from error
    return fits


def make_fits(study: Study, tables: Sequence[Table], executor: Executor | None = None) -> list[Fit]:
    """Each point of a search is a task. Events with all their terms are too large to send."""
    places = list(product(study.scenarios, study.search.points() if study.search else [{}]))
    tasks = (
        partial(_fits_in, study, name, present)
        for (name, _), present in zip(places, settings(study, tables, places), strict=True)
    )
    runner = executor if executor is not None and study.search else InProcess()
    return [fit for fits in runner.stream("Choosing bins", tasks, len(places)) for fit in fits]
