"""Limits as CSV and LaTeX tables."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields

from lhcreach.records.limits import Limit, SearchResult
from lhcreach.records.wording import heading, interval_text, number_text, percent_text

_BAND = ("minus_2_sigma", "minus_1_sigma", "median", "plus_1_sigma", "plus_2_sigma")
_LATEX_TEXT = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "[": "{[}",
        "*": "{*}",
    }
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def limits_csv(limits: Iterable[Limit]) -> str:
    """One row per interval. An unbounded edge is an empty cell."""
    columns = [name for field in fields(Limit) for name in _split(field.name, "intervals", ("low", "high"))]
    rows = (asdict(limit) | {"low": low, "high": high} for limit in limits for low, high in limit.intervals)
    return _csv(columns, rows)


def searches_csv(searches: Iterable[SearchResult]) -> str:
    """One row per search."""
    columns = [name for field in fields(SearchResult) for name in _split(field.name, "expected_band", _BAND)]
    return _csv(columns, (asdict(s) | dict(zip(_BAND, s.expected_band, strict=True)) for s in searches))


def limits_latex(limits: Sequence[Limit]) -> str:
    """A ``tabular`` that needs no package, with a block per method, scenario, luminosity, data and level."""
    blocks: dict[str, list[list[str]]] = {}
    for limit in limits:
        names = map(latex_text, (limit.coefficient, limit.kind, limit.order))
        row = [
            *names,
            _maths(interval_text(limit.intervals)),
            _error(limit.relative_mc_error),
            latex_text(limit.note),
        ]
        blocks.setdefault(heading(limit), []).append(row)
    return _tabular(["Coefficient", "Kind", "Order", "Allowed", "MC error", "Note"], blocks)


def searches_latex(searches: Sequence[SearchResult]) -> str:
    """A ``tabular`` with a row for the expected result of each search, and one for the observed."""
    blocks: dict[str, list[list[str]]] = {}
    for found in searches:
        rows = blocks.setdefault(heading(found), [])
        numbers = (
            _maths(number_text(value)) for value in (found.expected_significance, found.expected_limit)
        )
        band = " to ".join(_maths(number_text(value)) for value in found.expected_band[1::2])
        rows.append(["expected", *numbers, band, _error(found.relative_mc_error), latex_text(found.note)])
        if found.observed_significance is not None:
            numbers = (
                _maths(number_text(value)) for value in (found.observed_significance, found.observed_limit)
            )
            rows.append(["observed", *numbers, "", "", ""])
    return _tabular(["Data", "Significance", "Upper limit", r"$1\sigma$ band", "MC error", "Note"], blocks)


def _split(name: str, compound: str, parts: tuple[str, ...]) -> tuple[str, ...]:
    return parts if name == compound else (name,)


def _csv(columns: list[str], rows: Iterable[dict[str, object]]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([csv_cell(row[column]) for column in columns] for row in rows)
    return stream.getvalue()


def csv_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{value}"
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        else value
    )


def latex_text(text: str) -> str:
    return text.translate(_LATEX_TEXT)


def _error(relative: float | None) -> str:
    return "" if relative is None else latex_text(percent_text(relative))


def _maths(numbers: str) -> str:
    if numbers == "unbounded":
        return numbers
    powers = re.sub(r"e([+-]\d+)", lambda match: rf"\times 10^{{{int(match[1])}}}", numbers)
    return "$" + powers.replace("inf", r"\infty").replace("U", r"\cup") + "$"


def _tabular(columns: list[str], blocks: dict[str, list[list[str]]]) -> str:
    """The last column holds the notes, and wraps."""
    lines = [
        rf"\begin{{tabular}}{{{'l' * (len(columns) - 1)}p{{4cm}}}}",
        r"\hline",
        " & ".join(columns) + r" \\",
    ]
    for title, rows in blocks.items():
        lines += [r"\hline", rf"\multicolumn{{{len(columns)}}}{{l}}{{\emph{{{latex_text(title)}}}}} \\"]
        lines += [" & ".join(row) + r" \\" for row in rows]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
