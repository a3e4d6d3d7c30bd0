"""Draws one chunk of hard events from a prepared grid.

Each channel runs once on its fixed grid. Events are partly unweighted: one below the common weight is kept
with a probability in proportion, and one above keeps its own weight. Every sum stays unbiased, at a fraction
of the cost of equal weights.
"""

import gzip
import re
import shutil
from pathlib import Path

import numpy as np

from lhcreach.cache import digest
from lhcreach.records.arrays import Floats
from lhcreach.simulation.grid import BIAS_REFERENCE_GEV, Channel, Grid
from lhcreach.simulation.lhe_text import event_weight, lhe_file
from lhcreach.simulation.programs import Job, Workshop

POINTS_PER_EVENT = 12
FEWEST_POINTS = 150
FEWEST_EVENTS = 30
"""Per channel, whose events are scaled to its integral."""
LARGEST_SEED = 30081**2
PYTHIA_BEAMS = "2212 2212 {0:.6e} {0:.6e} 0 0 0 0"


def _run_channel(
    job: Job, channel: Channel, points: int, helicities: int, seed: int
) -> tuple[list[bytes], Floats]:
    """The channel's events, with weights that sum to this run's estimate of its cross section."""
    folder = job.folder / "process" / channel.folder
    mean_weight = channel.cross_section_pb / (channel.efficiency * points * channel.iterations)
    # MadEvent keeps a point with probability weight / (10 * twgt); twgt follows the grid in its file.
    twgt = mean_weight * min(POINTS_PER_EVENT, points / FEWEST_EVENTS) / 10
    grid, found = re.subn(r"(?m)^ *\S+ +-1\.0+ *$", f" {twgt:.8e} 1e-250", (folder / "ftn26").read_text())
    if found != 1:
        raise job.failure(f"the grid of {channel.folder} is not in the form that MadGraph 3.5 writes")
    (folder / "ftn25").write_text(grid)
    (folder / "randinit").write_text(f"r={seed}\n")
    job.run(["../madevent"], folder, f"{points} 1 1\n1e9\n-2\n1\n{helicities}\n{folder.name[1:]}\n")
    try:
        cross_section = float((folder / "results.dat").read_text().split()[0])
        text = (folder / "events.lhe").read_bytes() if cross_section else b""
    except (OSError, ValueError, IndexError) as error:
        raise job.failure(f"MadEvent wrote no events for {channel.folder}") from error
    if text.count(b"<event>") != text.count(b"</event>"):
        raise job.failure(f"MadEvent's events for {channel.folder} are cut short")
    events = re.findall(rb"(?s)<event>.*?</event>\n", text)
    weights = np.array([event_weight(event) for event in events])
    return events, weights * cross_section / np.abs(weights).sum() if events else weights


def _bias(event: bytes, power: float) -> float:
    """The factor that ``grid.BIAS`` put on the event's weight."""
    rows = (line.split() for line in event.splitlines())
    summed_pt = sum(
        np.hypot(float(row[6]), float(row[7])) for row in rows if len(row) == 13 and row[1] == b"1"
    )
    return float((1 + summed_pt / BIAS_REFERENCE_GEV) ** power)


def _header(grid: Grid) -> bytes:
    cards = {"MG5ProcCard": "proc_card_mg5.dat", "MGRunCard": "run_card.dat", "slha": "param_card.dat"}
    texts = {tag: (grid.folder / "Cards" / name).read_text() for tag, name in cards.items()}
    texts["MGRunCard"] = re.sub(r"\w+(\s*=\s*event_norm)", r"average\1", texts["MGRunCard"])
    blocks = "".join(f"<{tag}>\n{text.replace('<', '&lt;')}</{tag}>\n" for tag, text in texts.items())
    init = f"<init>\n{PYTHIA_BEAMS.format(grid.energy_gev / 2)} -4 1\n</init>\n"
    return f'<LesHouchesEvents version="3.0">\n<header>\n{blocks}</header>\n{init}'.encode()


def generate_chunk(grid: Grid, count: int, seed: int, workshop: Workshop) -> Path:
    """A gzipped LHE file of about ``count`` events, which alone estimates the whole cross section."""
    key = digest(grid.key, count, seed, POINTS_PER_EVENT)

    def fill(entry: Path) -> None:
        random, common = np.random.default_rng(seed), grid.cross_section_pb / count
        events: list[bytes] = []
        weights: list[float] = []
        with workshop.job("hard", key, "Generating events with MadGraph") as job:
            shutil.copytree(grid.folder, job.folder / "process")
            for channel in grid.channels:
                points = max(FEWEST_POINTS, round(POINTS_PER_EVENT * channel.cross_section_pb / common))
                found = _run_channel(
                    job, channel, points, grid.helicity_sampling, int(random.integers(1, LARGEST_SEED))
                )
                for event, weight in zip(*found, strict=True):
                    if abs(weight) > common * random.random():
                        events.append(event)
                        weights.append(np.sign(weight) * max(abs(weight), common))
            if not events:
                raise job.failure("MadEvent wrote no events")
        if grid.bias_power:
            weights = [
                weight / _bias(event, grid.bias_power) for event, weight in zip(events, weights, strict=True)
            ]
        order = random.permutation(len(events))
        text = lhe_file(_header(grid), [events[i] for i in order], [weights[i] for i in order])
        (entry / "events.lhe.gz").write_bytes(gzip.compress(text, compresslevel=3, mtime=0))

    return workshop.cache.build("hard", key, fill) / "events.lhe.gz"
