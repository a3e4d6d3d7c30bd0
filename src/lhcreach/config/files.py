"""Cards that a study names."""

from pathlib import Path

from lhcreach.errors import UserError


def read_text(name: str | Path, folder: Path) -> str:
    """The text of a file, found relative to the study's folder."""
    path = folder / Path(name).expanduser()
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
