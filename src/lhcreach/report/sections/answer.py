"""The first section: the limits or the reach of every method, in every scenario."""

from collections.abc import Sequence

from lhcreach.config.search import Search
from lhcreach.config.study import Study
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Block, Figure, Intervals, Panel, Paragraph, Section, Table
from lhcreach.records.points import spelt
from lhcreach.records.results import Reach, Results
from lhcreach.report.sections.gains import gain_table
from lhcreach.report.sections.searches import sensitivity_figure
from lhcreach.report.sections.shared import limit_cell, point_text

MOST_REACHES = 32


def _listed(results: Results, methods: Sequence[str], search: Search) -> list[Reach]:
    """A long list is cut to the first luminosity and variant, and then to the headline method."""
    head, variant = results.headline, search.strengths[0][0]
    listed = [reach for reach in results.reach if reach.method in methods]
    if len(listed) > MOST_REACHES:
        listed = [
            r for r in listed if r.luminosity_fb == head.luminosity_fb and variant.items() <= r.signal.items()
        ]
    return [reach for reach in listed if len(listed) <= MOST_REACHES or reach.method == head.method]


def _reach_table(results: Results, methods: Sequence[str], search: Search) -> Table:
    """What all rows share stands in the caption."""
    listed = _listed(results, methods, search)
    first = listed[0].signal if listed else {}
    varied = [name for name, value in first.items() if any(reach.signal[name] != value for reach in listed)]
    shared = point_text({name: value for name, value in first.items() if name not in varied})
    rows = [
        [
            reach.method,
            *(spelt(reach.signal[name]) for name in varied),
            reach.scenario,
            f"{reach.luminosity_fb:g}",
            *(
                "none" if value is None else f"{value:.0f}"
                for value in (reach.discovery_gev, reach.exclusion_gev)
            ),
            reach.note,
        ]
        for reach in listed
    ]
    subject = f"{search.mass} [GeV]" + f" for {shared}" * bool(shared)
    header = ["method", *varied, "scenario", "fb⁻¹", "discovery", "exclusion", "note"]
    return Table(
        "reach",
        f"Expected reach in {subject}: discovery at 5σ and exclusion at 95% CLs.",
        header,
        rows,
    )


def answer_tables(results: Results, study: Study, methods: Sequence[str]) -> list[Table]:
    """With one method, its scenarios stand side by side; with several, each scenario has a table."""
    if study.search:
        return [_reach_table(results, methods, study.search)]
    luminosity_fb = study.luminosity_fb[0]

    def table(name: str, subject: str, columns: dict[str, tuple[str, str]]) -> Table:
        found = [results.select(method=m, scenario=s) for m, s in columns.values()]
        columns, found = (
            {k: v for (k, v), f in zip(columns.items(), found, strict=True) if f},
            list(filter(None, found)),
        )
        rows = [[c, *(limit_cell(column.get(c)) for column in found)] for c in study.coefficients]
        caption = f"Expected individual 95% CL intervals at {luminosity_fb:g} fb⁻¹, {study.order} order, for {subject}"
        return Table(name, f"{caption}, with their Monte Carlo errors.", ["coefficient", *columns], rows)

    if len(methods) == 1:
        return [table("limits", f"the method '{methods[0]}'", {s: (methods[0], s) for s in study.scenarios})]
    return [
        table(f"limits-{s}", f"the scenario '{s}'", {m: (m, s) for m in methods}) for s in study.scenarios
    ]


def _forest(outcome: Outcome, methods: Sequence[str]) -> Figure:
    names = list(outcome.study.coefficients)

    def series(method: str, scenario: str, colour: int) -> Intervals:
        found = outcome.results.select(method=method, scenario=scenario)
        return Intervals(
            names, [found[name].intervals if name in found else () for name in names], method, colour
        )

    panels = [
        Panel(
            [series(m, scenario, n) for n, m in enumerate(methods)],
            "coefficient value",
            title=f"scenario {scenario}",
        )
        for scenario in outcome.study.scenarios
    ]
    return Figure(
        "limits",
        "Expected individual 95% CL intervals of every method on the same events.",
        panels,
        min(2, len(panels)),
    )


HELD_NOTE = (
    "The limits count all events. Bins were tuned, and the report's distributions and further comparisons made, on the "
    "{:.2%} that 'held_mb' keeps in memory."
)


def _cautions(outcome: Outcome) -> list[Block]:
    """Each note once, after the coefficients or samples that it concerns."""
    notes = [(limit.note, name) for name, limit in outcome.results.select().items() if limit.note]
    notes += [(warning, table.name) for table in outcome.tables for warning in table.normalisation.warnings]
    notes += [(HELD_NOTE.format(table.share), table.name) for table in outcome.tables if table.share < 1]
    subjects = {note: dict.fromkeys(name for text, name in notes if text == note) for note, _ in notes}
    return [Paragraph(f"{', '.join(names)}: {note}") for note, names in subjects.items()]


def _footing(outcome: Outcome) -> str:
    if outcome.study.search:
        return "Toys check its limits near the reach and at low counts. The other results are asymptotic."
    units = "Coefficients are in the model's units: TeV⁻² for dimension six at Λ = 1 TeV. "
    return units + "At the quick scale the events are few and no toys are thrown." * (
        outcome.results.scale == "quick"
    )


def section(outcome: Outcome) -> Section:
    study = outcome.study
    methods = [
        name
        for name, method in study.methods.items()
        if not method.coefficients or name == study.headline_method
    ]
    lead = Paragraph(
        f"The headline is the method '{study.headline_method}' in the scenario '{study.headline_scenario}'. "
        + _footing(outcome)
    )
    gains = [gain_table(outcome, methods)] if len(methods) > 1 else []
    first, *rest = *gains, *answer_tables(outcome.results, study, methods)
    figure = sensitivity_figure(outcome) if study.search else _forest(outcome, methods)
    return Section("Reach" if study.search else "Limits", [lead, first, figure, *rest, *_cautions(outcome)])
