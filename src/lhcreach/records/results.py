"""What a run finds, and ``results.json``."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from lhcreach.errors import UserError, suggestion
from lhcreach.records.display import Display
from lhcreach.records.limits import Limit, Order, SearchResult
from lhcreach.records.normalisation import Normalisation
from lhcreach.records.points import Point, spelt
from lhcreach.records.wording import interval_text, note_marks, percent_text

MOST_REACHES_SHOWN = 12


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
    beyond_gev: tuple[float | None, float | None] = (None, None)
    """For discovery and for exclusion: the grid's last mass, where the reach lies above it."""

    def cells(self) -> list[str]:
        """Discovery and exclusion, for a table."""
        pairs = zip((self.discovery_gev, self.exclusion_gev), self.beyond_gev, strict=True)
        return [f"{mass:.0f}" if mass else f"> {last:g}" if last else "none" for mass, last in pairs]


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

    def gave(self, result: SearchResult | Reach) -> bool:
        own = (self.method, self.scenario, self.luminosity_fb)
        return (result.method, result.scenario, result.luminosity_fb) == own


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
        known = [field.name for field in fields(Limit)]
        if unknown := [name for name in wanted if name not in known]:
            raise UserError(f"A limit has no '{unknown[0]}'. {suggestion(unknown[0], known)}")
        wanted = {**asdict(self.headline), "kind": "individual", "data": "expected", "cl": 0.95, **wanted}
        matching = (limit for limit in self.limits if all(getattr(limit, k) == v for k, v in wanted.items()))
        return {limit.coefficient: limit for limit in matching}

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    def _display(self) -> Display:
        head = self.headline
        title = (
            f"{self.study} ({self.scale}): {head.method}, {head.scenario} scenario, {head.luminosity_fb:g}/fb"
        )
        return _reach_display(self, title) if self.reach else _limit_display(self, title)


def _limit_display(results: Results, title: str) -> Display:
    columns = {kind: results.select(kind=kind) for kind in ("individual", "profiled")}
    marks = note_marks(limit.note for column in columns.values() for limit in column.values())

    def cell(limit: Limit | None) -> str:
        if limit is None:
            return ""
        error = "" if limit.relative_mc_error is None else f"MC {percent_text(limit.relative_mc_error)}"
        return " ".join(filter(None, (interval_text(limit.intervals), error, marks.get(limit.note))))

    return Display(
        f"{title}, expected, 95% CL, {results.headline.order}",
        ["coefficient", *columns],
        [[name, *(cell(column.get(name)) for column in columns.values())] for name in columns["individual"]],
        [f"{mark} {note}" for note, mark in marks.items()],
    )


def _reach_display(results: Results, title: str) -> Display:
    own = list(filter(results.headline.gave, results.reach))
    shown, more = own[:MOST_REACHES_SHOWN], own[MOST_REACHES_SHOWN:]
    marks = note_marks(reach.note for reach in shown)
    rows = [
        [
            *map(spelt, reach.signal.values()),
            *reach.cells(),
            marks.get(reach.note, ""),
        ]
        for reach in shown
    ]
    notes = [f"{mark} {note}" for note, mark in marks.items()]
    return Display(
        f"{title}, expected reach in GeV",
        [*results.reach[0].signal, "discovery", "exclusion", ""],
        rows,
        notes + [f"{len(more)} more are in .reach"] * bool(more),
    )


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
