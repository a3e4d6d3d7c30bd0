"""The ``score`` verb."""

from pathlib import Path
from typing import Annotated

import typer

from lhcreach.errors import UserError


def _setting(text: str) -> tuple[str, float | str]:
    name, _, value = text.partition("=")
    try:
        return name, float(value)
    except ValueError:
        return name, value


def score(
    network: Annotated[Path, typer.Argument(help="A folder from a run's networks.")],
    files: Annotated[list[str], typer.Argument(help="Event files, pooled as one sample.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The Parquet file to write.")] = Path(
        "scores.parquet"
    ),
    point: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="Where a search's `optimal` scores, between grid points too."
        ),
    ] = None,
) -> None:
    """Apply a trained network to new event files.

    The events are selected as the network's study did, and written with their scores.
    """
    from lhcreach.events.parquet import read_header
    from lhcreach.events.store import write_events
    from lhcreach.pipeline.saved_network import scored_batches

    if out.exists() or not out.parent.is_dir():
        raise UserError(f"{out} exists already, or its folder does not. Name a new file with --out.")
    write_events(scored_batches(network, files, dict(map(_setting, point or []))), out)
    print(f"{read_header(out)['events']:,} selected events are in {out}")
