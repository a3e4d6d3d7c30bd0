"""Writing a set of files into a folder."""

from collections.abc import Mapping
from pathlib import Path

from lhcreach.errors import UserError


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """The names may hold subfolders. Returns the paths."""
    try:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from error
    return [folder / name for name in files]
