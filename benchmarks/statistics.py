"""CLs limits and toys against pyhf, on one model of 20 bins and 22 nuisances."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyhf
from pyhf.infer.intervals.upper_limits import toms748_scan

from benchmarks.measure import Comparison
from lhcreach.inference import search
from lhcreach.inference.searches import search_problem, upper_statistics
from lhcreach.inference.toys import draw
from lhcreach.records.yields import Channel, Process, Shape, Yields
from lhcreach.report.exports import pyhf_workspace

BINS = 20
OUR_TOYS, PEER_TOYS = 20_000, 30
PEER_BRACKET = (0.1, 3.0)
PEER = f"pyhf {pyhf.__version__}, numpy backend"
Result = TypeVar("Result")


def model() -> Yields:
    """A peak on a falling background, with a normalisation, a shape, and 5% in each bin."""
    x = np.linspace(0, 1, BINS)
    falling, peak = 400 * np.exp(-3 * x)[None], 15 * np.exp(-(((x - 0.6) / 0.15) ** 2))[None]
    tilt = Shape(falling * (1 + 0.1 * (x - 0.5)), falling * (1 - 0.08 * (x - 0.5)))
    background = Process("background", ("1",), falling, normalisations={"rate": 0.1}, shapes={"tilt": tilt})
    observed = np.random.default_rng(0).poisson(falling[0]).astype(float)
    channel = Channel(
        "mass", (Process("signal", ("mu",), peak), background), observed=observed, uncorrelated=0.05
    )
    return Yields(("mu",), (channel,), signal_strength="mu")


def run() -> list[Comparison]:
    """Both rows, in CPU time."""
    yields = model()
    workspace = pyhf.Workspace(pyhf_workspace(yields))
    pdf = workspace.model()
    data = workspace.data(pdf)
    return [_limit(yields, pdf, data), _toys(yields, pdf)]


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _limit(yields: Yields, pdf: pyhf.Model, data: list[float]) -> Comparison:
    """The observed and five expected limits. pyhf is given a bracket, since its own starts at a NaN."""
    repeats = 20
    results, ours = _timed(lambda: [search(yields) for _ in range(repeats)])
    (observed, band), peer = _timed(lambda: toms748_scan(data, pdf, *PEER_BRACKET))
    np.testing.assert_allclose(
        [results[0].observed_limit, *results[0].expected_band], [observed, *band], rtol=0.01
    )
    return Comparison("cls-limit", "limits/s", repeats / ours, 1 / peer, PEER)


def _toys(yields: Yields, pdf: pyhf.Model) -> Comparison:
    """Draw a toy at strength 1 and fit it twice for its test statistic.

    pyhf's ToyCalculator fails on numpy 2.4, so its side is the loop that the calculator runs.
    """
    problem = search_problem(yields)
    point = problem.padded(np.ones(1))
    settings = pdf.config.suggested_init(), pdf.config.suggested_bounds(), pdf.config.suggested_fixed()

    def peer_toys() -> list[float]:
        samples = pdf.make_pdf(np.array(settings[0])).sample((PEER_TOYS,))
        return [pyhf.infer.test_statistics.qmu_tilde(1.0, sample, pdf, *settings) for sample in samples]

    _, ours = _timed(lambda: upper_statistics(problem, draw(problem, point, OUR_TOYS, 0), point))
    _, peer = _timed(peer_toys)
    return Comparison("toys", "toys/s", OUR_TOYS / ours, PEER_TOYS / peer, PEER)
