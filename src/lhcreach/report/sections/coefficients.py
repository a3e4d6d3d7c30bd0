"""The headline's limits in full: kinds, orders and levels, likelihood scans, planes and the Fisher matrix."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtri

from lhcreach.inference import fisher, scan
from lhcreach.methods.fits import Fit
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Block, Figure, Heatmap, Line, Panel, Paragraph, Rule, Section, Table
from lhcreach.records.limits import Order
from lhcreach.records.wording import number_text
from lhcreach.report.sections.regions import plane_panel, regions
from lhcreach.report.sections.shared import MOST_PANELS, coefficient_label, edges_of, limit_cell

ORDERS: tuple[Order, ...] = ("quadratic", "linear")


def _limit_tables(outcome: Outcome) -> Iterator[Block]:
    notes: dict[str, int] = {}
    for cl in (0.95, 0.68):
        columns = {
            f"{kind}, {order}": outcome.results.select(kind=kind, order=order, cl=cl)
            for order in ORDERS
            for kind in ("individual", "profiled")
        }
        rows = [
            [
                name,
                *(
                    limit_cell(x) + (f" ({notes.setdefault(x.note, len(notes) + 1)})" if x.note else "")
                    for x in row
                ),
            ]
            for name in outcome.results.select()
            for row in [[column[name] for column in columns.values()]]
        ]
        caption = (
            f"The headline's expected {cl:.0%} CL intervals. A profiled one lets all other coefficients vary."
        )
        yield Table(f"headline-{cl * 100:.0f}", caption, ["coefficient", *columns], rows)
    if notes:
        yield Table(
            "headline-notes",
            "Notes on those intervals.",
            ["", "note"],
            [[f"({n})", text] for text, n in notes.items()],
        )


def _scan_figure(outcome: Outcome) -> Figure:
    panels = []
    for name, limit in list(outcome.results.select().items())[:MOST_PANELS]:
        if np.isfinite(reach := 1.4 * np.abs(edges_of(limit)).max()):
            values, yields = np.linspace(-reach, reach, 61), outcome.fit_for(name).yields()
            lines = [
                Line(values, scan(yields, name, values, order=order), order, n, bool(n))
                for n, order in enumerate(ORDERS)
            ]
            level, label = Rule("y", chdtri(1, 0.05), "95% CL", 2), coefficient_label(outcome.study, name)
            panels.append(Panel([*lines, level], label, r"$-2\,\Delta\ln L$", y_range=(0, 10)))
    return Figure(
        "scans", "The headline's likelihood along each coefficient, with the others at zero.", panels, 3
    )


def _plane_figures(outcome: Outcome) -> Iterator[Figure]:
    """For the methods with two free coefficients, or else for the headline's first two."""
    study = outcome.study
    planes: dict[tuple[str, ...], dict[str, Fit]] = {}
    for fit in outcome.fits:
        if fit.scenario == study.headline_scenario and len(fit.free) == 2 and "profiled" in fit.kinds:
            label = fit.method if len(fit.targets) == 2 else f"{fit.method} for {fit.targets[0]}"
            planes.setdefault(fit.free, {})[label] = fit
    if not planes and len(names := list(outcome.results.select())) > 1:
        planes[names[0], names[1]] = {study.headline_method: outcome.fit_for(names[0], kind="profiled")}
    for (first, second), fits in planes.items():
        pair = (first, second)
        injected = {name: study.injection[name] for name in pair if name in study.injection}
        truths = ({}, injected) if injected else ({},)
        panels = [
            plane_panel(study, list(regions(study, fits, pair, truth)), pair, truth) for truth in truths
        ]
        caption = f"Expected 95% CL regions in the scenario '{study.headline_scenario}'; other coefficients are zero."
        yield Figure(f"plane-{'-'.join(pair)}", caption, panels)


def _fisher_blocks(outcome: Outcome) -> Iterator[Block]:
    fit = outcome.fit_for(outcome.fits_of()[0].targets[0], kind="profiled")
    found = fisher(fit.yields())
    if len(found.coefficients) > 1 and (values := [value for value in found.eigenvalues if value]):
        labels = [f"{n}: σ = {number_text(value**-0.5)}" for n, value in enumerate(values, start=1)]
        directions = found.directions[: len(values)]
        layer = Heatmap(found.coefficients, labels, directions, "component", diverging=True, annotate=True)
        caption = (
            f"Resolved eigendirections of the Fisher matrix at zero, in the bins of {fit.targets[0]}'s profiled limit, "
            f"with their {coefficient_label(outcome.study, 'standard deviations')} at linear order."
        )
        yield Figure("fisher", caption, [Panel([layer])], 1)
    if found.flat:
        yield Paragraph(f"At linear order these bins do not resolve: {'; '.join(found.flat)}.")


def section(outcome: Outcome) -> Section:
    scans = _scan_figure(outcome)
    blocks = [
        *_limit_tables(outcome),
        *[scans] * bool(scans.panels),
        *_plane_figures(outcome),
        *_fisher_blocks(outcome),
    ]
    return Section("The headline method in full", blocks)
