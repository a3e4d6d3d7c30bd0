"""From what the user typed to files, and from a file's content to its format."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from lhcreach.errors import UserError
from lhcreach.events.text import decoded, pieces

Paths = str | Path | Iterable[str | Path]

_MAGIC = {b"root": "delphes", b"PAR1": "parquet"}
_SIGNATURES = {
    "hepmc2": r"HepMC::IO_GenEvent-START_EVENT_LISTING",
    "hepmc3": r"HepMC::Asciiv3-START_EVENT_LISTING",
    "lhe": r"(?:<\?xml[^>]*>[ \t]*)?<LesHouchesEvents",
    "lhco": r"0[ \t]+\d+[ \t]+\S+.*\n(?:[ \t]*(?:#.*)?\n)*[ \t]*1[ \t]+\d[ \t]",
}
_FIRST_SIGNATURE = re.compile(
    r"^[ \t]*(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _SIGNATURES.items()) + ")",
    re.MULTILINE,
)


def expand(paths: Paths) -> list[Path]:
    """The files that these names and globs stand for, in the order given; a glob's are sorted."""
    patterns = [paths] if isinstance(paths, str | Path) else list(paths)
    if not patterns:
        raise UserError("No event file is named. Give at least one.")
    return [path for pattern in patterns for path in _matches(Path(pattern).expanduser())]


def recognise(path: Path) -> str:
    """The format, whatever the suffix."""
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise UserError(f"{path}: the file cannot be opened ({error.strerror}).") from error
    if magic in _MAGIC:
        return _MAGIC[magic]
    head = b""
    for piece in pieces(path, 1 << 16):
        head += piece
        if (found := _FIRST_SIGNATURE.search(decoded(head))) and found.lastgroup:
            return found.lastgroup
        if len(head) >= 1 << 20:
            break
    raise UserError(
        f"{path}: {'this is no event file that lhcreach knows' if head else 'the file is empty'}. Give LHE, "
        "HepMC 2 or 3 or LHCO (each plain or gzipped), Delphes ROOT, or lhcreach's own Parquet."
    )


def _matches(pattern: Path) -> list[Path]:
    if pattern.is_dir():
        raise UserError(f"{pattern}: this is a folder. Name the files in it, as in '{pattern / '*.lhe.gz'}'.")
    if pattern.is_file():
        return [pattern]
    matches = map(Path, sorted(glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    if files := [path for path in matches if path.is_file()]:
        return files
    raise UserError(f"{pattern}: no file has or matches this name. Check the path.")
