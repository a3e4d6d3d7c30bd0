"""Reads each of a sample's event files once, into pieces that the later stages take one at a time."""

import gzip
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from lhcreach.cache import Cache, digest, file_digest
from lhcreach.config.simulation import Truth
from lhcreach.errors import UserError
from lhcreach.events.files import recognise
from lhcreach.events.lhe_split import FOOTER, split_lhe
from lhcreach.events.pooling import Part, Pool, pool
from lhcreach.events.sample import Reader, read_origins
from lhcreach.events.source import Options
from lhcreach.events.store import write_events
from lhcreach.events.table import Events, batches_of
from lhcreach.inference.polynomials import substitution, term_positions
from lhcreach.pipeline.packing import pack, unpack
from lhcreach.records.terms import quadratic_terms
from lhcreach.simulation.amplitudes.couplings import Directions
from lhcreach.simulation.chunks import FromFile

SUMMARY, COUNTS = "summary", "counts"


@dataclass(frozen=True)
class FileRequest:
    files: Mapping[str, Path]
    """By the digest of their content, so that a file counts once, wherever it lies."""
    origins: Mapping[str, Path]
    collections: Mapping[str, str]
    truth: Truth
    nominal_weight: str | None
    directions: Directions
    """The coefficients that the files' reweight points must give."""
    piece_events: int
    with_text: bool
    """Whether the files go on to Pythia or Delphes."""
    cross_section_pb: float | None
    min_events: int

    @property
    def paths(self) -> list[Path]:
        return list(self.files.values())

    @property
    def by_key(self) -> dict[str, Path]:
        """No file's entry depends on the other files."""
        options = (
            self.collections,
            self.truth.model_dump(),
            self.nominal_weight,
            list(self.directions.items()),
        )
        shared = digest(list(self.origins), options, self.piece_events, self.with_text)
        return {digest(content, shared): path for content, path in self.files.items()}

    @property
    def key(self) -> str:
        return digest(list(self.by_key), self.cross_section_pb, self.min_events)


def by_content(paths: Sequence[Path]) -> dict[str, Path]:
    return dict(sorted({file_digest(path): path for path in paths}.items()))


def _in_directions(events: Events, parameters: Sequence[str], directions: Directions) -> Events:
    old_from_new = np.array(
        [[direction.get(name, 0) for direction in directions.values()] for name in parameters]
    )
    matrix = substitution(old_from_new)[:, term_positions(events.terms, parameters)].T
    events = events.with_mapped_terms(lambda weights: weights @ matrix)
    return replace(events, terms=quadratic_terms(list(directions)))


def _at_zero(events: Events) -> Events:
    """Our own files may hold terms that this sample does not use."""
    variations = {name: factors[:, :1] for name, factors in events.variations.items()}
    return replace(events, terms=events.terms[:1], weights=events.weights[:, :1], variations=variations)


def _write_texts(path: Path, size: int, entry: Path) -> None:
    header, texts = split_lhe(path)
    for number, batch in enumerate(iter(lambda: list(islice(texts, size)), [])):
        (entry / f"{number}.lhe.gz").write_bytes(gzip.compress(b"".join((header, *batch, FOOTER)), 1))


def read_into(request: FileRequest, path: Path, cache: Cache, entry: Path) -> None:
    """Fills one file's entry. A HepMC file that goes on to Delphes stays in one piece."""
    parameters = list(dict.fromkeys(name for direction in request.directions.values() for name in direction))
    is_split, counts, parsed = recognise(path) == "lhe", list[int](), cache.root / "parsed"

    def keep(events: Events) -> None:
        events = _in_directions(events, parameters, request.directions) if parameters else _at_zero(events)
        size = request.piece_events if is_split or not request.with_text else len(events)
        for piece in batches_of(events, size):
            write_events(piece, entry / f"{len(counts)}.parquet", exact=True)
            counts.append(len(piece))

    options, origins = (
        Options(request.collections, request.truth),
        read_origins(list(request.origins.values()), parsed),
    )
    part = Reader(parameters, options, origins, parsed, nominal_weight=request.nominal_weight).part(
        path, keep
    )
    if request.with_text and is_split:
        _write_texts(path, request.piece_events, entry)
    pack(entry / SUMMARY, part)
    pack(entry / COUNTS, counts)


def pool_into(request: FileRequest, cache: Cache, entry: Path) -> None:
    """Fills the sample's entry, once its files have theirs."""
    parts = [
        replace(unpack(cache.path("files", key) / SUMMARY, Part), path=path)
        for key, path in request.by_key.items()
    ]
    pooled = pool(parts, request.cross_section_pb, request.min_events)
    if pooled.record.cross_section_pb is None:
        raise UserError(
            f"The cross section is unknown: {pooled.record.cross_section_source}. Give 'cross_section_pb'."
        )
    pack(entry / SUMMARY, pooled)


def stored_pieces(request: FileRequest, cache: Cache) -> tuple[list[tuple[FromFile, float]], Pool]:
    """Each piece with the factor on its weights."""
    pooled, files, pieces = (
        unpack(cache.path("files", request.key) / SUMMARY, Pool),
        list(request.by_key.items()),
        [],
    )
    for place, factor in pooled.factors.items():
        key, path = files[place]
        entry = cache.path("files", key)
        for number, count in enumerate(unpack(entry / COUNTS, list[int])):
            split = entry / f"{number}.lhe.gz"
            text = (split if split.exists() else path) if request.with_text else None
            pieces.append((FromFile(f"{key}-{number}", entry / f"{number}.parquet", text, count), factor))
    record = replace(pooled.record, files=tuple(path.name for path in request.paths))
    return pieces, replace(pooled, record=record)
