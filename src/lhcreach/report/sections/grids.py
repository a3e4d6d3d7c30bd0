"""Panels that show a search's results along its mass, and on the plane of the mass and a second parameter."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from lhcreach.config.search import Search
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import FB_PER_PB
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Band, Heatmap, Layer, Line, Panel, Points
from lhcreach.records.points import Point, spelt
from lhcreach.records.results import Reach, SignalPoint
from lhcreach.report.sections.shared import point_text

Goal = Literal["discovery", "exclusion"]
GOALS: Mapping[Goal, str] = {"discovery": "5σ discovery", "exclusion": "exclusion"}


class Choice(NamedTuple):
    """One of the results that every grid point has."""

    method: str
    scenario: str
    luminosity_fb: float

    def __str__(self) -> str:
        return f"{self.method}, scenario {self.scenario}"


def reach_gev(reach: Reach, goal: Goal) -> float | None:
    return reach.discovery_gev if goal == "discovery" else reach.exclusion_gev


def scan_label(search: Search, name: str) -> str:
    """The mass is in GeV, and so is any scanned name that says so."""
    in_gev = name == search.mass or name.endswith("_gev")
    return f"{name.removesuffix('_gev')} [GeV]" if in_gev else name


def predicted_fb(line: Sequence[SignalPoint]) -> Floats:
    return np.array([point.cross_section_pb * FB_PER_PB for point in line])


@dataclass(frozen=True)
class GridView:
    """``fixed`` always holds the values of the scanned names that a panel does not show."""

    outcome: Outcome
    labels: Mapping[str, str] = field(default_factory=dict)
    """Axis labels by scanned name."""

    @property
    def search(self) -> Search:
        assert self.outcome.study.search is not None
        return self.outcome.study.search

    @property
    def headline(self) -> Choice:
        study = self.outcome.study
        return Choice(study.headline_method, study.headline_scenario, study.luminosity_fb[0])

    @property
    def second(self) -> str:
        """The next scanned name with numbers; the mass again if there is none."""
        numeric = [name for name, values in self.search.scan.items() if not isinstance(values, dict)]
        return numeric[:2][-1]

    def label(self, name: str) -> str:
        return self.labels.get(name) or scan_label(self.search, name)

    def values(self, name: str) -> Floats:
        return np.array(self.search.scan[name], dtype=float)

    def slices(self, *shown: str) -> list[Point]:
        """The distinct values of all scanned names but these."""
        rest = (tuple(item for item in p.items() if item[0] not in shown) for p in self.search.points())
        return [dict(items) for items in dict.fromkeys(rest)]

    def points(self, choice: Choice, fixed: Point) -> list[SignalPoint]:
        return [
            point
            for point in self.outcome.results.signal_points
            if (point.result.method, point.result.scenario, point.result.luminosity_fb) == choice
            and fixed.items() <= point.signal.items()
        ]

    def reaches(self, choice: Choice, fixed: Point) -> list[Reach]:
        return [
            reach
            for reach in self.outcome.results.reach
            if (reach.method, reach.scenario, reach.luminosity_fb) == choice
            and fixed.items() <= reach.signal.items()
        ]

    def masses(self, line: Sequence[SignalPoint]) -> Floats:
        return np.array([point.signal[self.search.mass] for point in line], dtype=float)

    def limit_panel(self, choice: Choice, fixed: Point, title: str) -> Panel:
        line = self.points(choice, fixed)
        masses, predicted = self.masses(line), predicted_fb(line)
        band = (
            np.array([point.result.expected_band for point in line], dtype=float).reshape(-1, 5).T * predicted
        )
        layers: list[Layer] = [
            Band(masses, band[0], band[1], "±2σ", 1),
            Band(masses, band[3], band[4], "±2σ", 1),
            Band(masses, band[1], band[3], "±1σ", 3),
            Line(masses, band[2], "expected CLs limit", 0, dashed=True),
            Line(masses, predicted, "predicted", 6),
        ]
        return Panel(layers, self.label(self.search.mass), "cross section [fb]", title, log_y=True)

    def map_panel(
        self, values: Iterable[tuple[Point, float]], label: str, title: str, log: bool = False
    ) -> Panel:
        """The values at one grid point add up. A point without any stays white."""
        mass, second = self.search.mass, self.second
        columns, rows = self.values(mass).tolist(), self.values(second).tolist()[::-1]
        z = np.full((len(rows), len(columns)), np.nan)
        for point, value in values:
            cell = rows.index(point[second]), columns.index(point[mass])
            z[cell] = np.nan_to_num(z[cell]) + value
        cells = Heatmap(list(map(spelt, columns)), list(map(spelt, rows)), z, label, annotate=True, log=log)
        return Panel([cells], self.label(mass), self.label(second), title)

    def efficiency_panel(self, fixed: Point, title: str) -> Panel:
        totals = {point_text(p.signal): p.cross_section_pb for p in self.points(self.headline, fixed)}
        shares = (
            (sample.signal, sample.selected_pb / total)
            for sample in self.outcome.results.samples
            if (total := totals.get(point_text(sample.signal)))
        )
        return self.map_panel(shares, "selection efficiency", title)

    def significance_panel(self, choice: Choice, fixed: Point, title: str) -> Panel:
        values = ((point.signal, point.result.expected_significance) for point in self.points(choice, fixed))
        return self.map_panel(values, "expected significance", title, log=True)

    def contour_panel(self, choices: Sequence[Choice], fixed: Point, goal: Goal, title: str) -> Panel:
        """A colour for each variant. The first choice is drawn solid, and a second dashed."""
        masses, heights = self.values(self.search.mass), self.values(self.second)
        margin = 0.04 * (np.ptp(heights) or abs(heights[0]) or 1)
        bottom, top = heights[0] - margin, heights[-1] + margin
        layers: list[Layer] = []
        for place, choice in enumerate(choices):
            for colour, (variant, _) in enumerate(self.search.strengths, start=1):
                found = {
                    r.signal[self.second]: reach_gev(r, goal)
                    for r in self.reaches(choice, {**fixed, **variant})
                }
                x = [found.get(height) for height in heights]
                label = ": ".join(
                    filter(None, (self._variant_text(variant), str(choice) * (len(choices) > 1)))
                )
                along, across = (x, heights.tolist()) if len(x) > 1 else (2 * x, [bottom, top])
                layers += [
                    Line(along, across, label, colour, bool(place)),
                    Points(x, heights, None, "", colour),
                ]
        axes = self.label(self.search.mass), self.label(self.second)
        return Panel(layers, *axes, title, x_range=(masses[0], masses[-1]), y_range=(bottom, top))

    def _variant_text(self, variant: Point) -> str:
        return point_text({self.labels.get(name, name): value for name, value in variant.items()})
