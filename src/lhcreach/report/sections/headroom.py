"""How much a learnt headline leaves: the parton-level bound, single observables, and more training events."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lhcreach.config.statistics import Histogram, Method
from lhcreach.errors import UserError
from lhcreach.events.table import Events
from lhcreach.learning.folds import FOLDS
from lhcreach.learning.trained import TrainedNetwork, score_names
from lhcreach.methods.fits import Fit, at_point, fit_method, in_scenario
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table as Sample
from lhcreach.methods.tables import ratio_weights
from lhcreach.records.arrays import Floats
from lhcreach.records.document import (
    Block,
    Figure,
    Heatmap,
    Layer,
    Line,
    Panel,
    Paragraph,
    Points,
    Section,
    Table,
)
from lhcreach.report.sections.shared import coefficient_label
from lhcreach.report.sections.sizes import geometric_mean, size_name, size_table, size_text, subjects

MOST_OBSERVABLES = 24
WORTH_MORE = 1.03
"""More training events are advised where the last factor of four gained this much."""
Subjects = Mapping[str, tuple[Fit, str]]


def _with_exact_ratios(events: Events, trained: TrainedNetwork) -> Events:
    sm, *terms = ratio_weights(events, trained.network).T
    ratios = np.divide(terms, sm, out=1e12 * np.sign(terms), where=sm != 0)
    return events.with_fields(dict(zip(score_names(trained.name, trained.network), ratios, strict=True)))


def _refits(outcome: Outcome, chosen: Subjects, method: Method, tables: Sequence[Sample]) -> list[Fit]:
    """One for each subject. An observable's bins are shared by all coefficients."""
    study = outcome.study
    scenario = study.scenarios[study.headline_scenario]

    def refit(fit: Fit, targets: tuple[str, ...]) -> Fit:
        present = at_point(
            [t.with_only(method.uses) for t in tables if t.point in ({}, fit.point)], study, fit.point
        )
        return fit_method(study, ("", ""), method, scenario, present, targets)

    if method.learned or study.search:
        return [refit(fit, fit.targets) for fit, _ in chosen.values()]
    return [refit(outcome.fits_of()[0], tuple(chosen))] * len(chosen)


def _single_observables(outcome: Outcome, chosen: Subjects, tables: Sequence[Sample]) -> dict[str, list[Fit]]:
    """One that too few events have a value for is left out."""
    found = {}
    for name in list(outcome.study.selection.observables)[:MOST_OBSERVABLES]:
        try:
            found[name] = _refits(outcome, chosen, Method(histogram=Histogram(on=name, bins=12)), tables)
        except UserError:
            continue
    return found


def _sizes(outcome: Outcome, chosen: Subjects, columns: Sequence[Sequence[Fit]]) -> Floats:
    """(subjects, 1 + columns), the headline's first."""
    rows = [
        ([fit.yields(), *(column[row].yields() for column in columns)], name)
        for row, (fit, name) in enumerate(chosen.values())
    ]
    return size_table(outcome, "Looking for headroom", rows)


def _information_blocks(outcome: Outcome, chosen: Subjects, network: str) -> Iterator[Block]:
    study, trained = outcome.study, outcome.networks[network]
    tables = in_scenario(outcome.tables, study.scenarios[study.headline_scenario])
    singles, exact = _single_observables(outcome, chosen, tables), []
    if not study.search:
        known = [table.mapped(lambda events: _with_exact_ratios(events, trained)) for table in tables]
        exact = [_refits(outcome, chosen, study.methods[study.headline_method], known)]
    own, alone = np.split(_sizes(outcome, chosen, [*exact, *singles.values()]), [1 + len(exact)], axis=1)
    best = [
        f"{size_text(np.nanmin(row))} ({list(singles)[np.nanargmin(row)]})"
        if np.isfinite(row).any()
        else size_text(np.nan)
        for row in alone
    ]
    bound = " The bound bins the same events by their exact parton-level ratios, which no detector gives."
    yield Table(
        "headroom",
        f"The asymptotic expected {coefficient_label(study, size_name(study))}.{bound * len(exact)}",
        ["", study.headline_method, *["parton-level bound"] * len(exact), "best single observable"],
        [[label, *map(size_text, row), text] for label, row, text in zip(chosen, own, best, strict=True)],
    )
    if singles:
        ratios, label = (own[:, :1] / alone).T, "the headline's limit over the observable's"
        layer = Heatmap(list(chosen), list(singles), ratios, label, annotate=True, log=bool(study.search))
        caption = (
            "What each observable achieves alone; 1 is all that the headline does. A white cell has no limit."
        )
        yield Figure("information", caption, [Panel([layer])], 1)


def _growth_blocks(outcome: Outcome, chosen: Subjects) -> Iterator[Block]:
    study = outcome.study
    scenario, method = study.scenarios[study.headline_scenario], study.methods[study.headline_method]
    columns = [
        _refits(outcome, chosen, method, in_scenario(scored(), scenario))
        for scored in outcome.with_fewer.values()
    ]
    found = _sizes(outcome, chosen, columns)
    ratios = np.c_[found[:, 1:], found[:, 0]] / found[:, :1]
    shared = ratios[np.isfinite(ratios).all(axis=1)]
    means = [geometric_mean(column) for column in shared.T]
    events = (
        np.array([*outcome.with_fewer, 1]) * sum(len(t.events) for t in outcome.tables) * (FOLDS - 2) / FOLDS
    )
    each = "a grid point" if study.search else "a coefficient"
    layers: list[Layer] = [Points(events, row, None, each, 2) for row in shared]
    layers.append(Line(events, means, "geometric mean", 1))
    panel = Panel(layers, "training events in a fold", "limit over that with all", log_x=True, log_y=True)
    yield Figure(
        "training-size",
        "The headline against the size of its training set, with the same events in its bins.",
        [panel],
    )
    if len(shared):
        advice = (
            "More simulated events would help."
            if means[-2] > WORTH_MORE
            else "More would hardly help the training."
        )
        yield Paragraph(
            f"With a quarter of the training events the limits are {means[-2]:.2f} times as wide. {advice}"
        )


def section(outcome: Outcome) -> Section:
    if not outcome.with_fewer:
        return Section("", [])
    chosen, network = subjects(outcome), outcome.study.methods[outcome.study.headline_method].learned or ""
    return Section(
        "What is left", [*_information_blocks(outcome, chosen, network), *_growth_blocks(outcome, chosen)]
    )
