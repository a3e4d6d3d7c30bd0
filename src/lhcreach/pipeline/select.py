"""The second stage: each stored piece through the selection, once per object variation, into one table a sample."""

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.analysis import Selected, evaluate, select, vary_b_tagging, vary_jet_energy, with_effects
from lhcreach.analysis.selection import step
from lhcreach.config.selection import Selection
from lhcreach.config.study import STRENGTH, Study
from lhcreach.errors import SettingError, UserError, located
from lhcreach.events.particles import hard_process
from lhcreach.events.store import load_events, read_metadata
from lhcreach.events.table import Events, concatenate
from lhcreach.events.widths import DECAYED, Widths, with_changed_widths
from lhcreach.methods.summing import object_shifts
from lhcreach.methods.tables import SLICE, Table, region_field
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.simulate import Piece, StoredSample
from lhcreach.records.cutflow import ALL_EVENTS, Cutflow, Step
from lhcreach.records.normalisation import Normalisation

VARIATIONS = {"jet_energy_scale": vary_jet_energy, "b_tagging": vary_b_tagging}


@dataclass(frozen=True)
class _SelectedPiece:
    events: Events
    shifted: dict[tuple[str, float], Events]
    fiducial: Events | None
    cutflow: Cutflow
    absolute_pb: float
    negative_weights: int
    before_veto_pb: float


def with_observables(selected: Selected, k_factor: float | str = 1.0) -> Events:
    """The selected events, with observables and regions among their objects."""
    regions = {region_field(name): inside for name, inside in selected.regions.items()}
    events = selected.events.with_fields({**selected.observables, **regions})
    events = replace(events, objects=ak.to_packed(events.objects))
    if not isinstance(k_factor, str):
        return events
    if not np.isfinite(factors := evaluate(k_factor, events)).all():
        raise UserError(
            f"The K-factor '{k_factor}' has no value for some selected events. Cut them, or give a default."
        )
    return events.scaled(factors)


def _without_record(events: Events) -> Events:
    return replace(
        events,
        objects=events.objects[[name for name in events.objects.fields if name != "partons"]],
        variations={},
    )


@contextmanager
def as_fiducial() -> Iterator[None]:
    """Moves a selection's mistake from the key ``selection`` to ``fiducial``."""
    try:
        yield
    except SettingError as error:
        raise SettingError(("fiducial", *error.path[1:]), error.message) from error


def _fiducial(events: Events, selection: Selection, folder: Path, k_factor: float | str) -> Events:
    if "partons" not in events.objects.fields:
        raise SettingError(
            ("fiducial",), "This needs the hard process, which only MadGraph and LHE samples hold."
        )
    partons = replace(
        events, level="parton", objects=ak.Array(hard_process(events.objects["partons"])), variations={}
    )
    partons = partons.with_fields(
        {f: events.objects[f] for f in events.objects.fields if f.startswith(DECAYED)}
    )
    with as_fiducial():
        return with_observables(select(partons, selection, folder), k_factor)


def _select_piece(study: Study, folder: Path, name: str, widths: Widths, piece: Piece) -> _SelectedPiece:
    stored, k_factor = load_events(piece.path).scaled(piece.share), study.samples[name].k_factor
    stored = with_changed_widths(stored, widths)
    tagging = study.selection.tagging
    copies = tagging.signal_copies if tagging and study.search and study.is_signal(name) else None
    sizes = {item for scenario in study.scenarios.values() for item in object_shifts(scenario).items()}
    with located("samples", name):
        events = with_effects(stored, study.selection, study.seed, copies)
        selected = select(events, study.selection, folder)
        nominal = with_observables(selected, k_factor)
        shifted = {
            (kind, shift): _without_record(
                with_observables(select(VARIATIONS[kind](events, shift), study.selection, folder), k_factor)
            )
            for kind, size in sorted(sizes)
            for shift in (size, -size)
        }
        fiducial = _fiducial(stored, study.fiducial, folder, k_factor) if study.fiducial else None
    # Thinning adds noise to the copies' sum, which the sample's cross section should not have.
    whole, weights = step(ALL_EVENTS, stored, np.ones(len(stored), bool)), stored.weights[:, 0]
    cutflow = replace(selected.cutflow, steps=(whole, *selected.cutflow.steps[1:]))
    if isinstance(k_factor, str):
        last = step("K-factor", nominal, np.ones(len(nominal), bool))
        cutflow = replace(cutflow, steps=(*cutflow.steps, last))
    before_veto_pb = read_metadata(piece.path).get("before_veto_pb", 0.0) * piece.share
    nominal = nominal.with_fields({SLICE: np.full(len(nominal), piece.slice)})
    return _SelectedPiece(
        nominal, shifted, fiducial, cutflow, np.abs(weights).sum(), int((weights < 0).sum()), before_veto_pb
    )


def _normalisation(
    stored: StoredSample, parts: Sequence[_SelectedPiece], total: Step
) -> tuple[Normalisation, float]:
    """The record, and the factor that the study's cross section and flat K-factor put on every weight."""
    sample, given, own_pb = stored.plan.sample, stored.plan.cross_section_pb, float(total.weights[0])
    generator = "MadGraph" if sample.madgraph else "Pythia"
    record = stored.files or Normalisation(
        generator, 0, None, f"{generator}'s leading-order integral", 0, 0, 0, None, 0
    )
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


def _table(stored: StoredSample, parts: Sequence[_SelectedPiece]) -> Table:
    cutflow = reduce(operator.add, (part.cutflow for part in parts))
    record, factor = _normalisation(stored, parts, cutflow.steps[0])
    if cutflow.warnings and not cutflow.steps[-1].count and stored.files:
        raise SettingError(("samples", stored.plan.name), cutflow.warnings[0])

    def whole(pieces: Sequence[Events]) -> Events:
        events = concatenate(pieces).scaled(factor)
        return replace(events, terms=(STRENGTH,)) if stored.plan.point else events

    slices = [piece.slice for piece in stored.pieces]
    absolute_pb = np.bincount(slices, [part.absolute_pb for part in parts])
    generated = np.bincount(slices, [part.cutflow.steps[0].count for part in parts])
    fiducial = [part.fiducial for part in parts if part.fiducial is not None]
    return Table(
        name=stored.plan.name,
        point=stored.plan.point,
        events=(events := whole([part.events for part in parts])),
        tuning=events,
        shifted={key: whole([part.shifted[key] for part in parts]) for key in parts[0].shifted},
        slice_weights=tuple(factor * absolute_pb / np.maximum(generated, 1)),
        cutflow=cutflow.scaled(factor),
        normalisation=replace(record, warnings=(*record.warnings, *cutflow.warnings)),
        fiducial=whole(fiducial) if fiducial else None,
        widths=stored.widths,
    )


def select_samples(
    samples: Sequence[StoredSample], study: Study, folder: Path, executor: Executor
) -> list[Table]:
    columns = zip(
        *((stored.plan.name, stored.widths, piece) for stored in samples for piece in stored.pieces),
        strict=True,
    )
    parts = iter(executor.map("Selecting events", partial(_select_piece, study, folder), *columns))
    return [_table(stored, [next(parts) for _ in stored.pieces]) for stored in samples]
