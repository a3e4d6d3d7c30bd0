"""MadGraph's own ``reweight``, at as many points as a quadratic polynomial has terms."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.cpu import Timed, timed
from benchmarks.stock import EVENTS, RUN, StockProcess
from lhcreach.events.lhe import read_lhe
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import factors, quadratic_terms
from lhcreach.simulation.programs import Job

Point = Mapping[str, float]
STEP = 5.0
COMPILED = "reweighting"
# In the events' own order MadGraph needs one call, where it would average over the pairings of equal b quarks.
OPTIONS = ("change keep_ordering True", f"change rwgt_dir {COMPILED}")


def basis_points(coefficients: Sequence[str]) -> list[Point]:
    """One point for each term; the weights there determine all terms."""
    return [
        {name: STEP * factors(term).count(name) for name in coefficients}
        for term in quadratic_terms(coefficients)
    ]


def _card(process: StockProcess, points: Sequence[Point], summed: bool) -> str:
    lines = [f"change helicity {not summed}", *OPTIONS]
    for number, point in enumerate(points):
        lines.append(f"launch --rwgt_name=point{number}")
        for name, value in point.items():
            lines.append(f"set {' '.join(process.request.ufo.require(name).address)} {value}")
    return "\n".join((*lines, ""))


def _reweight(
    process: StockProcess, job: Job, lhe: bytes, points: Sequence[Point], summed: bool
) -> Timed[Floats]:
    (job.folder / EVENTS).parent.mkdir(exist_ok=True)
    # The banner names the model by its path in the survey's scratch folder.
    (job.folder / EVENTS).write_bytes(re.sub(rb"(import model )\S*/", rb"\1./", lhe))
    (job.folder / "process" / "Cards" / "reweight_card.dat").write_text(_card(process, points, summed))
    spent = timed(lambda: process.madevent(job, f"reweight {RUN} -from_cards"))
    found = read_lhe(next((job.folder / EVENTS).parent.glob(f"{EVENTS.name}*"))).further
    if len(found) != len(points):
        raise job.failure(f"MadGraph wrote {len(found)} of {len(points)} weights")
    weights = np.column_stack([found[f"point{number}"] for number in range(len(points))])
    return Timed(weights, spent.own_s, spent.children_s)


def reweight(process: StockProcess, lhe: bytes, points: Sequence[Point], summed: bool) -> Timed[Floats]:
    """The weights (events, points) of an LHE text: ``summed`` over helicity, or for each event's own.

    The compiled matrix element is cached.
    """

    def compile_into(entry: Path) -> None:
        with process.job("stock-reweight", "Compiling MadGraph's reweight") as job:
            _reweight(process, job, lhe, points[:1], summed)
            shutil.copytree(job.folder / COMPILED, entry, symlinks=True, dirs_exist_ok=True)

    compiled = process.workshop.cache.build("stock-reweight", process.key, compile_into)
    with process.job("stock-reweight", "MadGraph's reweight") as job:
        shutil.copytree(compiled, job.folder / COMPILED, symlinks=True)
        return _reweight(process, job, lhe, points, summed)
