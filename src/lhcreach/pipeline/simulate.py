"""The first stage: from plans to Parquet files, by way of compiled processes and seeded chunks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from lhcreach.cache import Cache, derived_seed
from lhcreach.config.simulation import Scale
from lhcreach.config.study import Study
from lhcreach.errors import SettingError, located
from lhcreach.events.pooling import Pool
from lhcreach.events.widths import Widths
from lhcreach.pipeline.executor import Executor, built, run_missing
from lhcreach.pipeline.plan import Part, SamplePlan
from lhcreach.pipeline.user_files import pool_into, read_into, stored_pieces
from lhcreach.simulation.amplitudes.matrix_element import MatrixElement, compile_matrix_element
from lhcreach.simulation.chunks import STORE, Chunk, FromFile, FromMadGraph, FromPythia, simulate_chunk
from lhcreach.simulation.grid import Grid, prepare_grid
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.weights import Weighting, uncovered_flavours
from lhcreach.simulation.widths import changed_widths

Item = TypeVar("Item")
Shared = Sequence[tuple[Item, float]]
"""Each with the factor on its weights."""
Tasks = Mapping[str, Callable[[], Item]]
"""By the key of the entry that each makes, or loads if it is there."""


class Piece(NamedTuple):
    path: Path
    share: float
    """The factor on its weights: chunks that estimate the same cross section are averaged."""
    slice: int


@dataclass(frozen=True)
class StoredSample:
    plan: SamplePlan
    pieces: tuple[Piece, ...]
    chunks: Mapping[str, Chunk]
    """What makes the pieces, by key."""
    files: Pool | None
    """How the user's files were normalised."""
    widths: Widths
    """The stored weights are for fixed widths. These are the changes to apply."""


def _for_sample(name: str, task: Callable[..., Item], *arguments: object) -> Item:
    with located("samples", name):
        return task(*arguments)


def element_tasks(plans: Sequence[SamplePlan], workshop: Workshop) -> Tasks[MatrixElement]:
    return {
        request.key(workshop): partial(_for_sample, plan.name, compile_matrix_element, request, workshop)
        for plan in plans
        for request in (plan.target, plan.decays, *(part.generator for part in plan.parts))
        if request
    }


def grid_tasks(plans: Sequence[SamplePlan], workshop: Workshop) -> Tasks[Grid]:
    return {
        part.grid.key(workshop): partial(_for_sample, plan.name, prepare_grid, part.grid, workshop)
        for plan in plans
        for part in plan.parts
        if part.grid
    }


def _matrix_elements(
    plans: Sequence[SamplePlan], workshop: Workshop, executor: Executor
) -> dict[str, MatrixElement]:
    """Mistakes in the coefficients show here, before anything is simulated."""
    tasks = element_tasks(plans, workshop)
    run_missing(executor, "Compiling matrix elements", workshop.cache, "amplitudes", tasks)
    elements = {key: load() for key, load in tasks.items()}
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

    def chunks(self, plan: SamplePlan, number: int, pieces: Shared[FromFile] = ()) -> Shared[Chunk]:
        """A chunk's seed depends on its place or its file alone, so a larger scale or a further file reuses it."""
        part, seed = plan.parts[number], partial(derived_seed, self.study.seed, plan.name, plan.point, number)
        weighting = self.weighting(plan, part)
        if plan.files:
            return [
                (Chunk(piece, seed(piece.key), weighting, part.showering), share) for piece, share in pieces
            ]
        chunks, count = plan.sample.chunking(self.scale, part.share, plan.parts[-1].slice + 1)
        grid = part.grid and self.grids[part.grid.key(self.workshop)]
        source = FromMadGraph(grid, count) if grid else FromPythia(self.study.energy_gev, count)
        return [(Chunk(source, seed(n), weighting, part.showering), 1 / chunks) for n in range(chunks)]


def prepare(
    plans: Sequence[SamplePlan], study: Study, scale: Scale, workshop: Workshop, executor: Executor
) -> Prepared:
    elements, tasks = _matrix_elements(plans, workshop, executor), grid_tasks(plans, workshop)
    run_missing(executor, "Compiling and integrating", workshop.cache, "grids", tasks)
    return Prepared(study, scale, workshop, elements, {key: load() for key, load in tasks.items()})


def _read_files(plans: Sequence[SamplePlan], cache: Cache, executor: Executor) -> None:
    requests = [(plan.name, plan.files) for plan in plans if plan.files]
    each = {
        key: partial(_for_sample, name, read_into, replace(request, files={}), path, cache)
        for name, request in requests
        for key, path in request.by_key.items()
    }
    paths = (path for _, request in requests for path in request.paths)
    built(executor.for_reading(paths), "Reading event files", cache, "files", each)
    for name, request in requests:
        cache.build("files", request.key, partial(_for_sample, name, pool_into, request, cache))


def stored_sample(plan: SamplePlan, prepared: Prepared | None, cache: Cache) -> StoredSample:
    """Where its events are or will be, once any files are read. Those that need no more are only read."""
    sources, pooled = stored_pieces(plan.files, cache) if plan.files else ([], None)
    pieces, chunks = [], {}
    for number, part in enumerate(plan.parts):
        if not prepared or (plan.files and not part.showering and not plan.target):
            pieces += [Piece(source.table, share, 0) for source, share in sources]
            continue
        for chunk, share in prepared.chunks(plan, number, sources):
            chunks[key := chunk.key(prepared.workshop)] = chunk
            pieces.append(Piece(cache.path("events", key) / STORE, share, part.slice))
    return StoredSample(plan, tuple(pieces), chunks, pooled, prepared.widths(plan) if prepared else {})


def stored_samples(
    plans: Sequence[SamplePlan],
    study: Study,
    scale: Scale,
    workshop: Workshop | None,
    cache: Cache,
    executor: Executor,
) -> list[StoredSample]:
    """Reads the files and compiles the processes, but leaves the chunks to `simulate`."""
    _read_files(plans, cache, executor)
    prepared = prepare(plans, study, scale, workshop, executor) if workshop else None
    return [stored_sample(plan, prepared, cache) for plan in plans]


def simulate(samples: Sequence[StoredSample], workshop: Workshop, executor: Executor) -> None:
    tasks = {
        key: partial(_for_sample, sample.plan.name, simulate_chunk, chunk, workshop)
        for sample in samples
        for key, chunk in sample.chunks.items()
    }
    run_missing(executor, "Simulating events", workshop.cache, "events", tasks)
