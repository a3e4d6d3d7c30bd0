"""What a run would find in the cache and what it would make, with rough costs.

Chunks cost what the sample's cached ones did. The other rates are those of the built-in studies on one core.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from lhcreach.cache.seal import Seal, read_seal
from lhcreach.config.learning import Network
from lhcreach.config.simulation import Sample, Scale
from lhcreach.config.study import Study
from lhcreach.learning.folds import FOLDS
from lhcreach.methods.fits import target_groups
from lhcreach.pipeline.run import Run
from lhcreach.pipeline.select import selection_requests
from lhcreach.pipeline.selected import INPUT_BYTES
from lhcreach.pipeline.simulate import element_tasks, grid_tasks
from lhcreach.pipeline.train import plan_lesson
from lhcreach.records.terms import quadratic_terms

EVENT_SECONDS = {"parton": 0.003, "particle": 0.008, "detector": 0.013}
FILE_BYTES_PER_EVENT = 1000
SELECTED_SHARE = 0.35


class Outlook(NamedTuple):
    work: str
    cached: int
    total: int
    seconds: float
    size: float
    """Both for each one that is missing."""

    @property
    def missing(self) -> int:
        return self.total - self.cached


def _terms(study: Study, name: str) -> int:
    return len(quadratic_terms(list(study.coefficients))) if study.is_signal(name) else 1


def _chunkings(sample: Sample, scale: Scale) -> list[tuple[int, int]]:
    """The chunks and their events, for each slice and component of a generated sample."""
    if not (source := sample.madgraph or sample.pythia):
        return []
    slices = len(source.slices.edges_gev) if source.slices else 1
    shares = [part.share for part in sample.madgraph.mixture] if sample.madgraph else [1.0]
    return [sample.chunking(scale, share / sum(shares), slices) for share in shares] * slices


def _count(run: Run, stage: str, keys: Collection[str]) -> tuple[int, int]:
    return sum(run.cache.has(stage, key) for key in keys), len(keys)


def _preparations(study: Study, scale: Scale, run: Run | None) -> Iterator[Outlook]:
    if run is None:
        made = [(name, s) for name, s in study.samples.items() if s.madgraph or s.reweight]
        elements = (0, sum(len(_chunkings(s, scale)) or 1 for name, s in made if _terms(study, name) > 1))
        masses = len(study.search.scan[study.search.mass]) if study.search else 1
        grids = (
            0,
            sum(len(_chunkings(s, scale)) * min(masses, len(study.points_of(name))) for name, s in made),
        )
        yield Outlook("install the toolchain", 0, 1, 120, 2.6e9)
    else:
        requests = [plan.files for plan in run.plans if plan.files]
        files = {key: path.stat().st_size for request in requests for key, path in request.by_key.items()}
        size = sum(files.values()) / max(1, len(files))
        yield Outlook("read event files", *_count(run, "files", files), 1 + size / 2e7, 2 * size)
        elements = _count(run, "amplitudes", element_tasks(run.plans, run.workshop) if run.workshop else {})
        grids = _count(run, "grids", grid_tasks(run.plans, run.workshop) if run.workshop else {})
    yield Outlook("compile matrix elements", *elements, 30, 1e6)
    yield Outlook("compile and integrate processes", *grids, 60, 2e7)


def _chunks(name: str, study: Study, scale: Scale, seals: Sequence[Seal | None]) -> Outlook:
    """``seals`` are those of its chunks, or none where their keys are not known yet."""
    sample, known = study.samples[name], [seal for seal in seals if seal]
    plain = _chunkings(sample, scale) or [(0, sample.chunk_events)]
    total = len(seals) or len(study.points_of(name)) * sum(chunks for chunks, _ in plain)
    events, terms = max(count for _, count in plain), _terms(study, name)
    seconds = events * (EVENT_SECONDS[sample.level or "detector"] + 1e-5 * terms)
    size = events * (600 + 10 * terms + 1e5 * sample.keep_files)
    if known:
        seconds, size = (
            sum(values) / len(known) for values in zip(*((s.seconds, s.size) for s in known), strict=True)
        )
    return Outlook(
        f"simulate {name}", len(known), total, seconds, size + 500 * events * bool(sample.madgraph)
    )


def _events(study: Study, scale: Scale, run: Run | None) -> dict[str, int]:
    """About how many each sample has."""
    counts = {
        n: len(study.points_of(n)) * sum(map(math.prod, _chunkings(s, scale)))
        for n, s in study.samples.items()
    }
    for plan in run.plans if run else ():
        if plan.files:
            counts[plan.name] += sum(path.stat().st_size for path in plan.files.paths) // FILE_BYTES_PER_EVENT
    return counts


def _member_seconds(network: Network, events: float) -> float:
    if network.kind == "trees":
        return 2 + 2e-5 * min(events, 2e5) * len(network.classes)
    batch, steps = network.training.batching(max(1, round(events * (FOLDS - 2) / FOLDS)))
    epochs = min(network.training.epochs, 3 * (network.training.patience or network.training.epochs))
    return 2 + epochs * steps * (5e-4 + batch * (2e-5 * len(network.convolutions) if network.graph else 2e-5))


def _networks(study: Study, events: float, run: Run | None) -> Iterator[Outlook]:
    """With a ``run`` whose selection is cached, the members' keys are known."""
    tables = run.select() if run and study.networks else []
    for name in study.networks:
        network, cached = study.network(name), 0
        members = list(product(range(FOLDS), range(network.ensemble)))
        if run:
            lesson, _ = plan_lesson(name, study, tables, run.selected, run.folder, run.cache)
            cached, _ = _count(run, "networks", [lesson.key(*member) for member in members])
        size = 5e5 + min(INPUT_BYTES * events, 1e6 * study.held_mb) / len(members)
        yield Outlook(f"train {name}", cached, len(members), _member_seconds(network, events), size)


def _finishing(study: Study, selected_bytes: float, cached: bool) -> Outlook:
    groups = sum(
        len(target_groups(m, study, s)) for m in study.methods.values() for s in study.scenarios.values()
    )
    fits = groups * (len(study.search.points()) if study.search else 1) * len(study.luminosity_fb)
    seconds = 20 + fits * (0.4 if study.search else 0.3 * len(study.coefficients)) + selected_bytes / 2e6
    return Outlook("score, set limits and report", cached, 1, seconds, 1e7 + selected_bytes / 2)


def forecast(study: Study, scale: Scale, run: Run | None) -> list[Outlook]:
    """Without a ``run``, the toolchain is missing and nothing is cached."""
    if run and run.cache.has("runs", run.key):
        return [_finishing(study, 0, cached=True)]
    rows = [row for row in _preparations(study, scale, run) if row.total]
    stored = run.prepare() if run and not any(row.missing for row in rows) else []
    for name in study.samples:
        keys = [key for sample in stored if sample.plan.name == name for key in sample.chunks]
        seals = [
            read_seal(run.cache.path("events", k)) if run and run.cache.has("events", k) else None
            for k in keys
        ]
        rows.append(_chunks(name, study, scale, seals))
    events = _events(study, scale, run)
    keys = [key for own in selection_requests(stored, study, run.folder) for key in own] if run else []
    pieces = len(keys) or max(1, sum(row.total for row in rows if row.work.startswith(("simulate", "read"))))
    selected = sum(
        SELECTED_SHARE * count * (2500 + 50 * _terms(study, name)) for name, count in events.items()
    )
    cached = _count(run, "selected", keys)[0] if run else 0
    rows.append(Outlook("select events", cached, pieces, 0.5 + selected / pieces / 1e7, selected / pieces))
    is_selected = not any(row.missing for row in rows)
    rows += _networks(study, SELECTED_SHARE * sum(events.values()), run if is_selected else None)
    return [*(row for row in rows if row.total), _finishing(study, selected, cached=False)]
