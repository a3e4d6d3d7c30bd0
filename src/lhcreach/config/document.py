"""YAML 1.2 text as plain data, with the line of every key and within stated limits."""

import warnings
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from lhcreach.errors import KeyPath

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 100_000
"""Keys and values, with every alias written out."""
_NON_BREAKING_SPACES = str.maketrans(dict.fromkeys("\u00a0\u2007\u202f", " "))
"""They come with text that is copied from a web page or a PDF, and YAML would take them for letters."""


class DocumentError(Exception):
    """Text that is not acceptable YAML. The line counts from 1."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(line, message)
        self.line = line
        self.message = message


@dataclass(frozen=True)
class Document:
    """Parsed YAML, and the tree that remembers where each part stood."""

    data: Any
    root: nodes.Node | None

    def line(self, path: KeyPath) -> int:
        """The line of a key or list item, or of its nearest parent that is written in the text."""
        node, mark = self.root, getattr(self.root, "start_mark", None)
        for step in path:
            if isinstance(node, nodes.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                mark = node.start_mark
            elif isinstance(node, nodes.MappingNode) and (
                entries := [entry for entry in node.value if entry[0].value == str(step)]
            ):
                key, node = entries[-1]  # Merged keys come first, and lose.
                mark = key.start_mark
            else:
                break
        return 1 if mark is None else int(mark.line) + 1


def parse_yaml(text: str) -> Document:
    """One YAML document, with non-breaking spaces read as spaces. Raises `DocumentError`."""
    text = text.translate(_NON_BREAKING_SPACES)
    try:
        with warnings.catch_warnings(action="ignore"):  # Reusing an anchor's name is valid YAML.
            _check_structure(text)
            yaml = YAML(typ="safe", pure=True)
            root = yaml.compose(text)
            return Document(None if root is None else yaml.constructor.construct_document(root), root)
    except MarkedYAMLError as error:
        raise _syntax_error(error) from error
    except (YAMLError, ValueError, OverflowError, LookupError, AssertionError) as error:
        raise DocumentError(1, f"This is not valid YAML: {str(error).splitlines()[0]}") from error


def _syntax_error(error: MarkedYAMLError) -> DocumentError:
    line = error.problem_mark.line + 1
    context = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    return DocumentError(
        line,
        f"This is not valid YAML: {error.problem}{context}. "
        "Indent with spaces, and put single quotes around text that holds brackets, commas, colons or backslashes.",
    )


@dataclass
class _Extent:
    """How large a value is with its aliases written out."""

    anchor: str | None = None
    is_mapping: bool = False
    values: int = 1
    depth: int = 0
    children: int = 0
    key_lines: dict[str, int] = field(default_factory=dict)


def _check_structure(text: str) -> None:
    """Refuses repeated keys and oversized documents from the stream of events, before anything is built."""
    stack = [_Extent()]
    anchors: dict[str | None, _Extent] = {}
    for event in YAML(typ="safe", pure=True).parse(text):
        line = event.start_mark.line + 1
        if isinstance(event, events.NodeEvent):
            _check_key(stack[-1], event, line)
        if isinstance(event, events.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            stack.append(_Extent(event.anchor, isinstance(event, events.MappingStartEvent)))
        elif (done := _finished(event, stack, anchors)) is not None:
            parent = stack[-1]
            parent.children += 1
            parent.values += done.values
            parent.depth = max(parent.depth, done.depth + 1)
        if len(stack) - 1 + stack[-1].depth > MAX_DEPTH:
            raise DocumentError(line, f"The settings are nested more than {MAX_DEPTH} levels deep.")
        if stack[-1].values > MAX_VALUES:
            raise DocumentError(
                line, f"There are more than {MAX_VALUES:,} values, counting those in aliases."
            )


def _finished(
    event: events.Event, stack: list[_Extent], anchors: dict[str | None, _Extent]
) -> _Extent | None:
    """The value that an event completes, if any."""
    if isinstance(event, events.AliasEvent):
        if event.anchor not in anchors:
            message = f"'*{event.anchor}' needs a complete value marked '&{event.anchor}' above it."
            raise DocumentError(event.start_mark.line + 1, f"{message} If it is text, put quotes around it.")
        return anchors[event.anchor]
    if not isinstance(event, events.ScalarEvent | events.CollectionEndEvent):
        return None
    done = _Extent(event.anchor) if isinstance(event, events.ScalarEvent) else stack.pop()
    anchors[done.anchor] = done
    return done


def _check_key(parent: _Extent, event: events.NodeEvent, line: int) -> None:
    if not parent.is_mapping or parent.children % 2:
        return
    if not isinstance(event, events.ScalarEvent):
        raise DocumentError(line, "A key must be a plain word, not a list, a mapping or an alias.")
    if event.value in parent.key_lines:
        first = parent.key_lines[event.value]
        raise DocumentError(
            line, f"The key {event.value!r} is already set on line {first}. Keep one of them."
        )
    parent.key_lines[event.value] = line
