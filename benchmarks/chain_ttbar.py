"""From prepared grids to particle-level ttbar events with all weights, against the stock tools."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.chain import UNIT, chain_rate, effective_selected, generation, our_rate
from benchmarks.cpu import Timed, marginal_rate, timed
from benchmarks.measure import Comparison
from benchmarks.reweight import basis_points, reweight
from benchmarks.stock import StockProcess, excerpt
from benchmarks.ttbb import first_chunks, workshop_of
from lhcreach.events import read_events
from lhcreach.events.table import Events
from lhcreach.pipeline.executor import InProcess
from lhcreach.pipeline.run import Run, open_run
from lhcreach.simulation.amplitudes.couplings import along, generic_point
from lhcreach.simulation.chunks import Chunk
from lhcreach.simulation.shower import shower

PEER = "MadGraph, its reweight, and Pythia writing HepMC"
PROCESS = "g g > t t~, t > b e+ ve, t~ > b~ d u~"
"""Gluons start most events, and the other decays cost the same. One subprocess is much quicker to set up."""
OUR_EVENTS, SHOWERED, REWEIGHTED = 4000, (10, 1000), (25, 125)
NEAR_ZERO = 1e-3


def _stock_process(study: Run) -> StockProcess:
    """Close to the SM, with no two coefficients equal and none zero, so that ``reweight`` keeps them all."""
    point = {name: NEAR_ZERO * size for name, size in generic_point(study.study.coefficients).items()}
    process = StockProcess.at(study, point)
    return replace(process, request=replace(process.request, process=(PROCESS,), bias_power=0.0))


def _reweight_rate(study: Run, process: StockProcess, lhe: Path) -> float:
    directions = study.study.coefficients
    names = {name for direction in directions.values() for name in direction}
    models = (
        along(process.request.ufo, directions, point).values() for point in basis_points(list(directions))
    )
    points = [{name: values[name] for name in sorted(names)} for values in models]
    runs = (reweight(process, excerpt(lhe, range(size)), points, summed=True) for size in REWEIGHTED)
    return marginal_rate(*((len(each.result), each.children_s) for each in runs))


def _stock_shower(study: Run, chunk: Chunk, lhe: Path, count: int) -> Timed[Events]:
    """With the study's Pythia settings. Making objects of the HepMC file is not counted."""
    assert chunk.showering is not None
    workshop, showering = workshop_of(study), replace(chunk.showering, keep_files=True)
    with workshop.job("stock-shower", str(count), "The stock shower") as job:
        (first := job.folder / "first.lhe").write_bytes(excerpt(lhe, range(count)))
        return timed(lambda: shower(read_events(first), first, showering, chunk.seed, job, workshop))


def _stock_rate(study: Run, scratch: Path) -> float:
    lhe, generation_rate = generation(process := _stock_process(study), scratch)
    _, few, many = (_stock_shower(study, first_chunks(study)[0], lhe, count) for count in (1, *SHOWERED))
    rates = {
        "generation": generation_rate,
        "reweight": _reweight_rate(study, process, lhe),
        "shower": marginal_rate((len(few.result), few.children_s), (len(many.result), many.children_s)),
    }
    return chain_rate(rates, effective_selected(many.result, study) / len(many.result))


def _our_chunks(study: Run, events: int) -> list[Chunk]:
    """One of each component, with its share of the events."""
    return [
        replace(chunk, source=replace(chunk.source, count=round(events * part.share)))
        for chunk, part in zip(first_chunks(study), study.plans[0].parts, strict=True)
    ]


def run() -> list[Comparison]:
    with open_run("ttbar", "quick", (), InProcess()) as study, tempfile.TemporaryDirectory() as scratch:
        peer = _stock_rate(study, Path(scratch))
        our_rate(study, _our_chunks(study, 100), Path(scratch))  # Compiles the program that runs Pythia.
        ours = our_rate(study, _our_chunks(study, OUR_EVENTS), Path(scratch))
    return [Comparison("chain-ttbar", UNIT, ours, peer, PEER)]
