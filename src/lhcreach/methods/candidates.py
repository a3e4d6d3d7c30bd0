"""The published distributions, and single bins of them, among which a coefficient chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lhcreach.config.published import Distribution, Published
from lhcreach.config.statistics import Scenario
from lhcreach.learning.folds import FOLDS
from lhcreach.methods.binning import Binning, Variable
from lhcreach.methods.tables import FB_PER_PB, Table
from lhcreach.records.arrays import Floats


@dataclass(frozen=True)
class Candidate:
    name: str
    binning: Binning
    normalised: bool = False
    systematics: Floats | None = None
    """In a chi-square: each independent source's relative shift of the cells, (sources, cells)."""


def sm_cross_sections(binning: Binning, tables: Sequence[Table]) -> Floats:
    """(bins,) in pb."""
    sums = [np.bincount(binning.bins(t.events) + 1, t.events.weights[:, 0], binning.size + 1) for t in tables]
    return np.asarray(np.sum(sums, axis=0)[1:])


def _binning(axes: Sequence[tuple[str, Sequence[float]]]) -> Binning:
    variables = (Variable(on, np.tile(edges[:-1], (FOLDS, 1)), edges[-1]) for on, edges in axes)
    return Binning(histograms=tuple(variables))


def systematic_shifts(total: Floats, counts: Floats, normalised: bool) -> Floats:
    """(sources, cells): what is left of a relative covariance without the counting error of ``counts``.

    At least half of the variance stays in every direction. One that lost it all would be free of systematics.
    """
    root = np.sqrt(np.maximum(counts, 1))
    keep_sum = np.eye(len(root)) - normalised * np.outer(root, root) / (root @ root)
    ratios, directions = np.linalg.eigh(keep_sum @ (total * np.outer(root, root)) @ keep_sum)
    kept = ratios > 1e-9 * ratios.max()
    return np.asarray(
        (directions[:, kept] * np.sqrt(np.maximum(ratios - 1, ratios / 2)[kept])).T[::-1] / root
    )


def _axes(distribution: Distribution) -> list[tuple[str, Sequence[float]]]:
    assert distribution.bins is not None
    outer = [(distribution.ranges.on, distribution.ranges.edges)] if distribution.ranges else []
    return [*outer, (distribution.on, distribution.bins.edges)]


def _with_errors(
    name: str, entry: Distribution, tables: Sequence[Table], per_pb: float
) -> Iterator[Candidate]:
    assert entry.bins is not None
    whole, errors = _binning(axes := _axes(entry)), np.array(entry.bins.relative_errors)
    counts = per_pb * sm_cross_sections(whole, tables)
    if entry.bins.correlation:
        total = np.array(entry.bins.correlation) * np.outer(errors, errors)
        yield Candidate(name, whole, entry.normalised, systematic_shifts(total, counts, entry.normalised))
        return
    for cell, place in enumerate(np.ndindex(whole.shape[1:])):
        single = _binning([(on, edges[n : n + 2]) for (on, edges), n in zip(axes, place, strict=True)])
        shifts = systematic_shifts(errors[[cell], None] ** 2, counts[[cell]], normalised=False)
        yield Candidate(f"{name}, bin {cell + 1}", single, systematics=shifts)


def candidates(published: Published, scenario: Scenario, tables: Sequence[Table]) -> list[Candidate]:
    """A chi-square takes the measurement's errors. A Poisson likelihood takes its bins alone, as counts."""
    found: list[Candidate] = []
    for name, entry in published.distributions.items():
        if scenario.likelihood == "chi-square":
            found += _with_errors(name, entry, tables, published.luminosity_fb * FB_PER_PB)
        else:
            found.append(Candidate(name, _binning(_axes(entry))))
    return [candidate for candidate in found if candidate.binning.size <= scenario.most_bins]
