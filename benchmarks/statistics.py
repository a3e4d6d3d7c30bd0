"""CLs limits and toys against pyhf, on a model with two nuisances more than bins."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyhf

from benchmarks.measure import Comparison
from benchmarks.peers.pyhf_limits import upper_limits
from lhcreach.inference import search
from lhcreach.inference.searches import search_problem, upper_statistics
from lhcreach.inference.toys import draw
from lhcreach.records.yields import Channel, Process, Shape, Yields
from lhcreach.report.exports import pyhf_workspace

BINS, FEW_BINS = 20, 4
OUR_TOYS, PEER_TOYS = 20_000, 30
PEER = f"pyhf {pyhf.__version__}, numpy backend"
Result = TypeVar("Result")


def model(bins: int) -> Yields:
    """A peak on a falling background, with a normalisation, a shape, and 5% in each bin."""
    x = np.linspace(0, 1, bins)
    falling = 400 * np.exp(-3 * x)[None]
    peak = 15 * np.sqrt(BINS / bins) * np.exp(-(((x - 0.6) / 0.15) ** 2))[None]
    tilt = Shape(falling * (1 + 0.1 * (x - 0.5)), falling * (1 - 0.08 * (x - 0.5)))
    background = Process("background", ("1",), falling, normalisations={"rate": 0.1}, shapes={"tilt": tilt})
    observed = np.random.default_rng(0).poisson(falling[0]).astype(float)
    channel = Channel(
        "mass", (Process("signal", ("mu",), peak), background), observed=observed, uncorrelated=0.05
    )
    return Yields(("mu",), (channel,), signal_strength="mu")


def run() -> list[Comparison]:
    """In CPU time."""
    return [_limit("cls-limit", model(BINS)), _limit("cls-limit-small", model(FEW_BINS)), _toys(model(BINS))]


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _limit(name: str, yields: Yields) -> Comparison:
    """The observed and five expected limits."""
    repeats, workspace = 20, pyhf.Workspace(pyhf_workspace(yields))
    results, ours = _timed(lambda: [search(yields) for _ in range(repeats)])
    expected, peer = _timed(lambda: upper_limits(workspace))
    np.testing.assert_allclose([results[0].observed_limit, *results[0].expected_band], expected, rtol=0.01)
    return Comparison(name, "limits/s", repeats / ours, 1 / peer, PEER)


def _toys(yields: Yields) -> Comparison:
    """Draw a toy at strength 1 and fit it twice for its test statistic.

    pyhf's ToyCalculator fails on numpy 2.4, so its side is the loop that the calculator runs.
    """
    problem, pdf = search_problem(yields), pyhf.Workspace(pyhf_workspace(yields)).model()
    point = problem.padded(np.ones(1))
    settings = pdf.config.suggested_init(), pdf.config.suggested_bounds(), pdf.config.suggested_fixed()

    def peer_toys() -> list[float]:
        samples = pdf.make_pdf(np.array(settings[0])).sample((PEER_TOYS,))
        return [pyhf.infer.test_statistics.qmu_tilde(1.0, sample, pdf, *settings) for sample in samples]

    _, ours = _timed(lambda: upper_statistics(problem, draw(problem, point, OUR_TOYS, 0), point))
    _, peer = _timed(peer_toys)
    return Comparison("toys", "toys/s", OUR_TOYS / ours, PEER_TOYS / peer, PEER)
