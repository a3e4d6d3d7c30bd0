"""The ``doctor`` verb: what is installed, what is missing, and what to do."""

import sys
from typing import Annotated

import typer


def doctor(
    install: Annotated[bool, typer.Option("--install", help="Install the toolchain now.")] = False,
) -> None:
    """Say what is installed, what is missing and what to do."""
    from importlib.metadata import version

    from lhcreach.cache import Cache
    from lhcreach.simulation.diagnosis import diagnose
    from lhcreach.simulation.toolchain import locate_toolchain, ready_toolchain

    cache = Cache.default()
    print(
        f"{'lhcreach':<10}{version('lhcreach')}, with Python {sys.version.split()[0]} and torch {version('torch')}"
    )
    print(f"{'cache':<10}{cache.root}, with {cache.free_bytes() / 1e9:.0f} GB free (LHCREACH_CACHE moves it)")
    findings = diagnose(ready_toolchain() if install else locate_toolchain())
    for finding in findings:
        print(f"{finding.subject:<10}{'BROKEN: ' * finding.broken}{finding.text}")
    raise typer.Exit(any(finding.broken for finding in findings))
