"""Section 2: the measured distributions, and the bounds from them alone."""

import numpy as np

from lhcreach.config.published import Published
from lhcreach.inference import at_luminosity, limits
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Paragraph, Section, Table
from lhcreach.records.limits import Kind, Limit
from lhcreach.records.yields import Yields
from lhcreach.report.sections.shared import limit_cell, width_of

PAPER, BASELINE = "paper", "distributions"


def measurement(outcome: Outcome) -> Published:
    published = outcome.study.methods[BASELINE].published
    assert published is not None
    return published


def linear_limits(yields: Yields, name: str) -> list[Limit]:
    """The individual and the profiled one, at 95% CL."""
    return limits(yields, orders=["linear"], coefficients=[name])


def stated_limit(
    outcome: Outcome, name: str, method: str = BASELINE, scenario: str = PAPER, kind: Kind = "individual"
) -> Limit:
    return outcome.results.select(method=method, scenario=scenario, order="linear", kind=kind)[name]


def gain(before: Limit, after: Limit) -> float:
    """In percent of the interval's width; NaN where either is unbounded."""
    return 100 * (1 - width_of(after) / width_of(before))


def gain_cell(before: Limit, after: Limit) -> str:
    """The error takes the two bounds as independent, which overstates it for a loose cut."""
    if np.isnan(percent := gain(before, after)):
        return "unbounded" if np.isnan(width_of(after)) else "bounded with the cut only"
    error = (100 - percent) * np.hypot(before.relative_mc_error or 0, after.relative_mc_error or 0)
    return f"{round(percent)} ± {error:.0f}"


def _distributions(outcome: Outcome) -> Table:
    def edges(expression: str, values: tuple[float, ...]) -> str:
        observable = outcome.study.selection.observables.get(expression)
        unit = observable.unit if observable else ""
        return f"{expression}: {', '.join(f'{edge:g}' for edge in values)} {unit}".rstrip()

    rows = [
        [
            name,
            "; ".join(
                [edges(entry.on, entry.bins.edges), *([edges(r.on, r.edges)] if (r := entry.ranges) else [])]
            ),
            "normalised" if entry.normalised else "absolute",
            "whole" if entry.bins.correlation else "one bin",
            f"{min(entry.bins.relative_errors):.1%} to {max(entry.bins.relative_errors):.1%}",
        ]
        for name, entry in measurement(outcome).distributions.items()
        if entry.bins
    ]
    caption = (
        f"The paper's table 1: the distributions of {measurement(outcome).rivet} that are offered to the fit."
    )
    return Table("paper-table-1", caption, ["name", "bin edges", "kind", "used as", "measured errors"], rows)


def _bounds(outcome: Outcome) -> Table:
    luminosities, rows = (measurement(outcome).luminosity_fb, outcome.study.luminosity_fb[0]), []
    for fit in outcome.fits_of(BASELINE, PAPER):
        (name,), yields = fit.targets, fit.yields()
        found = [limit for fb in luminosities for limit in linear_limits(at_luminosity(yields, fb), name)]
        rows.append([name, yields.channels[0].name, *map(limit_cell, found)])
    header = [f"{kind}, {fb:g} fb⁻¹" for fb in luminosities for kind in ("individual", "profiled")]
    caption = (
        "The paper's table 2: 95% CL bounds on C v²/Λ² at linear order, each from the input "
        "that is most sensitive to it."
    )
    return Table("paper-table-2", caption, ["coefficient", "input", *header], rows)


def section(outcome: Outcome) -> Section:
    lead = Paragraph(
        "This section and the next three follow arXiv:2111.01838, in the scenario 'paper'. "
        "Throughout the report a coefficient is C v²/Λ², which has no unit."
    )
    return Section("The baseline: CMS's distributions", [lead, _distributions(outcome), _bounds(outcome)])
