"""Built-in UFO models."""

from pathlib import Path
from types import MappingProxyType

from lhcreach.errors import UserError, suggestion
from lhcreach.theory.four_heavy import four_heavy
from lhcreach.theory.top import top
from lhcreach.theory.ufo import ufo_files
from lhcreach.theory.vlq import vlq

BUILT_IN_MODELS = MappingProxyType({"four-heavy": four_heavy, "top": top, "vlq": vlq})

__all__ = ["BUILT_IN_MODELS", "ufo_files", "write_model"]


def write_model(name: str, folder: str | Path) -> Path:
    """Writes a built-in model as a UFO folder, to read or edit. A file that differs is never overwritten."""
    if name not in BUILT_IN_MODELS:
        raise UserError(f"There is no built-in model '{name}'. {suggestion(name, BUILT_IN_MODELS)}")
    folder = Path(folder).expanduser()
    files = {folder / file: text.encode() for file, text in ufo_files(BUILT_IN_MODELS[name]()).items()}
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise UserError(f"{path} exists already, and differs. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return folder
