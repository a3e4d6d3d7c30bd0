"""What event files hold, for a user who has not yet written a study."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import awkward as ak
import numpy as np

from lhcreach.errors import UserError
from lhcreach.events.files import Paths, expand, recognise
from lhcreach.events.nominal import doubt_about_nominal
from lhcreach.events.parts import file_part, stored_part
from lhcreach.events.points import GENERATED, Points, parse_points
from lhcreach.events.polynomials import ROUNDING, design_for, polynomial_weights
from lhcreach.events.pooling import Part
from lhcreach.events.sample import pooled, read_explained, read_origins
from lhcreach.events.source import EventFile, Options, listing
from lhcreach.events.table import Level
from lhcreach.events.variations import variation_factors
from lhcreach.records.normalisation import Normalisation
from lhcreach.records.terms import factors


@dataclass(frozen=True)
class Inspection:
    """One pooled sample."""

    normalisation: Normalisation
    level: Level
    objects: Mapping[str, int]
    """The total number in each collection. HepMC files are not clustered, and have none."""
    b_tagged_jets: Mapping[str, int]
    """By bit of the tag, for the bits that are ever set."""
    coefficients: tuple[str, ...]
    """Those in which every file can give quadratic polynomials."""
    spare_points: int
    """The reweight points beyond those that the polynomials need. They passed the closure test."""
    variations: tuple[str, ...]


class Survey(NamedTuple):
    """One file."""

    part: Part
    coefficients: list[str]
    spare_points: int = 0


def inspect_files(paths: Paths, collections: Mapping[str, str] = {}, weights_from: Paths = ()) -> Inspection:
    """Read the files as one sample. What would stop a study of their weights becomes a warning."""
    options, origins = Options(collections, truth=None), read_origins(weights_from, None)
    surveyed = [
        _stored(path) if (kind := recognise(path)) == "parquet"
        else _surveyed(path, read_explained(path, kind, options, origins, None))
        for path in expand(paths)
    ]  # fmt: skip
    events, record = pooled([survey.part for survey in surveyed], None)
    objects = events.objects
    lists = [name for name in objects.fields if objects[name].ndim == 2]
    tags = ak.to_numpy(ak.flatten(objects.jets.btag)) if "jets" in lists else np.zeros(0, int)
    return Inspection(
        normalisation=record,
        level=events.level,
        objects={name: int(ak.sum(ak.num(objects[name]))) for name in lists},
        b_tagged_jets={f"bit {bit}": count for bit in range(31) if (count := int(np.sum(tags >> bit & 1)))},
        coefficients=tuple(
            name
            for name in surveyed[0].coefficients
            if all(name in survey.coefficients for survey in surveyed)
        ),
        spare_points=min(survey.spare_points for survey in surveyed),
        variations=tuple(events.variations),
    )


def _stored(path: Path) -> Survey:
    part = stored_part(path, (), variations=True)
    return Survey(part, list(dict.fromkeys(name for term in part.events.terms for name in factors(term))))


def _surveyed(path: Path, file: EventFile) -> Survey:
    coefficients, warnings = _survey_points(file) if file.meanings.points else ([], [])
    try:
        variation_factors(file)
    except UserError:  # The part's own warnings name the weights that are missing.
        complete = False
    else:
        complete = True
    part = file_part(path, file.warned(*warnings, *doubt_about_nominal(file)), (), complete)
    if not coefficients or _failures(file, coefficients):
        return Survey(part, coefficients)
    return Survey(part, coefficients, design_for(parse_points(file.meanings), coefficients).spare)


def _survey_points(file: EventFile) -> tuple[list[str], list[str]]:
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
