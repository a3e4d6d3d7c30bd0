"""Pool the files of one process into one sample, and record how it is normalised."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from lhcreach.cache import digest
from lhcreach.errors import UserError, listing
from lhcreach.events.cross_section import CrossSection, cancels, scalable
from lhcreach.events.table import Events, Layout, require_same_layout
from lhcreach.records.arrays import Floats, Ids
from lhcreach.records.normalisation import Normalisation

_SAME_PROCESS = 0.25
"""The cross sections of one process differ by less than this share, beyond their statistical errors."""


@dataclass(frozen=True)
class Part:
    """All that pooling needs to know of one file."""

    path: Path
    format: str
    layout: Layout
    ids: Ids
    nominal: Floats
    """(events,): the weights at the generated point, in the file's own unit."""
    cross_section: CrossSection
    weight_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    untagged: bool = False
    """Whether it has a detector's jets, and none of them a b tag."""

    def standing_alone(self) -> tuple[Self, float]:
        """With the weights that it has as a sample of its own, and the factor on them. It pools as before."""
        factor, unit = abs(_unit(self, self.cross_section.pb is not None)) or 1.0, self.cross_section.unit
        stated = replace(self.cross_section, unit=unit and unit / factor)
        return replace(self, nominal=self.nominal * factor, cross_section=stated), factor


@dataclass(frozen=True)
class Pool:
    factors: dict[int, float]
    """On the weights of each file that counts, by its place."""
    unshared: tuple[str, ...]
    """The variations that only some files have."""
    record: Normalisation

    def weighted(self, batches: Sequence[Iterable[Events]]) -> Iterator[Events]:
        """From each file's events."""
        for place, factor in self.factors.items():
            for batch in batches[place]:
                events = batch.without_variations(self.unshared).scaled(factor)
                yield replace(events, normalised=self.record.cross_section_pb is not None)


def pool(files: Sequence[Part], given_pb: float | None = None, min_events: int = 0) -> Pool:
    """Each file estimates the whole cross section, and counts by its share of the events."""
    places, warnings = _distinct(files)
    parts = [files[place] for place in places]
    shares = np.array([len(part.ids) for part in parts]) / sum(len(part.ids) for part in parts)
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
    require_same_layout([{**part.layout, "variations": []} for part in parts])
    if len(nominal) < min_events:
        raise UserError(
            f"{_names(parts)}: the sample ends after event {len(nominal)}, "
            f"but {min_events} events were requested. Generate more, or request fewer."
        )
    warnings += _file_warnings(parts)
    if unshared := _unshared_variations(parts):
        warnings.append(
            f"These variations are left out, because only some files have them: {listing(unshared, most=6)}."
        )
    factors = dict(zip(places, (units * factor).tolist(), strict=True))
    return Pool(factors, unshared, _record(parts, nominal * factor, found, warnings))


def _names(parts: Sequence[Part]) -> str:
    return listing([str(part.path) for part in parts], most=3)


def _distinct(parts: Sequence[Part]) -> tuple[list[int], list[str]]:
    kept: dict[str, int] = {}
    warnings = []
    for place, part in enumerate(parts):
        if (first := kept.setdefault(digest(part.ids), place)) != place:
            warnings.append(
                f"{part.path} holds the same events as {parts[first].path}. They are counted once."
            )
    distinct = [parts[place] for place in kept.values()]
    ids = np.sort(np.concatenate([part.ids for part in distinct]))
    if len(distinct) > 1 and len(twice := ids[1:][ids[1:] == ids[:-1]]):
        holders = [str(part.path) for part in distinct if twice[0] in part.ids]
        if len(holders) > 1:
            raise UserError(f"{' and '.join(holders)} share some of their events. Leave one of them out.")
    return list(kept.values()), warnings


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
    files = _names(parts)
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


def _unshared_variations(parts: Sequence[Part]) -> tuple[str, ...]:
    held = Counter(name for part in parts for name in part.layout["variations"])
    return tuple(name for name, files in held.items() if files < len(parts))


def _file_warnings(parts: Sequence[Part]) -> list[str]:
    """Each warning once, naming its files unless it is true of all."""
    files: dict[str, list[Part]] = {}
    for part in parts:
        for warning in part.warnings:
            files.setdefault(warning, []).append(part)
    return [
        warning if len(warned) == len(parts) else f"{_names(warned)}: {warning}"
        for warning, warned in files.items()
    ]


def _energy_gev(parts: Sequence[Part]) -> float | None:
    stated = {round(energy, 1): part.path for part in parts if (energy := part.cross_section.energy_gev)}
    if len(stated) > 1:
        found = listing([f"{path} at {energy:g} GeV" for energy, path in stated.items()], most=3)
        raise UserError(f"These files' collisions differ in energy, so they are not one sample: {found}.")
    return next(iter(stated), None)


def _record(
    parts: Sequence[Part], nominal: Floats, found: CrossSection, warnings: list[str]
) -> Normalisation:
    if found.pb is None:
        warnings.append(f"The cross section is unknown: {found.rule}. A study must give 'cross_section_pb'.")
    if all(part.untagged for part in parts):
        warnings.append(
            "The b tag is never set: no jet has any bit of it. A cut on it would remove every event."
        )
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
        energy_gev=_energy_gev(parts),
    )
