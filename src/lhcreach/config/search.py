"""The ``search`` section of a study: the grid of signal hypotheses."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Discriminator, Field, PositiveFloat, Tag, model_validator

from lhcreach.config.base import Increasing, Name, Section, matching
from lhcreach.config.simulation import CardText
from lhcreach.errors import KeyPath, SettingError, suggestion
from lhcreach.records.points import Point, spelt

MOST_GRID_POINTS = 2000
Word = Annotated[str, matching(r"[A-Za-z][\w+\-]*", "a label, as in 'bb'")]


def _are_labels(values: Any) -> bool:
    listed = isinstance(values, list | tuple) and len(values) > 0
    return isinstance(values, dict) or (listed and all(isinstance(value, str) for value in values))


def _standing_for_themselves(labels: Any) -> Any:
    return labels if isinstance(labels, dict) else {label: label for label in labels}


Labelled = Annotated[
    dict[Word, CardText],
    Field(min_length=1),
    BeforeValidator(_standing_for_themselves, json_schema_input_type=list[str] | dict[str, str]),
]
Scanned = Annotated[
    Annotated[Increasing, Tag("<numbers>")] | Annotated[Labelled, Tag("<labels>")],
    Discriminator(lambda values: "<labels>" if _are_labels(values) else "<numbers>"),
]


class Variant(Section):
    """A quantity that only scales the signal, so that its values share one simulation."""

    values: tuple[PositiveFloat, ...] = Field(min_length=1, max_length=20)
    """Each gets a reach of its own."""
    power: float = 1.0
    """The signal is multiplied by the value to this power: 2 for a branching ratio in pair production."""


class Search(Section):
    """A grid of signal hypotheses."""

    scan: dict[Name, Scanned] = Field(min_length=1)
    """Rising numbers, or labels, for each name. The reach is given in the first. `{name}` in files and Pythia
    settings stands for the value, or for a label's text: `decay: {bb: 5 -5, gg: 21 21}`."""
    sets: dict[Name, str] | None = None
    """The model parameter that each scanned name sets: `b_mass_gev: MBP`. Those left out set none.
    By default every name with numbers is a parameter of the model."""
    without: tuple[dict[Name, float | str], ...] = ()
    """Points to leave out, each by some or all of its values."""
    quick: dict[Name, Annotated[tuple[float | str, ...], Field(min_length=1)]] = Field(default_factory=dict)
    """The values of the scan to keep with `--scale quick`; all, for a name that is left out."""
    variants: dict[Name, Variant] = Field(default_factory=dict, max_length=3)
    """Factors on the signal, by name: `branching_ratio: {values: [1, 0.5], power: 2}`."""

    @property
    def mass(self) -> str:
        return next(iter(self.scan))

    @property
    def strengths(self) -> list[tuple[dict[str, float], float]]:
        """Every combination of the variants' values, with its factor on the signal.

        >>> Search(scan={"m": [1]}, variants={"br": {"values": [1, 0.5], "power": 2}}).strengths
        [({'br': 1.0}, 1.0), ({'br': 0.5}, 0.25)]
        """
        combinations = product(*(variant.values for variant in self.variants.values()))
        named = (dict(zip(self.variants, values, strict=True)) for values in combinations)
        return [
            (at, math.prod((at[n] ** v.power for n, v in self.variants.items()), start=1.0)) for at in named
        ]

    def points(self) -> list[Point]:
        """The last name varies fastest."""
        rows: Iterator[tuple[Any, ...]] = product(*self.scan.values())
        grid = (dict(zip(self.scan, values, strict=True)) for values in rows)
        return [point for point in grid if not any(gap.items() <= point.items() for gap in self.without)]

    def coarse(self) -> Self:
        """The grid of the scale ``quick``."""
        scan = dict(self.scan)
        for name, kept in self.quick.items():
            values = scan[name]
            scan[name] = (
                {label: text for label, text in values.items() if label in kept}
                if isinstance(values, dict)
                else tuple(value for value in values if value in kept)
            )
        return self.model_copy(update={"scan": scan})

    def parameters(self, point: Point) -> dict[str, float]:
        """The model's parameters at a point."""
        names = {name: name for name in point} if self.sets is None else self.sets
        return {names[n]: value for n, value in point.items() if n in names and not isinstance(value, str)}

    def filled(self, text: str, point: Point) -> str:
        """
        >>> search = Search(scan={"mass": [1500], "decay": {"bb": "5 -5"}})
        >>> search.filled("32:m0 = {mass}, 32:onIfMatch = {decay}", search.points()[0])
        '32:m0 = 1500, 32:onIfMatch = 5 -5'
        """
        for name, value in point.items():
            values = self.scan[name]
            text = text.replace(
                f"{{{name}}}", values[str(value)] if isinstance(values, dict) else spelt(value)
            )
        return text

    def _mentions(self) -> Iterator[tuple[KeyPath, str, tuple[float | str, ...]]]:
        yield from ((("sets", name), name, ()) for name in self.sets or {})
        yield from ((("quick", name), name, values) for name, values in self.quick.items())
        for place, gap in enumerate(self.without):
            yield from ((("without", place, name), name, (value,)) for name, value in gap.items())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (size := math.prod(map(len, self.scan.values()))) > MOST_GRID_POINTS:
            raise ValueError(f"The grid has {size} points, and the most is {MOST_GRID_POINTS}.")
        for path, name, values in self._mentions():
            if name not in self.scan:
                raise SettingError(
                    ("search", *path), f"'{name}' is not scanned. {suggestion(name, self.scan)}"
                )
            if strays := [value for value in values if value not in self.scan[name]]:
                raise SettingError(
                    ("search", *path), f"{spelt(strays[0])} is not among the values of '{name}'."
                )
        for name in (self.mass, *(self.sets or {})):
            if isinstance(self.scan[name], dict):
                raise SettingError(
                    ("search", "scan", name), "The first name, and one that sets a parameter, need numbers."
                )
        if twice := self.variants.keys() & self.scan.keys():
            raise SettingError(
                ("search", "variants"), f"'{min(twice)}' is scanned already. Choose another name."
            )
        if not self.coarse().points():
            raise SettingError(
                ("search", "without"), "This leaves no point of the grid, or none for 'quick'."
            )
        return self
