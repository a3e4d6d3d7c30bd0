"""Chooses thresholds and bin edges for the tightest expected limit.

Thousands of candidates are compared, so a Gaussian stand-in for the scenario's likelihood ranks them: counting,
per-bin, normalisation and simulation errors, without shapes. It never gives a result.
"""

from dataclasses import dataclass, replace

import numpy as np

from lhcreach.records.arrays import Floats

CANDIDATES = 48
CRITICAL = 3.84
MARGIN = 1.5
"""On a histogram bin's effective events, so that few starve on the events of the result and are merged whole."""


@dataclass(frozen=True)
class Goal:
    """What the tuning events say, as expected counts of the whole sample."""

    background: Floats
    """(events,)."""
    linear: Floats
    """(events, coefficients)."""
    quadratic: Floats
    """(events, coefficients)."""
    normalisation: float
    uncorrelated: float
    simulation_share: float
    """The tuning events' share of all events: the result's simulation variance is this much of theirs."""
    simulation_statistics: bool
    fewest_effective_events: float


def _widths(sums: Floats, goal: Goal) -> Floats:
    """The geometric mean of the intervals' widths for sums (candidates, bins, columns); inf for starved bins."""
    count = goal.linear.shape[1]
    background, noise = sums[..., 0], sums[..., 1] * goal.simulation_share
    starved = (background <= 0) | (background**2 < goal.fewest_effective_events * noise)
    variance = background + (goal.uncorrelated * background) ** 2 + goal.simulation_statistics * noise
    precision = np.divide(1, variance, out=np.zeros_like(variance), where=~starved)
    pull = goal.normalisation * background * precision

    def overlap(one: Floats, other: Floats) -> Floats:
        shared = np.einsum("nb,nbk->nk", pull, one) * np.einsum("nb,nbk->nk", pull, other)
        absorbed = shared / (1 + goal.normalisation * (pull * background).sum(axis=1, keepdims=True))
        return np.asarray(np.einsum("nb,nbk,nbk->nk", precision, one, other) - absorbed)

    linear, quadratic = sums[..., 2 : 2 + count], sums[..., 2 + count :]
    ll, lq, qq = overlap(linear, linear), overlap(linear, quadratic), overlap(quadratic, quadratic)
    low, high = np.full((2, *ll.shape), -40.0), np.full((2, *ll.shape), 40.0)
    for _ in range(30):
        size = np.exp(middle := (low + high) / 2) * np.array([-1, 1])[:, None, None]
        outside = size**2 * (ll + size * (2 * lq + size * qq)) > CRITICAL
        low, high = np.where(outside, low, middle), np.where(outside, middle, high)
    return np.where(starved.any(axis=1), np.inf, np.exp(np.log(np.exp(high).sum(axis=0)).mean(axis=1)))


def _candidates(values: Floats, goal: Goal) -> tuple[Floats, Floats]:
    """Edges that follow background and signal alike, and the sums (edges + 2, columns) below each.

    The first row is for no events and the last for all.
    """
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    columns = np.column_stack([goal.background, goal.background**2, goal.linear, goal.quadratic])[order]
    sizes = np.abs(np.delete(columns, 1, axis=1))
    shares = np.divide(sizes, sizes.sum(axis=0), out=np.zeros_like(sizes), where=sizes > 0)
    mass = np.cumsum(
        shares[:, 0] + shares[:, 1:].sum(axis=1) / max(1, np.count_nonzero(shares[:, 1:].any(axis=0)))
    )
    marks = np.r_[np.linspace(0, 1, CANDIDATES)[1:-1], 1 - np.geomspace(0.02, 0.001, 5)]
    edges = np.unique(values[order][np.searchsorted(mass, marks * mass[-1])]) if len(order) else np.zeros(0)
    running = np.vstack([np.zeros(columns.shape[1]), np.cumsum(columns, axis=0)])
    return edges, running[np.r_[0, np.searchsorted(values[order], edges), len(order)]]


def best_threshold(values: Floats, goal: Goal) -> float:
    """Minus infinity where no cut helps."""
    edges, below = _candidates(values, goal)
    return float(np.r_[-np.inf, edges][np.argmin(_widths((below[-1] - below[:-1])[:, None], goal))])


def best_edges(values: Floats, goal: Goal, bins: int) -> Floats:
    """Lower edges from minus infinity, added one at a time where each helps most, while no bin starves."""
    edges, below = _candidates(values, goal)
    goal = replace(goal, fewest_effective_events=MARGIN * goal.fewest_effective_events)
    chosen = [0, len(edges) + 1]
    while len(chosen) <= bins and (free := [n for n in range(1, len(edges) + 1) if n not in chosen]):
        trials = np.sort([[*chosen, n] for n in free], axis=1)
        widths = _widths(np.diff(below[trials], axis=1), goal)
        if np.isinf(widths.min()):
            break
        chosen = trials[widths.argmin()].tolist()
    return np.append(-np.inf, edges)[chosen[:-1]]
