"""Pool the files of one process into one sample, and record how it is normalised."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lhcreach.errors import UserError
from lhcreach.events.source import CrossSection, cancels, listing, scalable
from lhcreach.events.table import Events, concatenate
from lhcreach.records.arrays import Floats
from lhcreach.records.normalisation import Normalisation

_SAME_PROCESS = 0.25
"""The cross sections of one process differ by less than this share, beyond their statistical errors."""


class Part(NamedTuple):
    """One file's events, with weights in the file's own unit."""

    path: Path
    format: str
    events: Events
    nominal: Floats
    """(events,): the weights at the generated point."""
    cross_section: CrossSection
    weight_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def pool(parts: Sequence[Part], given_pb: float | None) -> tuple[Events, Normalisation]:
    """Each file estimates the whole cross section, and counts by its share of the events."""
    parts, warnings = _distinct(parts)
    shares = np.array([len(part.events) for part in parts]) / sum(len(part.events) for part in parts)
    found = _pooled_cross_section(parts, shares)
    units = shares * [_unit(part, in_pb=found.pb is not None) for part in parts]
    nominal = np.concatenate([part.nominal * unit for part, unit in zip(parts, units, strict=True)])
    if given_pb is None:
        _require_no_conflict(parts)
        factor = 1.0
    else:
        factor = _factor_to(given_pb, nominal, parts)
        own = "" if found.pb is None else f", in place of the files' {found.pb:.6g} pb"
        found = replace(found, pb=given_pb, rule=f"given by the user{own}")
    tables, unshared = _with_shared_variations([part.events for part in parts])
    events = concatenate([table.scaled(unit * factor) for table, unit in zip(tables, units, strict=True)])
    record = _record(parts, nominal * factor, found, [*warnings, *_file_warnings(parts), *unshared])
    return replace(events, normalised=found.pb is not None), record


def _distinct(parts: Sequence[Part]) -> tuple[list[Part], list[str]]:
    kept: dict[bytes, Part] = {}
    warnings = []
    for part in parts:
        first = kept.setdefault(part.events.ids.tobytes(), part)
        if first is not part:
            warnings.append(f"{part.path} holds the same events as {first.path}. They are counted once.")
    distinct = list(kept.values())
    ids = np.sort(np.concatenate([part.events.ids for part in distinct]))
    if len(distinct) > 1 and len(twice := ids[1:][ids[1:] == ids[:-1]]):
        holders = [str(part.path) for part in distinct if twice[0] in part.events.ids]
        if len(holders) > 1:
            raise UserError(f"{' and '.join(holders)} share some of their events. Leave one of them out.")
    return distinct, warnings


def _pooled_cross_section(parts: Sequence[Part], shares: Floats) -> CrossSection:
    if len(parts) == 1:
        return parts[0].cross_section
    if unknown := next((part for part in parts if part.cross_section.pb is None), None):
        return CrossSection(None, f"in {unknown.path}, {unknown.cross_section.rule}")
    values = np.array([part.cross_section.pb for part in parts], float)
    low, high = parts[int(values.argmin())], parts[int(values.argmax())]
    noise = math.hypot(low.cross_section.error_pb, high.cross_section.error_pb)
    if np.ptp(values) > _SAME_PROCESS * np.abs(values).max() + 5 * noise:
        return CrossSection(
            None,
            f"{low.path} has {values.min():.6g} pb and {high.path} has {values.max():.6g} pb, so they are "
            "not runs of one process (different processes or slices are separate samples)",
        )
    rules = "; or ".join(dict.fromkeys(part.cross_section.rule for part in parts))
    efficiencies = np.array([part.cross_section.matching_efficiency for part in parts], float)
    return CrossSection(
        float(shares @ values),
        f"the average of {len(parts)} files by their numbers of events, each from {rules}",
        matching_efficiency=None if np.isnan(efficiencies).any() else float(shares @ efficiencies),
    )


def _unit(part: Part, in_pb: bool) -> float:
    """The factor that makes one file's weights sum to its cross section, or else to 1."""
    if in_pb:
        return part.cross_section.unit or (part.cross_section.pb or 0.0) / float(part.nominal.sum())
    total = np.abs(part.nominal).sum() if cancels(part.nominal) else abs(part.nominal.sum())
    return 1 / float(total) if total else 1.0


def _require_no_conflict(parts: Sequence[Part]) -> None:
    for part in parts:
        if part.cross_section.conflict:
            raise UserError(
                f"{part.path}: {part.cross_section.rule}. These cannot be reconciled: find out which is "
                "right, and give it as 'cross_section_pb'."
            )


def _factor_to(given_pb: float, nominal: Floats, parts: Sequence[Part]) -> float:
    files = listing([str(part.path) for part in parts], most=3)
    if not scalable(nominal):
        raise UserError(
            f"{files}: the weights cancel to about zero, so they cannot be scaled to a given cross section. "
            "Leave 'cross_section_pb' out, and use a file whose weights are in pb."
        )
    if not (math.isfinite(given_pb) and given_pb * nominal.sum() > 0):
        raise UserError(
            f"{files}: a cross section of {given_pb} pb is impossible for these weights. "
            f"Give a finite, {'positive' if nominal.sum() > 0 else 'negative'} value."
        )
    return given_pb / float(nominal.sum())


def _with_shared_variations(tables: Sequence[Events]) -> tuple[list[Events], list[str]]:
    names = dict.fromkeys(name for table in tables for name in table.variations)
    shared = [name for name in names if all(name in table.variations for table in tables)]
    tables = [
        replace(table, variations={name: table.variations[name] for name in shared}) for table in tables
    ]
    dropped = [name for name in names if name not in shared]
    warning = f"These variations are left out, because only some files have them: {listing(dropped, most=6)}."
    return list(tables), [warning] if dropped else []


def _file_warnings(parts: Sequence[Part]) -> list[str]:
    """Each warning once, naming its files unless it is true of all."""
    files: dict[str, list[str]] = {}
    for part in parts:
        for warning in part.warnings:
            files.setdefault(warning, []).append(str(part.path))
    return [
        warning if len(paths) == len(parts) else f"{listing(paths, most=3)}: {warning}"
        for warning, paths in files.items()
    ]


def _record(
    parts: Sequence[Part], nominal: Floats, found: CrossSection, warnings: list[str]
) -> Normalisation:
    if found.pb is None:
        warnings.append(f"The cross section is unknown: {found.rule}. A study must give 'cross_section_pb'.")
    relative = nominal / (np.abs(nominal).max() or 1.0)
    return Normalisation(
        format=", ".join(dict.fromkeys(part.format for part in parts)),
        events=len(nominal),
        cross_section_pb=found.pb,
        cross_section_source=found.rule,
        sum_of_weights=float(nominal.sum()),
        sum_of_squares=float(nominal @ nominal),
        negative_weights=int(np.count_nonzero(nominal < 0)),
        matching_efficiency=found.matching_efficiency,
        effective_events=float(relative.sum() ** 2 / (relative @ relative or 1.0)),
        weight_names=tuple(dict.fromkeys(name for part in parts for name in part.weight_names)),
        warnings=tuple(warnings),
        files=tuple(str(part.path) for part in parts),
        before_matching=any(part.cross_section.before_matching for part in parts),
    )
