"""One number for an expected result: an interval's width, or a search's upper limit on the signal strength."""

import operator
from collections.abc import Sequence
from functools import partial

import numpy as np

from lhcreach.config.study import Study
from lhcreach.inference import limits, search
from lhcreach.methods.fits import Fit
from lhcreach.methods.outcome import Outcome
from lhcreach.records.arrays import Floats
from lhcreach.records.limits import Order
from lhcreach.records.wording import number_text
from lhcreach.records.yields import Yields
from lhcreach.report.sections.shared import point_text, shown_points, width_of


def size_name(study: Study) -> str:
    return "upper limit on the signal strength" if study.search else "width of the 95% CL interval"


def size_text(size: float) -> str:
    return number_text(size if np.isfinite(size) else None)


def sizes(variants: Sequence[Yields], name: str, order: Order) -> list[float]:
    """Asymptotic, and individual; NaN where there is no limit."""
    return [
        search(yields).expected_limit or np.nan
        if yields.signal_strength
        else width_of(limits(yields, kinds=["individual"], orders=[order], coefficients=[name])[0])
        for yields in variants
    ]


def subjects(outcome: Outcome) -> dict[str, tuple[Fit, str]]:
    """The headline's fit for each coefficient, or for a few grid points, by their labels."""
    fits = outcome.fits_of()
    if outcome.study.search:
        chosen = shown_points(outcome)
        return {point_text(fit.point): (fit, fit.targets[0]) for fit in fits if fit.point in chosen}
    return {name: (outcome.fit_for(name), name) for name in outcome.results.select()}


def size_table(outcome: Outcome, title: str, rows: Sequence[tuple[Sequence[Yields], str]]) -> Floats:
    """(rows, variants), found on the workers. Each row is its variants and their coefficient."""
    tasks = [partial(sizes, variants, name, outcome.study.order) for variants, name in rows]
    return np.array(outcome.map(title, operator.call, tasks))


def geometric_mean(values: Floats) -> float:
    """Of the known ones."""
    return float(np.exp(np.log(known).mean())) if len(known := values[np.isfinite(values)]) else np.nan
