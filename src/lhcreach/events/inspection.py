"""What event files hold, for a user who has not yet written a study."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import awkward as ak
import numpy as np

from lhcreach.errors import UserError
from lhcreach.events.files import Paths, expand, recognise
from lhcreach.events.nominal import doubt_about_nominal
from lhcreach.events.parts import Keep, file_part, stored_part
from lhcreach.events.points import GENERATED, Points, parse_points
from lhcreach.events.polynomials import ROUNDING, design_for, polynomial_weights
from lhcreach.events.pooling import Part, pool
from lhcreach.events.sample import read_explained, read_origins
from lhcreach.errors import listing
from lhcreach.events.source import EventFile, Options
from lhcreach.events.table import Events, Level
from lhcreach.events.variations import variation_factors
from lhcreach.records.normalisation import Normalisation
from lhcreach.records.terms import coefficients_in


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
    counts: tuple[Counter[str], ...] = ()
    """Of the objects in each collection, and of the jets with each bit of the b tag."""


def inspect_files(paths: Paths, collections: Mapping[str, str] = {}, weights_from: Paths = ()) -> Inspection:
    """Read the files as one sample. What would stop a study of their weights becomes a warning."""
    options, origins = Options(collections, truth=None), read_origins(weights_from, None)
    objects, tags = Counter[str](), Counter[str]()

    def surveyed_file(path: Path) -> Survey:
        counts = (Counter[str](), Counter[str]())
        keep = partial(_count, *counts)
        if (kind := recognise(path)) == "parquet":
            return _stored(path, keep)._replace(counts=counts)
        return _surveyed(path, read_explained(path, kind, options, origins, None), keep)._replace(
            counts=counts
        )

    surveyed = [surveyed_file(path) for path in expand(paths)]
    pooled, first = pool([survey.part for survey in surveyed]), surveyed[0].part.layout
    for place in pooled.factors:
        objects.update(surveyed[place].counts[0])
        tags.update(surveyed[place].counts[1])
    return Inspection(
        normalisation=pooled.record,
        level=cast(Level, first["level"][0]),
        objects=dict(objects),
        b_tagged_jets=dict(+tags),
        coefficients=tuple(
            name
            for name in surveyed[0].coefficients
            if all(name in survey.coefficients for survey in surveyed)
        ),
        spare_points=min(survey.spare_points for survey in surveyed),
        variations=tuple(name for name in first["variations"] if name not in pooled.unshared),
    )


def _count(objects: Counter[str], tags: Counter[str], events: Events) -> None:
    lists = [name for name in events.objects.fields if events.objects[name].ndim == 2]
    objects.update({name: int(ak.sum(ak.num(events.objects[name]))) for name in lists})
    bits = ak.to_numpy(ak.flatten(events.objects.jets.btag)) if "jets" in lists else np.zeros(0, int)
    tags.update({f"bit {bit}": int(np.sum(bits >> bit & 1)) for bit in range(31)})


def _stored(path: Path, keep: Keep) -> Survey:
    terms = (part := stored_part(path, (), True, keep)).layout["terms"][0].split(" + ")
    return Survey(part, coefficients_in(terms))


def _surveyed(path: Path, file: EventFile, keep: Keep) -> Survey:
    coefficients, warnings = _survey_points(file) if file.meanings.points else ([], [])
    try:
        variation_factors(file)
    except UserError:  # The part's own warnings name the weights that are missing.
        complete = False
    else:
        complete = True
    part = file_part(path, file.warned(*warnings, *doubt_about_nominal(file)), (), complete, keep)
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
