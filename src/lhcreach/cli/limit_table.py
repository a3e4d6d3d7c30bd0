"""Results of fits as tables in the terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lhcreach.records.limits import Fisher, Impact, Limit, SearchResult
from lhcreach.records.wording import heading, interval_text, number_text, percent_text


def print_limits(limits: Sequence[Limit], console: Console) -> None:
    """One table per method, scenario, luminosity, data and level, with numbered notes below it."""
    for title in dict.fromkeys(map(heading, limits)):
        group = [limit for limit in limits if heading(limit) == title]
        kinds = list(dict.fromkeys(limit.kind for limit in group))
        notes = list(dict.fromkeys(limit.note for limit in group if limit.note))
        cells = {(limit.coefficient, limit.order, limit.kind): _cell(limit, notes) for limit in group}
        lines = dict.fromkeys((limit.coefficient, limit.order) for limit in group)
        rows = [[*line, *(cells.get((*line, kind), "") for kind in kinds)] for line in lines]
        print_table(console, title, ["coefficient", "order", *kinds], rows)
        print_notes(notes, console)


def print_notes(notes: Sequence[str], console: Console) -> None:
    for number, note in enumerate(notes, 1):
        console.print(Text(f"({number}) {note}"))


def print_search(result: SearchResult, console: Console) -> None:
    """The significances and upper limits of a search."""
    low2, low1, _, high1, high2 = map(number_text, result.expected_band)
    rows = [
        ["expected significance at strength 1", number_text(result.expected_significance)],
        ["expected upper limit", number_text(result.expected_limit) + _error(result.relative_mc_error)],
        ["  1 sigma band", f"{low1} to {high1}"],
        ["  2 sigma band", f"{low2} to {high2}"],
    ]
    if result.observed_significance is not None:
        rows.append(["observed significance", number_text(result.observed_significance)])
        rows.append(["observed upper limit", number_text(result.observed_limit)])
    print_table(console, heading(result), ["search", "value"], rows)
    if result.note:
        console.print(Text(result.note))


def print_fisher(fisher: Fisher, console: Console) -> None:
    """The eigendirections, each with its standard deviation."""
    rows = [
        [number_text(value**-0.5 if value else None), _direction(direction, fisher.coefficients)]
        for value, direction in zip(fisher.eigenvalues, fisher.directions, strict=True)
    ]
    print_table(console, "Fisher information at zero", ["standard deviation", "direction"], rows)
    if fisher.flat:
        console.print(Text(f"Flat: {'; '.join(fisher.flat)}"))


def print_impacts(impacts: Mapping[str, Sequence[Impact]], console: Console) -> None:
    """Each coefficient's nuisances, most costly first."""
    rows = [[name, i.nuisance, f"{i.fraction:.1%}"] for name, ranked in impacts.items() for i in ranked]
    print_table(
        console, "Impacts on the expected limits", ["coefficient", "nuisance", "narrower without it"], rows
    )


def _direction(direction: Sequence[float], names: Sequence[str]) -> str:
    parts = zip(direction, names, strict=True)
    return " ".join(f"{factor:+.2f} {name}" for factor, name in parts if abs(factor) >= 0.005)


def _cell(limit: Limit, notes: list[str]) -> str:
    mark = f" ({notes.index(limit.note) + 1})" if limit.note else ""
    return interval_text(limit.intervals) + _error(limit.relative_mc_error) + mark


def _error(relative: float | None) -> str:
    return "" if relative is None else f" MC {percent_text(relative)}"


def print_table(console: Console, title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(Text(f"\n{title}", "bold"), table, sep="\n")
