"""Section III: the cross sections, the cut flow and the selection's efficiency, beside the paper's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lhcreach.methods import tables
from lhcreach.records.document import Figure, Layer, Line, Panel, Points, Section, Table
from lhcreach.records.wording import percent_text
from lhcreach.report.sections.grids import GridView, predicted_fb
from lhcreach.studies.vlq.report.views import (
    B_MASS,
    DECAY,
    LABELS,
    PAPER_FB,
    PHI_MASS,
    benchmark_lines,
    decays,
)

CUTS = ("C1", "C2", "C3", "C4", "C5")
PER_PB = PAPER_FB * tables.FB_PER_PB


class Published(NamedTuple):
    """A background in the paper's tables 1 and 2. An entry of 0 is printed there as fewer than 10 events."""

    cross_section_pb: float
    order: str
    cutflow: tuple[float, ...] = ()


BACKGROUNDS = {
    "tt": Published(988.57, "N3LO", (2.21e7, 2.21e7, 1.22e7, 4.504e6, 1.38e6)),
    "Z": Published(6.33e4, "NNLO", (1.36e7, 1.18e7, 2.54e6, 4.11e5, 1.45e5)),
    "tb": Published(248.00, "NNLO", (4.28e5, 4.14e5, 2.20e5, 6.21e4, 1.44e4)),
    "ttH": Published(0.61, "NLO", (5.50e4, 5.50e4, 4.74e4, 2.40e4, 1.13e4)),
    "W": Published(1.95e5, "NLO", (8.34e6, 7.09e6, 1.85e5, 3.98e4, 8.74e3)),
    "ttW": Published(0.65, "NLO + NNLL", (7.15e4, 7.15e4, 3.97e4, 1.84e4, 6.67e3)),
    "WZ": Published(51.82, "NLO", (1.84e5, 1.81e5, 6.24e4, 2.13e4, 5.39e3)),
    "ttZ": Published(1.05, "NLO + NNLL", (4.58e4, 4.57e4, 2.83e4, 1.28e4, 5.17e3)),
    "WH": Published(1.50, "NNLO", (6.77e3, 98, 0, 0, 0)),
    "ZH": Published(0.98, "NNLO", (4.31e3, 66, 0, 0, 0)),
    "tW": Published(83.10, "NNLO"),
    "t + jets": Published(12.35, "NNLO"),
    "WW": Published(124.31, "NLO"),
}
"""By our samples' names."""
SIGNALS = {
    (1200, 400): (4.90e4, 4.90e4, 4.76e4, 3.76e4, 3.22e4),
    (1200, 900): (4.91e4, 4.91e4, 4.78e4, 3.90e4, 3.35e4),
    (2000, 700): (754, 754, 725, 664, 571),
    (2800, 400): (19, 19, 18, 18, 14),
}
"""Their cut flows, by the masses of B and Phi."""


def _cross_section_curve(view: GridView) -> Figure:
    line = view.points(view.headline, next(iter(benchmark_lines(view).values())))
    published = {mass: cutflow[0] / PAPER_FB for (mass, _), cutflow in SIGNALS.items()}
    layers: list[Layer] = [
        Line(view.masses(line), predicted_fb(line), "ours, with the K-factor", 1),
        Points(list(published), list(published.values()), None, "the paper's table 2, after C1", 0),
    ]
    panel = Panel(layers, LABELS[B_MASS], r"$\sigma(pp \to B\bar{B})$ [fb]", log_y=True)
    return Figure("paper-04", "The paper's figure 4: the cross section of pair production.", [panel], 1)


def _backgrounds(view: GridView) -> dict[str, tables.Table]:
    return {table.name: table for table in view.outcome.tables if not table.point}


def _cross_sections(view: GridView) -> Table:
    ours, rows = _backgrounds(view), []
    for name in {**BACKGROUNDS, **ours}:
        paper = BACKGROUNDS.get(name)
        stated = [f"{paper.cross_section_pb:g}", paper.order] if paper else ["left out", ""]
        rows.append(
            [name, *stated, f"{ours[name].normalisation.sum_of_weights:.4g}" if name in ours else "no sample"]
        )
    caption = (
        "The paper's table 1: its inclusive cross sections, and those of our samples, which hold the branching ratios "
        "and the generator's cuts. The paper seems to have swapped tb and t + jets."
    )
    return Table("paper-table-1", caption, ["process", "published [pb]", "order", "our sample [pb]"], rows)


def _papers_row(name: str, cutflow: Sequence[float]) -> list[str]:
    return [name, "paper", *(f"{count:.3g}" if count else "< 10" for count in cutflow), "", ""]


def _our_row(
    name: str, source: str, samples: Sequence[tables.Table], published: Sequence[float]
) -> list[str]:
    steps = [sample.cutflow.steps[-len(CUTS) :] for sample in samples]
    counts = PER_PB * np.sum([[step.weights[0] for step in own] for own in steps], axis=0)
    error = PER_PB * np.sqrt(sum(own[-1].squared_weights for own in steps))
    return [
        name,
        source,
        *(f"{count:.3g}" for count in counts),
        percent_text(error / counts[-1]) if counts[-1] else "",
        f"{counts[-1] / published[-1]:.2f}" if published and published[-1] else "",
    ]


def _cutflow_rows(view: GridView) -> Iterator[list[str]]:
    for (heavy, light), published in SIGNALS.items():
        name = f"B({heavy}), Φ({light})"
        yield _papers_row(name, published)
        for table in view.outcome.tables:
            if (table.point.get(B_MASS), table.point.get(PHI_MASS)) == (heavy, light):
                yield _our_row(name, f"ours, Φ → {table.point[DECAY]}", [table], published)
    ours = _backgrounds(view)
    papers = {name: paper.cutflow for name, paper in BACKGROUNDS.items() if paper.cutflow}
    for name, cutflow in papers.items():
        yield _papers_row(name, cutflow)
        yield from [_our_row(name, "ours", [ours[name]], cutflow)] if name in ours else ()
    total = np.sum(list(papers.values()), axis=0).tolist()
    yield _papers_row("their sum", total)
    if shared := [table for name, table in ours.items() if name in papers]:
        yield _our_row("their sum", "ours", shared, total)
    yield from (_our_row(name, "ours", [table], ()) for name, table in ours.items() if name not in papers)


def section(view: GridView) -> Section:
    header = ["process", "", *CUTS, "MC error at C5", "ratio at C5"]
    caption = "The paper's table 2: events at 3000 fb⁻¹ after each cut, for BR(B → bΦ) = 1."
    maps = [view.efficiency_panel(fixed, title) for title, fixed in decays(view).items()]
    return Section(
        "Cross sections and selection",
        [
            _cross_section_curve(view),
            _cross_sections(view),
            Table("paper-table-2", caption, header, list(_cutflow_rows(view))),
            Figure("paper-05", "The paper's figure 5: the share of the signal that passes C1 to C5.", maps),
        ],
    )
