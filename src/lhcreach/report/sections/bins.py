"""The headline's bins, with what each is expected to hold."""

import numpy as np

from lhcreach.methods.fits import Fit
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.templates import expected_counts
from lhcreach.records.document import Figure, Histogram, Panel, Section, Table
from lhcreach.records.terms import CONSTANT
from lhcreach.report.exports.polynomials import term_variance
from lhcreach.report.sections.shared import edges_of, point_text, shown_points

MOST_SHOWN = 6


def _signal_point(outcome: Outcome, name: str) -> dict[str, float]:
    """A search's signal as predicted, or a coefficient at its upper limit."""
    edge = np.nan if outcome.study.search else edges_of(outcome.results.select()[name])[1]
    return {name: float(f"{edge:.3g}") if np.isfinite(edge) else 1.0}


def _blocks(outcome: Outcome, fit: Fit) -> tuple[Table, Panel]:
    channel, points = fit.binned.channels[0], [_signal_point(outcome, n) for n in fit.targets[:MOST_SHOWN]]
    background = expected_counts(channel, {})
    signals = {
        point_text(fit.point or point): expected_counts(channel, point) - background for point in points
    }
    variance = np.sum([term_variance(process, CONSTANT) for process in channel.processes], axis=0)
    rows = [
        [f"{number}: {label}", f"{b:.4g}", f"{b**2 / v:.0f}", *(f"{signal:.3g}" for signal in own)]
        for number, (label, b, v, *own) in enumerate(
            zip(channel.bins, background, variance, *signals.values(), strict=True), start=1
        )
    ]
    title, signal = next(iter(signals.items()))
    edges = np.arange(len(background) + 1) + 0.5
    layers = [
        Histogram(edges, background, np.sqrt(variance), "SM", 0),
        Histogram(edges, np.abs(signal), None, "signal" if outcome.study.search else "|signal|", 1),
    ]
    caption = f"Bins for {point_text(fit.point) or ', '.join(fit.targets)}."
    if fit.binning.differs_by_fold:
        caption += " Each fold has its own edges, so the labels, which give their median, are only a guide."
    header = ["bin", "SM events", "effective simulated", *(f"signal at {text}" for text in signals)]
    return Table(f"bins-{title}", caption, header, rows), Panel(
        layers, "bin", "expected events", title, log_y=True
    )


def section(outcome: Outcome) -> Section:
    fits = outcome.fits_of()
    points = shown_points(outcome) or [{}]
    shown = [fit for fit in fits if fit.point in points][:MOST_SHOWN]
    blocks = [_blocks(outcome, fit) for fit in shown]
    panels = [panel for table, panel in blocks if len(table.rows) > 1]
    caption = f"Expected events at {outcome.study.luminosity_fb[0]:g} fb⁻¹ in the headline's bins."
    figures = [Figure("bins", caption, panels, 3)] if panels else []
    return Section("Bins", [*figures, *(table for table, _ in blocks)])
