"""``python -m benchmarks.profiling``: the time of a large profiled fit, which no peer can do."""

import time

import numpy as np

from lhcreach.inference import limits
from lhcreach.records.terms import quadratic_terms
from lhcreach.records.yields import Channel, Process, Shape, Yields

COEFFICIENTS, BINS, NUISANCES, EVENTS_PER_BIN = 13, 64, 70, 200


def model() -> Yields:
    """Squared amplitudes that scatter around a different mean in each bin."""
    random, names = np.random.default_rng(0), tuple(f"c{n}" for n in range(COEFFICIENTS))
    means = random.normal(0, 0.1, (BINS, 1, COEFFICIENTS))
    amplitudes = np.insert(random.normal(means, 0.1, (BINS, EVENTS_PER_BIN, COEFFICIENTS)), 0, 1, axis=2)
    first, second = np.triu_indices(COEFFICIENTS + 1)
    weights = amplitudes[..., first] * amplitudes[..., second] * np.where(first == second, 1, 2)
    counts, tilts = weights.sum(axis=1).T, random.normal(0, 0.01, (NUISANCES - 1, BINS))
    shapes = {f"shape {n}": Shape(counts * (1 + tilt), counts * (1 - tilt)) for n, tilt in enumerate(tilts)}
    process = Process(
        "all", quadratic_terms(names), counts, weights.swapaxes(1, 2) @ weights, {"rate": 0.1}, shapes
    )
    return Yields(names, (Channel("bins", (process,), uncorrelated=0.05),))


if __name__ == "__main__":
    yields, start = model(), time.process_time()
    found = limits(yields, kinds=["profiled"], orders=["quadratic"])
    bounded = sum(None not in (limit.intervals[0][0], limit.intervals[-1][1]) for limit in found)
    print(f"{bounded} of {COEFFICIENTS} bounded, with {BINS} bins and {NUISANCES} nuisances")
    print(f"{time.process_time() - start:.1f} s of CPU time")
