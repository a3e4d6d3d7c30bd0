"""A sample's selected events in the cache, and the share of them that is held in memory."""

import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Self

import awkward as ak
import numpy as np

from lhcreach.config.study import STRENGTH, Study
from lhcreach.errors import SettingError
from lhcreach.events.ids import uniform
from lhcreach.events.table import Events, concatenate
from lhcreach.events.widths import Widths
from lhcreach.learning.trained import has_point_scores, score_names
from lhcreach.methods.tables import Table
from lhcreach.pipeline.packing import unpack
from lhcreach.pipeline.simulate import StoredSample
from lhcreach.records.cutflow import Cutflow, Step
from lhcreach.records.normalisation import Normalisation
from lhcreach.records.points import Point

NOMINAL, SHIFTED, TALLY = "nominal", "shifted", "tally"
INPUT_BYTES = 1500
"""About what a network's inputs take for one event."""
SCORED_VARIANTS = 6
Shift = tuple[str, float]


@dataclass(frozen=True)
class Tally:
    """What is known of one piece without loading its events."""

    cutflow: Cutflow
    absolute_pb: float
    negative_weights: int
    before_veto_pb: float
    rows: int
    selected_pb: float
    size: int
    """In bytes."""


@dataclass(frozen=True)
class SelectedSample:
    name: str
    point: Point
    entries: tuple[Path, ...]
    """One for each piece."""
    factor: float
    """On the entries' weights."""
    slice_weights: tuple[float, ...]
    widths: Widths
    cutflow: Cutflow
    normalisation: Normalisation
    rows: int
    selected_pb: float
    size: int
    share: float = 1.0
    """Of the events, in each window."""
    scores: tuple[Path, ...] = ()
    """Once a large sample is scored: the entry with each piece's scores."""

    def pieces(self) -> Iterator[Self]:
        """Each with all its events."""
        for n, entry in enumerate(self.entries):
            yield replace(self, entries=(entry,), scores=self.scores[n : n + 1], share=1.0)

    def _held(self, events: Events, scores: ak.Array | None, window: int) -> Events:
        if scores is not None:
            events = events.with_fields({name: scores[name] for name in scores.fields})
        if self.share < 1:
            events = events.take((uniform(events.ids, "window") - window * self.share) % 1 < self.share)
            events = replace(events, objects=ak.to_packed(events.objects, highlevel=True))
        events = events.scaled(self.factor / self.share)
        return replace(events, terms=(STRENGTH,)) if self.point else events

    def table(self, window: int = 0, shifted: bool = True) -> Table:
        """A window is a random share of the events, weighted up. Successive ones take in all events."""
        nominal, fiducial, varied = [], [], dict[Shift, list[Events]]()
        for n, entry in enumerate(self.entries):
            events, partons = unpack(entry / NOMINAL, tuple[Events, Events | None])
            own = unpack(self.scores[n] / NOMINAL, ak.Array) if self.scores else None
            nominal.append(self._held(events, own, window))
            fiducial += [] if partons is None else [self._held(partons, None, window)]
            scores = (
                unpack(self.scores[n] / SHIFTED, dict[Shift, ak.Array]) if shifted and self.scores else {}
            )
            for key, events in unpack(entry / SHIFTED, dict[Shift, Events]).items() if shifted else ():
                varied.setdefault(key, []).append(self._held(events, scores.get(key), window))
        return Table(
            name=self.name,
            point=self.point,
            events=(events := concatenate(nominal)),
            tuning=events,
            shifted={key: concatenate(varied.pop(key)) for key in list(varied)},
            slice_weights=self.slice_weights,
            cutflow=self.cutflow,
            normalisation=self.normalisation,
            fiducial=concatenate(fiducial) if fiducial else None,
            widths=self.widths,
            share=self.share,
        )


def _normalisation(stored: StoredSample, parts: Sequence[Tally], total: Step) -> tuple[Normalisation, float]:
    """The record, and the factor that the study's cross section and flat K-factor put on every weight."""
    sample, given, own_pb = stored.plan.sample, stored.plan.cross_section_pb, float(total.weights[0])
    generator = "MadGraph" if sample.madgraph else "Pythia"
    own = Normalisation(generator, 0, None, f"{generator}'s leading-order integral", 0, 0, 0, None, 0)
    record = stored.files.record if stored.files else own
    source, factor = record.cross_section_source, 1.0
    if sample.matching:
        before_pb = sum(part.before_veto_pb for part in parts)
        record = replace(record, matching_efficiency=own_pb / before_pb, before_matching=False, warnings=())
        source += ", after the matching veto"
    if given is not None and (sample.matching or not stored.files):
        if not own_pb > 0:
            raise SettingError(
                ("samples", stored.plan.name, "cross_section_pb"),
                "The sample has no SM term to normalise. Use 'k_factor'.",
            )
        factor = given / own_pb
        source = f"given in the study, {factor:.3g} times {source} ({own_pb:.4g} pb)"
    if not isinstance(sample.k_factor, str) and sample.k_factor != 1:
        factor, source = factor * sample.k_factor, f"{source}, times a K-factor of {sample.k_factor:g}"
    return replace(
        record,
        events=total.count,
        cross_section_pb=own_pb * factor,
        cross_section_source=source,
        sum_of_weights=own_pb * factor,
        sum_of_squares=total.squared_weights * factor**2,
        negative_weights=sum(part.negative_weights for part in parts),
        effective_events=own_pb**2 / total.squared_weights if total.squared_weights else 0.0,
    ), factor


def gathered(stored: StoredSample, entries: Sequence[Path]) -> SelectedSample:
    parts = [unpack(entry / TALLY, Tally) for entry in entries]
    cutflow = reduce(operator.add, (part.cutflow for part in parts))
    record, factor = _normalisation(stored, parts, cutflow.steps[0])
    if cutflow.warnings and not cutflow.steps[-1].count and stored.files:
        raise SettingError(("samples", stored.plan.name), cutflow.warnings[0])
    slices = [piece.slice for piece in stored.pieces]
    absolute_pb = np.bincount(slices, [part.absolute_pb for part in parts])
    generated = np.bincount(slices, [part.cutflow.steps[0].count for part in parts])
    return SelectedSample(
        name=stored.plan.name,
        point=stored.plan.point,
        entries=tuple(entries),
        factor=factor,
        slice_weights=tuple(factor * absolute_pb / np.maximum(generated, 1)),
        widths=stored.widths,
        cutflow=cutflow.scaled(factor),
        normalisation=replace(record, warnings=(*record.warnings, *cutflow.warnings)),
        rows=sum(part.rows for part in parts),
        selected_pb=factor * sum(part.selected_pb for part in parts),
        size=sum(part.size for part in parts),
    )


def _memory(sample: SelectedSample, study: Study) -> int:
    """In bytes, with the networks' inputs and scores."""
    networks = {name: study.network(name) for name in study.networks}
    scores = sum(len(score_names(name, network, bool(study.search))) for name, network in networks.items())
    if study.search and not sample.point:
        scores += len(study.search.points()) * sum(has_point_scores(n, True) for n in networks.values())
    return sample.size + sample.rows * (INPUT_BYTES * bool(networks) + 4 * SCORED_VARIANTS * scores)


def within_memory(samples: Sequence[SelectedSample], study: Study) -> list[SelectedSample]:
    """Small samples stay whole, and the others share the rest equally. A signal's grid counts as one."""
    needs, left, shares = Counter[str](), study.held_mb * 1e6, {}
    for sample in samples:
        needs[sample.name] += _memory(sample, study)
    for done, (name, need) in enumerate(sorted(needs.items(), key=operator.itemgetter(1))):
        shares[name] = min(1.0, left / (len(needs) - done) / max(need, 1))
        left -= shares[name] * need
    return [replace(sample, share=shares[sample.name]) for sample in samples]
