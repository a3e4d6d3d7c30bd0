"""Chooses thresholds and bin edges for the tightest expected limit.

Thousands of candidates are compared, so a Gaussian stand-in for the scenario's likelihood ranks them, with its
counting, per-bin and simulation errors and its correlated nuisances. It never gives a result.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from lhcreach.methods.summing import per_bin
from lhcreach.records.arrays import Floats

CANDIDATES = 48
"""At least; and three for each bin."""
TAIL_RANKS = np.unique(np.geomspace(3, 3000, 24).astype(int))
CRITICAL = 3.84
MARGIN = 1.5
"""On a histogram bin's effective events, so that few starve on the events of the result and are merged whole."""
SKEW = 2 / 3
"""With this share of a signal in the variance, S^2 / variance follows the Poisson deviance of no excess."""
SWEEPS = 2


@dataclass(frozen=True)
class Goal:
    """What the tuning events say, as expected counts of the whole sample."""

    background: Floats
    """(events,)."""
    linear: Floats
    quadratic: Floats
    """Both (events, coefficients)."""
    shifts: Floats
    """(events, nuisances): the change of the background by one standard deviation of each."""
    uncorrelated: float
    simulation_share: Floats
    """(events,): the tuning events' share of their sample. The result's simulation variance is this much of theirs."""
    simulation_statistics: bool
    fewest_effective_events: float
    is_signal: bool = False
    """Whether the linear term is a search's signal, which is only tested with a positive strength."""
    limits: Floats | None = None
    """(coefficients,): about where the limits lie, and so how much signal the tested hypothesis holds."""

    @cached_property
    def columns(self) -> Floats:
        """(events, columns): all that is summed in a bin."""
        excess = np.zeros(len(self.background))
        if self.limits is not None:
            signals = self.quadratic * self.limits**2 + self.is_signal * self.linear * self.limits
            excess = signals.mean(axis=1)
        noise, tested_noise = self.simulation_share * np.square([self.background, self.background + excess])
        own = (self.background, noise, excess, tested_noise)
        return np.column_stack([*own, self.linear, self.quadratic, self.shifts])

    def near_limits(self, values: Floats) -> Self:
        """With the limits of a first, rough binning of the values."""
        edges, below = _candidates(values, self, 0)
        rough = below[_added(below, len(edges), self, 4)]
        limits = half_widths(np.diff(rough, axis=0)[None], self)[0]
        return replace(self, limits=np.where(limits < np.exp(30), limits, 0))


def half_widths(sums: Floats, goal: Goal) -> Floats:
    """(candidates, coefficients) from the columns' sums (candidates, bins, columns); inf with a starved bin."""
    count = goal.linear.shape[1]
    background, noise, excess, tested_noise = np.moveaxis(sums[..., :4], -1, 0)
    starved = (background <= 0) | (background**2 < goal.fewest_effective_events * noise)
    tested = background + SKEW * np.maximum(excess, 0)
    variance = tested + (goal.uncorrelated * tested) ** 2 + goal.simulation_statistics * tested_noise
    effects = sums[..., 4:] / np.sqrt(np.where(starved, np.inf, variance))[..., None]
    overlaps = effects.mT @ effects
    own, mixed, shifts = (
        overlaps[:, : 2 * count, : 2 * count],
        overlaps[:, 2 * count :, : 2 * count],
        overlaps[:, 2 * count :, 2 * count :],
    )
    own = own - mixed.mT @ np.linalg.solve(shifts + np.eye(shifts.shape[1]), mixed)
    return np.where(starved.any(axis=1)[:, None], np.inf, _crossings(own))


@njit(cache=True)  # type: ignore[untyped-decorator]
def _crossings(own: Floats) -> Floats:
    """The mean distance from zero at which c^2 (ll + 2 lq c + qq c^2) reaches the critical value.

    From the overlaps (candidates, terms, terms) of all linear and then all quadratic terms. It bisects log |c|.
    """
    count, steps = own.shape[1] // 2, np.exp(-80 / 2 ** np.arange(1, 25))
    widths = np.zeros((len(own), count))
    for row, n in np.ndindex(widths.shape):
        ll, lq, qq = own[row, n, n], own[row, n, count + n], own[row, count + n, count + n]
        for edge in (-np.exp(40), np.exp(40)):
            for step in steps:
                c = edge * step
                edge = c if c * c * (ll + c * (2 * lq + c * qq)) > CRITICAL else edge
            widths[row, n] += abs(edge) / 2 if qq else np.sqrt(CRITICAL / max(ll, np.exp(-80))) / 2
    return widths


def _costs(sums: Floats, goal: Goal) -> Floats:
    """(candidates,): the logarithm of the widths' geometric mean."""
    return np.asarray(np.log(half_widths(sums, goal)).mean(axis=1))


def _candidates(values: Floats, goal: Goal, bins: int) -> tuple[Floats, Floats]:
    """Edges that follow background and signal alike, and both tails, with the sums (edges + 2, columns) below each.

    The first row is for no events and the last for all.
    """
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    sizes = np.abs(np.column_stack([goal.background, goal.linear, goal.quadratic])[order])
    shares = np.divide(sizes, sizes.sum(axis=0), out=np.zeros_like(sizes), where=sizes > 0)
    mass = np.cumsum(
        shares[:, 0] + shares[:, 1:].sum(axis=1) / max(1, np.count_nonzero(shares[:, 1:].any(axis=0)))
    )
    marks = np.linspace(0, mass[-1] if len(mass) else 0, max(CANDIDATES, 3 * bins))[1:-1]
    ranked = values[order][goal.background[order] != 0]
    tails = TAIL_RANKS[len(ranked) / 10 > TAIL_RANKS]
    middle = values[order][np.searchsorted(mass, marks)] if len(mass) else mass
    edges = np.unique(np.r_[middle, ranked[tails], ranked[-tails]])
    cells = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return edges, np.cumsum(per_bin(goal.columns, cells + (cells >= 0), len(edges) + 2).T, axis=0)


def best_threshold(values: Floats, goal: Goal) -> float:
    """Minus infinity where no cut helps."""
    edges, below = _candidates(values, goal := goal.near_limits(values), 0)
    return float(np.r_[-np.inf, edges][np.argmin(_costs((below[-1] - below[:-1])[:, None], goal))])


def _best_of(chosen: list[int], offered: list[int], below: Floats, goal: Goal) -> list[int] | None:
    """The chosen rows of ``below`` with the best of those offered; None if each starves a bin."""
    if not offered:
        return None
    trials = np.sort([[*chosen, n] for n in offered], axis=1)
    costs = _costs(np.diff(below[trials], axis=1), goal)
    return None if np.isinf(costs.min()) else list(trials[costs.argmin()].tolist())


def _added(below: Floats, edges: int, goal: Goal, bins: int) -> list[int]:
    """Edges are added one at a time where each helps most, while no bin starves."""
    chosen = [0, edges + 1]
    while len(chosen) <= bins:
        if not (more := _best_of(chosen, [n for n in range(1, edges + 1) if n not in chosen], below, goal)):
            break
        chosen = more
    return chosen


def _signal_quantiles(values: Floats, signal: Floats, bins: int) -> Floats:
    """Equal shares of the signal, after a first bin with little of it that measures the background.

    A search's few background events would scatter tuned edges, and the folds would then add unlike bins.
    """
    known = ~np.isnan(values) & (signal > 0)
    shares = np.linspace(0, 1, bins)[:-1] + (np.arange(bins - 1) == 0) * 0.25 / bins
    edges = (
        np.quantile(values[known], shares, weights=signal[known], method="inverted_cdf")
        if known.any()
        else []
    )
    return np.append(-np.inf, edges)


def best_edges(values: Floats, goal: Goal, bins: int) -> Floats:
    """Lower edges from minus infinity. Once all are there, each moves to its best place between its neighbours."""
    if goal.is_signal:
        return _signal_quantiles(values, goal.linear[:, 0], bins)
    goal = goal.near_limits(values)
    goal = replace(goal, fewest_effective_events=MARGIN * goal.fewest_effective_events)
    edges, below = _candidates(values, goal, bins)
    chosen = _added(below, len(edges), goal, bins)
    for place in list(range(1, len(chosen) - 1)) * SWEEPS:
        others, between = (
            chosen[:place] + chosen[place + 1 :],
            range(chosen[place - 1] + 1, chosen[place + 1]),
        )
        chosen = _best_of(others, list(between), below, goal) or chosen
    return np.append(-np.inf, edges)[chosen[:-1]]
