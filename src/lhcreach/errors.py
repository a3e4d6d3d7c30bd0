"""The errors that end a command with a message instead of a traceback, and phrases for such messages."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

KeyPath = tuple[str | int, ...]
"""A place in a file of settings, by its keys and list indices."""


class UserError(Exception):
    """A mistake in the user's input. The message names the cause and the remedy."""


class SettingError(UserError):
    """A mistake at one place in the study file, such as ``("analysis", "cuts", 2)``."""

    def __init__(self, path: KeyPath, message: str) -> None:
        super().__init__(path, message)
        self.path = path
        self.message = message

    def __str__(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"{''.join(steps).removeprefix('.')}: {self.message}"


class ToolError(Exception):
    """An external program failed, or could not be installed."""


class Interruption(ToolError):
    """A program hung, or was killed from outside. Another attempt may succeed."""


@contextmanager
def located(*path: str | int) -> Iterator[None]:
    """Gives a user's mistake its place in the study file, unless it has one."""
    try:
        yield
    except SettingError:
        raise
    except UserError as error:
        raise SettingError(path, str(error)) from error


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them.

    >>> suggestion("ptt", ["pt", "eta"])
    "Did you mean 'pt'?"
    """
    known = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{known[nearest[0]]}'?"
    listed = list(known.values())
    return f"Choose from: {', '.join(listed[:20]) or '(none)'}{', ...' if len(listed) > 20 else ''}."


def listing(names: Sequence[str], most: int = 20) -> str:
    """Names for a message.

    >>> listing(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
