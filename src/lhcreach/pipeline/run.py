"""A study from its file to its report."""

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from lhcreach.cache import Cache, digest
from lhcreach.config.plugins import call_plugin, plugin_digest
from lhcreach.config.simulation import Scale
from lhcreach.config.study import Study
from lhcreach.errors import UserError, located
from lhcreach.inference.reach import mass_reach
from lhcreach.learning.trained import TrainedNetwork
from lhcreach.methods.fits import Fit
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table
from lhcreach.pipeline import outputs
from lhcreach.pipeline.catalogue import load_study
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.fit import coefficient_limits, make_fits, signal_points
from lhcreach.pipeline.plan import SamplePlan, plan_samples
from lhcreach.pipeline.preflight import plugins, preflight
from lhcreach.pipeline.published import with_published_bins
from lhcreach.pipeline.saved_network import save_network
from lhcreach.pipeline.score import scored
from lhcreach.pipeline.select import select_samples
from lhcreach.pipeline.simulate import StoredSample, simulate
from lhcreach.pipeline.train import train_network
from lhcreach.records.document import write_document
from lhcreach.records.results import Headline, Results, SampleSummary, read_results, write_results
from lhcreach.report import render
from lhcreach.report.sections import compose
from lhcreach.simulation.programs import Workshop

TRAINING_SHARES = (1 / 16, 1 / 4)


def _program_digest() -> str:
    """A changed lhcreach makes its reports anew."""
    sources = sorted(
        path for path in Path(__file__).parents[1].rglob("*") if path.suffix in (".py", ".html", ".css")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@dataclass(frozen=True)
class Run:
    """Each stage runs those before it, which cost little once they are in the cache."""

    study: Study
    folder: Path
    scale: Scale
    plans: Sequence[SamplePlan]
    workshop: Workshop | None
    cache: Cache
    executor: Executor

    @property
    def keeps_files(self) -> bool:
        return any(plan.sample.keep_files for plan in self.plans)

    def simulate(self) -> list[StoredSample]:
        return simulate(self.plans, self.study, self.scale, self.workshop, self.cache, self.executor)

    def select(self) -> list[Table]:
        return select_samples(self.simulate(), self.study, self.folder, self.executor)

    def train(self) -> tuple[list[Table], list[TrainedNetwork]]:
        """The tables with every network's scores."""
        tables, study, place = self.select(), self.study, (self.folder, self.cache, self.executor)
        networks = [
            train_network(name, study.network(name), study, tables, *place) for name in study.networks
        ]
        for trained in networks:
            tables = scored(tables, trained, study)
        return tables, networks

    def publish(self, files: Mapping[str, Path], out: Path, replacing: bool = False) -> None:
        """With them go the files of samples with ``keep_files``."""
        requests = [part.files for plan in self.plans for part in plan.parts if part.files]
        outputs.refuse_own_inputs(out, [path for r in requests for path in (*r.paths, *r.origins.values())])
        kept = outputs.kept_files(self.simulate()) if self.keeps_files else {}
        outputs.publish({**files, **kept}, out, replacing)

    def publish_tables(self, tables: Sequence[Table], networks: Sequence[TrainedNetwork], out: Path) -> None:
        """Beside what an earlier run wrote there."""
        with tempfile.TemporaryDirectory() as scratch:
            self._write_tables(tables, networks, Path(scratch))
            self.publish(outputs.files_in(Path(scratch)), out)

    def _write_tables(
        self, tables: Sequence[Table], networks: Sequence[TrainedNetwork], folder: Path
    ) -> None:
        outputs.write_selected(tables, folder)
        for trained in networks:
            save_network(trained, self.study, folder / "networks" / trained.name)

    def out_folder(self, out: str | Path | None) -> Path:
        return Path(out or re.sub(r"[^\w+-]", "-", self.study.name) + "-results").expanduser()

    def finish(self, out: Path) -> Results:
        """Writes every output into ``out``."""
        outputs.refuse_foreign_files(out)
        code = [plugin_digest(reference, self.folder) for _, reference in plugins(self.study)]
        inputs = [plan.key(self.workshop) for plan in self.plans]
        key = digest(self.study.model_dump_json(), self.scale, inputs, code, _program_digest())
        self.publish(outputs.files_in(self.cache.build("runs", key, self._write_all)), out, replacing=True)
        return read_results(out / "results.json")

    def _write_all(self, folder: Path) -> None:
        tables, networks = self.train()
        self._write_tables(tables, networks, folder)
        fits = make_fits(self.study, tables)
        write_results(results := self._results(tables, fits), folder / "results.json")
        outcome = Outcome(
            self.study,
            tables,
            {n.name: n for n in networks},
            fits,
            results,
            self.executor.map,
            self._with_fewer(tables),
        )
        outputs.write_fits(outcome, folder)
        with located("report"):
            further = call_plugin(self.study.report, self.folder, outcome) if self.study.report else ()
        write_document(document := compose(outcome, further), folder / "report.json")
        render(document, folder, partial(self.executor.map, "Drawing the report"))

    def _with_fewer(self, tables: Sequence[Table]) -> dict[float, Callable[[], Sequence[Table]]]:
        study, name = self.study, self.study.methods[self.study.headline_method].learned

        def rescored(name: str, share: float) -> list[Table]:
            place = (self.folder, self.cache, self.executor)
            return scored(
                tables, train_network(name, study.network(name), study, tables, *place, share=share), study
            )

        is_ratios = name is not None and study.networks[name].kind == "ratios"
        return {share: partial(rescored, name or "", share) for share in TRAINING_SHARES if is_ratios}

    def _results(self, tables: Sequence[Table], fits: Sequence[Fit]) -> Results:
        study, arguments = self.study, (fits, self.study, self.scale, tables, self.executor)
        points = signal_points(*arguments) if study.search else []
        return Results(
            study=study.name,
            scale=self.scale,
            seed=study.seed,
            versions={
                "lhcreach": version("lhcreach"),
                **(self.workshop.toolchain.versions() if self.workshop else {}),
            },
            headline=Headline(
                study.headline_method, study.headline_scenario, study.order, study.luminosity_fb[0]
            ),
            samples=tuple(
                SampleSummary(
                    t.name, t.point, len(t.events), float(t.events.weights[:, 0].sum()), t.normalisation
                )
                for t in tables
            ),
            limits=() if study.search else tuple(coefficient_limits(*arguments)),
            reach=tuple(mass_reach(points, study.search.mass, study.search.strengths))
            if study.search
            else (),
            signal_points=tuple(points),
        )


@contextmanager
def open_run(study: str | Path, scale: Scale, overrides: Sequence[str], executor: Executor) -> Iterator[Run]:
    """Checks the study and plans its samples. A mistake in any stage is given its line in the study file."""
    if scale not in ("quick", "standard", "full"):
        raise UserError(f"The scale is 'quick', 'standard' or 'full', and not {scale!r}.")
    loaded, source = load_study(study, overrides)
    folder, cache = source.folder.absolute(), Cache.default()
    with source.locating(), executor:
        preflight(loaded, folder)
        loaded = with_published_bins(loaded.at_scale(scale), folder, cache)
        yield Run(loaded, folder, scale, *plan_samples(loaded, folder, cache), cache, executor)
