"""The ``lhcreach`` command. Each verb imports what it needs when it runs, so that help is instant."""

import sys

import typer

from lhcreach.cli.doctor import doctor
from lhcreach.cli.fit import fit
from lhcreach.cli.inspect import inspect
from lhcreach.cli.stages import init, report, run, score, select, simulate, train
from lhcreach.cli.tune import tune
from lhcreach.errors import ToolError, UserError


def application() -> typer.Typer:
    """How far can the LHC see this new physics? From one study file to limits and a report."""
    app = typer.Typer(
        help=application.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    for verb in (run, init, inspect, fit, doctor, simulate, select, train, tune, report, score):
        app.command()(verb)
    return app


def main() -> None:
    """Exit with 2 for a user's mistake, and with 1 when an external program or the system fails."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        application()()
    except (UserError, ToolError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
