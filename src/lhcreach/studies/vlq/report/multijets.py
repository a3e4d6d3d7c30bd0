"""What QCD multijets cost. The paper leaves them out."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lhcreach.inference import search
from lhcreach.inference.reach import mass_reach
from lhcreach.inference.searches import discovery_strength
from lhcreach.methods.tables import FB_PER_PB
from lhcreach.records.document import Figure, Line, Panel, Paragraph, Section, Table
from lhcreach.records.points import Point
from lhcreach.records.results import SignalPoint
from lhcreach.records.yields import Yields
from lhcreach.report.sections.grids import GridView, predicted_fb
from lhcreach.studies.vlq.report.views import B_MASS, LABELS, MULTIJET, PAPER, benchmark_lines, mass_text


def _refitted(point: SignalPoint, yields: Yields, without: str) -> SignalPoint:
    channels = (
        replace(channel, processes=tuple(p for p in channel.processes if p.name != without))
        for channel in yields.channels
    )
    yields = replace(yields, channels=tuple(channels))
    return replace(
        point, result=search(yields, cl=point.result.cl), discovery_strength=discovery_strength(yields)
    )


def _cases(view: GridView, fixed: Point) -> dict[str, Sequence[SignalPoint]]:
    """The first two are both asymptotic, so that the multijets are all that differs."""
    fits = [fit for fit in view.outcome.fits_of() if fixed.items() <= fit.point.items()]
    tasks = [
        partial(_refitted, point, fit.yields(), without)
        for point, fit in zip(view.points(view.headline, fixed), fits, strict=True)
        for without in ("", MULTIJET)
    ]
    found = view.outcome.map("Leaving out multijets", operator.call, tasks)
    return {
        "with multijets": found[::2],
        "without, in the same bins": found[1::2],
        f"scenario {PAPER}": view.points(view.headline._replace(scenario=PAPER), fixed),
    }


def _share(view: GridView) -> Paragraph:
    per_pb = view.headline.luminosity_fb * FB_PER_PB
    last = {table.name: table.cutflow.steps[-1] for table in view.outcome.tables if not table.point}
    multijets, others = last.pop(MULTIJET), sum(step.weights[0] for step in last.values())
    return Paragraph(
        f"After the five cuts there are {multijets.weights[0] * per_pb:.2g} ± "
        f"{np.sqrt(multijets.squared_weights) * per_pb:.1g} multijet events at {view.headline.luminosity_fb:g} fb⁻¹, "
        f"{multijets.weights[0] / others:.1f} times all other backgrounds together. The paper leaves them out, "
        f"and so does the scenario '{PAPER}', which also has no systematic uncertainties."
    )


def section(view: GridView) -> Section:
    if all(table.name != MULTIJET for table in view.outcome.tables):
        return Section("Multijets", [])
    panels, rows = [], []
    for title, fixed in benchmark_lines(view).items():
        line = view.points(view.headline, fixed)
        masses, predicted = view.masses(line), predicted_fb(line)
        layers = [Line(masses, predicted, "predicted", 6)]
        for colour, (label, points) in zip((0, 1, 4), _cases(view, fixed).items(), strict=True):
            if not points:
                continue
            (reach,) = mass_reach(points, B_MASS)
            rows.append([title, label, mass_text(reach.discovery_gev), mass_text(reach.exclusion_gev)])
            limits = np.array([point.result.expected_limit for point in points], dtype=float)
            layers.append(Line(masses, limits * predicted, label, colour, dashed=True))
        panels.append(Panel(layers, LABELS[B_MASS], "cross section [fb]", title, log_y=True))
    subject = f"of the method '{view.headline.method}' at {view.headline.luminosity_fb:g} fb⁻¹, without toys"
    header = ["signal", "background", "discovery", "exclusion"]
    return Section(
        "What the multijets cost",
        [
            _share(view),
            Table("multijet-reach", f"The reach in GeV for BR(B → bΦ) = 1 {subject}.", header, rows),
            Figure("multijet-limits", f"The expected CLs limit {subject}.", panels),
        ],
    )
