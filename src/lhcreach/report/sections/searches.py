"""A search's significance and cross-section limits along the mass."""

from collections.abc import Sequence

import numpy as np

from lhcreach.inference.reach import DISCOVERY
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import FB_PER_PB
from lhcreach.records.document import Band, Figure, Line, Panel, Rule, Section, Table
from lhcreach.records.points import Point
from lhcreach.records.results import SignalPoint
from lhcreach.records.wording import number_text, percent_text
from lhcreach.report.sections.shared import point_text, spread


def _line(outcome: Outcome, method: str, scenario: str, others: Point) -> list[SignalPoint]:
    wanted = (method, scenario, outcome.study.luminosity_fb[0])
    return [
        point
        for point in outcome.results.signal_points
        if (point.result.method, point.result.scenario, point.result.luminosity_fb) == wanted
        and others.items() <= point.signal.items()
    ]


def _limit_panel(line: Sequence[SignalPoint], mass: str, title: str) -> Panel:
    masses, predicted = (
        [float(p.signal[mass]) for p in line],
        np.array([p.cross_section_pb * FB_PER_PB for p in line]),
    )
    band = np.array([p.result.expected_band for p in line], dtype=float).T * predicted
    layers = [
        Band(masses, band[0], band[4], "±2σ", 1),
        Band(masses, band[1], band[3], "±1σ", 3),
        Line(masses, band[2], "expected 95% CLs limit", 0, dashed=True),
        Line(masses, predicted, "predicted", 6),
    ]
    return Panel(layers, f"{mass} [GeV]", "cross section [fb]", title, log_y=True)  # type: ignore[arg-type]


def sensitivity_figure(outcome: Outcome) -> Figure:
    study = outcome.study
    assert study.search is not None
    mass, panels = study.search.mass, []
    points = study.search.points()
    for point in spread([p for p in points if p[mass] == points[-1][mass]]):
        others = {name: value for name, value in point.items() if name != mass}
        lines = {method: _line(outcome, method, study.headline_scenario, others) for method in study.methods}
        significances = [
            Line(
                [float(p.signal[mass]) for p in line], [p.result.expected_significance for p in line], method
            )
            for method, line in lines.items()
        ]
        panels.append(_limit_panel(lines[study.headline_method], mass, point_text(others)))
        layers = [*significances, Rule("y", DISCOVERY, "5σ", 0)]
        panels.append(Panel(layers, f"{mass} [GeV]", "expected significance", point_text(others), log_y=True))  # type: ignore[arg-type]
    caption = f"The headline's limit and every method's significance at {study.luminosity_fb[0]:g} fb⁻¹."
    return Figure("sensitivity", caption, panels)


def section(outcome: Outcome) -> Section:
    rows = [
        [
            point_text(point.signal),
            number_text(point.cross_section_pb * FB_PER_PB),
            number_text(point.result.expected_significance),
            number_text(
                point.result.expected_limit
                and point.result.expected_limit * point.cross_section_pb * FB_PER_PB
            ),
            "" if point.result.relative_mc_error is None else percent_text(point.result.relative_mc_error),
            point.result.note,
        ]
        for point in _line(outcome, outcome.study.headline_method, outcome.study.headline_scenario, {})
    ]
    header = ["signal", "predicted [fb]", "significance", "limit [fb]", "MC error", "note"]
    return Section(
        "Signal points",
        [Table("signal-points", "The headline's expected result at each grid point.", header, rows)],
    )
