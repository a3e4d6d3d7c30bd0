"""Reads a sample's event files once, into pieces that the later stages take one at a time."""

import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from lhcreach.cache import Cache, digest, file_digest
from lhcreach.errors import UserError
from lhcreach.events import read_sample
from lhcreach.events.files import recognise
from lhcreach.events.lhe_split import FOOTER, split_lhe
from lhcreach.events.store import write_events
from lhcreach.events.table import Events
from lhcreach.inference.polynomials import substitution, term_positions
from lhcreach.records.normalisation import Normalisation
from lhcreach.records.terms import quadratic_terms
from lhcreach.simulation.amplitudes.couplings import Directions
from lhcreach.simulation.chunks import FromFile


@dataclass(frozen=True)
class FileRequest:
    files: Mapping[str, Path]
    """By the digest of their content, so that a file counts once, wherever it lies."""
    origins: Mapping[str, Path]
    options: Mapping[str, Any]
    """For `read_sample`."""
    directions: Directions
    """The coefficients that the files' reweight points must give."""
    piece_events: int
    with_text: bool
    """Whether the files go on to Pythia or Delphes."""

    @property
    def paths(self) -> list[Path]:
        return list(self.files.values())

    @property
    def key(self) -> str:
        contents = (list(self.files), list(self.origins))
        return digest(
            contents, self.options, list(self.directions.items()), self.piece_events, self.with_text
        )


def by_content(paths: Sequence[Path]) -> dict[str, Path]:
    return dict(sorted({file_digest(path): path for path in paths}.items()))


def _in_directions(events: Events, parameters: Sequence[str], directions: Directions) -> Events:
    old_from_new = np.array(
        [[direction.get(name, 0) for direction in directions.values()] for name in parameters]
    )
    matrix = substitution(old_from_new)[:, term_positions(events.terms, parameters)].T
    weights, variations = events.weights @ matrix, dict(events.variations)
    for name, factors in events.variations.items():
        if factors.shape[1] > 1:
            varied = (events.weights * factors) @ matrix
            variations[name] = np.divide(varied, weights, out=np.ones_like(varied), where=weights != 0)
    return replace(events, terms=quadratic_terms(list(directions)), weights=weights, variations=variations)


def _at_zero(events: Events) -> Events:
    """Our own files may hold terms that this sample does not use."""
    variations = {name: factors[:, :1] for name, factors in events.variations.items()}
    return replace(events, terms=events.terms[:1], weights=events.weights[:, :1], variations=variations)


def _batched(texts: Iterator[bytes], size: int) -> Iterator[list[bytes]]:
    while batch := list(islice(texts, size)):
        yield batch


def _pieces(request: FileRequest, total: int, entry: Path, cache: Path) -> Iterator[tuple[int, str | None]]:
    """Each piece's number of events, and its text: a name in the entry, or the place of a HepMC file."""
    if not request.with_text:
        yield from (
            (min(request.piece_events, total - start), None)
            for start in range(0, total, request.piece_events)
        )
        return
    for place, path in enumerate(request.paths):
        if recognise(path) != "lhe":
            yield read_sample(path, cache=cache)[1].events, str(place)
            continue
        header, texts = split_lhe(path)
        for number, batch in enumerate(_batched(texts, request.piece_events)):
            (entry / f"{place}-{number}.lhe.gz").write_bytes(
                gzip.compress(b"".join((header, *batch, FOOTER)), 1)
            )
            yield len(batch), f"{place}-{number}.lhe.gz"


def read_files(request: FileRequest, cache: Cache) -> tuple[list[FromFile], Normalisation]:
    """From the cache where the files are unchanged."""

    def fill(entry: Path) -> None:
        parameters = list(
            dict.fromkeys(name for direction in request.directions.values() for name in direction)
        )
        events, record = read_sample(
            request.paths,
            coefficients=parameters,
            weights_from=list(request.origins.values()),
            cache=cache.root / "parsed",
            **request.options,
        )
        if record.cross_section_pb is None:
            raise UserError(
                f"The cross section is unknown: {record.cross_section_source}. Give 'cross_section_pb'."
            )
        events = _in_directions(events, parameters, request.directions) if parameters else _at_zero(events)
        pieces, start = list(_pieces(request, len(events), entry, cache.root / "parsed")), 0
        if sum(count for count, _ in pieces) != len(events):
            raise UserError("Two of the files hold the same events. Leave one of them out.")
        for number, (count, _) in enumerate(pieces):
            write_events(
                events.take(slice(start, start := start + count)), entry / f"{number}.parquet", exact=True
            )
        (entry / "sample.json").write_text(json.dumps({"pieces": pieces, "record": asdict(record)}))

    entry = cache.build("files", request.key, fill)
    stored = json.loads((entry / "sample.json").read_text())
    sources = []
    for number, (count, text) in enumerate(stored["pieces"]):
        path = None if text is None else request.paths[int(text)] if text.isdigit() else entry / text
        sources.append(FromFile(f"{request.key}-{number}", entry / f"{number}.parquet", path, count))
    record = TypeAdapter(Normalisation).validate_python(stored["record"])
    return sources, replace(record, files=tuple(path.name for path in request.paths))
