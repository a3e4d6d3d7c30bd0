"""Section V: the reach in the plane of the masses and against the branching ratio, and cross-section limits."""

from collections.abc import Iterator

import numpy as np

from lhcreach.records.arrays import Floats
from lhcreach.records.document import Band, Figure, Layer, Line, Panel, Paragraph, Section, Table
from lhcreach.records.points import Point
from lhcreach.report.sections.grids import GOALS, Choice, Goal, GridView, reach_gev
from lhcreach.report.sections.shared import luminosity_text
from lhcreach.studies.vlq.report.views import (
    B_MASS,
    LABELS,
    PAPER_FB,
    RATIO,
    benchmark_lines,
    decays,
    mass_text,
    papers_choice,
)
from lhcreach.theory.vectorlike.constraints import MASS_LIMITS_GEV

PUBLISHED: tuple[tuple[Goal, float, str], ...] = (
    ("discovery", 1.0, "1800 (abstract), over 2000 (section V)"),
    ("exclusion", 1.0, "2400"),
    ("exclusion", 0.4, "1800"),
)


def _comparison(view: GridView) -> Table:
    choices = [choice._replace(luminosity_fb=PAPER_FB) for choice in (papers_choice(view), view.headline)]
    rows = []
    for title, fixed in benchmark_lines(view).items():
        for goal, ratio, published in PUBLISHED:
            found = (view.reaches(choice, {**fixed, RATIO: ratio}) for choice in choices)
            ours = (mass_text(reach_gev(reaches[0], goal)) if reaches else "" for reaches in found)
            rows.append([title, goal, f"{ratio:g}", published, *ours])
    caption = (
        "The reach in the mass of B in GeV at 3000 fb⁻¹. The paper gives one result for both decays of Φ."
    )
    return Table("published", caption, ["signal", "", "BR(B → bΦ)", "published", *map(str, choices)], rows)


def _contours(view: GridView) -> Iterator[Figure]:
    for title, fixed in decays(view).items():
        panels = [
            view.contour_panel(
                [choice._replace(luminosity_fb=fb) for choice in (papers_choice(view), view.headline)],
                fixed, goal, f"{words}, {luminosity_text(fb)}",
            )
            for fb in view.outcome.study.luminosity_fb
            for goal, words in GOALS.items()
        ]  # fmt: skip
        caption = (
            f"The paper's figure 9, for {title}: the reach at each BR(B → bΦ), under the paper's assumptions "
            "(solid) and for the headline (dashed). A line has a gap where it leaves the grid."
        )
        yield Figure("-".join(["paper-09", *map(str, fixed.values())]), caption, panels)


def smallest_ratio(view: GridView, choice: Choice, fixed: Point, goal: Goal, masses: Floats) -> Floats:
    """The branching ratio at which the goal is just met, at the best mass of Phi. The signal goes as its square."""
    best: dict[float, float] = {}
    for point in view.points(choice, fixed):
        if strength := point.discovery_strength if goal == "discovery" else point.result.expected_limit:
            mass = float(point.signal[B_MASS])
            best[mass] = min(strength, best.get(mass, np.inf))
    grid = view.values(B_MASS)
    return np.asarray(np.exp(np.interp(masses, grid, np.log([best.get(m, np.nan) for m in grid])) / 2))


def _projections(view: GridView, fixed: Point, masses: Floats) -> Iterator[Layer]:
    """Each luminosity shades what it adds to the one before."""
    above = np.ones(len(masses))
    for colour, fb in enumerate(sorted(view.outcome.study.luminosity_fb), start=1):
        paper, headline = (
            smallest_ratio(view, choice._replace(luminosity_fb=fb), fixed, "exclusion", masses)
            for choice in (papers_choice(view), view.headline)
        )
        at, below = luminosity_text(fb), np.fmin(paper, above)
        yield Band(masses, below, above, f"exclusion, {at}", colour)
        yield Line(masses, paper, f"exclusion, {at}", colour)
        yield Line(masses, headline, f"the headline's exclusion, {at}", colour, dashed=True)
        above = below
    edge = smallest_ratio(view, papers_choice(view), fixed, "discovery", masses)
    yield Line(masses, edge, f"5σ discovery, {luminosity_text(view.headline.luminosity_fb)}", 0)


def _ratio_plane(view: GridView) -> Figure:
    grid = view.values(B_MASS)
    masses, panels = np.linspace(grid[0], grid[-1], 101), []
    for title, fixed in decays(view).items():
        projections = list(_projections(view, fixed, masses))
        for multiplet, limits in MASS_LIMITS_GEV.items():
            ratios, edge = list(limits), list(limits.values())
            today = Band([*edge, 0], np.zeros(len(edge) + 1), [*ratios, ratios[-1]], "excluded today", 0)
            panels.append(
                Panel(
                    [today, *projections], LABELS[B_MASS], "BR(B → bΦ)", f"{multiplet}, {title}",
                    x_range=(grid[0], grid[-1]), y_range=(0, 1),
                )
            )  # fmt: skip
    caption = (
        "The paper's figure 10: what can be excluded under its assumptions, at the most favourable mass of Φ, "
        "and what the searches for the standard decays exclude today (arXiv:2203.13753). "
        "Only pairs of B count as signal, also in the doublet."
    )
    return Figure("paper-10", caption, panels)


def _limits(view: GridView) -> Figure:
    panels = [
        view.limit_panel(choice, fixed, f"{title}\n{choice}")
        for title, fixed in benchmark_lines(view).items()
        for choice in (papers_choice(view), view.headline)
    ]
    caption = f"Expected limits on σ(pp → BB̄) × BR(B → bΦ)² at {view.headline.luminosity_fb:g} fb⁻¹."
    return Figure("cross-section-limits", caption, panels)


def section(view: GridView) -> Section:
    lead = Paragraph(
        "This section and the next four follow arXiv:2505.07769. Its analysis is the method 'gnn-cut' in the "
        "scenario 'paper'. An exclusion is the expected CLs limit, at each scenario's confidence level."
    )
    return Section(
        "Beside the paper", [lead, _comparison(view), *_contours(view), _ratio_plane(view), _limits(view)]
    )
