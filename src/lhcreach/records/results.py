"""What a run finds, and ``results.json``."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from lhcreach.errors import UserError
from lhcreach.records.limits import Limit, Order, SearchResult
from lhcreach.records.normalisation import Normalisation
from lhcreach.records.points import Point


@dataclass(frozen=True)
class SignalPoint:
    """One point of a search's grid. The limits in ``result`` are factors on its cross section."""

    signal: Point
    cross_section_pb: float
    result: SearchResult
    discovery_strength: float | None = None
    """The factor on the signal that gives an expected 5 sigma."""


@dataclass(frozen=True)
class Reach:
    """The largest mass that is expected to be found at 5 sigma, or excluded at 95% CLs.

    It is None where the grid does not hold it; the note then says on which side it lies.
    """

    method: str
    scenario: str
    luminosity_fb: float
    signal: Point
    discovery_gev: float | None
    exclusion_gev: float | None
    note: str = ""


@dataclass(frozen=True)
class SampleSummary:
    name: str
    signal: Point
    selected_events: int
    selected_pb: float
    normalisation: Normalisation


@dataclass(frozen=True)
class Headline:
    method: str
    scenario: str
    order: Order
    luminosity_fb: float


@dataclass(frozen=True, kw_only=True)
class Results:
    format: Literal[1] = 1
    study: str
    scale: str
    seed: int
    versions: Mapping[str, str]
    headline: Headline
    samples: tuple[SampleSummary, ...]
    limits: tuple[Limit, ...] = ()
    reach: tuple[Reach, ...] = ()
    signal_points: tuple[SignalPoint, ...] = ()

    def select(self, **wanted: object) -> dict[str, Limit]:
        """Limits by coefficient. Unless stated: the headline's expected individual ones at 95% CL."""
        wanted = {**asdict(self.headline), "kind": "individual", "data": "expected", "cl": 0.95, **wanted}
        matching = (limit for limit in self.limits if all(getattr(limit, k) == v for k, v in wanted.items()))
        return {limit.coefficient: limit for limit in matching}


def write_results(results: Results, path: Path) -> None:
    """One record a line."""
    document = TypeAdapter(Results).dump_python(results, mode="json")
    entries = (
        f'"{key}": [\n' + ",\n".join(f"  {json.dumps(item)}" for item in value) + "\n ]"
        if isinstance(value, list) and value
        else f'"{key}": {json.dumps(value)}'
        for key, value in document.items()
    )
    path.write_text("{" + ",\n ".join(entries) + "}\n")


def read_results(path: str | Path) -> Results:
    try:
        return TypeAdapter(Results).validate_json(Path(path).read_bytes())
    except (OSError, ValidationError) as error:
        raise UserError(f"{path}: these are not results of format 1. {error}") from error
