"""From prepared grids to selected events of the vlq study's tt background, against the stock tools."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.chain import UNIT, chain_rate, generation, our_rate
from benchmarks.cpu import marginal_rate, timed
from benchmarks.measure import Comparison
from benchmarks.stock import StockProcess, excerpt
from benchmarks.ttbb import first_chunks, workshop_of
from lhcreach.events import read_events
from lhcreach.pipeline.executor import InProcess
from lhcreach.pipeline.run import Run, open_run
from lhcreach.simulation.delphes_card import find_card
from lhcreach.simulation.shower import shower

PEER = "MadGraph with a cut on the partons' mass, and DelphesPythia8 with the CMS card"
STOCK_CUT = {"dsqrt_shat": 1000.0}
"""The hardest plain cut that HT > 1 TeV allows."""
HADRONIC_W = "24:onMode = off\n24:onIfAny = 1 2 3 4 5\n"
SHOWERED = (10, 400)


def _stock_detector(study: Run, lhe: Path, count: int) -> tuple[int, float]:
    """The events that went in, and the seconds: with Pythia's defaults and the whole CMS card."""
    workshop, ours = workshop_of(study), study.plans[0].parts[0].showering
    assert ours is not None
    card = find_card("CMS", study.folder, workshop.toolchain.delphes_cards).read_text()
    showering = replace(ours, pythia_card=HADRONIC_W, delphes_card=card + "\n")
    with workshop.job("stock-detector", f"vlq-{count}", "The stock detector simulation") as job:
        (first := job.folder / "first.lhe").write_bytes(excerpt(lhe, range(count)))
        return count, timed(lambda: shower(read_events(first), first, showering, 1, job, workshop)).children_s


def _stock_rate(study: Run, scratch: Path) -> float:
    """Its events have equal weights, so the share selected is a ratio of cross sections, which ours measure best."""
    ours = study.plans[0].parts[0].grid
    assert ours is not None
    request = replace(ours, bias_power=0.0, settings={**ours.settings, **STOCK_CUT})
    lhe, generation_rate = generation(StockProcess(request, workshop_of(study)), scratch)
    detector_rate = marginal_rate(*(_stock_detector(study, lhe, count) for count in SHOWERED))
    selected_pb = study.select()[0].events.weights.sum() / float(study.plans[0].sample.k_factor)
    kept = selected_pb / read_events(lhe).weights.sum()
    return chain_rate({"generation": generation_rate, "detector": detector_rate}, kept)


def run() -> list[Comparison]:
    with open_run("vlq", "quick", (), InProcess()) as whole, tempfile.TemporaryDirectory() as scratch:
        study = replace(whole, plans=[plan for plan in whole.plans if plan.name == "tt"])
        peer = _stock_rate(study, Path(scratch))
        ours = our_rate(study, first_chunks(study), Path(scratch))
    return [Comparison("chain-vlq", UNIT, ours, peer, PEER)]
