"""Each bin's count as a polynomial, with the covariance of the bins: the input of a global fit."""

from typing import Any

import numpy as np

from lhcreach.records.arrays import Floats
from lhcreach.records.terms import CONSTANT, chooser, quadratic_terms
from lhcreach.records.yields import Channel, Process, Yields


def polynomials(yields: Yields) -> dict[str, Any]:
    """The bins of all channels in one list. Uncertainties are those at zero coefficients, to first order."""
    terms = quadratic_terms(yields.coefficients)
    channels = yields.channels
    counts = np.concatenate([_counts(channel, terms) for channel in channels], axis=1)
    parts = _covariances(yields, counts[0])
    observed = [channel.observed for channel in channels if channel.observed is not None]
    return {
        "format": 1,
        "luminosity_fb": yields.luminosity_fb,
        "coefficients": list(yields.coefficients),
        "bins": [{"channel": c.name, "bin": label} for c in channels for label in c.bins or range(_width(c))],
        "terms": dict(zip(terms, counts.tolist(), strict=True)),
        "observed": np.concatenate(observed).tolist() if len(observed) == len(channels) else None,
        "covariance": np.sum(list(parts.values()), axis=0).tolist(),
        "covariance_parts": {name: part.tolist() for name, part in parts.items()},
    }


def term_row(process: Process, term: str, counts: Floats) -> Floats:
    """One term of a process's nominal or varied counts, (bins,); zero if the process lacks it."""
    return np.asarray(chooser([term], process.terms)[0] @ counts)


def term_total(channel: Channel, term: str) -> Floats:
    """One term summed over the processes, (bins,)."""
    return np.asarray(np.sum([term_row(p, term, p.counts) for p in channel.processes], axis=0))


def term_variance(process: Process, term: str) -> Floats:
    """The simulation's variance of one term, (bins,)."""
    if process.simulation_covariance is None:
        return np.zeros(process.counts.shape[1])
    return term_row(process, term, np.einsum("btt->tb", process.simulation_covariance))


def _width(channel: Channel) -> int:
    return int(channel.processes[0].counts.shape[1])


def _counts(channel: Channel, terms: tuple[str, ...]) -> Floats:
    return np.array([term_total(channel, term) for term in terms])


def _covariances(yields: Yields, constant: Floats) -> dict[str, Floats]:
    size = len(constant)
    statistical, uncorrelated, simulation = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    shifts: dict[str, Floats] = {}
    span = slice(0, 0)
    for channel in yields.channels:
        span = slice(span.stop, span.stop + _width(channel))
        statistical[span, span] = (
            np.diag(constant[span]) if channel.covariance is None else channel.covariance
        )
        uncorrelated[span] = (channel.uncorrelated * constant[span]) ** 2
        for process in channel.processes:
            simulation[span] += channel.simulation_statistics * term_variance(process, CONSTANT)
            for name, shift in _shifts(process):
                shifts.setdefault(name, np.zeros(size))[span] += shift
    diagonal = {"uncorrelated": np.diag(uncorrelated), "simulation": np.diag(simulation)}
    return (
        {"statistical": statistical} | diagonal | {f"nuisance:{n}": np.outer(s, s) for n, s in shifts.items()}
    )


def _shifts(process: Process) -> list[tuple[str, Floats]]:
    """The slope of the constant term by each nuisance."""
    changes = [(name, np.log1p(size) * process.counts) for name, size in process.normalisations.items()]
    changes += [(name, (shape.up - shape.down) / 2) for name, shape in process.shapes.items()]
    return [(name, term_row(process, CONSTANT, change)) for name, change in changes]
