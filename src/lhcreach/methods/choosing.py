"""Chooses the published distribution, and the threshold before it, on which a coefficient shows most.

They are ranked by the chi-square at the coefficient's value 1, less what the simulation's noise adds to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.statistics import Scenario
from lhcreach.config.study import Study
from lhcreach.errors import UserError
from lhcreach.learning.folds import FOLDS, result_fold
from lhcreach.methods.binning import Variable
from lhcreach.methods.candidates import Candidate
from lhcreach.methods.summing import normalisation_of
from lhcreach.methods.tables import FB_PER_PB, Table, term_weights
from lhcreach.records.arrays import Floats, Ints
from lhcreach.records.terms import CONSTANT

KEPT_SHARES = np.geomspace(0.8, 0.003, 15)
"""Of the SM, above each threshold that is tried."""
CAUTION = 2.0
"""The Monte Carlo errors by which each chi-square is lowered, so that the best of many is not the luckiest."""
UNKNOWN = 1e3
"""The relative variance of a starved cell, and of a normalised distribution's sum."""


def thresholds_keeping(shares: Floats, values: Floats, weights: Floats) -> Floats:
    """Above each lies one of the shares of the weight."""
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros(0)
    return np.quantile(values[known], 1 - shares, weights=np.abs(weights[known]), method="inverted_cdf")


@dataclass(frozen=True)
class _Ranking:
    scenario: Scenario
    tables: Sequence[Table]
    products: Floats
    """(5, events) in expected counts: the SM's weight w, the deviation s, then w w, w s and s s."""
    groups: Ints
    """(events,): the fold, and within it the highest threshold that the event passes; -1 for none."""
    thresholds: int

    def _sums(self, candidate: Candidate) -> Floats:
        """(5, folds, thresholds, cells): from the other folds' events, scaled up to all."""
        cells = np.concatenate([candidate.binning.bins(table.events) for table in self.tables])
        shape, inside = (FOLDS, self.thresholds, candidate.binning.size), (cells >= 0) & (self.groups >= 0)
        index = np.where(inside, 1 + self.groups * shape[2] + cells, 0)
        sums = np.reshape(
            [np.bincount(index, row, 1 + np.prod(shape))[1:] for row in self.products], (5, *shape)
        )
        above = sums[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
        return np.asarray((above.sum(axis=1, keepdims=True) - above) * FOLDS / (FOLDS - 1))

    def _covariance(self, candidate: Candidate) -> Floats:
        """Relative, without the statistical errors."""
        if candidate.systematics is not None:
            return np.asarray(
                candidate.systematics.T @ candidate.systematics + UNKNOWN * candidate.normalised
            )
        totals = np.array([table.events.weights[:, 0].sum() for table in self.tables])
        sizes = [normalisation_of(table, self.scenario) for table in self.tables]
        shared = np.linalg.norm(totals * sizes) / (abs(totals.sum()) or 1)
        return np.asarray(shared**2 + self.scenario.uncorrelated**2 * np.eye(candidate.binning.size))

    def chi_square(self, candidate: Candidate) -> Floats:
        """(folds, thresholds); minus infinity where every cell is starved."""
        count, deviation, ww, ws, ss = self._sums(candidate)
        alive = (count > 0) & (count**2 >= self.scenario.fewest_effective_events * ww)
        inverse = np.divide(1, count, out=np.zeros_like(count), where=alive)
        shift = deviation * inverse
        noise = np.maximum(ss - 2 * shift * ws + shift**2 * ww, 0) * inverse**2
        variance = np.where(alive, inverse + self.scenario.simulation_statistics * ww * inverse**2, UNKNOWN)
        precision = np.linalg.inv(self._covariance(candidate) + variance[..., None] * np.eye(count.shape[-1]))
        pull, noisy = np.einsum("ftij,ftj->fti", precision, shift), precision * noise[..., None, :]
        found = (shift * pull).sum(axis=-1) - np.einsum("ftii->ft", noisy)
        scatter = 4 * (pull**2 * noise).sum(axis=-1) + 2 * np.einsum("ftij,ftji->ft", noisy, noisy)
        return np.where(alive.any(axis=-1), found - CAUTION * np.sqrt(scatter), -np.inf)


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
    terms = (CONSTANT, coefficient, f"{coefficient}*{coefficient}")
    sm, linear, square = np.vstack([term_weights(table.events, terms) for table in tables]).T
    w, s = study.luminosity_fb[0] * FB_PER_PB * np.array([sm, linear + square * (study.order == "quadratic")])
    values, thresholds = np.zeros(len(w)), np.array([-np.inf])
    if cut:
        values = np.concatenate([evaluate(cut[0], table.events) for table in tables])
        tried = np.r_[-np.inf, thresholds_keeping(KEPT_SHARES, values, w)] if cut[1] is None else [cut[1]]
        thresholds = np.unique(tried)
    passed = (values[:, None] >= thresholds).sum(axis=1)
    folds = np.concatenate([result_fold(table.events.ids) for table in tables])
    groups = np.where(passed > 0, folds * len(thresholds) + passed - 1, -1)
    ranking = _Ranking(scenario, tables, np.array([w, s, w * w, w * s, s * s]), groups, len(thresholds))
    found = np.array([ranking.chi_square(candidate) for candidate in offered])
    best = int(found.max(axis=2).sum(axis=1).argmax())
    threshold = cut and Variable(cut[0], thresholds[found[best].argmax(axis=1), None])
    return replace(offered[best], binning=replace(offered[best].binning, cut=threshold))
