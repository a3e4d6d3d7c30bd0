"""``run``, and the verbs that stop after one of its stages."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lhcreach.cli.options import Cite, Cluster, Out, Overrides, ScaleName, StudyName, Workers

if TYPE_CHECKING:
    from lhcreach.pipeline.run import Run


def _verb(stage: Callable[["Run", Path], None]) -> Callable[..., None]:
    def verb(
        study: StudyName,
        scale: ScaleName = "quick",
        out: Out = None,
        overrides: Overrides = None,
        workers: Workers = None,
        cluster: Cluster = None,
    ) -> None:
        from lhcreach.pipeline.executor import Executor
        from lhcreach.pipeline.run import open_run

        with open_run(study, scale, overrides or (), Executor(workers, cluster)) as opened:
            stage(opened, opened.out_folder(out))

    verb.__name__, verb.__doc__ = stage.__name__, stage.__doc__
    return verb


@_verb
def _finish(opened: "Run", out: Path) -> None:
    from lhcreach.cli.summary import print_results

    print_results(opened.finish(out), opened.study)
    print(f"The report is {out / 'report.html'}")


def run(
    study: StudyName,
    scale: ScaleName = "quick",
    out: Out = None,
    overrides: Overrides = None,
    workers: Workers = None,
    cluster: Cluster = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list what is cached and what would run, with its cost.")
    ] = False,
    cite: Cite = False,
) -> None:
    """Run a study: simulate or read events, select, train, set limits and write the report."""
    if cite:
        from lhcreach.pipeline.catalogue import load_study
        from lhcreach.pipeline.citations import bibliography

        print(bibliography(load_study(study, overrides or ())[0]), end="")
    elif dry_run:
        from lhcreach.cli.dry_run import print_forecast

        print_forecast(study, scale, overrides or (), workers)
    else:
        _finish(study, scale, out, overrides, workers, cluster)


@_verb
def simulate(opened: "Run", out: Path) -> None:
    """Only fill the cache with a study's events, list their Parquet files, and write any kept files."""
    for stored in opened.stored:
        print(*(piece.path for piece in stored.pieces), sep="\n")
    if opened.keeps_files:
        opened.publish({}, out)
        print(f"The kept files are in {out / 'files'}")


@_verb
def select(opened: "Run", out: Path) -> None:
    """Stop after the selection: print the cut flows, and write the selected events."""
    from lhcreach.cli.summary import print_cutflows

    out = opened.publish_tables(tables := opened.select(), (), out)
    print_cutflows(tables, opened.study)
    print(f"The selected events are in {out / 'events'}")


@_verb
def train(opened: "Run", out: Path) -> None:
    """Stop after the training: write the networks, and the selected events with their scores."""
    out = opened.publish_tables(*opened.train(), out)
    print(f"The networks and the scored events are in {out}")


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's output folder.")], cite: Cite = False
) -> None:
    """Draw a report again from its report.json, whose labels and ranges may have been edited. A run undoes edits."""
    if cite:
        from lhcreach.errors import UserError
        from lhcreach.pipeline.citations import BIBLIOGRAPHY

        if not (path := folder / BIBLIOGRAPHY).is_file():
            raise UserError(f"There is no {path}. Give the output folder of a finished run.")
        print(path.read_text(), end="")
        return
    from lhcreach.records.document import read_document
    from lhcreach.report import render

    print(f"The report is {render(read_document(folder / 'report.json'), folder)}")


def score(
    network: Annotated[Path, typer.Argument(help="A folder from a run's networks.")],
    files: Annotated[list[str], typer.Argument(help="Event files, pooled as one sample.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The Parquet file to write.")] = Path(
        "scores.parquet"
    ),
) -> None:
    """Select new events as a trained network's study did, and write them with their scores."""
    from lhcreach.errors import UserError
    from lhcreach.events.parquet import read_header
    from lhcreach.events.store import write_events
    from lhcreach.pipeline.saved_network import scored_batches

    if out.exists() or not out.parent.is_dir():
        raise UserError(f"{out} exists already, or its folder does not. Name a new file with --out.")
    write_events(scored_batches(network, files), out)
    print(f"{read_header(out)['events']:,} selected events are in {out}")


def init(
    name: Annotated[
        str, typer.Argument(help="A built-in study (ttbb, ttbar, vlq) or a template (eft, search, files).")
    ],
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default, the name.")] = None,
) -> None:
    """Write a commented copy of a built-in study or template, to edit."""
    from lhcreach.pipeline.catalogue import copy_study

    study = copy_study(name, folder or Path(name))
    print(f"Edit {study}, then: lhcreach run {study}")
