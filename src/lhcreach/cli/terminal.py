"""Tables in the terminal. Their cells are text, and never rich's markup."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

MC_ERROR = (
    "± is the Monte Carlo error: by what share a limit would move in another simulation of as many events."
)


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], stderr: bool = False
) -> None:
    table = Table(*(Column(Text(name), overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(stderr=stderr).print(Text(f"\n{title}", "bold"), table, sep="\n")
