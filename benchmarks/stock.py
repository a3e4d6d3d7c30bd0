"""MadGraph's own event generation for the study's process: ``survey``, ``refine`` and ``combine_events``."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from benchmarks.ttbb import process_at, workshop_of
from lhcreach.events.lhe_split import FOOTER, split_lhe
from lhcreach.pipeline.run import Run
from lhcreach.simulation.grid import GridRequest, shorten_hopeless_channels, write_process
from lhcreach.simulation.programs import Job, Workshop

ALL_TEN = {
    "cQQ1": 7.3, "cQt1": -8.6, "cQb1": -6.7, "ctb1": 7.9, "cQtQb1": -5.8,
    "cQQ8": 2.3, "cQt8": -3.1, "cQb8": 4.2, "ctb8": -1.7, "cQtQb8": 9.4,
}  # fmt: skip
"""The SM and the operators contribute about equally here, so one sample serves both.

No two sizes are equal and none is zero, or MadGraph would merge or drop the coefficients before ``reweight``.
"""
SAMPLE_SIZE, SAMPLE_FILE = 3000, "events.lhe.gz"
SESSION = Path(__file__).with_name("madevent_session.py")
RUN = "stock"
EVENTS = Path("process", "Events", RUN, "unweighted_events.lhe")


def excerpt(lhe: Path, rows: Iterable[int]) -> bytes:
    """An LHE file of some of a file's events."""
    header, events = split_lhe(lhe)
    texts = list(events)
    return b"".join((header, *(texts[row] for row in rows), FOOTER))


@dataclass(frozen=True)
class StockProcess:
    request: GridRequest
    workshop: Workshop

    @classmethod
    def at(cls, study: Run, point: Mapping[str, float]) -> Self:
        """With the compiler flags of our chain, and without the time for MadGraph's systematics."""
        request = process_at(study, point)
        return cls(replace(request, settings={**request.settings, "use_syst": False}), workshop_of(study))

    @property
    def key(self) -> str:
        return self.request.key(self.workshop)

    def madevent(self, job: Job, *commands: str) -> None:
        job.run([self.workshop.toolchain.python, "-O", SESSION, RUN, *commands])

    def _survey(self, entry: Path) -> None:
        """Unchanged but for giving up sooner on the resonance channels in which no point passes."""
        with self.workshop.job("stock-survey", self.key, "MadGraph's survey") as job:
            write_process(self.request, job, self.workshop)
            shorten_hopeless_channels(job.folder / "process" / "Source" / "dsample.f")
            self.madevent(job, f"survey {RUN}")
            shutil.copytree(job.folder, entry, symlinks=True, dirs_exist_ok=True)

    def surveyed(self) -> Path:
        """The compiled and surveyed process, in the cache."""
        return self.workshop.cache.build("stock-survey", self.key, self._survey)

    @contextmanager
    def job(self, stage: str, title: str) -> Iterator[Job]:
        """A private copy of the surveyed process."""
        surveyed = self.surveyed()
        with self.workshop.job(stage, self.key, title) as job:
            shutil.copytree(surveyed, job.folder, symlinks=True, dirs_exist_ok=True)
            yield job

    def generate(self, count: int, target: Path) -> Path:
        """What ``generate_events`` does after its survey. The file holds every event that MadGraph unweights."""
        with self.job("stock-events", "MadGraph's event generation") as job:
            self.madevent(job, f"refine {count}", f"refine {count} --treshold=0.9", "combine_events")
            if not (written := job.folder / EVENTS.with_suffix(".lhe.gz")).exists():
                raise job.failure("MadGraph wrote no events")
            return Path(shutil.move(written, target))

    def cached_events(self) -> Path:
        def fill(entry: Path) -> None:
            self.generate(SAMPLE_SIZE, entry / SAMPLE_FILE)

        return self.workshop.cache.build("stock-events", f"{self.key}-{SAMPLE_SIZE}", fill) / SAMPLE_FILE
