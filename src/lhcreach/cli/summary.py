"""The short tables that end a run."""

from collections.abc import Sequence

from lhcreach.cli.terminal import MC_ERROR, print_table
from lhcreach.config.study import Study
from lhcreach.methods.tables import Table
from lhcreach.records.results import Results
from lhcreach.report.sections.advice import advice
from lhcreach.report.sections.answer import answer_tables
from lhcreach.report.sections.samples import cutflow_table


def print_results(results: Results, study: Study) -> None:
    table = answer_tables(results, study, [study.headline_method])[0]
    print_table(table.caption, table.header, table.rows)
    for note in [MC_ERROR] * (not study.search) + advice(results, study):
        print(note)


def print_cutflows(tables: Sequence[Table], study: Study) -> None:
    for table in (cutflow_table(sample, study) for sample in tables):
        print_table(table.caption, table.header, table.rows)
