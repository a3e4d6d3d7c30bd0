"""``tune``: the trials go to standard error, and the best settings to standard output."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from lhcreach.cli.options import Cluster, Overrides, ScaleName, StudyName, Workers

if TYPE_CHECKING:
    from lhcreach.pipeline.tune import Tuning


def _print_trials(tuning: "Tuning") -> None:
    from lhcreach.cli.terminal import print_table

    keys, rows = list(tuning.network.tune), []
    ranked = sorted(enumerate(tuning.trials), key=lambda pair: pair[1].loss)
    for number, trial in ranked:
        values = (json.dumps(trial.settings[key]) if trial.settings else "as stated" for key in keys)
        rows.append([str(number), "failed" if trial.failure else f"{trial.loss:.5g}", *values])
    print_table("Trials, best first", ["trial", "validation loss", *keys], rows, stderr=True)
    for number, trial in ranked:
        if trial.failure:
            print(f"Trial {number}: {trial.failure}", file=sys.stderr)
    if tuning.shared_samples:
        print(
            f"The search saw the result's own events of {', '.join(tuning.shared_samples)}, which can make the "
            "result look too good. For a final result, search or run on other events.",
            file=sys.stderr,
        )


def tune(
    study: StudyName,
    network: Annotated[str, typer.Argument(metavar="NETWORK", help="A network with a 'tune' section.")],
    trials: Annotated[int, typer.Option(min=1, help="In all, with those that are in the cache.")] = 20,
    together: Annotated[int, typer.Option(min=1, help="Trials that are proposed and run at once.")] = 4,
    same_events: Annotated[
        bool, typer.Option("--same-events", help="Search on the result's events, and simulate no others.")
    ] = False,
    scale: ScaleName = "quick",
    overrides: Overrides = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Search for a network's best settings.

    Prints them as YAML for the study file.
    """
    import lhcreach

    tuning = lhcreach.tune(
        study,
        network,
        trials,
        together=together,
        same_events=same_events,
        scale=scale,
        overrides=overrides or (),
        workers=workers,
        cluster=cluster,
    )
    _print_trials(tuning)
    print(tuning.yaml(), end="")
