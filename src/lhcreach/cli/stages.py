"""``run``, and the verbs that stop after one of its stages."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lhcreach.cli.options import Cite, Cluster, Out, Overrides, ScaleName, StudyName, Workers

if TYPE_CHECKING:
    from lhcreach.pipeline.run import Run
    from lhcreach.records.results import Results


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

    shown = list["Results"]()

    def show_once(results: "Results") -> None:
        if not shown:
            print_results(results, opened.study)
        shown.append(results)

    show_once(opened.finish(out, show_once))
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
    """Run a study, from its events to its limits and report."""
    if cite:
        from lhcreach.pipeline.catalogue import load_study
        from lhcreach.pipeline.citations import bibliography

        print(bibliography(load_study(study, overrides or ())[0]), end="")
    elif dry_run:
        from lhcreach.cli.dry_run import print_forecast

        print_forecast(study, scale, overrides or (), workers, cluster)
    else:
        _finish(study, scale, out, overrides, workers, cluster)


@_verb
def simulate(opened: "Run", out: Path) -> None:
    """Stop once a study's events are in the cache.

    Lists their Parquet files, and writes any kept files.
    """
    for stored in opened.stored:
        print(*(piece.path for piece in stored.pieces), sep="\n")
    if opened.keeps_files:
        opened.publish({}, out)
        print(f"The kept files are in {out / 'files'}")


@_verb
def select(opened: "Run", out: Path) -> None:
    """Stop after the selection.

    Prints the cut flows, and writes the selected events.
    """
    from lhcreach.cli.summary import print_cutflows

    out = opened.publish_tables(tables := opened.select(), (), out)
    print_cutflows(tables, opened.study)
    print(f"The selected events are in {out / 'events'}")


@_verb
def train(opened: "Run", out: Path) -> None:
    """Stop after the training.

    Writes the networks, and the selected events with their scores.
    """
    out = opened.publish_tables(*opened.train(), out)
    print(f"The networks and the scored events are in {out}")
