"""``cache list`` and ``cache prune``."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lhcreach.cache.upkeep import Item


def _print_stages(title: str, items: Sequence["Item"]) -> None:
    from lhcreach.cache.upkeep import STAGES
    from lhcreach.cli.terminal import print_table
    from lhcreach.records.amounts import duration_text, size_text

    groups = {
        (stage, meaning): [i for i in items if i.stage == stage and not i.is_leftover]
        for stage, meaning in STAGES.items()
    }
    groups["", "left by killed or running tasks"] = [i for i in items if i.is_leftover and i.size]
    rows = [
        [
            stage,
            f"{len(own):,}",
            size_text(sum(item.size for item in own)),
            duration_text(sum(item.seconds for item in own)),
            str(date.fromtimestamp(max(item.last_used for item in own))),
            meaning,
        ]
        for (stage, meaning), own in groups.items()
        if own
    ]
    if not rows:
        print(f"{title}: nothing")
        return
    header = ["stage", "entries", "size", "made in", "last used", "holds"]
    print_table(f"{title}: {size_text(sum(item.size for item in items))}", header, rows)


def list_stages() -> None:
    """Say what the cache holds."""
    from lhcreach.cache import Cache
    from lhcreach.cache.upkeep import items

    _print_stages(str((cache := Cache.default()).root), list(items(cache)))


def prune(
    stages: Annotated[
        list[str] | None, typer.Option("--stage", metavar="NAME", help="Delete this stage's entries instead.")
    ] = None,
    unused_days: Annotated[
        float | None,
        typer.Option(min=0, metavar="DAYS", help="Delete what no run has read for so long instead."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Delete what costs little to make again.

    Simulated events, networks and finished runs stay, unless named.
    """
    from lhcreach.cache import Cache
    from lhcreach.cache.upkeep import delete, prunable

    doomed = prunable(cache := Cache.default(), stages or (), unused_days)
    if not dry_run:
        delete(cache, doomed)
    _print_stages("Would be deleted" if dry_run else "Deleted", doomed)


def cache_verbs() -> typer.Typer:
    verbs = typer.Typer(help="List or prune the cache.", no_args_is_help=True)
    verbs.command("list")(list_stages)
    verbs.command()(prune)
    return verbs
