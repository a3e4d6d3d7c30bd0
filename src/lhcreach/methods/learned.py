"""The bins of a `learned` method, from its network's scores."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from lhcreach.config.learned import AT_POINT, ratio_label
from lhcreach.learning.folds import FOLDS
from lhcreach.methods.binning import Binning, Cells, Variable, aligned
from lhcreach.methods.cells import matched, partition
from lhcreach.methods.tuner import Tuner, tuned
from lhcreach.methods.tuning import Goal
from lhcreach.records.arrays import Floats, Mask


def _ratio_names(network: str, coefficient: str, tuner: Tuner) -> list[str]:
    terms = [coefficient, f"{coefficient}*{coefficient}"][: 1 + (tuner.study.order == "quadratic")]
    return [f"{network}_{ratio_label(term)}" for term in terms]


def _goal(tuner: Tuner, rows: Mask, ratios: Floats) -> Goal:
    """Linear weights are noisy, and edges would follow their noise, so the learnt ratio stands in for them."""
    goal = tuner.goal(rows)
    return replace(goal, linear=goal.background[:, None] * ratios[:, :1])


def _powers(tuner: Tuner, goal: Goal, ratios: Floats) -> Floats:
    """c and c^2 near the weaker limit, where interference and square cancel. They weigh the ratios (events, 2)."""
    limit = 1.0
    side = -1 if tuner.total_interference > 0 and ratios.shape[1] > 1 else 1
    for values in (ratios[:, -1], None):
        values = ratios @ (side * limit) ** np.arange(1, ratios.shape[1] + 1) if values is None else values
        found = goal.near_limits(values).limits
        limit = float(found[0]) if found is not None and found[0] else limit
    return np.asarray((side * limit) ** np.arange(1, ratios.shape[1] + 1))


def _mixings(network: str, tuner: Tuner) -> tuple[list[str], list[tuple[Floats, Floats, Goal]]]:
    """One coefficient's scores, and for each fold their values (events, scores), their factors and the goal."""
    names = _ratio_names(network, tuner.targets[0], tuner)
    ratios, found = np.column_stack([tuner.values(name) for name in names]), []
    for rows in tuner.folds == np.arange(FOLDS)[:, None]:
        goal = _goal(tuner, rows, ratios[rows])
        found.append((ratios[rows], _powers(tuner, goal, ratios[rows]), goal))
    return names, found


def _optimal_observable(network: str, tuner: Tuner, bins: int | None) -> Variable:
    """The predicted relative change of the density at the limit."""
    names, folds = _mixings(network, tuner)
    edges = aligned([tuned(ratios @ factors, goal, bins) for ratios, factors, goal in folds])
    mixing = dict(zip(names, np.transpose([factors for _, factors, _ in folds]), strict=True))
    return Variable(f"effect of {tuner.targets[0]}", edges, mixing=mixing)


def _joint_cells(network: str, tuner: Tuner) -> Cells:
    """An event counts by its expected number, or as one where the simulation's statistics limit the result."""
    names, mixings = zip(
        *(_mixings(network, replace(tuner, targets=(name,))) for name in tuner.targets), strict=True
    )
    partitions = []
    for fold in zip(*mixings, strict=True):
        scores, factors, goals = zip(*fold, strict=True)
        counts = np.abs(goals[0].background) / FOLDS
        weights = counts / (1 + tuner.scenario.simulation_statistics * counts)
        cells = min(
            tuner.scenario.most_joint_bins,
            len(tuner.folds) // int(4 * goals[0].fewest_effective_events + 1) + 1,
        )
        is_linear = tuner.study.order == "linear"
        partitions.append(partition(np.hstack(scores), block_diag(*factors).T, weights, cells, is_linear))
    return Cells(tuple(name for group in names for name in group), matched(partitions))


def learned_binning(network: str, tuner: Tuner) -> Binning:
    """Several targets get joint bins."""
    if len(tuner.targets) > 1:
        return Binning(cells=_joint_cells(network, tuner))
    bins = tuner.scenario.most_bins if tuner.scenario.learned == "bins" else None
    if tuner.study.search:
        variable = tuner.variable(network + AT_POINT, bins)
    elif tuner.study.networks[network].kind == "trees":
        variable = tuner.variable(f"{network}_{tuner.targets[0]}", bins)
    else:
        variable = _optimal_observable(network, tuner, bins)
    return Binning(histograms=(variable,)) if bins else Binning(cut=variable)
