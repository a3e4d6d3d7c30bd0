"""The ``init`` verb."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    name: Annotated[
        str, typer.Argument(help="A built-in study (ttbb, ttbar, vlq) or a template (eft, search, files).")
    ],
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default, the name.")] = None,
) -> None:
    """Copy a built-in study or template, with comments, to edit."""
    from lhcreach.pipeline.catalogue import copy_study

    study = copy_study(name, folder or Path(name))
    print(f"Edit {study}, then: lhcreach run {study}")
