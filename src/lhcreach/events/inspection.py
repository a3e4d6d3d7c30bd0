"""What event files hold, for a user who has not yet written a study."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.errors import UserError
from lhcreach.events.files import Paths, expand, recognise
from lhcreach.events.nominal import doubt_about_nominal
from lhcreach.events.parts import file_part, stored_part
from lhcreach.events.points import GENERATED, Points, parse_points
from lhcreach.events.polynomials import design_for, has_no_effect, polynomial_weights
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
    variations: tuple[str, ...]


def inspect_files(paths: Paths, collections: Mapping[str, str] = {}, weights_from: Paths = ()) -> Inspection:
    """Read the files as one sample. What would stop a study of their weights becomes a warning."""
    options, origins = Options(collections, jet_radius=None), read_origins(weights_from, None)
    surveyed = [
        _stored(path) if (kind := recognise(path)) == "parquet"
        else _surveyed(path, read_explained(path, kind, options, origins, None))
        for path in expand(paths)
    ]  # fmt: skip
    events, record = pooled([part for part, _ in surveyed], None)
    objects = events.objects
    lists = [name for name in objects.fields if objects[name].ndim == 2]
    tags = ak.to_numpy(ak.flatten(objects.jets.btag)) if "jets" in lists else np.zeros(0, int)
    return Inspection(
        normalisation=record,
        level=events.level,
        objects={name: int(ak.sum(ak.num(objects[name]))) for name in lists},
        b_tagged_jets={f"bit {bit}": count for bit in range(31) if (count := int(np.sum(tags >> bit & 1)))},
        coefficients=tuple(name for name in surveyed[0][1] if all(name in names for _, names in surveyed)),
        variations=tuple(events.variations),
    )


def _stored(path: Path) -> tuple[Part, list[str]]:
    part = stored_part(path, (), variations=True)
    return part, list(dict.fromkeys(name for term in part.events.terms for name in factors(term)))


def _surveyed(path: Path, file: EventFile) -> tuple[Part, list[str]]:
    coefficients, warnings = _survey_points(file) if file.meanings.points else ([], [])
    try:
        variation_factors(file)
    except UserError:  # The part's own warnings name the weights that are missing.
        complete = False
    else:
        complete = True
    return file_part(path, file.warned(*warnings, *doubt_about_nominal(file)), (), complete), coefficients


def _survey_points(file: EventFile) -> tuple[list[str], list[str]]:
    """The coefficients that the points can give, and what is wrong with the others."""
    points = parse_points(file.meanings)
    inert = [name for name in points.parameters if has_no_effect(file, points, name)]
    active = [name for name in points.parameters if name not in inert]
    usable = [name for name in active if not design_for(points, [name]).undetermined]
    warnings = _generated_warnings(points)
    if inert:
        warnings.append(f"Changing these parameters changes the weight of no event: {listing(inert, 60)}.")
    if lacking := [name for name in active if name not in usable]:
        warnings.append(
            f"The reweight points cannot separate the linear from the quadratic term of "
            f"{listing(lacking, 60)}. Each needs three values, counting the generated one: reweight with more points."
        )
    failures = _failures(file, usable) if usable else []
    if failures and len(usable) > 1:
        usable = [name for name in usable if not _failures(file, [name])]
        return usable, [*warnings, f"The coefficients cannot all be used together: {failures[0]}"]
    return [] if failures else usable, [
        *warnings,
        *(f"No coefficient can be used: {text}" for text in failures),
    ]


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
