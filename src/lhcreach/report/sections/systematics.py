"""What the uncertainties cost the headline, and what more luminosity would give."""

import operator
from functools import partial

import numpy as np

from lhcreach.inference import (
    at_luminosity,
    impacts,
    scale_systematics,
    without_simulation_statistics,
)
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Bars, Figure, Line, Panel, Section, Table
from lhcreach.records.limits import Order
from lhcreach.records.wording import number_text
from lhcreach.records.yields import Yields
from lhcreach.report.sections.sizes import sizes, subjects

SYSTEMATIC_FACTORS = (0, 0.25, 0.5, 1, 1.5, 2)
LUMINOSITY_FACTORS = (0.1, 0.3, 1, 3, 10, 30)
MOST_SHOWN = 4


def _examine(
    yields: Yields, name: str, order: Order
) -> tuple[dict[str, float], list[float], list[float], float]:
    luminosity_fb = yields.luminosity_fb or 1.0
    return (
        {impact.nuisance: impact.fraction for impact in impacts(yields, name, order=order)},
        sizes([at_luminosity(yields, luminosity_fb * factor) for factor in LUMINOSITY_FACTORS], name, order),
        sizes([scale_systematics(yields, factor) for factor in SYSTEMATIC_FACTORS], name, order),
        sizes([without_simulation_statistics(yields)], name, order)[0],
    )


def section(outcome: Outcome) -> Section:
    study, chosen = outcome.study, subjects(outcome)
    tasks = [partial(_examine, fit.yields(), name, study.order) for fit, name in chosen.values()]
    found = dict(zip(chosen, outcome.map("Ranking uncertainties", operator.call, tasks), strict=True))
    size = "upper limit on the signal strength" if study.search else "width of the 95% CL interval"
    shown = dict(list(found.items())[:: -(-len(found) // MOST_SHOWN)])
    nuisances = {name for ranked, *_ in shown.values() for name in ranked}
    ranking = sorted(
        nuisances, key=lambda name: (-sum(ranked.get(name, 0) for ranked, *_ in shown.values()), name)
    )[:15]
    bars = [
        Bars(ranking, [100 * row[0].get(name, 0) for name in ranking], label) for label, row in shown.items()
    ]
    luminosities = study.luminosity_fb[0] * np.array(LUMINOSITY_FACTORS)
    trends = [
        Panel(
            [Line(luminosities, row[1], label) for label, row in shown.items()],
            "luminosity [fb$^{-1}$]",
            size,
            log_x=True,
            log_y=True,
        ),
        Panel(
            [Line(SYSTEMATIC_FACTORS, row[2], label) for label, row in shown.items()],
            "factor on all systematics",
            size,
            log_y=True,
        ),
    ]
    rows = [
        [
            label,
            *(
                number_text(None if np.isnan(x) else x)
                for x in (row[2][SYSTEMATIC_FACTORS.index(1)], row[3], row[2][0])
            ),
        ]
        for label, row in found.items()
    ]
    header = ["", "all uncertainties", "without the simulation's statistics", "without systematics"]
    ranked = Figure(
        "impacts", f"How much the {size} shrinks when one nuisance is fixed.", [Panel(bars, "impact [%]")], 1
    )
    return Section(
        "Uncertainties",
        [
            *[ranked] * bool(ranking),
            Figure(
                "trends",
                "The headline against luminosity and against the size of the systematics, in the same bins.",
                trends,
            ),
            Table("without-uncertainties", f"The headline's asymptotic expected {size}.", header, rows),
        ],
    )
