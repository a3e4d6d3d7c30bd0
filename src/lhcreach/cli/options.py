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
    int | None, typer.Option(min=1, max=1024, help="Local processes; by default, one a core.")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A running Dask scheduler to use instead.")
]
