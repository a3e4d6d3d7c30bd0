"""Everything that a run has made, for the report and its plug-ins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lhcreach.config.statistics import Method, Scenario
from lhcreach.config.study import Study
from lhcreach.learning.trained import TrainedNetwork
from lhcreach.methods.fits import Fit, fit_method, in_scenario
from lhcreach.methods.tables import Table
from lhcreach.records.limits import Kind
from lhcreach.records.results import Results


@dataclass(frozen=True)
class Outcome:
    study: Study
    tables: Sequence[Table]
    """Before any scenario's validity cut."""
    networks: Mapping[str, TrainedNetwork]
    fits: Sequence[Fit]
    results: Results
    map: Callable[..., list[Any]]
    """``map(title, function, *arguments)`` runs a module's function on the workers."""
    with_fewer: Mapping[float, Callable[[], Sequence[Table]]] = field(default_factory=dict)
    """For a headline of learnt ratios: by the share of the training events, what gives the tables with those scores."""

    def fits_of(self, method: str | None = None, scenario: str | None = None) -> list[Fit]:
        """By default, the headline's."""
        wanted = (method or self.study.headline_method, scenario or self.study.headline_scenario)
        return [fit for fit in self.fits if (fit.method, fit.scenario) == wanted]

    def fit_for(
        self,
        coefficient: str,
        method: str | None = None,
        scenario: str | None = None,
        kind: Kind = "individual",
    ) -> Fit:
        """The bins for `profiled` limits also serve contours."""
        return next(f for f in self.fits_of(method, scenario) if coefficient in f.targets and kind in f.kinds)

    def refit(self, methods: Sequence[Method], scenario: Scenario, targets: tuple[str, ...]) -> list[Fit]:
        """Further methods or assumptions on the same events, as for a scan."""
        tables = in_scenario(self.tables, scenario)
        return [fit_method(self.study, ("", ""), method, scenario, tables, targets) for method in methods]
