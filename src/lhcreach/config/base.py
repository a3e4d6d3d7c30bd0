"""What every section of the study file shares."""

import keyword
import re
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Section(BaseModel):
    """Immutable, with no unknown keys. An attribute's docstring is its entry in the schema and the manual."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, populate_by_name=True
    )


def matching(pattern: str, meaning: str) -> AfterValidator:
    """Keeps text that goes into another program's cards from being read as anything more."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} is not {meaning}.")
        return text

    return AfterValidator(check)


def shorthand(section: type[Section], key: str, bare: type = str) -> BeforeValidator:
    """Lets a bare value stand for the section with only that key."""

    def expand(value: Any) -> Any:
        return value if isinstance(value, dict | section) else {key: value}

    return BeforeValidator(expand, json_schema_input_type=bare | section)


def _usable_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise ValueError(f"{name!r} cannot be used in expressions. Use letters, digits and _, as in 'm_4b'.")
    return name


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _increasing(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(values)):
        raise ValueError("Each number must be larger than the one before it.")
    return values


Text = TypeVar("Text", bound=str)
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Name = Annotated[str, AfterValidator(_usable_name)]
Increasing = Annotated[tuple[float, ...], Field(min_length=1, max_length=1000), AfterValidator(_increasing)]
