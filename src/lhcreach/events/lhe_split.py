"""Cut a Les Houches event file into its header and its events, without holding all of its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from lhcreach.errors import UserError
from lhcreach.events.text import BrokenStreamError, cut_short, pieces

FOOTER = b"</LesHouchesEvents>\n"
_END_OF_HEADER = re.compile(rb"^[ \t]*</init\s*>[ \t\r]*\n?", re.MULTILINE)
_MARK = re.compile(rb"<(?:(event[\s>])|(/event>)|(!--)|(/LesHouchesEvents)|(eventgroup)|(init[\s>]))")
_OPEN, _CLOSE, _COMMENT, _END, _GROUP, _INIT = range(1, 7)


@dataclass(frozen=True)
class Batch:
    """A piece of text with whole events."""

    text: bytes
    spans: list[tuple[int, int]]
    """Where each event lies in the text, from ``<event`` through ``</event>``."""
    before: int
    """The number of events in earlier batches."""


def split_lhe(path: Path) -> tuple[bytes, Iterator[bytes]]:
    """The header through ``</init>``, and each event's text in file order.

    The header, any of the events and `FOOTER`, joined, are a valid file.
    """
    header, batches = lhe_batches(path)
    return header, (batch.text[start:stop] + b"\n" for batch in batches for start, stop in batch.spans)


def lhe_batches(path: Path) -> tuple[bytes, Iterator[Batch]]:
    """The header through ``</init>``, and the events in batches."""
    stream, text = pieces(path), b""
    for piece in stream:
        text += piece
        if found := _END_OF_HEADER.search(text):
            return text[: found.end()], _batches(chain([text[found.end() :]], stream), path)
        if b"</event>" in piece:
            break
    raise UserError(
        f"{path}: the file is cut short or damaged: no </init> line precedes event 1. Copy it again."
    )


def _batches(stream: Iterator[bytes], path: Path) -> Iterator[Batch]:
    rest, count, closed = b"", 0, False
    try:
        for piece in stream:
            text = rest + piece
            spans, closed = _spans(text, path, count)
            if spans:
                yield Batch(text, spans, count)
            rest = text[spans[-1][1] :] if spans else text
            count += len(spans)
    except BrokenStreamError as error:
        raise cut_short(path, count) from error
    if not closed:
        raise cut_short(path, count)


def _spans(text: bytes, path: Path, before: int) -> tuple[list[tuple[int, int]], bool]:
    """The complete events of a text that starts between events, and whether the closing tag follows them."""
    spans: list[tuple[int, int]] = []
    start, position, closed = None, 0, False
    while mark := _MARK.search(text, position):
        kind, position = mark.lastindex, mark.end()
        if kind == _OPEN and start is None:
            start, closed = mark.start(), False
        elif kind == _CLOSE and start is not None:
            spans.append((start, position))
            start = None
        elif kind == _COMMENT:
            if (position := text.find(b"-->", position)) < 0:
                break
        elif kind == _END and start is None:
            closed = True
        else:
            raise _misplaced(kind, path, before + len(spans))
    return spans, closed


def _misplaced(kind: int | None, path: Path, complete: int) -> UserError:
    if kind == _GROUP:
        return UserError(
            f"{path}: event {complete + 1} is in an <eventgroup> of fixed-order counter-events, which "
            "cannot be analysed one by one. Generate events matched to a shower."
        )
    if kind == _INIT:
        return UserError(
            f"{path}: a second <init> block follows event {complete}, so several files were joined. "
            "List the original files instead."
        )
    return cut_short(path, complete)
