"""All 66 weight terms of dileptonic ttbb events, against MadGraph's ``reweight`` on the same events."""

from collections.abc import Sequence

import awkward as ak
import numpy as np

from benchmarks.cpu import marginal_rate, timed
from benchmarks.measure import Comparison
from benchmarks.reweight import Point, basis_points, reweight
from benchmarks.stock import ALL_TEN, StockProcess, excerpt
from benchmarks.ttbb import first_chunks, open_ttbb
from lhcreach.events import read_events
from lhcreach.events.lhe import read_lhe
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ints
from lhcreach.simulation.chunks import Chunk
from lhcreach.simulation.weights import with_polynomial_weights

SIZES = (25, 225)
"""At each point, MadGraph tries every helicity on a subprocess's first 20 events. That cancels between these."""
GLUON = 21
PEERS = {
    "weights": "MadGraph reweight, summed over helicity",
    "weights-helicity": "MadGraph reweight, for one helicity",
}
TOLERANCE = 1e-5
"""MadGraph writes eight digits."""


def relative_weights(events: Events, points: Sequence[Point], origin: Point) -> Floats:
    """(events, points): the factor that takes each event from the origin to each point."""
    return np.column_stack([events.weights_at(point) / events.weights_at(origin) for point in points])


def _one_subprocess(events: Events) -> Ints:
    """The rows of g g > t t~ b b~ with two electrons. Gluons start 98% of the events, and muons cost the same."""
    is_gluons = ak.sum(events.objects.partons.pdg == GLUON, axis=1) == 2
    return np.flatnonzero(ak.to_numpy(is_gluons & (ak.num(events.objects.electrons) == 2)))


def run() -> list[Comparison]:
    with open_ttbb() as study:
        return _compared(StockProcess.at(study, ALL_TEN), first_chunks(study)[0])


def _compared(process: StockProcess, chunk: Chunk) -> list[Comparison]:
    assert chunk.weighting is not None
    weighting, events = chunk.weighting, read_events(lhe := process.cached_events())
    rows, points = _one_subprocess(events)[: SIZES[-1]], basis_points(weighting.target.coefficients)
    runs = [
        [reweight(process, excerpt(lhe, rows[:size]), points, summed) for size in SIZES]
        for summed in (True, False)
    ]
    repeated = events.take(np.resize(rows, chunk.source.count))
    ours = timed(lambda: with_polynomial_weights(repeated, weighting))
    expected = runs[0][-1].result / read_lhe(lhe).nominal[rows, None]
    found = relative_weights(ours.result, points, ALL_TEN)[: len(rows)]
    np.testing.assert_allclose(found, expected, rtol=TOLERANCE, equal_nan=False)
    print(f"{expected.size} weights agree with MadGraph's to {np.abs(found / expected - 1).max():.1g}")
    rates = (marginal_rate(*((len(each.result), each.children_s) for each in pair)) for pair in runs)
    return [
        Comparison(name, "events/s", len(repeated) / ours.total_s, rate, peer)
        for (name, peer), rate in zip(PEERS.items(), rates, strict=True)
    ]
