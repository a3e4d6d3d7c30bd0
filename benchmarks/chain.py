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
from benchmarks.reweight import reweight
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
PEERS = {
    "chain-ttbb": "MadGraph, its reweight summed over helicity, and DelphesPythia8 with the CMS card",
    "chain-ttbb-helicity": "the same with reweight for one helicity",
}


def effective_events(weights: Floats) -> float:
    """As many equal weights would have the same relative error."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def effective_selected(events: Events, study: Run, by_weight: bool = True) -> float:
    """Copies that tagging by weight makes of an event count as one."""
    selection = study.study.selection
    events = with_effects(events, selection, study.study.seed) if by_weight else events
    selected = select(events, selection, study.folder).events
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


def _for_one_helicity(events: Events, process: StockProcess, lhe: Path) -> Events:
    """With the SM weights that ``reweight`` gives by default, which scatter more."""
    ids = read_events(lhe).ids[:SAMPLE_SIZE]
    found = reweight(process, excerpt(lhe, range(len(ids))), [dict.fromkeys(ALL_TEN, 0.0)], summed=False)
    order = np.argsort(ids)
    return events.scaled(
        found.result[order[np.searchsorted(ids[order], events.ids)], 0] / events.weights[:, 0]
    )


def _stock_rates(study: Run, reweight_rates: Sequence[float], scratch: Path) -> list[float]:
    """With ``reweight`` summed over helicity, and for one. The stock card's own b tags count."""
    lhe, generation_rate = generation(process := StockProcess.at(study, ALL_TEN), scratch)
    few, many = (_stock_detector(study, first_chunks(study)[0], lhe, count) for count in SIZES)
    detector_rate = marginal_rate((len(few.result), few.children_s), (len(many.result), many.children_s))
    return [
        chain_rate(
            {"generation": generation_rate, "reweight": rate, "detector": detector_rate},
            effective_selected(events, study, by_weight=False) / len(events),
        )
        for rate, events in zip(
            reweight_rates, (many.result, _for_one_helicity(many.result, process, lhe)), strict=True
        )
    ]


def chain_rate(rates: Mapping[str, float], kept: float) -> float:
    """From each stage's events per second, and the effective selected events per generated one."""
    print("stock:", *(f"{stage} {rate:.3g}/s," for stage, rate in rates.items()), f"{kept:.1%} effective")
    return kept / sum(1 / rate for rate in rates.values())


def run() -> list[Comparison]:
    """Also the rows of `weights`, whose peers are a stage of the stock chain."""
    weighting = weights.run()
    with open_ttbb() as study, tempfile.TemporaryDirectory() as scratch:
        peers = _stock_rates(study, [row.peer for row in weighting], Path(scratch))
        ours = our_rate(study, first_chunks(study), Path(scratch))
    chains = (
        Comparison(name, UNIT, ours, rate, peer)
        for (name, peer), rate in zip(PEERS.items(), peers, strict=True)
    )
    return [*weighting, *chains]
