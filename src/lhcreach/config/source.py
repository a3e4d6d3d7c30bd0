"""Reads a study file into its model, and says where in the file each mistake is."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from lhcreach.config.document import MAX_BYTES, MAX_DEPTH, Document, DocumentError, parse_yaml
from lhcreach.config.mistakes import explain
from lhcreach.errors import KeyPath, SettingError, UserError

M = TypeVar("M", bound=BaseModel)

MOST_MISTAKES_SHOWN = 10


@dataclass(frozen=True)
class Override:
    """One ``--set KEY=VALUE``."""

    text: str
    path: KeyPath
    """From where on the settings are the override's: its key, or the first part of it that the file lacks."""


@dataclass(frozen=True)
class Source:
    """Where a study's settings came from."""

    path: Path
    document: Document
    overrides: tuple[Override, ...]
    settings: Mapping[str, object]
    """As typed, after the overrides."""

    @property
    def folder(self) -> Path:
        """The folder that the study's relative paths start from."""
        return self.path.absolute().parent

    def files(self) -> list[Path]:
        """The study file, and each file that one of its values names."""
        texts = {place for text in _texts(self.settings) for place in (text, text.rpartition(":")[0])}
        paths = (os.path.join(self.folder, os.path.expanduser(text)) for text in texts if "\0" not in text)  # noqa: PTH111, PTH118
        return [self.path, *map(Path, filter(os.path.isfile, paths))]

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Turns a `SettingError` into a `UserError` that starts with the file and line."""
        try:
            yield
        except SettingError as error:
            raise UserError(self.describe(error)) from error

    def describe(self, error: SettingError) -> str:
        """The message, after the line or the ``--set`` that it is about."""
        causes = [entry.text for entry in self.overrides if error.path[: len(entry.path)] == entry.path]
        place = f"--set {causes[-1]}" if causes else f"{self.path}:{self.document.line(error.path)}"
        return f"{place}: {error if error.path else error.message}"


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(item)


def load(path: Path, model: type[M], overrides: Sequence[str] = ()) -> tuple[M, Source]:
    """A YAML file as a model, after ``KEY=VALUE`` overrides. Validators get ``context["folder"]``."""
    document = _read(path)
    data, applied = document.data, []
    for text in overrides:
        data, override = _apply(text, data)
        applied.append(override)
    source = Source(path, document, tuple(applied), data)
    try:
        with source.locating():
            return model.model_validate(data, context={"folder": source.folder}), source
    except ValidationError as error:
        lines = [source.describe(mistake) for mistake in explain(error, model)]
        if (more := len(lines) - MOST_MISTAKES_SHOWN) > 0:
            lines[MOST_MISTAKES_SHOWN:] = [f"... and {more} more."]
        raise UserError("\n".join(lines)) from error


def _read(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UserError(f"{path}: A study file is at most {MAX_BYTES:,} bytes. Is this the right file?")
        document = parse_yaml(content.decode("utf-8-sig"))
    except OSError as error:
        raise UserError(f"{path}: The study file cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}:{line}: This is not UTF-8 text. Save the file as UTF-8.") from error
    except DocumentError as error:
        raise UserError(f"{path}:{error.line}: {error.message}") from error
    if not isinstance(document.data, dict):
        raise UserError(f"{path}:1: A study file holds settings as 'key: value' lines, and this has none.")
    return document


def _apply(text: str, data: Any) -> tuple[Any, Override]:
    key, equals, value = text.partition("=")
    steps = re.sub(r"\[(-?\d+)\]", r".\1", key.strip()).split(".")
    if not equals or not all(steps) or len(steps) > MAX_DEPTH:
        raise UserError(f"--set {text}: Write KEY=VALUE, as in 'seed=2' or 'selection.cuts[0]=met.pt > 50'.")
    try:
        changed, path = assign(data, steps, parse_yaml(value).data)
    except DocumentError as error:
        raise UserError(f"--set {text}: {error.message}") from error
    except LookupError as error:
        raise UserError(f"--set {text}: {error.args[0]}") from error
    return changed, Override(text, path)


def assign(data: Any, steps: Sequence[str], value: Any) -> tuple[Any, KeyPath]:
    """A copy with one value set, so that what an alias shares stays as it is; and the path of what is new."""
    if not steps:
        return value, ()
    if isinstance(data, list):
        index = _list_index(steps[0], len(data))
        item, path = assign(data[index] if index < len(data) else None, steps[1:], value)
        return [*data[:index], item, *data[index + 1 :]], (index, *path)
    if data is None:
        fresh = assign([] if steps[0] == "0" else {}, steps, value)[0]
        return fresh, ()
    if not isinstance(data, dict):
        raise LookupError(f"{data!r} is a single value, with no part '{steps[0]}'. Set it as a whole.")
    key = next((key for key in data if str(key) == steps[0]), steps[0])
    item, path = assign(data.get(key), steps[1:], value)
    return {**data, key: item}, (key, *path)


def _list_index(step: str, length: int) -> int:
    if not re.fullmatch(r"-?\d{1,9}", step) or not -length <= int(step) <= length:
        raise LookupError(f"'{step}' is no place in a list of {length}. Count from 0; {length} adds an item.")
    return int(step) + length if int(step) < 0 else int(step)
