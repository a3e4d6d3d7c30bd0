"""Builders of yields for the tests."""

import numpy as np
import pytest

from lhcreach.records.terms import quadratic_terms
from lhcreach.records.yields import Channel, Process, Shape, Yields


def _simple(terms, *, normalisations=None, variances=None, signal_strength=None, **channel):
    names = dict.fromkeys(name for term in terms if term != "1" for name in term.split("*"))
    counts = np.array(list(terms.values()), float)
    covariance = None
    if variances is not None:
        diagonal = np.array([variances.get(term, 0 * counts[0]) for term in terms], float)
        covariance = diagonal.T[:, None] * np.eye(len(terms))
    process = Process("all", tuple(terms), counts, covariance, normalisations or {})
    channel |= {key: np.array(channel[key], float) for key in ("observed", "covariance") if key in channel}
    return Yields(tuple(names), (Channel("main", (process,), **channel),), signal_strength, luminosity_fb=100)


def _binned(names, weights, where, **channel):
    """Yields from event weights (events, terms) and each event's bin."""
    groups = [weights[where == index] for index in range(where.max() + 1)]
    counts = np.array([group.sum(axis=0) for group in groups]).T
    covariance = np.array([group.T @ group for group in groups])
    process = Process("all", quadratic_terms(names), counts, covariance)
    return Yields(tuple(names), (Channel("main", (process,), **channel),))


def _gram(coefficients, bins, *, seed=0, events=20_000, expected=2e4, shapes=3):
    """Like four-quark operators: each event's weight is a squared amplitude, and interference is small.

    The physics is the same for every seed, which only draws the events.
    """
    physics, random = np.random.default_rng(1), np.random.default_rng(seed)
    energy, angle = random.uniform(size=(2, events))
    features = np.stack([np.ones(events), 2 * angle - 1, np.cos(3 * energy), energy * angle], axis=1)
    mixing = 0.3 * physics.normal(size=(4, 6, coefficients))
    mixing[0] += physics.normal(size=(6, 1)) + 0.5 * physics.normal(size=(6, coefficients))
    amplitudes = np.zeros((events, 6, coefficients + 1))
    amplitudes[:, :, 1:] = np.einsum("ef,fhk->ehk", features, mixing)
    amplitudes[:, :, 1:] += 0.3 * random.normal(size=(events, 6, coefficients))
    amplitudes[:, :, 1:] *= 0.02 * np.exp(2.5 * energy)[:, None, None]
    amplitudes[:, 0, 1:] *= 0.2
    amplitudes[:, 0, 0] = 1
    gram = amplitudes.mT @ amplitudes
    first, second = np.triu_indices(coefficients + 1)
    weights = gram[:, first, second] * (2 - (first == second)) * np.exp(-4 * energy)[:, None]
    columns = round(bins**0.5) if bins > 12 else 1
    where = (energy * (bins // columns)).astype(int) * columns + (angle * columns).astype(int)
    names = [f"c{index}" for index in range(coefficients)]
    (process,) = _binned(names, weights * 4 * expected / events, where).channels[0].processes
    slopes = 0.05 * physics.normal(size=(shapes, 1, bins)) / max(1, shapes / 3) ** 0.5
    varied = {
        f"shape{index}": Shape(process.counts * (1 + slope), process.counts * (1 - 0.8 * slope))
        for index, slope in enumerate(slopes)
    }
    process = Process(
        "all", process.terms, process.counts, process.simulation_covariance, {"norm": 0.1}, varied
    )
    return Yields(tuple(names), (Channel("main", (process,), uncorrelated=0.05),))


@pytest.fixture(scope="session")
def simple():
    """One process in one channel, from {term: counts}."""
    return _simple


@pytest.fixture(scope="session")
def binned():
    return _binned


@pytest.fixture(scope="session")
def gram():
    return _gram
