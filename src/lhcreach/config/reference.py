"""The manual's page on the study file, from the schema: ``python -m lhcreach.config.reference``."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from lhcreach.config.study import Study

INTRODUCTION = """\
# The study file

A study is one YAML file. Paths in it are relative to its folder. `lhcreach init` writes a commented one, with a
JSON Schema by which editors complete and check the keys. `--set a.b=VALUE` changes a key for one run.

This page is the output of `python -m lhcreach.config.reference`.
"""
Schema = Mapping[str, Any]


def _kind(schema: Schema) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(_kind(option) for option in options if option.get("type") != "null"))
    if "enum" in schema or "const" in schema:
        return " or ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if schema["type"] == "array":
        return f"list of {_kind(schema.get('items') or schema['prefixItems'][0])}"
    if schema["type"] == "object":
        return f"names to {_kind(schema['additionalProperties'])}"
    return {"string": "text", "boolean": "true/false"}.get(schema["type"], str(schema["type"]))


def _rows(section: Schema) -> Iterator[str]:
    for key, schema in section["properties"].items():
        default = schema.get("default")
        shown = f"`{json.dumps(default)}`" if isinstance(default, str | int | float) and default != "" else ""
        meaning = " ".join(schema.get("description", "").split())
        shown = "required" if key in section.get("required", ()) else shown
        yield f"| `{key}` | {_kind(schema)} | {shown} | {meaning} |"


def reference() -> str:
    schema, lines = Study.model_json_schema(), [INTRODUCTION]
    for name, section in {"Study": schema, **schema["$defs"]}.items():
        head = ["| key | type | default | meaning |", "|---|---|---|---|"]
        lines += [f"## {name}", "", section["description"], "", *head, *_rows(section), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
