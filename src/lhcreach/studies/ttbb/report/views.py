"""What the paper's figures share: its scenario, its two example operators, and its way to show a limit."""

from collections.abc import Mapping, Sequence

import numpy as np

from lhcreach.config.statistics import Method, Scenario, Threshold
from lhcreach.inference import limits, scan
from lhcreach.methods.fits import Fit
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.templates import expected_counts
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Band, Figure, Layer, Line, Panel, Rule, Span
from lhcreach.records.yields import Process, Yields
from lhcreach.report.sections.shared import edges_of, luminosity_text

PAPER = "paper"
EXAMPLES = ("cQb1", "cQb8")
UNIT = " [TeV⁻²]"
CMS_FB = 2.3
CMS = f"CMS, {luminosity_text(CMS_FB)}"


def paper_scenario(outcome: Outcome, m_cut_gev: float | None = None) -> Scenario:
    scenario = outcome.study.scenarios[PAPER]
    if m_cut_gev is None or scenario.validity is None:
        return scenario
    return scenario.model_copy(
        update={"validity": scenario.validity.model_copy(update={"below_gev": m_cut_gev})}
    )


def projection(outcome: Outcome) -> str:
    return f"expected at {luminosity_text(outcome.study.luminosity_fb[0])}"


def interval(yields: Yields, name: str, observed: bool = False) -> tuple[float, float]:
    """The outer edges of the individual 95% interval."""
    return edges_of(
        limits(yields, kinds=["individual"], orders=["quadratic"], coefficients=[name], observed=observed)[0]
    )


def edge_lines(
    x: Sequence[float] | Floats,
    edges: Sequence[tuple[float, float]],
    label: str,
    colour: int,
    dashed: bool = False,
) -> list[Layer]:
    return [Line(x, side, label, colour, dashed) for side in np.array(edges).T]


def relative_terms(process: Process, name: str) -> tuple[float, float]:
    """p1 and p2 of equation 16."""
    totals = dict(zip(process.terms, process.counts.sum(axis=1), strict=True))
    return totals[name] / totals["1"], totals[f"{name}*{name}"] / totals["1"]


def rate_figure(
    name: str, caption: str, outcome: Outcome, method: str, measured: Yields | None = None
) -> Figure:
    """The cross section and the chi-square against each example's coefficient, as in figures 3, 8 and 11."""
    tops, bottoms = [], []
    for coefficient in EXAMPLES:
        projected = outcome.fit_for(coefficient, method, PAPER).yields()
        curves = {projection(outcome): (projected, False)} | ({CMS: (measured, True)} if measured else {})
        reach = 1.35 * max(
            np.abs(interval(yields, coefficient, seen)).max() for yields, seen in curves.values()
        )
        values, channel = np.linspace(-reach, reach, 81), (measured or projected).channels[0]
        fb = np.array([expected_counts(channel, {coefficient: c})[0] for c in values])
        fb /= 1 if measured else outcome.study.luminosity_fb[0]
        centre = channel.observed[0] if channel.observed is not None else fb[len(fb) // 2]
        error = (
            np.sqrt(channel.covariance[0, 0])
            if channel.covariance is not None
            else centre * np.hypot(channel.uncorrelated, expected_counts(channel, {})[0] ** -0.5)
        )
        p1, p2 = relative_terms(channel.processes[0], coefficient)
        data = Span("y", centre - error, centre + error, "CMS" if measured else "expected data", 2)
        tops.append(
            Panel(
                [data, Line(values, fb, "prediction", 6)],
                "",
                r"$\sigma$ [fb]",
                f"$p_1$ = {p1:.4f}, $p_2$ = {p2:.4f}",
            )
        )
        lines = [
            Line(values, scan(y, coefficient, values, observed=seen), label, n, not seen)
            for n, (label, (y, seen)) in enumerate(curves.items())
        ]
        bottoms.append(
            Panel(
                [*lines, Rule("y", 3.84, "95% CL", 3)], coefficient + UNIT, r"$\Delta\chi^2$", y_range=(0, 9)
            )
        )
    return Figure(name, caption, [*tops, *bottoms], share_x=True)


def threshold_scan(
    name: str, caption: str, outcome: Outcome, on: str, thresholds: Floats, stated: float, label: str
) -> Figure:
    """Limits and the SM's cross section against a threshold, as far as simulated events support it."""
    methods = [Method(cut=Threshold(on=on, above=threshold)) for threshold in thresholds]
    fits: Mapping[float, Fit] = dict(
        zip(thresholds, outcome.refit(methods, paper_scenario(outcome), EXAMPLES), strict=True)
    )
    fits = {x: fit for x, fit in fits.items() if fit.binning.cut and fit.binning.cut.edges[0, 0] == x}
    counts, luminosity_fb = (
        np.array([expected_counts(fit.binned.channels[0], {})[0] for fit in fits.values()]),
        outcome.study.luminosity_fb[0],
    )
    x, mark = list(fits), Rule("x", stated, "the paper's threshold", 0)
    tops = [
        Panel(
            [
                *edge_lines(x, [interval(fit.yields(), c) for fit in fits.values()], projection(outcome), 1),
                mark,
            ],
            "",
            c + UNIT,
        )
        for c in EXAMPLES
    ]
    band = Band(
        x,
        (counts - np.sqrt(counts)) / luminosity_fb,
        (counts + np.sqrt(counts)) / luminosity_fb,
        "statistical error",
        2,
    )
    bottom = Panel([band, Line(x, counts / luminosity_fb, "SM", 0)], label, r"$\sigma$ [fb]", log_y=True)
    return Figure(name, caption, [*tops, bottom, bottom], share_x=True)
