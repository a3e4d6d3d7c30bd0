"""Pydantic's validation errors as one plain sentence per mistake, at its path in the file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, SchemaValidator

from lhcreach.errors import KeyPath, SettingError, suggestion

Schema = Mapping[str, Any]
"""A node of pydantic's core schema."""

_EXPECTED = {
    "string": "text",
    "path": "a path",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    **dict.fromkeys(("list", "tuple", "set", "frozen_set"), "a list"),
    **dict.fromkeys(("dict", "model", "model_attributes"), "'key: value' settings"),
}


@dataclass(frozen=True)
class _Problem:
    details: ErrorDetails
    path: KeyPath
    branches: tuple[tuple[KeyPath, str | int], ...]
    """The path of each plain union on the way, and the alternative that was being tried."""
    keys: tuple[str, ...]
    """The keys of the innermost section."""
    alternatives: tuple[str, ...] = ()
    """What the other alternatives of a union would have taken."""


def explain(error: ValidationError, model: type[BaseModel]) -> list[SettingError]:
    """Each mistake once: without the alternatives of a union that were not meant, or consequences."""
    problems = _meant([_trace(details, model.__pydantic_core_schema__) for details in error.errors()], 0)
    return [_mistake(problem) for problem in problems if not _is_consequence(problem, problems)]


def _trace(details: ErrorDetails, root: Schema) -> _Problem:
    """Follows an error's location through the schema, to tell keys from the labels of union members."""
    definitions = root.get("definitions", [])
    problem, schema = _Problem(details, (), (), ()), root
    for step in details["loc"]:
        schema = _unwrap(schema, definitions)
        if schema["type"] == "union":
            problem = replace(problem, branches=(*problem.branches, (problem.path, step)))
        elif schema["type"] != "tagged-union" and step != "[key]":
            problem = replace(problem, path=(*problem.path, step), keys=tuple(_fields(schema)))
        schema = _child(schema, step, definitions)
    return problem


def _unwrap(schema: Schema, definitions: list[Schema]) -> Schema:
    if schema["type"] == "definition-ref":
        return _unwrap(
            next(entry for entry in definitions if entry["ref"] == schema["schema_ref"]), definitions
        )
    inner = schema.get("schema") or schema.get("lax_schema") or schema.get("python_schema")
    return _unwrap(inner, definitions) if inner else schema


def _fields(schema: Schema) -> dict[str, Schema]:
    fields = schema["fields"] if schema["type"] == "model-fields" else {}
    aliases = {name: field.get("validation_alias") for name, field in fields.items()}
    return {alias if isinstance(alias, str) else name: fields[name] for name, alias in aliases.items()}


def _child(schema: Schema, step: str | int, definitions: list[Schema]) -> Schema:
    if schema["type"] == "tagged-union":
        child = schema["choices"].get(step)
    elif schema["type"] == "union":
        choices = (_labelled(choice, definitions) for choice in schema["choices"])
        child = next((choice for choice, label in choices if label == step), None)
    elif isinstance(items := schema.get("items_schema"), list) and isinstance(step, int):
        child = items[min(step, len(items) - 1)]
    else:
        child = items or schema.get("values_schema") or _fields(schema).get(str(step))
    return child or {"type": "any"}


def _labelled(choice: Any, definitions: list[Schema]) -> tuple[Schema, str]:
    if isinstance(choice, tuple):
        return choice
    return choice, SchemaValidator(
        {"type": "definitions", "schema": choice, "definitions": definitions}
    ).title


def _meant(problems: list[_Problem], level: int) -> list[_Problem]:
    """For each union, only the problems of the alternative that comes nearest to what was written."""
    kept = [problem for problem in problems if len(problem.branches) == level]
    unions: dict[KeyPath, dict[str | int, list[_Problem]]] = {}
    for problem in problems:
        if len(problem.branches) > level:
            path, label = problem.branches[level]
            unions.setdefault(path, {}).setdefault(label, []).append(problem)
    for path, branches in unions.items():
        kept += _nearest([_meant(branch, level + 1) for branch in branches.values()], path)
    return kept


def _nearest(branches: list[list[_Problem]], path: KeyPath) -> list[_Problem]:
    fitting = [branch for branch in branches if branch[0].path != path or not _expected(branch[0].details)]
    if fitting:
        return min(fitting, key=lambda branch: (sum(map(_is_other_kind, branch)), len(branch)))
    first, *others = sorted((branch[0] for branch in branches), key=lambda one: not _choices(one.details))
    return [replace(first, alternatives=tuple(_expected(other.details) for other in others))]


def _is_other_kind(problem: _Problem) -> bool:
    return problem.details["type"] == "literal_error" and problem.path[-1:] == ("kind",)


def _is_consequence(problem: _Problem, problems: list[_Problem]) -> bool:
    """A key that is missing because it is misspelt, or a list that is short because an item is wrong."""
    path, kind = problem.path, problem.details["type"]
    if kind == "too_short":
        return any(other.path[: len(path)] == path != other.path for other in problems)
    return kind == "missing" and any(
        other.details["type"] == "extra_forbidden"
        and other.path[:-1] == path[:-1]
        and f"'{path[-1]}'?" in suggestion(str(other.path[-1]), other.keys)
        for other in problems
    )


def _choices(details: ErrorDetails) -> list[str]:
    context = details.get("ctx", {})
    return re.findall(r"'([^']*)'", str(context.get("expected", context.get("expected_tags", ""))))


def _expected(details: ErrorDetails) -> str:
    """What would have been taken, where the value is of the wrong sort altogether; else nothing."""
    if details["type"] in ("literal_error", "enum"):
        return str(details["ctx"]["expected"])
    return _EXPECTED.get(re.sub(r"_(type|parsing|from_float)$", "", details["type"]), "")


def _mistake(problem: _Problem) -> SettingError:
    details, path = problem.details, problem.path
    context = details.get("ctx", {})
    tag_key = str(context.get("discriminator", "")).strip("'")
    match details["type"]:
        case "extra_forbidden" | "invalid_key":
            return SettingError(
                path, f"'{path[-1]}' is not a setting. {suggestion(str(path[-1]), problem.keys)}"
            )
        case "missing" if isinstance(path[-1], str):
            return SettingError(path[:-1], f"'{path[-1]}' is missing. Add it.")
        case "union_tag_not_found":
            return SettingError(path, f"'{tag_key}' is missing. Add it.")
        case "union_tag_invalid":
            hint = suggestion(context["tag"], _choices(details))
            return SettingError((*path, tag_key), f"'{context['tag']}' is not a choice. {hint}")
        case "value_error" | "assertion_error":
            return SettingError(path, str(context["error"]))
    return SettingError(path, _wrong_value(problem))


def _wrong_value(problem: _Problem) -> str:
    details = problem.details
    value = details["input"]
    shown = "An empty value" if value is None else repr(value)
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    if not (expected := _expected(details)):
        rule = re.sub(r"^(Input|Value|String|List|Tuple|Dictionary) ", "It ", details["msg"])
        return f"{shown} is not allowed. {rule.partition(' after validation')[0]}."
    if details["type"] == "literal_error" and expected.isdigit():
        if value == expected:
            return f"{shown} is text, and a number is needed. Remove the quotes."
        return f"{shown} is not a choice. Write {expected}."
    hint = suggestion(str(value), _choices(details)) if _choices(details) else ""
    if hint and (not problem.alternatives or hint.endswith("?")):
        return f"{shown} is not a choice. {hint}"
    wanted = " or ".join(dict.fromkeys((expected, *problem.alternatives)))
    return f"{shown} is not {wanted}.{_remedy(value, expected)}"


def _remedy(value: Any, expected: str) -> str:
    if value is None:
        return " Write {} for none." if expected == _EXPECTED["dict"] else ""
    if isinstance(value, dict) and list(value.values()) == [None]:
        return f' For a scanned value, write "{{{next(iter(value))}}}" in quotes.'
    return " Put quotes around it." if expected == "text" and not isinstance(value, list) else ""
