"""Chooses the published distribution, and the threshold before it, on which a coefficient shows most.

They are ranked by the chi-square at the coefficient's value 1, less what the simulation's noise adds to it.
Thresholds are cross-fitted. A distribution must be the same in all folds, so it is chosen on held-out events.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.statistics import Scenario
from lhcreach.config.study import Study
from lhcreach.errors import UserError
from lhcreach.events.table import Events
from lhcreach.learning.folds import FOLDS, result_fold
from lhcreach.methods.binning import Variable, is_held_out
from lhcreach.methods.candidates import Candidate
from lhcreach.methods.summing import total_normalisation
from lhcreach.methods.tables import FB_PER_PB, Table
from lhcreach.records.arrays import Floats, Ints
from lhcreach.records.terms import CONSTANT, chooser

KEPT_SHARES = np.geomspace(0.8, 0.003, 15)
"""Of the SM, above each threshold that is tried."""
HELD_OUT = 0.2
"""The share of the events that choose among several distributions, and give no result."""
CAUTION = 2.0
"""The Monte Carlo errors by which each chi-square is lowered, so that the best of many is not the noisiest."""
UNKNOWN = 1e3
"""The relative variance of a starved cell, and of a normalised distribution's sum."""


def thresholds_keeping(shares: Floats, values: Floats, weights: Floats) -> Floats:
    """Above each lies one of the shares of the weight."""
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros(0)
    return np.quantile(values[known], 1 - shares, weights=np.abs(weights[known]), method="inverted_cdf")


@dataclass(frozen=True)
class _Tuning:
    """Each sample's events with two terms, in expected counts: the SM, and the deviation from it."""

    samples: Sequence[Events]
    cut: str | None
    thresholds: Floats

    def held_out(self) -> Self:
        return replace(self, samples=[e.take(is_held_out(e.ids, HELD_OUT)) for e in self.samples])

    def groups(self) -> Ints:
        """(events,): the fold, and within it the highest threshold that the event passes; -1 for none."""
        folds = np.concatenate([result_fold(events.ids) for events in self.samples])
        if self.cut is None:
            return folds
        values = np.concatenate([evaluate(self.cut, events) for events in self.samples])
        passed = (values[:, None] >= self.thresholds).sum(axis=1)
        return np.where(passed > 0, folds * len(self.thresholds) + passed - 1, -1)

    def sums(self, candidate: Candidate, groups: Ints) -> Floats:
        """(5, folds, thresholds, cells): of the SM's weight w, the deviation s, then of w w, w s and s s."""
        cells = np.concatenate([candidate.binning.bins(events) for events in self.samples])
        w, s = np.vstack([events.weights for events in self.samples]).T
        shape = (FOLDS, len(self.thresholds), candidate.binning.size)
        index = np.where((cells >= 0) & (groups >= 0), 1 + groups * shape[2] + cells, 0)
        sums = [np.bincount(index, row, 1 + np.prod(shape))[1:] for row in (w, s, w * w, w * s, s * s)]
        return np.asarray(np.reshape(sums, (5, *shape))[:, :, ::-1].cumsum(axis=2)[:, :, ::-1])


@dataclass(frozen=True)
class _Ranking:
    scenario: Scenario
    normalisation: float
    """The relative uncertainty that all cells share."""

    def _covariance(self, candidate: Candidate) -> Floats:
        """Relative, without the statistical errors."""
        if candidate.systematics is not None:
            return np.asarray(
                candidate.systematics.T @ candidate.systematics + UNKNOWN * candidate.normalised
            )
        return np.asarray(
            self.normalisation**2 + self.scenario.uncorrelated**2 * np.eye(candidate.binning.size)
        )

    def chi_square(self, candidate: Candidate, sums: Floats, share: float) -> Floats:
        """For sums (5, ..., cells) over a share of the events; minus infinity where every cell is starved."""
        count, deviation, ww, ws, ss = sums
        alive = (count > 0) & (count**2 >= self.scenario.fewest_effective_events * ww)
        inverse = np.divide(1, count, out=np.zeros_like(count), where=alive)
        shift = deviation * inverse
        noise = np.maximum(ss - 2 * shift * ws + shift**2 * ww, 0) * inverse**2
        variance = share * (inverse + self.scenario.simulation_statistics * ww * inverse**2)
        diagonal = np.where(alive, variance, UNKNOWN)[..., None] * np.eye(count.shape[-1])
        precision = np.linalg.inv(self._covariance(candidate) + diagonal)
        pull, noisy = np.einsum("...ij,...j->...i", precision, shift), precision * noise[..., None, :]
        found = (shift * pull).sum(axis=-1) - np.einsum("...ii->...", noisy)
        scatter = 4 * (pull**2 * noise).sum(axis=-1) + 2 * np.einsum("...ij,...ji->...", noisy, noisy)
        return np.where(alive.any(axis=-1), found - CAUTION * np.sqrt(scatter), -np.inf)


def _tuning(
    cut: tuple[str, float | None] | None, coefficient: str, study: Study, tables: Sequence[Table]
) -> _Tuning:
    terms = (CONSTANT, coefficient, f"{coefficient}*{coefficient}")
    mixing = study.luminosity_fb[0] * FB_PER_PB * np.array([[1, 0, 0], [0, 1, study.order == "quadratic"]])
    samples = [
        replace(e, terms=terms[:2], weights=e.weights @ (mixing @ chooser(terms, e.terms)).T, variations={})
        for e in (table.events for table in tables)
    ]
    if cut is None:
        return _Tuning(samples, None, np.array([-np.inf]))
    if cut[1] is not None:
        return _Tuning(samples, cut[0], np.array([cut[1]]))
    values = np.concatenate([evaluate(cut[0], events) for events in samples])
    tried = thresholds_keeping(KEPT_SHARES, values, np.concatenate([e.weights[:, 0] for e in samples]))
    return _Tuning(samples, cut[0], np.unique(np.r_[-np.inf, tried]))


def _chosen(offered: Sequence[Candidate], tuning: _Tuning, ranking: _Ranking) -> Candidate:
    if len(offered) == 1:
        return offered[0]
    groups = (few := tuning.held_out()).groups()
    best = max(offered, key=lambda c: ranking.chi_square(c, few.sums(c, groups).sum(axis=1), HELD_OUT).max())
    return replace(best, binning=replace(best.binning, held_out=HELD_OUT))


def most_sensitive(
    offered: Sequence[Candidate],
    cut: tuple[str, float | None] | None,
    coefficient: str,
    study: Study,
    scenario: Scenario,
    tables: Sequence[Table],
) -> Candidate:
    """``cut`` is an expression with its threshold. Without one, each fold's is tuned on the other folds."""
    if not offered:
        raise UserError(f"Every distribution has more than {scenario.most_bins} bins. Raise 'most_bins'.")
    tuning = _tuning(cut, coefficient, study, tables)
    ranking = _Ranking(scenario, total_normalisation(tables, scenario))
    best = _chosen(offered, tuning, ranking)
    if tuning.cut is None:
        return best
    sums = tuning.sums(replace(best, binning=replace(best.binning, held_out=0.0)), tuning.groups())
    found = ranking.chi_square(best, sums.sum(axis=1, keepdims=True) - sums, 1 - 1 / FOLDS)
    threshold = Variable(tuning.cut, tuning.thresholds[found.argmax(axis=1), None])
    return replace(best, binning=replace(best.binning, cut=threshold))
