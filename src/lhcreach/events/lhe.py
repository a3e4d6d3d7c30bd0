"""The reader of Les Houches event files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lhcreach.events.banner import parse_param_card, stable_neutrals
from lhcreach.events.lhe_events import LheEvents, parse_events, parton_objects
from lhcreach.events.lhe_header import Init, parse_init, parse_meanings
from lhcreach.events.lhe_normalisation import lhe_cross_section
from lhcreach.events.lhe_split import lhe_batches
from lhcreach.events.particles import INVISIBLE
from lhcreach.events.source import EventFile, fingerprint
from lhcreach.events.text import decoded
from lhcreach.records.arrays import Floats


def read_lhe(path: Path) -> EventFile:
    """Read one file, plain or gzipped, at parton level."""
    raw_header, batches = lhe_batches(path)
    header, parsed = decoded(raw_header), parse_events(batches, path)
    init, (declared, meanings) = parse_init(header), parse_meanings(header)
    nominal = parsed.events[:, 2].copy()
    cross_section, warnings = lhe_cross_section(init, nominal, parsed.trials)
    invisible = [*INVISIBLE, *stable_neutrals(parse_param_card(meanings.param_card))]
    return EventFile(
        format="lhe",
        level="parton",
        fingerprint=fingerprint(parsed.events, parsed.particles),
        objects=parton_objects(parsed, invisible),
        nominal=nominal,
        cross_section=replace(
            cross_section, before_matching=init.merging is not None, energy_gev=init.energy_gev
        ),
        further=_further(parsed, declared),
        meanings=meanings,
        warnings=(*warnings, *_run_warnings(init, len(nominal)), *_event_warnings(parsed, declared)),
    )


def _listed_are_declared(parsed: LheEvents, declared: list[str]) -> bool:
    return not parsed.named and len(parsed.listed) == len(declared)


def _further(parsed: LheEvents, declared: list[str]) -> dict[str, Floats]:
    if not _listed_are_declared(parsed, declared):
        return {name: np.full(len(parsed.events), np.nan) for name in declared} | parsed.named
    # In a list that is too short, no weight can be told from its neighbour.
    short = np.isnan(list(parsed.listed.values())).any(axis=0)
    return {
        name: np.where(short, np.nan, weights)
        for name, weights in zip(declared, parsed.listed.values(), strict=True)
    }


def _run_warnings(init: Init, events: int) -> list[str]:
    warnings = []
    if init.merging:
        warnings.append(
            f"The cross section is the one before the {init.merging} matching veto (merging). These events "
            "count some jet configurations twice until a shower has vetoed them."
        )
    if init.announced_events and events < init.announced_events:
        warnings.append(
            f"The header announces {init.announced_events} events, but the file ends, properly closed, after "
            f"event {events}. They are taken as an unbiased part of the run."
        )
    return warnings


def _event_warnings(parsed: LheEvents, declared: list[str]) -> list[str]:
    warnings = []
    if parsed.listed and not _listed_are_declared(parsed, declared):
        rows = np.flatnonzero(~np.isnan(parsed.listed["0"]))
        warnings.append(
            f"An undeclared <weights> block is ignored in {len(rows)} of {len(parsed.events)} events."
        )
    if not np.any(parsed.particles[:, 1] == 1):
        warnings.append("No particle is marked as outgoing (status 1), so only 'partons' is filled.")
    return warnings
