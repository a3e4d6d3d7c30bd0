"""Which coefficients a file's reweight points can give, and why not the others."""

import numpy as np

from lhcreach.errors import UserError, listing
from lhcreach.events.points import GENERATED, Points, parse_points
from lhcreach.events.polynomials import ROUNDING, design_for, polynomial_weights
from lhcreach.events.source import EventFile


def usable_coefficients(file: EventFile) -> tuple[list[str], list[str]]:
    """The coefficients that the points can give, and what is wrong with the others."""
    points = parse_points(file.meanings)
    inert = [name for name in points.parameters if _has_no_effect(file, points, name)]
    active = [name for name in points.parameters if name not in inert]
    usable = [name for name in active if not design_for(points, [name]).undetermined]
    warnings = _generated_warnings(points)
    if inert:
        warnings.append(f"Changing these parameters changes the weight of no event: {listing(inert, 60)}.")
    if lacking := [name for name in active if name not in usable]:
        warnings.append(
            f"The reweight points cannot separate the linear from the quadratic term of "
            f"{listing(lacking, 60)}. Each needs three values, counting the generated one."
        )
    failures = _failures(file, usable) if usable else []
    if failures and len(usable) > 1:
        usable = [name for name in usable if not _failures(file, [name])]
        return usable, [*warnings, f"The coefficients cannot all be used together: {failures[0]}"]
    return [] if failures else usable, [
        *warnings,
        *(f"No coefficient can be used: {text}" for text in failures),
    ]


def spare_points(file: EventFile, coefficients: list[str]) -> int:
    """Those beyond what the polynomials need; none unless they pass the closure test."""
    if not coefficients or _failures(file, coefficients):
        return 0
    return design_for(parse_points(file.meanings), coefficients).spare


def _has_no_effect(file: EventFile, points: Points, coefficient: str) -> bool:
    """Whether points that differ only in this coefficient exist, and always have the same weights."""
    column = points.parameters.index(coefficient.lower())
    groups: dict[tuple[float, ...], dict[float, str]] = {}
    for name, values in zip(points.names, points.values, strict=True):
        groups.setdefault(tuple(np.delete(values, column)), {}).setdefault(values[column], name)
    weights = {GENERATED: file.nominal, **file.further}
    lines = [[weights[name] for name in group.values()] for group in groups.values() if len(group) > 1]
    return bool(lines) and all(np.allclose(line[1:], line[0], rtol=ROUNDING, atol=0) for line in lines)


def _failures(file: EventFile, coefficients: list[str]) -> list[str]:
    try:
        polynomial_weights(file, coefficients)
    except UserError as error:
        return [str(error)]
    return []


def _generated_warnings(points: Points) -> list[str]:
    if GENERATED not in points.names:
        return []
    values = zip(points.parameters, points.values[0], strict=True)
    if away := [f"{name} = {value:g}" for name, value in values if value]:
        return [f"The events were generated at {listing(away)}, and the cross section is the one there."]
    return []
