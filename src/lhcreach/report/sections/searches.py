"""A search's significance, cross-section limits and reach over its grid."""

from collections.abc import Iterator

from lhcreach.inference.reach import DISCOVERY
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import FB_PER_PB
from lhcreach.records.document import Figure, Layer, Line, Panel, Rule, Section, Table
from lhcreach.records.points import Point
from lhcreach.records.results import SignalPoint
from lhcreach.records.wording import number_text, percent_text
from lhcreach.report.sections.grids import GOALS, GridView, reach_gev
from lhcreach.report.sections.shared import point_text, spread

MOST_LISTED = 40


def _lines(view: GridView) -> list[Point]:
    return spread(view.slices(view.search.mass))


def _methods_panel(view: GridView, fixed: Point) -> Panel:
    layers: list[Layer] = []
    for method in view.outcome.study.methods:
        line = view.points(view.headline._replace(method=method), fixed)
        layers.append(Line(view.masses(line), [point.result.expected_significance for point in line], method))
    layers.append(Rule("y", DISCOVERY, "5σ", 5))
    return Panel(layers, view.label(view.search.mass), "expected significance", point_text(fixed), log_y=True)


def sensitivity_figure(outcome: Outcome) -> Figure:
    view, panels = GridView(outcome), []
    for fixed in _lines(view):
        panels += [view.limit_panel(view.headline, fixed, point_text(fixed)), _methods_panel(view, fixed)]
    caption = f"The headline's limit and every method's significance at {view.headline.luminosity_fb:g} fb⁻¹."
    return Figure("sensitivity", caption, panels)


def _plane_figures(view: GridView) -> Iterator[Figure]:
    maps, contours, choice = [], [], view.headline
    for fixed in spread(view.slices(view.search.mass, view.second)):
        title = point_text(fixed)
        maps += [view.efficiency_panel(fixed, title), view.significance_panel(choice, fixed, title)]
        for goal, words in GOALS.items():
            if any(reach_gev(reach, goal) for reach in view.reaches(choice, fixed)):
                contours.append(view.contour_panel([choice], fixed, goal, f"{words}\n{title}"))
    at = f"at {choice.luminosity_fb:g} fb⁻¹"
    yield Figure("maps", f"The selection's efficiency, and the headline's significance {at}.", maps)
    if contours and len(view.values(view.second)) > 1:
        caption = (
            f"The headline's reach {at}, where the grid holds it. A line has a gap where it leaves the grid."
        )
        yield Figure("contours", caption, contours)


def _row(point: SignalPoint) -> list[str]:
    result, predicted_fb = point.result, point.cross_section_pb * FB_PER_PB
    return [
        point_text(point.signal),
        number_text(predicted_fb),
        number_text(result.expected_significance),
        number_text(result.expected_limit and result.expected_limit * predicted_fb),
        "" if result.relative_mc_error is None else percent_text(result.relative_mc_error),
        result.note,
    ]


def _points_table(view: GridView) -> Table:
    points, caption = view.points(view.headline, {}), "The headline's expected result at each grid point."
    if len(points) > MOST_LISTED:
        points = [point for fixed in _lines(view) for point in view.points(view.headline, fixed)]
        caption = "The headline's expected result along the mass. results.json has every grid point."
    header = ["signal", "predicted [fb]", "significance", "limit [fb]", "MC error", "note"]
    return Table("signal-points", caption, header, list(map(_row, points)))


def section(outcome: Outcome) -> Section:
    view = GridView(outcome)
    figures = _plane_figures(view) if view.second != view.search.mass else ()
    return Section("Signal points", [*figures, _points_table(view)])
