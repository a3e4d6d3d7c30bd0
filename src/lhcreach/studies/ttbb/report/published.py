"""Every interval that the paper prints, beside ours, and its summary figure."""

from functools import partial
from typing import NamedTuple

from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Figure, Paragraph, Section, Table
from lhcreach.records.limits import Limit
from lhcreach.records.results import Results
from lhcreach.records.wording import interval_text
from lhcreach.report.sections.regions import forest_panel, interval_series
from lhcreach.report.sections.shared import limit_cell, width_of
from lhcreach.studies.ttbb.report.views import CMS, CMS_FB, PAPER


class Published(NamedTuple):
    place: str
    method: str
    luminosity_fb: float
    coefficient: str
    low: float
    high: float

    def ours(self, results: Results) -> Limit:
        data = "observed" if self.luminosity_fb == CMS_FB else "expected"
        found = results.select(
            method=self.method, scenario=PAPER, luminosity_fb=self.luminosity_fb, data=data
        )
        return found[self.coefficient]


PUBLISHED = (
    Published("section 4.1", "rate", CMS_FB, "cQb1", -14, 14),
    Published("section 4.1", "rate", CMS_FB, "cQb8", -30, 26),
    Published("section 4.1", "rate", 300, "cQb1", -6, 6),
    Published("section 4.1", "rate", 300, "cQb8", -14, 11),
    Published("section 4.3", "m4b-cut", 300, "cQb1", -3, 3),
    Published("section 4.3", "m4b-cut", 300, "cQb8", -6, 7),
    Published("section 4.4.2", "nn-cut", 300, "cQb1", -2.1, 2.3),
    Published("section 4.4.2", "nn-cut", 300, "cQb8", -5, 4.5),
    Published("table 1", "nn-cut", 300, "cQQ1", -2.1, 2.3),
    Published("table 1", "nn-cut", 300, "cQQ8", -4.5, 3.1),
    Published("table 1", "nn-cut", 300, "cQt1", -2.1, 2.3),
    Published("table 1", "nn-cut", 300, "cQt8", -3.9, 3.8),
)


def _comparison(results: Results) -> Table:
    rows = [
        [
            item.place,
            f"{item.method}, {item.luminosity_fb:g} fb⁻¹",
            item.coefficient,
            interval_text([(item.low, item.high)]),
            limit_cell(item.ours(results)),
            f"{width_of(item.ours(results)) / (item.high - item.low):.2f}",
        ]
        for item in PUBLISHED
        if item.luminosity_fb in (CMS_FB, results.headline.luminosity_fb)
    ]
    caption = (
        "The paper's 95% CL intervals in TeV⁻², and ours under its assumptions. Its table 1 names no method."
    )
    return Table(
        "published",
        caption,
        ["in the paper", "method", "coefficient", "published", "ours", "ratio of widths"],
        rows,
    )


def _summary(outcome: Outcome) -> Figure:
    series = partial(interval_series, outcome, scenario=PAPER)
    measured = series(CMS, 0, method="rate", data="observed", luminosity_fb=CMS_FB)
    methods = [
        series(m, n, method=m) for n, m in enumerate(("rate", "m4b-cut", "nn-cut", "nn-template"), start=1)
    ]
    panels = [forest_panel(outcome.study, shown) for shown in ([measured, methods[0]], methods)]
    return Figure(
        "paper-12",
        "The paper's figure 12: individual 95% CL intervals from the measurement and from each projection.",
        panels,
    )


def section(outcome: Outcome) -> Section:
    lead = Paragraph("This section and the next five follow arXiv:1807.02130, in the scenario 'paper'.")
    return Section("Beside the paper", [lead, _comparison(outcome.results), _summary(outcome)])
