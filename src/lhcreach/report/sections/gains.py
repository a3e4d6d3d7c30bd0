"""The headline against every other method on the same events."""

import numpy as np

from lhcreach.inference import at_luminosity
from lhcreach.methods.outcome import Outcome
from lhcreach.records.arrays import Floats
from lhcreach.records.document import Table
from lhcreach.records.limits import Kind
from lhcreach.records.wording import number_text
from lhcreach.report.sections.grids import GridView
from lhcreach.report.sections.shared import point_text, width_of
from lhcreach.report.sections.sizes import geometric_mean, size_name, size_table, subjects

LUMINOSITY_FACTORS = np.geomspace(1e-3, 10, 9)


def _found(outcome: Outcome, method: str, kind: Kind = "individual") -> dict[str, float]:
    """The widths by coefficient, or the upper limits by grid point; NaN where there is none."""
    if not outcome.study.search:
        found = outcome.results.select(method=method, kind=kind)
        return {name: width_of(limit) for name, limit in found.items()}
    view = GridView(outcome)
    points = view.points(view.headline._replace(method=method), {})
    return {point_text(point.signal): point.result.expected_limit or np.nan for point in points}


def _ratios(outcome: Outcome, method: str, kind: Kind) -> tuple[Floats, int, int]:
    """The method's sizes over the headline's, and how many each of the two bounds alone."""
    own, head = _found(outcome, method, kind), _found(outcome, outcome.study.headline_method, kind)
    pairs = np.array([(size, head.get(label, np.nan)) for label, size in own.items()]).reshape(-1, 2)
    alone = np.isfinite(pairs) & np.isnan(pairs[:, ::-1])
    return pairs[:, 0] / pairs[:, 1], *alone.sum(axis=0).tolist()


def _ratio_text(outcome: Outcome, method: str, kind: Kind) -> str:
    ratios, only_own, only_head = _ratios(outcome, method, kind)
    counts = [f"bounds {count} {word}" for count, word in ((only_head, "fewer"), (only_own, "more")) if count]
    return (
        "; ".join([*[f"{geometric_mean(ratios):.2f}"] * bool(np.isfinite(ratios).any()), *counts]) or "none"
    )


def _luminosity_text(outcome: Outcome, method: str, curves: dict[str, Floats]) -> str:
    """``curves`` are the headline's sizes at the `LUMINOSITY_FACTORS`, relative to those at the study's luminosity."""
    own, head = _found(outcome, method), _found(outcome, outcome.study.headline_method)
    shared = [
        label for label in curves if np.isfinite(own.get(label, np.nan) / head[label] * curves[label]).all()
    ]
    if not shared:
        return ""
    luminosities = outcome.study.luminosity_fb[0] * LUMINOSITY_FACTORS
    margins = np.mean([np.log(own[label] / head[label] / curves[label]) for label in shared], axis=0)
    if not margins[0] < 0 < margins[-1]:
        return (
            f"< {number_text(luminosities[0])}" if margins[0] >= 0 else f"> {number_text(luminosities[-1])}"
        )
    return f"{float(f'{np.exp(np.interp(0, margins, np.log(luminosities))):.2g}'):g}"


def gain_table(outcome: Outcome, methods: list[str]) -> Table:
    study, chosen = outcome.study, subjects(outcome)
    luminosities = study.luminosity_fb[0] * np.r_[1, LUMINOSITY_FACTORS]
    rows = [([at_luminosity(fit.yields(), fb) for fb in luminosities], name) for fit, name in chosen.values()]
    found = size_table(outcome, "Comparing the methods", rows)
    curves = dict(zip(chosen, found[:, 1:] / found[:, :1], strict=True))
    kinds: list[Kind] = ["individual", "profiled"] if len(study.coefficients) > 1 else ["individual"]
    headline = f"'{study.headline_method}'"
    return Table(
        "gains",
        f"Each method's expected {size_name(study)} over that of {headline}, as a geometric mean over the "
        f"{'grid' if study.search else 'coefficients that both bound'}; and the luminosity with which {headline} "
        f"does as well as that method does with {study.luminosity_fb[0]:g} fb⁻¹"
        f"{', at the grid points whose bins are shown below' if study.search else ''}.",
        [
            "method",
            *(["ratio of limits"] if study.search else (f"ratio, {kind}" for kind in kinds)),
            "equivalent fb⁻¹",
        ],
        [
            [
                method,
                *(_ratio_text(outcome, method, kind) for kind in kinds),
                _luminosity_text(outcome, method, curves),
            ]
            for method in methods
            if method != study.headline_method
        ],
    )
