"""Labels, numbers and choices of samples that several sections, and studies' plug-ins, use."""

from collections.abc import Sequence

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.study import Study
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table
from lhcreach.records.arrays import Floats
from lhcreach.records.limits import Limit
from lhcreach.records.points import Point
from lhcreach.records.wording import interval_text, percent_text
from lhcreach.theory import BUILT_IN_MODELS

MOST_PANELS = 12


def axis_label(study: Study, expression: str) -> str:
    known = {
        **study.selection.observables,
        **{k: v for n in study.networks.values() for k, v in n.outputs.items()},
    }
    if (observable := known.get(expression)) is None:
        return expression
    return (observable.label or expression) + (f" [{observable.unit}]" if observable.unit else "")


def coefficient_unit(study: Study) -> str:
    """That of a built-in model's coefficients and their sums. Empty for another model, or with factors."""
    if study.model.name not in BUILT_IN_MODELS:
        return ""
    known = {entry.name for entry in BUILT_IN_MODELS[study.model.name]().inputs if entry.block == "SMEFT"}
    parts = [part for direction in study.coefficients.values() for part in direction.items()]
    return "TeV⁻²" if parts and all(name in known and abs(factor) == 1 for name, factor in parts) else ""


def coefficient_label(study: Study, name: str) -> str:
    """For anything that has the unit of a coefficient."""
    return f"{name} [{unit}]" if (unit := coefficient_unit(study)) else name


def luminosity_text(luminosity_fb: float) -> str:
    return f"{luminosity_fb:g} fb⁻¹"


def point_text(point: Point) -> str:
    return ", ".join(
        f"{name} = {value:{'' if isinstance(value, str) else 'g'}}" for name, value in point.items()
    )


def sample_label(table: Table) -> str:
    return f"{table.name} ({point_text(table.point)})" if table.point else table.name


def limit_cell(limit: Limit | None) -> str:
    """The intervals, with their Monte Carlo error."""
    if limit is None:
        return ""
    error = limit.relative_mc_error
    return interval_text(limit.intervals) + ("" if error is None else f" ±{percent_text(error)}")


def edges_of(limit: Limit) -> tuple[float, float]:
    """The outer edges; NaN where there is none."""
    low, high = (limit.intervals[0][0], limit.intervals[-1][1]) if limit.intervals else (None, None)
    return np.nan if low is None else low, np.nan if high is None else high


def width_of(limit: Limit) -> float:
    """The intervals' total length; NaN where one has no end."""
    return float(np.diff(np.array(limit.intervals, dtype=float)).sum())


def spread(items: Sequence[Point], count: int = 3) -> list[Point]:
    """A few grid points, from the first to the last."""
    return [items[place] for place in np.unique(np.linspace(0, len(items) - 1, count).round().astype(int))]


def shown_points(outcome: Outcome) -> list[Point]:
    """A search's first and last grid points, and between them the one nearest to the headline's exclusion."""
    own = [point for point in outcome.results.signal_points if outcome.results.headline.gave(point.result)]
    inner = sorted(own[1:-1], key=lambda point: abs(np.log(point.result.expected_limit or np.inf)))
    return [point.signal for point in (*own[:1], *inner[:1], *own[1:][-1:])]


def shown_tables(outcome: Outcome) -> list[Table]:
    """Every sample, but a search's signal at a few grid points only."""
    points = shown_points(outcome)
    return [table for table in outcome.tables if not table.point or table.point in points]


def values_of(tables: Sequence[Table], expression: str) -> Floats:
    return np.concatenate([evaluate(expression, table.events) for table in tables])
