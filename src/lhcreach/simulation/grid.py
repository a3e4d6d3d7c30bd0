"""Compiles a MadEvent process and adapts its integration grids, once for all chunks."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lhcreach.cache import digest
from lhcreach.config.simulation import Survey
from lhcreach.errors import UserError
from lhcreach.simulation.madgraph_bridge import ask_madgraph, process_commands
from lhcreach.simulation.programs import Job, Workshop
from lhcreach.simulation.ufo_model import Ufo

SURVEY = "survey grid --points={points} --iterations=5 --accuracy={accuracy:g}"
SURVEY_ITERATIONS = 5
DEFAULTS = {
    "use_syst": True,
    "global_flag": "-O2",
    "aloha_flag": "-O3 -fcx-limited-range",
    "matrix_flag": "-O1 -fcx-limited-range",
}
BIAS_REFERENCE_GEV = 1000.0
BIAS = """\
      subroutine bias_wgt_custom(p, original_weight, bias_weight)
      implicit none
      include 'nexternal.inc'
      double precision p(0:3, nexternal), original_weight, bias_weight
      bias_weight = sum(hypot(p(1,nincoming+1:), p(2,nincoming+1:)))
      bias_weight = (1d0 + bias_weight/{reference}d0)**{power:.6f}d0
      end
"""
GIVE_UP = """
      subroutine give_up_on_empty_resonance(tries, hits)
      integer tries, hits, subdivided
      common /to_BW/ subdivided
      if (subdivided.eq.1 .and. hits.eq.0 .and. tries.ge.50000) then
         call none_pass(tries)
      endif
      end
"""


@dataclass(frozen=True)
class GridRequest:
    """All that determines a compiled process."""

    ufo: Ufo
    process: tuple[str, ...]
    define: Mapping[str, str]
    energy_gev: float
    card: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    bias_power: float = 0.0
    survey: Survey = field(default_factory=Survey)

    @property
    def survey_command(self) -> str:
        return SURVEY.format(points=self.survey.points, accuracy=self.survey.accuracy)

    def key(self, workshop: Workshop) -> str:
        parts = (self.process, self.define, self.energy_gev, self.card, self.settings, self.bias_power)
        return digest(
            self.ufo.key, parts, self.survey_command, DEFAULTS, workshop.toolchain.versions()["madgraph"]
        )


@dataclass(frozen=True)
class Channel:
    """One of MadEvent's integration channels, as its survey found it."""

    folder: str
    cross_section_pb: float
    """Of the absolute, biased integrand."""
    efficiency: float
    """The share of points that pass the cuts."""
    iterations: int
    """How many iterations MadEvent plans when asked for one; its point weights are divided by this."""


@dataclass(frozen=True)
class Grid:
    folder: Path
    channels: tuple[Channel, ...]
    helicity_sampling: int
    energy_gev: float
    bias_power: float

    @property
    def key(self) -> str:
        return self.folder.parent.name

    @property
    def cross_section_pb(self) -> float:
        return sum(channel.cross_section_pb for channel in self.channels)


def write_process(request: GridRequest, job: Job, workshop: Workshop) -> dict[str, int]:
    beams = {"ebeam1": request.energy_gev / 2, "ebeam2": request.energy_gev / 2}
    # The chunks need these: use_syst writes each event's power of alpha_s, and only our own bias is undone.
    ours = {"use_syst": True, "gridpack": False, "iseed": 1, "bias_module": "None"}
    settings = {**DEFAULTS, **request.settings, **beams, **ours}
    if request.bias_power:
        (job.folder / "bias.f").write_text(
            BIAS.format(reference=BIAS_REFERENCE_GEV, power=request.bias_power)
        )
        settings["custom_fcts"] = [str(job.folder / "bias.f")]
    commands = process_commands(request.process, request.define)
    card: dict[str, int] = ask_madgraph(
        job, workshop.toolchain, "write_process",
        model=request.ufo.place(job), commands=commands, card=request.card, settings=settings,
    )  # fmt: skip
    if card["ickkw"] and "ickkw" not in request.settings:
        raise UserError(
            "This process has several jet multiplicities, which overlap. Add 'matching' to the sample."
        )
    if (card["lpp1"], card["lpp2"]) != (1, 1):
        raise UserError("The beams must be protons. Start the process with 'p p' or with quarks and gluons.")
    return card


def _add_decay_tables(card: Path, tables: str) -> None:
    text = card.read_text()
    for pdg in re.findall(r"(?im)^decay\s+(\d+)", tables):
        text = re.sub(rf"(?im)^decay\s+{pdg}\s.*\n", "", text)
    card.write_text(text + tables)


def shorten_hopeless_channels(sampler: Path) -> None:
    """Where a decay chain leaves no room for a further resonance, MadEvent tries two million points in vain."""
    check = "         if (kn .ge. max_events .and. non_zero .le. 5) then"
    call = "         call give_up_on_empty_resonance(kn, non_zero)\n"
    sampler.write_text(sampler.read_text().replace(check, call + check) + GIVE_UP)


def _surveyed_channels(process: Path, job: Job) -> list[Channel]:
    channels = []
    for subprocess in (process / "SubProcesses" / "subproc.mg").read_text().split():
        symmetries = process / "SubProcesses" / subprocess / "symfact.dat"
        if not symmetries.with_name("madevent").exists():
            raise job.failure(f"MadGraph did not compile {subprocess}")
        for name, factor in map(str.split, symmetries.read_text().splitlines()):
            folder = symmetries.with_name(f"G{name}")
            if int(factor) <= 0:
                continue
            try:
                if cross_section := float((folder / "results.dat").read_text().split()[0]):
                    log = (folder / "log.txt").read_text()
                    efficiency = max(float(re.findall(r"Fluctuation:.*?([\d.]+)%", log)[-1]), 0.05) / 100
                    planned = int(re.findall(r"about to integrate\s+\d+\s+\d+\s+(\d+)", log)[0])
                    place = str(folder.relative_to(process))
                    channels.append(
                        Channel(place, cross_section, efficiency, planned - SURVEY_ITERATIONS + 1)
                    )
            except (OSError, ValueError, IndexError) as error:
                raise job.failure(f"MadGraph left no result for channel {name} of {subprocess}") from error
    return channels


def _keep_for_generation(process: Path, channels: list[Channel], entry: Path) -> None:
    patterns = ["Cards/*_card.dat", "Cards/proc_card_mg5.dat", "lib/Pdfdata/*", "lib/PDFsets/**/*"]
    patterns += [f"SubProcesses/P*/{name}" for name in ("madevent", "*.dat", "*.mg")]
    for pattern in (*patterns, *(f"{channel.folder}/ftn26" for channel in channels)):
        for path in filter(Path.is_file, process.glob(pattern)):
            (copy := entry / "process" / path.relative_to(process)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)


def prepare_grid(request: GridRequest, workshop: Workshop) -> Grid:
    """From the cache where it is there."""
    key = request.key(workshop)

    def fill(entry: Path) -> None:
        with workshop.job("grids", key, f"Integrating '{request.process[0]}'") as job:
            card, process = write_process(request, job, workshop), job.folder / "process"
            _add_decay_tables(process / "Cards" / "param_card.dat", request.ufo.decay_tables)
            shorten_hopeless_channels(process / "Source" / "dsample.f")
            # One core: MadEvent's parallel build writes one archive from two make targets.
            (job.folder / "survey.txt").write_text(
                f"set run_mode 0\nset nb_core 1\n{request.survey_command}\n"
            )
            job.run([workshop.toolchain.python, "-O", "process/bin/madevent", "survey.txt"])
            if not (channels := _surveyed_channels(process, job)):
                raise UserError(
                    f"'{request.process[0]}' has a cross section of zero. Check its cuts and parameters."
                )
            _keep_for_generation(process, channels, entry)
            summary = {"channels": [asdict(channel) for channel in channels], "nhel": card["nhel"]}
            (entry / "grid.json").write_text(json.dumps(summary))

    entry = workshop.cache.build("grids", key, fill)
    summary = json.loads((entry / "grid.json").read_text())
    channels = tuple(Channel(**channel) for channel in summary["channels"])
    return Grid(entry / "process", channels, summary["nhel"], request.energy_gev, request.bias_power)
