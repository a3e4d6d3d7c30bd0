"""What the uncertainties cost the headline, and what more luminosity would give."""

import math
import operator
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from lhcreach.config.study import Study
from lhcreach.inference import at_luminosity, impacts, scale_systematics, without_simulation_statistics
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Bars, Block, Figure, Line, Panel, Section, Table
from lhcreach.records.limits import Order
from lhcreach.records.yields import Yields
from lhcreach.report.sections.shared import coefficient_label
from lhcreach.report.sections.sizes import size_name, size_text, sizes, subjects

SYSTEMATIC_FACTORS = (0, 0.25, 0.5, 1, 1.5, 2)
LUMINOSITY_FACTORS = (0.1, 0.3, 1, 3, 10, 30)
MOST_SHOWN = 4
MOST_RANKED = 15
SMALLEST_IMPACT = 0.001


class _Findings(NamedTuple):
    """Each nuisance's impact, and then the limit's size under other assumptions."""

    impacts: dict[str, float]
    by_luminosity: list[float]
    by_systematics: list[float]
    without_simulation: float


def _examine(yields: Yields, name: str, order: Order) -> _Findings:
    luminosity_fb = yields.luminosity_fb or 1.0
    return _Findings(
        {impact.nuisance: impact.fraction for impact in impacts(yields, name, order=order)},
        sizes([at_luminosity(yields, luminosity_fb * factor) for factor in LUMINOSITY_FACTORS], name, order),
        sizes([scale_systematics(yields, factor) for factor in SYSTEMATIC_FACTORS], name, order),
        sizes([without_simulation_statistics(yields)], name, order)[0],
    )


def _impact_figures(study: Study, shown: Mapping[str, _Findings]) -> Iterator[Figure]:
    nuisances = sorted(
        {name for row in shown.values() for name, impact in row.impacts.items() if impact >= SMALLEST_IMPACT}
    )
    nuisances.sort(key=lambda name: -sum(row.impacts.get(name, 0) for row in shown.values()))
    if ranking := nuisances[:MOST_RANKED]:
        bars = [
            Bars(ranking, [100 * row.impacts.get(name, 0) for name in ranking], label)
            for label, row in shown.items()
        ]
        caption = f"How much the {size_name(study)} shrinks when one nuisance is fixed, from {SMALLEST_IMPACT:.1%} up."
        yield Figure("impacts", caption, [Panel(bars, "impact [%]")], 1)


def _trend_figure(study: Study, shown: Mapping[str, _Findings]) -> Figure:
    size = coefficient_label(study, size_name(study))
    luminosities = study.luminosity_fb[0] * np.array(LUMINOSITY_FACTORS)
    by_luminosity = [Line(luminosities, row.by_luminosity, label) for label, row in shown.items()]
    by_systematics = [Line(SYSTEMATIC_FACTORS, row.by_systematics, label) for label, row in shown.items()]
    panels = [
        Panel(by_luminosity, "luminosity [fb⁻¹]", size, log_x=True, log_y=True),
        Panel(by_systematics, "factor on all systematics", size, log_y=True),
    ]
    caption = "The headline against luminosity and against the size of the systematics, in the same bins."
    return Figure("trends", caption, panels)


def _table(study: Study, found: Mapping[str, _Findings]) -> Table:
    nominal = SYSTEMATIC_FACTORS.index(1)
    rows = [
        [label, *map(size_text, (row.by_systematics[nominal], row.without_simulation, row.by_systematics[0]))]
        for label, row in found.items()
    ]
    header = ["", "all uncertainties", "without the simulation's statistics", "without systematics"]
    caption = f"The headline's asymptotic expected {coefficient_label(study, size_name(study))}."
    return Table("without-uncertainties", caption, header, rows)


def section(outcome: Outcome) -> Section:
    study, chosen = outcome.study, subjects(outcome)
    tasks = [partial(_examine, fit.yields(), name, study.order) for fit, name in chosen.values()]
    found = dict(zip(chosen, outcome.map("Ranking uncertainties", operator.call, tasks), strict=True))
    shown = dict(list(found.items())[:: math.ceil(len(found) / MOST_SHOWN)])
    blocks: list[Block] = [*_impact_figures(study, shown), _trend_figure(study, shown), _table(study, found)]
    return Section("Uncertainties", blocks)
