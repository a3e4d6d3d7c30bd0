"""Turn one file into events with the requested terms and variations."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from lhcreach.errors import UserError, listing, suggestion
from lhcreach.events.cross_section import CrossSection
from lhcreach.events.ids import event_ids
from lhcreach.events.points import idle_warnings, parse_points
from lhcreach.events.polynomials import polynomial_weights
from lhcreach.events.pooling import Part
from lhcreach.events.source import EventFile
from lhcreach.events.store import event_batches
from lhcreach.events.table import Events, layout
from lhcreach.events.variations import variation_factors
from lhcreach.records.terms import chooser, coefficients_in, quadratic_terms

Keep = Callable[[Events], object]
"""Takes a file's events, in one batch or several."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before the message of a user's mistake."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _is_untagged(events: Events) -> bool:
    return events.level == "detector" and (tags := events.b_tags) is not None and not tags.any()


def file_part(path: Path, file: EventFile, coefficients: Sequence[str], variations: bool, keep: Keep) -> Part:
    """The events of a generator's or a detector simulation's file."""
    with naming(path):
        weights, held = (
            polynomial_weights(file, coefficients) if coefficients else (file.nominal[:, None], [])
        )
        factors, unused = variation_factors(file) if variations else ({}, [])
    idle = idle_warnings(parse_points(file.meanings)) if file.meanings.points else []
    ids = event_ids(file.fingerprint, len(file.nominal))
    events = Events(file.level, ids, file.objects, quadratic_terms(coefficients), weights, factors)
    warnings = (*file.warnings, *_absence_warnings(file), *idle, *held, *unused)
    stated = (file.cross_section, tuple(file.further), warnings, _is_untagged(events))
    part, factor = Part(path, file.format, layout(events), ids, file.nominal, *stated).standing_alone()
    keep(events.scaled(factor))
    return part


def stored_part(path: Path, coefficients: Sequence[str], variations: bool, keep: Keep) -> Part:
    """The events of one of our own files, with all terms or with those of the listed coefficients."""
    ids, weights, untagged = [], [], True
    for stored in event_batches(path):
        ids.append(stored.ids.copy())
        weights.append(stored.weights_at({}))
        untagged &= _is_untagged(stored)
        with naming(path):
            events = _restricted(stored, coefficients) if coefficients else stored
        keep(events := events if variations else replace(events, variations={}))
    if not ids:
        raise UserError(f"{path}: the file holds no events. Leave it out.")
    nominal, found = np.concatenate(weights), CrossSection(None, "the stored events have none")
    if events.normalised:
        error = float(np.linalg.norm(nominal))
        found = CrossSection(float(nominal.sum()), "the sum of the stored weights", error, unit=1.0)
    names = (*stored.terms, *stored.variations)
    return Part(path, "parquet", layout(events), np.concatenate(ids), nominal, found, names, (), untagged)


def _restricted(events: Events, coefficients: Sequence[str]) -> Events:
    known = coefficients_in(events.terms)
    for name in coefficients:
        if name not in known:
            raise UserError(f"the stored weights have no coefficient '{name}'. {suggestion(name, known)}")
    wanted = quadratic_terms(list(dict.fromkeys(coefficients)))
    found, chosen = np.nonzero(chooser(wanted, events.terms))
    terms = tuple(wanted[place] for place in found)
    variations = {
        name: values if values.shape[1] == 1 else values[:, chosen]
        for name, values in events.variations.items()
    }
    return replace(events, terms=terms, weights=events.weights[:, chosen], variations=variations)


def _absence_warnings(file: EventFile) -> list[str]:
    absent = {name: np.flatnonzero(~np.isfinite(weights)) for name, weights in file.further.items()}
    if not (gaps := {name: rows for name, rows in absent.items() if len(rows)}):
        return []
    rows = np.unique(np.concatenate(list(gaps.values())))
    return [
        f"{len(rows)} of {len(file.nominal)} events lack some weights, first event {rows[0] + 1}. "
        f"These weights cannot be used: {listing(list(gaps), most=6)}."
    ]
