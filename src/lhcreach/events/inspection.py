"""What event files hold, for a user who has not yet written a study."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

import awkward as ak
import numpy as np

from lhcreach.errors import UserError
from lhcreach.events.files import Paths, expand, recognise
from lhcreach.events.nominal import doubt_about_nominal
from lhcreach.events.parts import file_part, stored_part
from lhcreach.events.pooling import Part, pool
from lhcreach.events.sample import read_explained, read_origins
from lhcreach.events.source import EventFile, Options
from lhcreach.events.table import Events, Level
from lhcreach.events.usable_points import spare_points, usable_coefficients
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


@dataclass
class _Tally:
    """Of one file's events, batch by batch."""

    objects: Counter[str] = field(default_factory=Counter)
    tags: Counter[str] = field(default_factory=Counter)
    """The jets with each bit of the b tag."""
    terms: tuple[str, ...] = ()

    def add(self, events: Events) -> None:
        lists = [name for name in events.objects.fields if events.objects[name].ndim == 2]
        self.objects.update({name: int(ak.sum(ak.num(events.objects[name]))) for name in lists})
        if (bits := events.b_tags) is not None:
            self.tags.update({f"bit {bit}": int(np.sum(bits >> bit & 1)) for bit in range(31)})
        self.terms = events.terms


class _Survey(NamedTuple):
    """One file."""

    part: Part
    tally: _Tally
    coefficients: list[str]
    spare_points: int = 0


def inspect_files(paths: Paths, collections: Mapping[str, str] = {}, weights_from: Paths = ()) -> Inspection:
    """Read the files as one sample. What would stop a study of their weights becomes a warning."""
    options, origins = Options(collections, truth=None), read_origins(weights_from, None)
    surveys = [_survey(path, options, origins) for path in expand(paths)]
    pooled, first = pool([survey.part for survey in surveys]), surveys[0]
    objects, tags = Counter[str](), Counter[str]()
    for place in pooled.factors:
        objects.update(surveys[place].tally.objects)
        tags.update(surveys[place].tally.tags)
    return Inspection(
        normalisation=pooled.record,
        level=cast(Level, first.part.layout["level"][0]),
        objects=dict(objects),
        b_tagged_jets=dict(+tags),
        coefficients=tuple(
            name for name in first.coefficients if all(name in s.coefficients for s in surveys)
        ),
        spare_points=min(survey.spare_points for survey in surveys),
        variations=tuple(name for name in first.part.layout["variations"] if name not in pooled.unshared),
    )


def _survey(path: Path, options: Options, origins: Sequence[EventFile]) -> _Survey:
    tally = _Tally()
    if (kind := recognise(path)) == "parquet":
        part = stored_part(path, (), True, tally.add)
        return _Survey(part, tally, coefficients_in(tally.terms))
    file = read_explained(path, kind, options, origins, None)
    coefficients, warnings = usable_coefficients(file) if file.meanings.points else ([], [])
    warned = file.warned(*warnings, *doubt_about_nominal(file))
    part = file_part(path, warned, (), _has_whole_variations(file), tally.add)
    return _Survey(part, tally, coefficients, spare_points(file, coefficients))


def _has_whole_variations(file: EventFile) -> bool:
    try:
        variation_factors(file)
    except UserError:  # The part's own warnings name the weights that are missing.
        return False
    return True
