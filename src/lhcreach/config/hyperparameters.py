"""The ``tune`` section of a network: which of its settings a search varies, and over what."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from lhcreach.config.base import Section
from lhcreach.config.mistakes import explain
from lhcreach.config.source import assign

Scalar = bool | int | float | str
Choice = Scalar | tuple[Scalar, ...] | None
NOT_RANKED = ("kind", "classes", "loss", "fixed_widths", "ensemble", "fine_tuning", "outputs", "tune")
"""These change what the validation loss means, or do not enter it."""


class Range(Section):
    """The numbers between two ends. They are whole numbers where both ends are."""

    low: int | float
    """The smallest."""
    high: int | float
    """The largest."""
    log: bool = False
    """Search on a logarithmic scale."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise ValueError("'high' must be larger than 'low'.")
        if self.log and self.low <= 0:
            raise ValueError("On a logarithmic scale, 'low' must be above 0.")
        return self


Space = dict[str, Range | Annotated[tuple[Choice, ...], Field(min_length=1, max_length=100)]]


def changed(network: Section, settings: Mapping[str, Choice]) -> dict[str, Any]:
    """The network as the study file would state it with these settings, and without its ``tune``."""
    data = network.model_dump(mode="json", exclude={"tune"}, exclude_unset=True)
    for key, value in settings.items():
        data, _ = assign(data, key.split("."), list(value) if isinstance(value, tuple) else value)
    return data


def check_space(network: Section, space: Space) -> None:
    """Every choice, and both ends of every range, must give a valid network."""
    for key, values in space.items():
        if key.partition(".")[0] in NOT_RANKED:
            raise ValueError(f"tune: '{key}' cannot be ranked by the validation loss. Compare whole runs.")
        for value in (values.low, values.high) if isinstance(values, Range) else values:
            try:
                network.model_validate(changed(network, {key: value}))
            except ValidationError as error:
                raise ValueError(f"tune: {explain(error, type(network))[0]}") from error
            except LookupError as error:
                raise ValueError(f"tune: {key}: {error.args[0]}") from error
