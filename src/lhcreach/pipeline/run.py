"""A study from its file to its report."""

import errno
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import get_args

from lhcreach.cache import Cache, code_digest, digest
from lhcreach.config.plugins import call_plugin
from lhcreach.config.simulation import Scale
from lhcreach.config.source import Source
from lhcreach.config.study import Study
from lhcreach.errors import ToolError, UserError, located
from lhcreach.inference.reach import mass_reach
from lhcreach.learning.trained import TrainedNetwork
from lhcreach.methods.emptiness import refuse_empty
from lhcreach.methods.fits import Fit
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table
from lhcreach.pipeline import outputs, publishing
from lhcreach.pipeline.all_events import with_all_events
from lhcreach.pipeline.catalogue import load_study
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.fit import make_fits
from lhcreach.pipeline.limits import coefficient_limits, signal_points
from lhcreach.pipeline.plan import SamplePlan, plan_samples
from lhcreach.pipeline.preflight import plugin_digests, preflight_once
from lhcreach.pipeline.provenance import versions, write_provenance
from lhcreach.pipeline.published import with_published_bins
from lhcreach.pipeline.saved_network import save_network
from lhcreach.pipeline.score import scored, with_stored_scores
from lhcreach.pipeline.select import select_samples
from lhcreach.pipeline.selected import SelectedSample
from lhcreach.pipeline.simulate import StoredSample, simulate, stored_samples
from lhcreach.pipeline.train import Lesson, prepare_lesson
from lhcreach.records.document import write_document
from lhcreach.records.results import Headline, Results, SampleSummary, read_results, write_results
from lhcreach.report import render
from lhcreach.report.sections import compose
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.toolchain import ready_toolchain

TRAINING_SHARES = (1 / 16, 1 / 4)


@dataclass(frozen=True)
class Run:
    """Each stage runs those before it, which cost little once they are in the cache."""

    study: Study
    scale: Scale
    plans: Sequence[SamplePlan]
    workshop: Workshop | None
    cache: Cache
    executor: Executor
    source: Source

    @property
    def folder(self) -> Path:
        """The study's, from which its paths start."""
        return self.source.folder

    @property
    def keeps_files(self) -> bool:
        return any(plan.sample.keep_files for plan in self.plans)

    @cached_property
    def inputs_key(self) -> str:
        plans, code = [p.key(self.workshop) for p in self.plans], plugin_digests(self.study, self.folder)
        return digest(self.study.model_dump_json(), self.scale, plans, code)

    @property
    def key(self) -> str:
        """A changed lhcreach makes its reports anew. A report also tells a stated value from a default."""
        stated = sorted(self.study.model_fields_set)
        return digest(self.inputs_key, stated, code_digest("**/*.py", "**/*.html", "**/*.css"))

    def prepare(self) -> list[StoredSample]:
        """Where each sample's events are or will be. None is simulated yet."""
        return stored_samples(self.plans, self.study, self.scale, self.workshop, self.cache, self.executor)

    @cached_property
    def stored(self) -> list[StoredSample]:
        samples = self.prepare()
        if self.workshop:
            simulate(samples, self.workshop, self.executor)
        return samples

    @cached_property
    def selected(self) -> list[SelectedSample]:
        return select_samples(self.stored, self.study, self.folder, self.cache, self.executor)

    def select(self) -> list[Table]:
        """The events that are held in memory."""
        return [sample.table() for sample in self.selected]

    def _learn(self) -> tuple[list[Table], dict[str, Lesson], list[TrainedNetwork]]:
        tables, place = self.select(), (self.selected, self.folder, self.cache, self.executor)
        refuse_empty(tables, self.study)
        lessons = {name: prepare_lesson(name, self.study, tables, *place) for name in self.study.networks}
        networks = [lesson.trained(self.executor) for lesson in lessons.values()]
        for trained in networks:
            tables = scored(tables, trained, self.study)
        return tables, lessons, networks

    def train(self) -> tuple[list[Table], list[TrainedNetwork]]:
        """The tables with every network's scores."""
        tables, _, networks = self._learn()
        return tables, networks

    def _refuse_own_inputs(self, out: Path) -> None:
        requests = [plan.files for plan in self.plans if plan.files]
        events = (path for request in requests for path in (*request.paths, *request.origins.values()))
        publishing.refuse_own_inputs(out, [*self.source.files(), *events])

    def publish(self, files: Mapping[str, Path], out: Path, replacing: bool = False) -> None:
        """With them go the files of samples with ``keep_files``."""
        self._refuse_own_inputs(out)
        kept = outputs.kept_files(self.stored) if self.keeps_files else {}
        with self.cache.lock("runs", digest(str(out.resolve()))):
            publishing.publish({**files, **kept}, out, replacing)

    def publish_tables(self, tables: Sequence[Table], networks: Sequence[TrainedNetwork], out: Path) -> Path:
        """Returns their folder. Those of a finished run stay, as its report describes them."""
        place = "preview" if (out / "results.json").exists() else ""
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, place)).mkdir(exist_ok=True)
            self._write_tables(tables, networks, folder)
            self.publish(publishing.files_in(Path(scratch)), out)
        return out / place

    def _write_tables(
        self, tables: Sequence[Table], networks: Sequence[TrainedNetwork], folder: Path
    ) -> list[SelectedSample]:
        samples = with_stored_scores(self.selected, networks, self.study, self.cache, self.executor)
        outputs.write_selected(samples, tables, folder)
        for trained in networks:
            save_network(trained, self.study, folder / "networks" / trained.name)
        return samples

    def out_folder(self, out: str | Path | None) -> Path:
        return Path(out or re.sub(r"[^\w+-]", "-", self.study.name)[:200] + "-results").expanduser()

    def finish(self, out: Path, announce: Callable[[Results], object] = lambda _: None) -> Results:
        """Writes every output into ``out``. Results that are not in the cache are announced before their report."""
        publishing.refuse_foreign_files(out)
        self._refuse_own_inputs(out)
        if self.cache.is_building("runs", key := self.key):
            self.executor.console.print("Another run is making these results. Waiting for it.")
        self.cache.build("runs", key, partial(self._write_all, announce))
        self.publish(self.cache.files("runs", key), out, replacing=True)
        return read_results(out / "results.json")

    def _write_all(self, announce: Callable[[Results], object], folder: Path) -> None:
        (tables, lessons, networks), study = self._learn(), self.study
        samples = self._write_tables(tables, networks, folder)
        fits = with_all_events(make_fits(study, tables, self.executor), samples, tables, study, self.executor)
        write_results(results := self._results(tables, fits), folder / "results.json")
        announce(results)
        write_provenance(study, self.source, self.stored, folder)
        by_name, with_fewer = {n.name: n for n in networks}, self._with_fewer(tables, lessons)
        outcome = Outcome(study, tables, by_name, fits, results, self.executor.map, with_fewer)
        outputs.write_fits(outcome, folder)
        with located("report"):
            further = call_plugin(study.report, self.folder, outcome) if study.report else ()
        write_document(document := compose(outcome, further), folder / "report.json")
        render(document, folder, partial(self.executor.map, "Drawing the report"))

    def _with_fewer(
        self, tables: Sequence[Table], lessons: Mapping[str, Lesson]
    ) -> dict[float, Callable[[], Sequence[Table]]]:
        lesson = lessons.get(self.study.methods[self.study.headline_method].learned or "")
        if lesson is None or lesson.network.kind != "ratios":
            return {}

        def rescored(fewer: Lesson) -> list[Table]:
            return scored(tables, fewer.trained(self.executor), self.study)

        return {share: partial(rescored, replace(lesson, share=share)) for share in TRAINING_SHARES}

    def _results(self, tables: Sequence[Table], fits: Sequence[Fit]) -> Results:
        study, arguments = self.study, (fits, self.study, self.scale, tables, self.cache, self.executor)
        points = signal_points(*arguments) if study.search else []
        return Results(
            study=study.name,
            scale=self.scale,
            seed=study.seed,
            versions=versions(self.workshop),
            headline=Headline(
                study.headline_method, study.headline_scenario, study.order, study.luminosity_fb[0]
            ),
            samples=tuple(
                SampleSummary(s.name, s.point, s.rows, float(s.selected_pb), s.normalisation)
                for s in self.selected
            ),
            limits=() if study.search else tuple(coefficient_limits(*arguments)),
            reach=tuple(mass_reach(points, study.search.mass, study.search.strengths))
            if study.search
            else (),
            signal_points=tuple(points),
        )


@contextmanager
def _minding_the_disk(cache: Cache) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise ToolError(
            f"A disk is full: {error.filename or error}. A run writes to the cache ({cache.root}), to "
            f"{tempfile.gettempdir()} and to its output folder. Make room, for example with `lhcreach cache prune`, "
            "and run again: finished work is kept."
        ) from error


@contextmanager
def open_run(
    study: str | Path, scale: Scale, overrides: Sequence[str], executor: Executor, installing: bool = True
) -> Iterator[Run]:
    """Checks the study and plans its samples. A mistake in any stage is given its line in the study file."""
    if scale not in get_args(Scale):
        raise UserError(f"The scale is 'quick', 'standard' or 'full', and not {scale!r}.")
    loaded, source = load_study(study, overrides)
    folder, cache = source.folder, Cache.default()
    with _minding_the_disk(cache), source.locating(), executor, cache.ticket() as ticket:
        preflight_once(loaded, folder, cache)
        loaded = with_published_bins(loaded.at_scale(scale), folder, cache)
        plans, workshop = plan_samples(
            loaded, folder, lambda: Workshop(ready_toolchain(installing), cache, ticket)
        )
        yield Run(loaded, scale, plans, workshop, cache, executor, source)
