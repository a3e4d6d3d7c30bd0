"""From the weights at reweight points to each event's polynomial in the coefficients."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from lhcreach.errors import UserError, listing, suggestion
from lhcreach.events.points import GENERATED, Points, idle_warnings, parse_points
from lhcreach.events.source import EventFile
from lhcreach.records.arrays import Floats, Ints
from lhcreach.records.terms import coefficients_in, quadratic_terms

OWN_WEIGHTS = " Or let lhcreach do it: give the study a 'model', and the sample its process as 'reweight'."
CLOSURE = 1e-4
"""The largest share of a point's weights, summed in magnitude, that the polynomials may miss."""
ROUNDING = 2e-7
"""The relative error of weights that were written with eight digits, or in single precision."""
_RANK_TOLERANCE = 1e-9


class Design(NamedTuple):
    """How the weights at some of the points give the terms."""

    rows: Ints
    """The points used."""
    solver: Floats
    """(terms, points used)"""
    residual: Floats
    """(points used, points used): from the weights to what no polynomial explains."""
    undetermined: list[str]
    """The terms that the points cannot separate."""
    spare: int
    """Distinct points beyond those needed, which test the polynomials."""


def polynomial_weights(file: EventFile, coefficients: Sequence[str]) -> tuple[Floats, list[str]]:
    """(events, quadratic terms) in the unit of the file's weights, and warnings."""
    points = parse_points(file.meanings)
    _require_varied(file, points, coefficients)
    design = design_for(points, coefficients)
    if design.undetermined:
        raise UserError(_rank_message(points, coefficients, design, file.format))
    names = [points.names[row] for row in design.rows]
    weights = np.stack([complete_weights(file, name) for name in names], axis=1)
    # Solving for differences keeps a term exactly zero in events that it does not touch.
    differences = weights - weights[:, :1]
    _require_closure(differences @ design.residual.T, weights, names)
    terms = differences @ design.solver.T
    terms[:, 0] += weights[:, 0]
    _require_effect(terms, ROUNDING * np.abs(weights) @ np.abs(design.solver).T, coefficients)
    return terms, _held_warnings(points, coefficients)


def complete_weights(file: EventFile, name: str) -> Floats:
    """One weight of every event."""
    weights = file.nominal if name == GENERATED else file.further[name]
    if len(absent := np.flatnonzero(~np.isfinite(weights))):
        raise UserError(
            f"event {absent[0] + 1} lacks the weight '{name}' ({len(absent)} of {len(weights)} events do). "
            "The reweighting failed: see its log, and run it again."
        )
    return weights


def design_for(points: Points, coefficients: Sequence[str]) -> Design:
    """Use the points at which only these coefficients differ from the baseline; if too few, all points."""
    listed = [points.parameters.index(name.lower()) for name in coefficients]
    others = [column for column in range(len(points.parameters)) if column not in listed]
    offsets = points.values[:, others] - _baseline(points)[others]
    values = np.hstack([points.values[:, listed], offsets])
    design = _design(values[:, : len(listed)], np.flatnonzero(~offsets.any(axis=1)), coefficients)
    return _design(values, np.arange(len(values)), coefficients) if design.undetermined else design


def _baseline(points: Points) -> Floats:
    """Where a parameter stays if it is not listed: at zero if some point has that, else as generated."""
    return np.where((points.values == 0).any(axis=0), 0.0, points.values[0])


def _design(values: Floats, rows: Ints, coefficients: Sequence[str]) -> Design:
    """The first columns of ``values``, (points, parameters), are the coefficients."""
    terms = quadratic_terms(coefficients)
    if not len(rows):
        return Design(rows, np.empty((len(terms), 0)), np.empty((0, 0)), list(terms), 0)
    count, values = values.shape[1], values[rows]
    first, second = np.triu_indices(count)
    matrix = np.hstack([np.ones((len(rows), 1)), values, values[:, first] * values[:, second]])
    wanted = np.flatnonzero(np.r_[0, np.arange(count), second] < len(coefficients))
    sizes = np.abs(matrix).max(axis=0)
    sizes[sizes == 0] = 1.0
    matrix /= sizes
    inverse = np.linalg.pinv(matrix, rcond=_RANK_TOLERANCE)
    resolved = np.einsum("tp,pt->t", inverse[wanted], matrix[:, wanted]) > 1 - 1e-7
    projector = matrix @ inverse
    return Design(
        rows=rows,
        solver=inverse[wanted] / sizes[wanted, None],
        residual=np.eye(len(rows)) - projector,
        undetermined=[term for term, known in zip(terms, resolved, strict=True) if not known],
        spare=len(np.unique(values, axis=0)) - round(np.trace(projector)),
    )


def _require_varied(file: EventFile, points: Points, coefficients: Sequence[str]) -> None:
    if not file.meanings.points:
        remedy = f"Reweight the events with MadGraph, and see its log if you did.{OWN_WEIGHTS}"
        if file.format != "lhe":
            remedy = "Give the reweighted LHE file that the events were showered from as 'weights_from'."
        if file.format != "lhe" and len(file.further) < 2:
            remedy = (
                "It carries no further weights: shower the events again and keep them (Delphes: 'Weight')."
            )
        raise UserError(
            f"the file defines no reweight points, so it cannot give {listing(coefficients)}. {remedy}"
        )
    if len({name.lower() for name in coefficients}) < len(coefficients):
        raise UserError(f"a coefficient stands twice in {listing(coefficients)}. List each once.")
    for name in coefficients:
        if name.lower() in points.parameters:
            continue
        cause = "no reweight point changes" if name.lower() in points.fixed else "the model has no parameter"
        raise UserError(
            " ".join([f"{cause} '{name}'.", suggestion(name, points.parameters), *idle_warnings(points)])
        )


def _rank_message(points: Points, coefficients: Sequence[str], design: Design, file_format: str) -> str:
    listed = [points.parameters.index(name.lower()) for name in coefficients]
    moved = points.values != _baseline(points)
    together = moved[moved[:, listed].any(axis=1)].any(axis=0)
    others = [
        name for column, name in enumerate(points.parameters) if together[column] and column not in listed
    ]
    return (
        f"the reweight points cannot separate the terms {listing(design.undetermined)}. A quadratic needs "
        "three values of each coefficient, counting the generated one, and a point for each pair: reweight "
        f"with more points, or list fewer coefficients.{OWN_WEIGHTS * (file_format == 'lhe')}"
        + (f" The points that change these coefficients also change {listing(others)}." if others else "")
    )


def _require_closure(residuals: Floats, weights: Floats, names: Sequence[str]) -> None:
    missed = np.abs(residuals).sum(axis=0) / np.abs(weights).sum(axis=0).max()
    if missed.max() > CLOSURE:
        point = int(missed.argmax())
        raise UserError(
            f"the weights fail the closure test: quadratic polynomials miss the point '{names[point]}' by "
            f"{missed[point]:.2g} of the largest cross section, most in event "
            f"{np.abs(residuals[:, point]).argmax() + 1}. Reweight with one insertion in the amplitude "
            "(as with NP=1) and fixed widths."
        )


def _require_effect(terms: Floats, rounding: Floats, coefficients: Sequence[str]) -> None:
    real = np.any(np.abs(terms) > rounding, axis=0)
    acting = coefficients_in(compress(quadratic_terms(coefficients), real))
    if inert := [name for name in coefficients if name not in acting]:
        raise UserError(
            f"changing {listing(inert)} changes the weight of no event. Check that the process and its "
            "coupling orders allow an effect and that the points lie far enough apart, or do not list it."
        )


def _held_warnings(points: Points, coefficients: Sequence[str]) -> list[str]:
    listed = {name.lower() for name in coefficients}
    blocks = {points.blocks[name] for name in listed}
    siblings = {name: value for name, value in points.fixed.items() if points.blocks[name] in blocks}
    values = siblings | dict(zip(points.parameters, _baseline(points), strict=True))
    held = [f"{name} = {value:g}" for name, value in values.items() if value and name not in listed]
    return [f"The polynomials hold these parameters away from zero: {listing(held)}."] if held else []
