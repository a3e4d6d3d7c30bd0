"""The user's own Python, named in a study as ``file.py:function`` or ``package.module:function``."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

from lhcreach.errors import UserError, suggestion


def load_plugin(reference: str, folder: Path) -> Callable[..., Any]:
    """The function or class that a reference names. A file is found relative to the study's folder."""
    place, name = _split(reference)
    path = _source_file(place, folder)
    try:
        module = _run_file(path) if place.endswith(".py") else importlib.import_module(place)
    except Exception as error:
        raise UserError(f"'{place}' could not be loaded: {describe_failure(error, path)}") from error
    if not callable(plugin := getattr(module, name, None)):
        offered = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise UserError(f"'{place}' has no function '{name}'. {suggestion(name, offered)}")
    return cast(Callable[..., Any], plugin)


def call_plugin(reference: str, folder: Path, /, *arguments: object, **options: object) -> Any:
    """What the plug-in returns. Its failure is the user's mistake, at the line of their file."""
    plugin = load_plugin(reference, folder)
    try:
        return plugin(*arguments, **options)
    except UserError:
        raise
    except Exception as error:
        failure = describe_failure(error, plugin_file(reference, folder))
        raise UserError(f"'{reference}' failed: {failure}") from error


def plugin_digest(reference: str, folder: Path) -> str:
    """A hash of the plug-in's source file, for cache keys. What that file imports is not included."""
    return hashlib.sha256(plugin_file(reference, folder).read_bytes()).hexdigest()


def plugin_file(reference: str, folder: Path) -> Path:
    """The file that holds a plug-in."""
    return _source_file(_split(reference)[0], folder)


def describe_failure(error: Exception, path: Path) -> str:
    """An exception from a plug-in, with the last line of the plug-in's file that it passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) == path]
    where = f" ({path.name}, line {frames[-1].lineno})" if frames else ""
    kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
    return f"{kind}{str(error).strip()}{where}"


def _split(reference: str) -> tuple[str, str]:
    place, _, name = reference.rpartition(":")
    is_module = all(part.isidentifier() for part in place.split("."))
    if not (name.isidentifier() and (place.endswith(".py") or is_module)):
        raise UserError(
            f"{reference!r} is not a plug-in. Write 'file.py:function' or 'package.module:function'."
        )
    return place, name


def _source_file(place: str, folder: Path) -> Path:
    if not place.endswith(".py"):
        return _module_file(place)
    path = folder / Path(place).expanduser()
    if not path.is_file():
        beside = sorted(file.name for file in path.parent.glob("*.py"))
        raise UserError(f"There is no file '{place}' in '{folder}'. {suggestion(path.name, beside)}")
    return path.resolve()


def _module_file(name: str) -> Path:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError:
        spec = None
    except Exception as error:
        raise UserError(f"'{name}' could not be loaded: {type(error).__name__}: {error}") from error
    if spec is None or not spec.has_location or spec.origin is None:
        raise UserError(f"No module '{name}' is installed. For a file beside the study, write '{name}.py'.")
    return Path(spec.origin)


def _run_file(path: Path) -> ModuleType:
    """Runs a file once per process and content, so that an edited plug-in takes effect in a notebook."""
    source = path.read_bytes()
    name = "lhcreach_plugin_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path, loader=_SourceOnlyLoader(name, str(path)))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


class _SourceOnlyLoader(SourceFileLoader):
    """Ignores ``__pycache__``, which misses an edit that keeps the file's size within one second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)
