"""The first stage: from plans to Parquet files, by way of compiled processes and seeded chunks."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lhcreach.cache import Cache, derived_seed
from lhcreach.config.simulation import Scale
from lhcreach.config.study import Study
from lhcreach.errors import SettingError, located
from lhcreach.events.widths import Widths
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.plan import Part, SamplePlan
from lhcreach.pipeline.user_files import read_files
from lhcreach.records.normalisation import Normalisation
from lhcreach.simulation.amplitudes.matrix_element import MatrixElement, compile_matrix_element
from lhcreach.simulation.chunks import STORE, Chunk, FromFile, FromMadGraph, FromPythia, simulate_chunk
from lhcreach.simulation.grid import Grid, prepare_grid
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.weights import Weighting, uncovered_flavours
from lhcreach.simulation.widths import changed_widths


class Piece(NamedTuple):
    path: Path
    share: float
    """The factor on its weights: chunks that estimate the same cross section are averaged."""
    slice: int


@dataclass(frozen=True)
class StoredSample:
    plan: SamplePlan
    pieces: tuple[Piece, ...]
    files: Normalisation | None
    """How the user's files were normalised."""
    widths: Widths
    """The stored weights are for fixed widths. These are the changes to apply."""


def _for_sample(name: str, task: Callable[[Any, Any], Any], request: object, place: object) -> Any:
    with located("samples", name):
        return task(request, place)


def _run_missing(
    executor: Executor,
    title: str,
    stage: str,
    task: Callable[[Any, Any], Any],
    requests: Mapping[str, tuple[str, object]],
    place: Workshop | Cache,
) -> dict[str, Any]:
    """Requests are (sample, request) by key. Those in the cache are only loaded, without a cluster."""
    cache = place if isinstance(place, Cache) else place.cache
    calls = {
        key: partial(_for_sample, name, task, request, place) for key, (name, request) in requests.items()
    }
    executor.map(
        title, operator.call, [call for key, call in calls.items() if not cache.path(stage, key).is_dir()]
    )
    return {key: call() for key, call in calls.items()}


def _matrix_elements(
    plans: Sequence[SamplePlan], workshop: Workshop, executor: Executor
) -> dict[str, MatrixElement]:
    """Mistakes in the coefficients show here, before anything is simulated."""
    requests = {
        request.key(workshop): (plan.name, request)
        for plan in plans
        for request in (plan.target, plan.decays, *(part.generator for part in plan.parts))
        if request
    }
    elements = _run_missing(
        executor, "Compiling matrix elements", "amplitudes", compile_matrix_element, requests, workshop
    )
    targets = {plan.name: elements[plan.target.key(workshop)] for plan in plans if plan.target}
    inert = [set(target.inert_coefficients()) for target in targets.values()]
    if inert and (unused := sorted(set.intersection(*inert))):
        raise SettingError(
            ("coefficients",),
            f"{', '.join(map(repr, unused))}: no effect on the process at one insertion. Remove it, or let the "
            "process's coupling orders admit its vertices (as with NP<=1, and no QED=0).",
        )
    for plan in (plan for plan in plans if plan.target):
        generators = tuple(elements[part.generator.key(workshop)] for part in plan.parts if part.generator)
        if plan.sample.madgraph and (lost := uncovered_flavours(Weighting(targets[plan.name], generators))):
            raise SettingError(
                ("samples", plan.name, "madgraph"),
                f"The subprocess {list(lost[0].incoming)} > {[code for code, _ in lost[0].outgoing]} exists only "
                "through the coefficients. Add a 'mixture' component 'at' a point where they are not zero.",
            )
    return elements


@dataclass(frozen=True)
class Prepared:
    """All that chunks are made from, by key."""

    study: Study
    scale: Scale
    workshop: Workshop
    elements: Mapping[str, MatrixElement]
    grids: Mapping[str, Grid]

    def weighting(self, plan: SamplePlan, part: Part) -> Weighting | None:
        if plan.target is None:
            return None
        mixture = [other for other in plan.parts if other.slice == part.slice]
        generators = tuple(
            self.elements[other.generator.key(self.workshop)] for other in mixture if other.generator
        )
        strengths = (
            o.share / self.grids[o.grid.key(self.workshop)].cross_section_pb if o.grid else 1.0
            for o in mixture
        )
        return Weighting(
            self.elements[plan.target.key(self.workshop)], generators, tuple(strengths), mixture.index(part)
        )

    def widths(self, plan: SamplePlan) -> Widths:
        if plan.decays is None:
            return {}
        with located("model", "decays"):
            return changed_widths(self.elements[plan.decays.key(self.workshop)], plan.decays.ufo)

    def chunks(self, plan: SamplePlan, number: int, pieces: Sequence[FromFile]) -> list[tuple[Chunk, float]]:
        """Each with its share. A chunk's seed depends on its place alone, so a larger scale reuses it."""
        part, sample = plan.parts[number], plan.sample
        sources: Sequence[FromFile | FromMadGraph | FromPythia] = pieces
        if not pieces:
            wanted = math.ceil(sample.events.at(self.scale) * part.share / (plan.parts[-1].slice + 1))
            count = min(wanted, sample.chunk_events)
            grid = part.grid and self.grids[part.grid.key(self.workshop)]
            source = FromMadGraph(grid, count) if grid else FromPythia(self.study.energy_gev, count)
            sources = [source] * math.ceil(wanted / count)
        weighting, share = self.weighting(plan, part), 1.0 if pieces else 1 / len(sources)
        return [
            (
                Chunk(
                    source,
                    derived_seed(self.study.seed, plan.name, plan.point, number, n),
                    weighting,
                    part.showering,
                ),
                share,
            )
            for n, source in enumerate(sources)
        ]


def prepare(
    plans: Sequence[SamplePlan], study: Study, scale: Scale, workshop: Workshop, executor: Executor
) -> Prepared:
    elements = _matrix_elements(plans, workshop, executor)
    requests = {
        part.grid.key(workshop): (plan.name, part.grid) for plan in plans for part in plan.parts if part.grid
    }
    grids = _run_missing(executor, "Compiling and integrating", "grids", prepare_grid, requests, workshop)
    return Prepared(study, scale, workshop, elements, grids)


def simulate(
    plans: Sequence[SamplePlan],
    study: Study,
    scale: Scale,
    workshop: Workshop | None,
    cache: Cache,
    executor: Executor,
) -> list[StoredSample]:
    """Files that need neither weights nor a shower are only read."""
    requests = {
        part.files.key: (plan.name, part.files) for plan in plans for part in plan.parts if part.files
    }
    files = _run_missing(executor, "Reading event files", "files", read_files, requests, cache)
    prepared = workshop and prepare(plans, study, scale, workshop, executor)
    chunks: dict[str, tuple[str, object]] = {}
    stored = []
    for plan in plans:
        pieces, record = [], None
        for number, part in enumerate(plan.parts):
            sources, record = files[part.files.key] if part.files else ([], None)
            if not prepared or (part.files and not part.showering and not plan.target):
                pieces += [Piece(source.table, 1.0, 0) for source in sources]
                continue
            for chunk, share in prepared.chunks(plan, number, sources):
                chunks[key := chunk.key(prepared.workshop)] = (plan.name, chunk)
                pieces.append(Piece(cache.path("events", key) / STORE, share, part.slice))
        stored.append(StoredSample(plan, tuple(pieces), record, prepared.widths(plan) if prepared else {}))
    _run_missing(executor, "Simulating events", "events", simulate_chunk, chunks, workshop or cache)
    return stored
