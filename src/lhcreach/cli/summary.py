"""The short tables that end a run."""

from collections.abc import Sequence

from rich.console import Console

from lhcreach.cli.limit_table import print_notes, print_table
from lhcreach.config.study import Study
from lhcreach.methods.tables import Table
from lhcreach.records.results import Results
from lhcreach.report.sections.answer import answer_tables
from lhcreach.report.sections.samples import cutflow_table


def print_results(results: Results, study: Study) -> None:
    console, table = Console(), answer_tables(results, study, [study.headline_method])[0]
    if table.header[-1] != "note":
        print_table(console, table.caption, table.header, table.rows)
        return
    notes = list(dict.fromkeys(row[-1] for row in table.rows if row[-1]))
    rows = [[*row[:-1], row[-1] and f"({notes.index(row[-1]) + 1})"] for row in table.rows]
    print_table(console, table.caption, [*table.header[:-1], ""], rows)
    print_notes(notes, console)


def print_cutflows(tables: Sequence[Table], study: Study) -> None:
    for table in (cutflow_table(sample, study) for sample in tables):
        print_table(Console(), table.caption, table.header, table.rows)
