"""Read any event files as one normalised sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lhcreach.config.simulation import Truth
from lhcreach.errors import UserError
from lhcreach.events.files import Paths, expand, recognise
from lhcreach.events.nominal import with_nominal
from lhcreach.events.parts import Keep, file_part, naming, stored_part
from lhcreach.events.pooling import Part, pool
from lhcreach.events.readers import read_file
from lhcreach.events.source import EventFile, Options
from lhcreach.events.table import Events, concatenate
from lhcreach.records.normalisation import Normalisation


def read_events(
    paths: Paths,
    *,
    cross_section_pb: float | None = None,
    collections: Mapping[str, str] = {},
    coefficients: Sequence[str] = (),
    weights_from: Paths = (),
    cache: Path | None = None,
) -> Events:
    """The events of LHE, HepMC, Delphes, LHCO or lhcreach files, pooled as one sample.

    Weights are in pb. Where the files state no cross section and none is given, they sum to 1 and
    ``normalised`` is False. `read_sample` explains the arguments.
    """
    events, _ = read_sample(
        paths,
        cross_section_pb=cross_section_pb,
        collections=collections,
        coefficients=coefficients,
        weights_from=weights_from,
        cache=cache,
    )
    return events


def read_sample(
    paths: Paths,
    *,
    cross_section_pb: float | None = None,
    collections: Mapping[str, str] = {},
    coefficients: Sequence[str] = (),
    weights_from: Paths = (),
    cache: Path | None = None,
    variations: bool = True,
    nominal_weight: str | None = None,
    truth: Mapping[str, float] = {},
    min_events: int = 0,
) -> tuple[Events, Normalisation]:
    """The events of one process, and the record of their normalisation.

    Args:
        paths: Files or globs, all of one level.
        cross_section_pb: Overrides the files' own, at the parameter values where they were generated.
        collections: For Delphes, the branch of each collection, as in ``{"fatjets": "FatJet"}``.
        coefficients: Parameters in which the reweight points become polynomials.
        weights_from: The LHE files that HepMC or Delphes events were showered from.
        cache: A folder in which each file is kept once it is parsed.
        variations: Whether to read the scale and PDF weights.
        nominal_weight: For HepMC or Delphes, the name of the nominal weight; Delphes counts from "0".
        truth: For HepMC, the definition of the objects, as in ``{"jet_radius": 0.5}``.
        min_events: Fewer events than this are an error.
    """
    reader = Reader(
        coefficients,
        Options(collections, Truth(**truth)),
        read_origins(weights_from, cache),
        cache,
        variations,
        nominal_weight,
    )
    files = expand(paths)
    batches = [list[Events]() for _ in files]
    parts = [reader.part(path, own.append) for path, own in zip(files, batches, strict=True)]
    pooled = pool(parts, cross_section_pb, min_events)
    return concatenate(list(pooled.weighted(batches))), pooled.record


@dataclass(frozen=True)
class Reader:
    """How each file of a sample is read. `read_sample` explains the fields."""

    coefficients: Sequence[str]
    options: Options
    origins: Sequence[EventFile]
    cache: Path | None
    variations: bool = True
    nominal_weight: str | None = None

    def part(self, path: Path, keep: Keep) -> Part:
        if (kind := recognise(path)) == "parquet":
            return stored_part(path, self.coefficients, self.variations, keep)
        file = read_explained(path, kind, self.options, self.origins, self.cache)
        with naming(path):
            file = with_nominal(file, self.nominal_weight)
        return file_part(path, file, self.coefficients, self.variations, keep)


def read_origins(paths: Paths, cache: Path | None) -> list[EventFile]:
    """The LHE files that explain the weights of showered events."""
    origins = []
    for path in expand(paths) if paths else []:
        if (kind := recognise(path)) != "lhe":
            raise UserError(f"{path}: 'weights_from' needs LHE files, and this one is {kind}.")
        origins.append(read_file(path, kind, Options(), cache))
    return origins


def read_explained(
    path: Path, kind: str, options: Options, origins: Sequence[EventFile], cache: Path | None
) -> EventFile:
    """One file, with the meaning of its weights taken from its origin if any is given."""
    if options.collections and kind != "delphes":
        raise UserError(
            f"{path}: only Delphes files have branches to name, and this is {kind}. Remove 'collections'."
        )
    file = read_file(path, kind, options, cache)
    if not origins:
        return file
    from lhcreach.events.origins import explained

    with naming(path):
        return explained(file, origins)
