"""The arguments that every stage's verb takes."""

from pathlib import Path
from typing import Annotated, Literal

import typer

StudyName = Annotated[
    str, typer.Argument(metavar="STUDY", help="A study file, or the name of a built-in study.")
]
ScaleName = Annotated[Literal["quick", "standard", "full"], typer.Option(help="How many events to simulate.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where the results go; by default NAME-results.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in luminosity_fb=3000."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, help="By default one a core, or ten on a batch system.")
]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="WHERE", help="A Dask scheduler's address; or slurm, htcondor, or a file of their settings."
    ),
]
Cite = Annotated[bool, typer.Option("--cite", help="Only print what to cite for it, as BibTeX.")]
