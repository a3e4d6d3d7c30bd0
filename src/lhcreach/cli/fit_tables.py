"""The results of ``lhcreach fit`` as tables."""

from collections.abc import Mapping, Sequence

from lhcreach.cli.terminal import print_table
from lhcreach.records.limits import Fisher, Impact, Limit, SearchResult
from lhcreach.records.wording import heading, interval_text, note_marks, number_text, percent_text


def print_limits(limits: Sequence[Limit]) -> None:
    """One table per method, scenario, luminosity, data and level, with numbered notes below it."""
    for title in dict.fromkeys(map(heading, limits)):
        group = [limit for limit in limits if heading(limit) == title]
        kinds = list(dict.fromkeys(limit.kind for limit in group))
        marks = note_marks(limit.note for limit in group)
        cells = {(limit.coefficient, limit.order, limit.kind): _cell(limit, marks) for limit in group}
        lines = dict.fromkeys((limit.coefficient, limit.order) for limit in group)
        rows = [[*line, *(cells.get((*line, kind), "") for kind in kinds)] for line in lines]
        print_table(title, ["coefficient", "order", *kinds], rows)
        for note, mark in marks.items():
            print(mark, note)


def print_search(result: SearchResult) -> None:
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
    print_table(heading(result), ["search", "value"], rows)
    if result.note:
        print(result.note)


def print_fisher(fisher: Fisher) -> None:
    """The eigendirections, each with its standard deviation."""
    rows = [
        [number_text(value**-0.5 if value else None), _direction(direction, fisher.coefficients)]
        for value, direction in zip(fisher.eigenvalues, fisher.directions, strict=True)
    ]
    print_table("Fisher information at zero", ["standard deviation", "direction"], rows)
    if fisher.flat:
        print(f"Flat: {'; '.join(fisher.flat)}")


def print_impacts(impacts: Mapping[str, Sequence[Impact]]) -> None:
    """Each coefficient's nuisances, most costly first."""
    rows = [[name, i.nuisance, f"{i.fraction:.1%}"] for name, ranked in impacts.items() for i in ranked]
    print_table("Impacts on the expected limits", ["coefficient", "nuisance", "narrower without it"], rows)


def _direction(direction: Sequence[float], names: Sequence[str]) -> str:
    parts = zip(direction, names, strict=True)
    return " ".join(f"{factor:+.2f} {name}" for factor, name in parts if abs(factor) >= 0.005)


def _cell(limit: Limit, marks: Mapping[str, str]) -> str:
    text = interval_text(limit.intervals) + _error(limit.relative_mc_error)
    return f"{text} {marks[limit.note]}" if limit.note else text


def _error(relative: float | None) -> str:
    return "" if relative is None else f" ±{percent_text(relative)}"
