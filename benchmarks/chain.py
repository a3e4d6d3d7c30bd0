"""From prepared grids to detector-level ttbb events with all weights, against the stock tools.

Samples differ in how evenly their weights fall, so the yield is counted in effective selected events.
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import weights
from benchmarks.cpu import Timed, marginal_rate, timed
from benchmarks.measure import Comparison
from benchmarks.stock import ALL_TEN, SAMPLE_SIZE, StockProcess, excerpt
from benchmarks.ttbb import first_chunks, open_ttbb, workshop_of
from lhcreach.analysis import select, with_effects
from lhcreach.cache import Cache
from lhcreach.events import read_events
from lhcreach.events.store import load_events
from lhcreach.events.table import Events, concatenate
from lhcreach.pipeline.run import Run
from lhcreach.records.arrays import Floats
from lhcreach.simulation.chunks import Chunk, simulate_chunk
from lhcreach.simulation.delphes_card import find_card
from lhcreach.simulation.shower import shower
from lhcreach.simulation.weights import with_polynomial_weights

SIZES = (10, SAMPLE_SIZE)
UNIT = "effective selected events/s"
PEER = "MadGraph, its reweight, and DelphesPythia8 with the CMS card"


def effective_events(weights: Floats) -> float:
    """As many equal weights would have the same relative error."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def effective_selected(events: Events, study: Run) -> float:
    """Copies that tagging by weight makes of an event count as one."""
    selection = study.study.selection
    selected = select(with_effects(events, selection, study.study.seed), selection, study.folder).events
    return effective_events(
        np.bincount(np.unique(selected.ids, return_inverse=True)[1], selected.weights[:, 0])
    )


def our_rate(study: Run, chunks: Sequence[Chunk], scratch: Path) -> float:
    """An empty cache, so that every chunk is simulated anew."""
    workshop = replace(workshop_of(study), cache=Cache(scratch))
    simulated = timed(lambda: [simulate_chunk(chunk, workshop) for chunk in chunks])
    events = concatenate([load_events(path) for path in simulated.result])
    print(f"lhcreach: {len(events) / simulated.total_s:.3g} generated events/s")
    return effective_selected(events, study) / simulated.total_s


def generation(process: StockProcess, scratch: Path) -> tuple[Path, float]:
    """The larger of two runs, and the events per second."""
    process.surveyed()
    few, many = (timed(lambda n=n: process.generate(n, scratch / f"{n}.lhe.gz")) for n in SIZES)
    sizes = ((len(read_events(each.result)), each.children_s) for each in (few, many))
    return many.result, marginal_rate(*sizes)


def _stock_detector(study: Run, chunk: Chunk, lhe: Path, count: int) -> Timed[Events]:
    """The file's first events, with their weights, through the whole CMS card."""
    assert chunk.showering is not None and chunk.weighting is not None
    workshop, events = workshop_of(study), read_events(lhe).take(slice(count))
    card = find_card("CMS", study.folder, workshop.toolchain.delphes_cards).read_text()
    showering = replace(chunk.showering, delphes_card=card + "\n")
    terms = with_polynomial_weights(events, chunk.weighting)
    reweighted = terms.scaled(events.weights[:, 0] / terms.weights_at(ALL_TEN))
    with workshop.job("stock-detector", str(count), "The stock detector simulation") as job:
        (first := job.folder / "first.lhe").write_bytes(excerpt(lhe, range(len(events))))
        return timed(lambda: shower(reweighted, first, showering, chunk.seed, job, workshop))


def _stock_rate(study: Run, reweight_rate: float, scratch: Path) -> float:
    lhe, generation_rate = generation(StockProcess.at(study, ALL_TEN), scratch)
    few, many = (_stock_detector(study, first_chunks(study)[0], lhe, count) for count in SIZES)
    detector_rate = marginal_rate((len(few.result), few.children_s), (len(many.result), many.children_s))
    rates = {"generation": generation_rate, "reweight": reweight_rate, "detector": detector_rate}
    return chain_rate(rates, effective_selected(many.result, study) / len(many.result))


def chain_rate(rates: Mapping[str, float], kept: float) -> float:
    """From each stage's events per second, and the effective selected events per generated one."""
    print("stock:", *(f"{stage} {rate:.3g}/s," for stage, rate in rates.items()), f"{kept:.1%} effective")
    return kept / sum(1 / rate for rate in rates.values())


def run() -> list[Comparison]:
    """Also the ``weights`` row, whose peer is a stage of the stock chain."""
    (weighting,) = weights.run()
    with open_ttbb() as study, tempfile.TemporaryDirectory() as scratch:
        peer = _stock_rate(study, weighting.peer, Path(scratch))
        ours = our_rate(study, first_chunks(study), Path(scratch))
    return [weighting, Comparison("chain-ttbb", UNIT, ours, peer, PEER)]
