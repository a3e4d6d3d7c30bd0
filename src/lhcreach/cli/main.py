"""The ``lhcreach`` command. Each verb imports what it needs when it runs, so that help is instant.

The first sentence of a verb's docstring stands in the list of verbs, and must fit on its line there.
"""

import gc
import signal
import sys
from typing import Annotated

import typer

from lhcreach.cli.cache import cache_verbs
from lhcreach.cli.doctor import doctor
from lhcreach.cli.fit import fit
from lhcreach.cli.init import init
from lhcreach.cli.inspect import inspect
from lhcreach.cli.report import report
from lhcreach.cli.score import score
from lhcreach.cli.stages import run, select, simulate, train
from lhcreach.cli.tune import tune
from lhcreach.errors import ToolError, UserError


def _print_citation(wanted: bool) -> None:
    if wanted:
        from lhcreach.pipeline.citations import own_entry

        print(
            f"% `lhcreach run STUDY --cite` adds the programs and methods that a study uses.\n{own_entry()}",
            end="",
        )
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--cite", callback=_print_citation, help="Print lhcreach's own citation.")
    ] = False,
) -> None:
    pass


def application() -> typer.Typer:
    """How far can the LHC see this new physics? From one study file to limits and a report."""
    app = typer.Typer(
        help=application.__doc__,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for verb in (run, init, inspect, fit, doctor, simulate, select, train, tune, report, score):
        app.command()(verb)
    app.add_typer(cache_verbs(), name="cache")
    app.callback()(_options)
    return app


def main() -> None:
    """Exit with 2 for a user's mistake, and with 1 when an external program or the system fails."""
    gc.set_threshold(10_000)  # Python's 700 costs a sixth of the time to import and to draw.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    for number in (signal.SIGTERM, signal.SIGHUP):  # As after Ctrl-C, workers and batch jobs then end too.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        application()()
    except (UserError, ToolError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
