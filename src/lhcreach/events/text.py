"""Text files, plain or gzipped, read in pieces of bounded size."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from lhcreach.errors import UserError

PIECE_BYTES = 1 << 22
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?"


class BrokenStreamError(UserError):
    """A gzip file ends early or is corrupt."""


def open_bytes(path: Path) -> io.BufferedIOBase:
    """The file's content, unpacked if it is gzipped."""
    with path.open("rb") as file:
        gzipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if gzipped else path.open("rb")


def pieces(path: Path, size: int = PIECE_BYTES) -> Iterator[bytes]:
    """The content in order. All that can be read of a broken gzip file comes before its error."""
    parts: list[bytes] = []
    length = 0
    with open_bytes(path) as file:
        try:
            while part := file.read1(size):
                parts.append(part)
                length += len(part)
                if length >= size:
                    yield b"".join(parts)
                    parts, length = [], 0
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            yield b"".join(parts)
            raise BrokenStreamError(
                f"{path}: the gzip file is cut short or damaged. Copy or generate it again."
            ) from error
    yield b"".join(parts)


def decoded(text: bytes) -> str:
    """Text without terminal colour codes or carriage returns."""
    return re.sub(r"\x1b\[[0-9;]*m|\r", "", text.decode("utf-8-sig", errors="replace"))


def number(text: str) -> float:
    """A number as C or Fortran writes it.

    >>> number("1.5D+03")
    1500.0
    """
    return float(text.lower().replace("d", "e"))


def cut_short(path: Path, complete: int) -> UserError:
    """The error for a file that ends early, after so many complete events."""
    return UserError(
        f"{path}: the file is cut short or damaged at event {complete + 1}, after {complete} complete "
        "events. Copy or generate it again."
    )


def whole_lines(path: Path) -> Iterator[bytes]:
    """The content in pieces that end with a line."""
    rest = b""
    for piece in pieces(path):
        lines, end, rest = (rest + piece).rpartition(b"\n")
        yield lines + end
    yield rest
