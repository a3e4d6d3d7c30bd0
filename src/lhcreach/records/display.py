"""A small table for Python's prompt and for notebooks."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Display:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def text(self) -> str:
        """
        >>> print(Display("Title", ["name", "value"], [["a", "1"]], ["A note."]).text())
        Title
        name  value
        a     1
        A note.
        """
        table = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        return "\n".join([self.title, *lines, *self.notes])

    def html(self) -> str:
        """The classes keep a notebook from reading dollar signs as mathematics."""

        def row(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        notes = "".join(f"<small>{escape(note)}</small><br>" for note in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(self.title)}</b>'
            f"<table><thead>{row('th', self.header)}</thead><tbody>{body}</tbody></table>{notes}</div>"
        )
