"""Section IV: the significance before and after fine-tuning, and the comparisons of layers and of losses."""

from collections.abc import Iterator, Sequence

import numpy as np

from lhcreach.learning.roc import roc_curve
from lhcreach.methods import tables
from lhcreach.records.arrays import Floats, Ids
from lhcreach.records.document import Block, Figure, Line, Panel, Paragraph, Section, Table
from lhcreach.records.points import Point
from lhcreach.records.wording import percent_text
from lhcreach.report.sections.grids import GridView
from lhcreach.report.sections.shared import values_of
from lhcreach.studies.vlq.report.views import MULTIJET, decays, papers_choice

SCORES = {
    "gnn_signal": "GATv2",
    "gcn_signal": "GCN",
    "sage_signal": "SAGE",
    "plain_signal": "GATv2, plain loss",
}
STAGES = {"gnn-pretrained": "pre-trained", "gnn-cut": "fine-tuned"}
SIGNAL_EFFICIENCIES = (0.9, 0.5)


def _fine_tuning(view: GridView) -> Iterator[Block]:
    choices = {stage: papers_choice(view)._replace(method=method) for method, stage in STAGES.items()}
    panels = [
        view.significance_panel(choice, fixed, f"{title}, {stage}")
        for title, fixed in decays(view).items()
        for stage, choice in choices.items()
    ]
    caption = (
        f"The paper's figure 8: Z_D at {view.headline.luminosity_fb:g} fb⁻¹, before and after fine-tuning."
    )
    yield Figure("paper-08", caption, panels)
    before, after = (
        np.array([point.result.expected_significance for point in view.points(choice, {})])
        for choice in choices.values()
    )
    if len(before) == len(after) and len(gains := after[before > 0] / before[before > 0]):
        yield Paragraph(
            f"Fine-tuning multiplies Z_D by {np.median(gains):.2f} in the median over the grid, "
            f"and by {gains.min():.2f} to {gains.max():.2f} at single points."
        )


def rejection_text(scores: Floats, signal: Floats, background: Floats, ids: Ids, efficiency: float) -> str:
    """One over the share of the background above the threshold that keeps this share of the signal.

    Copies of one generated event have one id, and are not independent.

    >>> signal, background = np.array([[0, 0, 1, 0, 1, 0], [8, 6, 0, 1, 0, 1]])
    >>> [rejection_text(np.arange(6), signal, background, np.arange(6) % n, 0.9) for n in (6, 2)]
    ['8 ±71%', '8 ±100%']
    """
    order = np.argsort(-scores)
    passing = scores >= scores[order][np.argmax(np.cumsum(signal[order]) >= efficiency * signal.sum())]
    left = np.bincount(np.unique(ids[passing], return_inverse=True)[1], background[passing])
    if left.sum() <= 0:
        return "no event left"
    return f"{float(f'{background.sum() / left.sum():.3g}'):g} ±{percent_text(np.sqrt(left @ left) / left.sum())}"


def _weights(samples: Sequence[tables.Table], fixed: Point, without: str) -> tuple[Floats, Floats]:
    """As in equations 16 and 17: grid points count equally, and backgrounds by their cross sections."""
    signal, background = [], []
    for sample in samples:
        weights = sample.events.weights[:, 0]
        signal.append(weights / (weights.sum() or 1) * (fixed.items() <= sample.point.items()))
        background.append(weights * (not sample.point and sample.name != without))
    return np.concatenate(signal), np.concatenate(background)


def _comparisons(view: GridView) -> Iterator[Block]:
    samples, panels, rows = view.outcome.tables, [], []
    scores = {
        label: values_of(samples, name)
        for name, label in SCORES.items()
        if name in samples[0].events.objects.fields
    }
    ids = np.concatenate([sample.events.ids for sample in samples])
    for title, fixed in decays(view).items():
        for backgrounds, without in (("without multijets", MULTIJET), ("all backgrounds", "")):
            weights, lines = _weights(samples, fixed, without), []
            for colour, (label, score) in enumerate(scores.items()):
                curve = roc_curve(score, *weights)
                lines.append(Line(curve.signal_efficiency, curve.background_efficiency, label, colour))
                rejections = (rejection_text(score, *weights, ids, share) for share in SIGNAL_EFFICIENCIES)
                rows.append([title, backgrounds, label, f"{curve.area:.4f}", *rejections])
            axes = ("signal efficiency", "background efficiency", f"{title}, {backgrounds}")
            panels.append(Panel(lines, *axes, log_y=True, x_range=(0, 1), y_range=(None, 1)))
    caption = (
        "The paper's two comparisons, before fine-tuning: GATv2 against GCN and SAGE layers, and the weighted loss "
        "against the plain one. Every grid point counts equally, and the backgrounds by their cross sections."
    )
    yield Figure("network-comparisons", caption, panels)
    header = ["signal", "against", "network", "AUC", *(f"rejection at {e:.0%}" for e in SIGNAL_EFFICIENCIES)]
    caption = (
        "The curves' areas, and the background's rejection at two signal efficiencies, with its MC error."
    )
    yield Table("network-comparisons", caption, header, rows)


def section(view: GridView) -> Section:
    return Section("Fine-tuning, layers and losses", [*_fine_tuning(view), *_comparisons(view)])
