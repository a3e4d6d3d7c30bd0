"""Each sample's normalisation, for a referee to audit, and its cut flow."""

from collections.abc import Sequence

import numpy as np

from lhcreach.config.study import Study
from lhcreach.methods import tables
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Section, Table
from lhcreach.report.sections.shared import sample_label, shown_tables

MOST_AUDITED = 30
MOST_CUT_FLOWS = 6


def cutflow_table(sample: tables.Table, study: Study) -> Table:
    luminosity_fb, steps = study.luminosity_fb[0], sample.cutflow.steps
    fb = np.array([step.weights[0] for step in steps]) * tables.FB_PER_PB
    rows = [
        [
            step.name,
            f"{step.count:,}",
            f"{value:.4g} ± {np.sqrt(step.squared_weights) * tables.FB_PER_PB:.2g}",
            f"{value * luminosity_fb:.4g}",
        ]
        for step, value in zip(steps, fb, strict=True)
    ]
    header = ["cut", "simulated events", "fb", f"events at {luminosity_fb:g} fb⁻¹"]
    return Table(f"cutflow-{sample_label(sample)}", f"Cut flow of {sample_label(sample)}.", header, rows)


def _joint_cutflow(samples: Sequence[tables.Table], study: Study) -> Table:
    per_pb, rows = study.luminosity_fb[0] * tables.FB_PER_PB, []
    for sample in samples:
        steps = sample.cutflow.steps
        error, count = np.sqrt(steps[-1].squared_weights) * per_pb, steps[-1].count
        expected = (f"{step.weights[0] * per_pb:.3g}" for step in steps)
        rows.append([sample_label(sample), *expected, f"{error:.2g}", f"{count:,}"])
    header = [
        "sample",
        *(step.name for step in samples[0].cutflow.steps),
        "MC error",
        "simulated events left",
    ]
    return Table("cutflows", f"Events at {study.luminosity_fb[0]:g} fb⁻¹ after each cut.", header, rows)


def _normalisation_row(sample: tables.Table) -> list[str]:
    record = sample.normalisation
    return [
        sample_label(sample),
        f"{record.sum_of_weights:.5g}",
        record.cross_section_source,
        f"{record.sum_of_squares:.3g}",
        f"{record.events:,}",
        f"{record.effective_events:,.0f}",
        f"{record.negative_weights:,}",
        "" if record.matching_efficiency is None else f"{record.matching_efficiency:.3f}",
    ]


def section(outcome: Outcome) -> Section:
    header = [
        "sample",
        "σ = Σw [pb]",
        "source",
        "Σw² [pb²]",
        "events",
        "effective",
        "negative",
        "matching efficiency",
    ]
    shown = shown_tables(outcome)
    audited = outcome.tables if len(outcome.tables) <= MOST_AUDITED else shown
    caption = "The samples before any cut."
    if outcome.study.coefficients:
        caption += " All coefficients are zero."
    if len(audited) < len(outcome.tables):
        caption += " results.json has every grid point."
    audit = Table("normalisation", caption, header, list(map(_normalisation_row, audited)))
    if len(shown) > MOST_CUT_FLOWS:
        return Section("Samples and cut flows", [audit, _joint_cutflow(shown, outcome.study)])
    return Section(
        "Samples and cut flows", [audit, *(cutflow_table(table, outcome.study) for table in shown)]
    )
