"""The ``report`` verb."""

from pathlib import Path
from typing import Annotated

import typer

from lhcreach.cli.options import Cite
from lhcreach.errors import UserError


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's output folder.")], cite: Cite = False
) -> None:
    """Draw a report again from its report.json.

    Its labels and ranges may have been edited. A run undoes such edits.
    """
    if cite:
        from lhcreach.pipeline.citations import BIBLIOGRAPHY

        if not (path := folder / BIBLIOGRAPHY).is_file():
            raise UserError(f"There is no {path}. Give the output folder of a finished run.")
        print(path.read_text(), end="")
        return
    from lhcreach.records.document import read_document
    from lhcreach.report import render

    print(f"The report is {render(read_document(folder / 'report.json'), folder)}")
