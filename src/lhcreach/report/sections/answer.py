"""The first section: the limits or the reach of every method, in every scenario."""

from collections.abc import Iterator, Sequence

from lhcreach.config.search import Search
from lhcreach.config.study import Study
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Block, Figure, Paragraph, Section, Table
from lhcreach.records.points import spelt
from lhcreach.records.results import Reach, Results
from lhcreach.records.wording import note_marks
from lhcreach.report.sections.advice import advice
from lhcreach.report.sections.gains import gain_table
from lhcreach.report.sections.grids import scan_label
from lhcreach.report.sections.regions import forest_panel, interval_series
from lhcreach.report.sections.searches import sensitivity_figure
from lhcreach.report.sections.shared import (
    coefficient_label,
    coefficient_unit,
    limit_cell,
    luminosity_text,
    point_text,
)

MOST_REACHES = 32
HELD_NOTE = (
    "The limits count all events. Bins were tuned, and the report's distributions and further comparisons made, on the "
    "{:.2%} that 'held_mb' keeps in memory."
)


def _listed(results: Results, methods: Sequence[str], search: Search) -> list[Reach]:
    """The headline's scenario first. A long list is cut to the first luminosity and variant, then to its method."""
    head, variant = results.headline, search.strengths[0][0]
    listed = [reach for reach in results.reach if reach.method in methods]
    if len(listed) > MOST_REACHES:
        listed = [
            r for r in listed if r.luminosity_fb == head.luminosity_fb and variant.items() <= r.signal.items()
        ]
    if len(listed) > MOST_REACHES:
        listed = [reach for reach in listed if reach.method == head.method]
    return sorted(listed, key=lambda reach: reach.scenario != head.scenario)


def _levels(study: Study) -> str:
    levels = {name: f"{100 * scenario.exclusion_cl:g}% CLs" for name, scenario in study.scenarios.items()}
    usual = levels[study.headline_scenario]
    return usual + "".join(f" ({name}: {level})" for name, level in levels.items() if level != usual)


def _reach_table(results: Results, methods: Sequence[str], study: Study, search: Search) -> Table:
    """What all rows share stands in the caption."""
    listed = _listed(results, methods, search)
    several = any(reach.method != results.headline.method for reach in listed)
    first = listed[0].signal if listed else {}
    varied = [name for name, value in first.items() if any(reach.signal[name] != value for reach in listed)]
    shared = point_text({name: value for name, value in first.items() if name not in varied})
    marks = note_marks(reach.note for reach in listed)
    rows = [
        [
            *[reach.method] * several,
            *(spelt(reach.signal[name]) for name in varied),
            reach.scenario,
            f"{reach.luminosity_fb:g}",
            *reach.cells(),
            marks.get(reach.note, ""),
        ]
        for reach in listed
    ]
    subject = scan_label(search, search.mass) + (f" for {shared}" if shared else "")
    header = [*["method"] * several, *varied, "scenario", "fb⁻¹", "discovery", "exclusion", "note"]
    whose = "" if several else f" of '{results.headline.method}'"
    caption = f"Expected reach{whose} in {subject}: discovery at 5σ and exclusion at {_levels(study)}."
    caption += "".join(f" {mark} {note}" for note, mark in marks.items())
    return Table("reach-methods" if several else "reach", caption, header, rows)


def answer_tables(results: Results, study: Study, methods: Sequence[str]) -> list[Table]:
    """With one method, its scenarios stand side by side; with several, each scenario has a table."""
    if study.search:
        return [_reach_table(results, methods, study, study.search)]
    intervals = f"Expected individual 95% CL {coefficient_label(study, 'intervals')}"
    conditions = f"{luminosity_text(study.luminosity_fb[0])}, {study.order} order"

    def table(name: str, subject: str, columns: dict[str, tuple[str, str]]) -> Table:
        found = {title: results.select(method=m, scenario=s) for title, (m, s) in columns.items()}
        found = {title: limits for title, limits in found.items() if limits}
        rows = [[c, *(limit_cell(limits.get(c)) for limits in found.values())] for c in study.coefficients]
        caption = f"{intervals} at {conditions}, for {subject}, with their Monte Carlo errors."
        return Table(name, caption, ["coefficient", *found], rows)

    if len(methods) == 1:
        return [table("limits", f"the method '{methods[0]}'", {s: (methods[0], s) for s in study.scenarios})]
    return [
        table(f"limits-{s}", f"the scenario '{s}'", {m: (m, s) for m in methods}) for s in study.scenarios
    ]


def _forest(outcome: Outcome, methods: Sequence[str]) -> Figure:
    study, panels = outcome.study, []
    colours = {
        method: 0 if method == study.headline_method else n for n, method in enumerate(methods, start=1)
    }
    for scenario in study.scenarios:
        series = [interval_series(outcome, m, colours[m], method=m, scenario=scenario) for m in methods]
        panels.append(forest_panel(study, series, f"scenario {scenario}"))
    caption = (
        "Expected individual 95% CL intervals of every method on the same events. "
        "An arrow is an unbounded edge; a line without an end mark ends beyond the frame."
    )
    return Figure("limits", caption, panels)


def _definitions(study: Study) -> Iterator[Table]:
    """Only where the coefficients are not the model's own parameters."""
    if any(parts != {name: 1} for name, parts in study.coefficients.items()):
        rows = [[name, point_text(parts)] for name, parts in study.coefficients.items()]
        caption = "What each coefficient, at a value of 1, sets in the model, in the model's units."
        yield Table("definitions", caption, ["coefficient", "model parameters"], rows)


def _cautions(outcome: Outcome) -> list[Block]:
    """Each note once, after the coefficients or samples that it concerns."""
    notes = [(limit.note, name) for name, limit in outcome.results.select().items() if limit.note]
    notes += [(warning, table.name) for table in outcome.tables for warning in table.normalisation.warnings]
    notes += [(HELD_NOTE.format(table.share), table.name) for table in outcome.tables if table.share < 1]
    subjects = {note: dict.fromkeys(name for text, name in notes if text == note) for note, _ in notes}
    named = {note: ", ".join(names) for note, names in subjects.items()}
    texts = [note if note.startswith(f"{who} ") else f"{who}: {note}" for note, who in named.items()]
    return [Paragraph(text) for text in (*texts, *advice(outcome.results, outcome.study))]


def _lead(outcome: Outcome) -> Paragraph:
    study = outcome.study
    text = (
        f"The headline is the method '{study.headline_method}' in the scenario '{study.headline_scenario}'."
    )
    if study.search:
        text += " Toys check its limits near the reach and at low counts. The other results are asymptotic."
    elif not coefficient_unit(study):
        text += " Coefficients are in the units that the study and its model give them."
    if not study.search and outcome.results.scale == "quick":
        text += " At the quick scale the events are few and no toys are thrown."
    return Paragraph(text)


def section(outcome: Outcome) -> Section:
    """The headline's own numbers come before every comparison."""
    study, results = outcome.study, outcome.results
    methods = [
        name
        for name, method in study.methods.items()
        if not method.coefficients or name == study.headline_method
    ]
    (answer,) = answer_tables(results, study, [study.headline_method])
    figure = sensitivity_figure(outcome) if study.search else _forest(outcome, methods)
    gains = [gain_table(outcome, methods)] if len(methods) > 1 else []
    each = [table for table in answer_tables(results, study, methods) if table.rows != answer.rows]
    blocks: list[Block] = [_lead(outcome), answer, *gains, figure, *_cautions(outcome), *each]
    return Section("Reach" if study.search else "Limits", [*blocks, *_definitions(study)])
