"""The second stage: each stored piece through the selection, once for each object variation, into the cache."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.analysis import Selected, evaluate, select, vary_b_tagging, vary_jet_energy, with_effects
from lhcreach.analysis.selection import step
from lhcreach.cache import Cache, code_digest, digest
from lhcreach.config.plugins import plugin_digest
from lhcreach.config.selection import Selection
from lhcreach.config.study import Study
from lhcreach.errors import SettingError, UserError, located
from lhcreach.events.particles import hard_process
from lhcreach.events.store import load_events, read_metadata
from lhcreach.events.table import Events
from lhcreach.events.widths import DECAYED, Widths, with_changed_widths
from lhcreach.methods.summing import object_shifts
from lhcreach.methods.tables import SLICE, region_field
from lhcreach.pipeline.executor import Executor, built
from lhcreach.pipeline.packing import pack
from lhcreach.pipeline.selected import NOMINAL, SHIFTED, TALLY, SelectedSample, Tally, gathered, within_memory
from lhcreach.pipeline.simulate import Piece, StoredSample
from lhcreach.records.cutflow import ALL_EVENTS

VARIATIONS = {"jet_energy_scale": vary_jet_energy, "b_tagging": vary_b_tagging}
CODE = ("analysis/*.py", "events/*.py", "pipeline/select*.py", "pipeline/packing.py")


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


@dataclass(frozen=True)
class _Request:
    """One piece, with all else that determines its selected events."""

    piece: Piece
    study: Study
    folder: Path
    name: str
    widths: Widths
    unshared: tuple[str, ...]

    @property
    def copies(self) -> int | None:
        study, tagging = self.study, self.study.selection.tagging
        return tagging.signal_copies if tagging and study.search and study.is_signal(self.name) else None

    @property
    def shifts(self) -> list[tuple[str, float]]:
        sizes = {
            item for scenario in self.study.scenarios.values() for item in object_shifts(scenario).items()
        }
        return [(kind, shift) for kind, size in sorted(sizes) for shift in (size, -size)]

    def key(self, selections: str) -> str:
        path, share, place = self.piece
        own = (self.study.samples[self.name].k_factor, self.copies, self.widths, self.unshared)
        return digest(path.parts[-2:], share, place, own, selections, self.shifts, self.study.seed)

    def __call__(self, entry: Path) -> None:
        study, piece, k_factor = self.study, self.piece, self.study.samples[self.name].k_factor
        stored = load_events(piece.path).without_variations(self.unshared).scaled(piece.share)
        stored = with_changed_widths(replace(stored, normalised=True), self.widths)
        with located("samples", self.name):
            events = with_effects(stored, study.selection, study.seed, self.copies)
            selected = select(events, study.selection, self.folder)
            nominal = with_observables(selected, k_factor)
            shifted = {
                (kind, shift): _without_record(
                    with_observables(
                        select(VARIATIONS[kind](events, shift), study.selection, self.folder), k_factor
                    )
                )
                for kind, shift in self.shifts
            }
            fiducial = _fiducial(stored, study.fiducial, self.folder, k_factor) if study.fiducial else None
        # Thinning adds noise to the copies' sum, which the sample's cross section should not have.
        steps = [step(ALL_EVENTS, stored, np.ones(len(stored), bool)), *selected.cutflow.steps[1:]]
        if isinstance(k_factor, str):
            steps.append(step("K-factor", nominal, np.ones(len(nominal), bool)))
        pack(entry / NOMINAL, (nominal.with_fields({SLICE: np.full(len(nominal), piece.slice)}), fiducial))
        pack(entry / SHIFTED, shifted)
        tally = Tally(
            cutflow=replace(selected.cutflow, steps=tuple(steps)),
            absolute_pb=np.abs(stored.weights[:, 0]).sum(),
            negative_weights=int((stored.weights[:, 0] < 0).sum()),
            before_veto_pb=read_metadata(piece.path).get("before_veto_pb", 0.0) * piece.share,
            rows=len(nominal),
            selected_pb=nominal.weights[:, 0].sum(),
            size=sum(path.stat().st_size for path in entry.glob("*.bin")),
        )
        pack(entry / TALLY, tally)


def selection_requests(
    samples: Sequence[StoredSample], study: Study, folder: Path
) -> list[dict[str, _Request]]:
    """For each sample, by key."""
    stated = [selection for selection in (study.selection, study.fiducial) if selection]
    plugins = [plugin_digest(selection.reconstruct, folder) for selection in stated if selection.reconstruct]
    shared = digest([selection.model_dump_json() for selection in stated], plugins, code_digest(*CODE))
    each = (
        (
            _Request(piece, study, folder, s.plan.name, s.widths, s.files.unshared if s.files else ())
            for piece in s.pieces
        )
        for s in samples
    )
    return [{request.key(shared): request for request in requests} for requests in each]


def select_samples(
    samples: Sequence[StoredSample], study: Study, folder: Path, cache: Cache, executor: Executor
) -> list[SelectedSample]:
    requests = selection_requests(samples, study, folder)
    executor = executor.for_reading(piece.path for sample in samples for piece in sample.pieces)
    built(executor, "Selecting events", cache, "selected", {k: r for own in requests for k, r in own.items()})
    entries = ([cache.path("selected", key) for key in own] for own in requests)
    return within_memory([gathered(*pair) for pair in zip(samples, entries, strict=True)], study)
