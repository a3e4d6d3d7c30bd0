"""The bins of a `learned` method, from its network's scores."""

from dataclasses import replace

import numpy as np

from lhcreach.config.learned import AT_POINT, NUISANCE_LABELS, ratio_label
from lhcreach.learning.folds import FOLDS
from lhcreach.methods.binning import Binning, Cells, Variable, aligned
from lhcreach.methods.cells import matched, partition
from lhcreach.methods.optimal import OptimalObservable, Recipe, SearchObservable
from lhcreach.methods.summing import total_normalisation
from lhcreach.methods.tables import FB_PER_PB
from lhcreach.methods.tuner import Tuner, tuned
from lhcreach.methods.tuning import Goal
from lhcreach.records.arrays import Floats

EVENTS_PER_CELL = 4
"""On average, a joint cell gets at least this many times the simulated events that a bin needs."""


def _powers(goal: Goal, ratios: Floats, side: int) -> Floats:
    """c, and any c^2, near the limit on one side of zero."""
    orders, values, limit = np.arange(1, ratios.shape[1] + 1), ratios[:, -1], 1.0
    for _ in orders:
        found = goal.near_limits(values).limits
        limit = float(found[0]) if found is not None and found[0] else limit
        values = ratios @ (side * limit) ** orders
    return np.asarray((side * limit) ** orders)


def _recipe(tuner: Tuner, goal: Goal, scores: Floats, side: int) -> Recipe:
    """The nuisances' pulls are a least-squares fit to the coefficient's effect, under their constraints."""
    scenario, counts = tuner.scenario, np.abs(goal.background)
    per_pb = scenario.simulation_statistics * tuner.study.luminosity_fb[0] * FB_PER_PB
    recipe = Recipe(_powers(goal, scores[:, 2:], side), np.zeros(2), per_pb)
    rate, shape = total_normalisation(tuner.tables, scenario), float(scenario.scale_and_pdf)
    nuisances = np.array([[rate, -shape * (counts @ scores[:, 1]) / counts.sum()], [0, shape]])
    effect, shifts = recipe.effect(scores), np.c_[np.ones(len(scores)), scores[:, 1]] @ nuisances
    weighted = shifts.T * counts / recipe.variance(scores) / (1 + np.abs(effect))
    return replace(
        recipe, nuisances=nuisances @ np.linalg.solve(weighted @ shifts + np.eye(2), weighted @ effect)
    )


def _observable(network: str, tuner: Tuner) -> tuple[OptimalObservable, list[Floats], list[Goal]]:
    """With each fold's tuning values and goal.

    At quadratic order it is taken on the side where interference and square add up. On the other side they cancel in
    a region that moves with the coefficient, and bins that mix it with the bulk are blind just beyond the limit.
    Edges would follow the noise of the linear weights, so the learnt ratio stands in for them.
    """
    (name,), recipes, values, goals = tuner.targets, [], [], []
    terms = [name, f"{name}*{name}"][: 1 + (tuner.study.order == "quadratic")]
    names = tuple(f"{network}_{label}" for label in (*NUISANCE_LABELS, *map(ratio_label, terms)))
    scores = np.column_stack([tuner.values(name) for name in names])
    side = -1 if len(terms) > 1 and tuner.goal(tuner.folds >= 0).background @ scores[:, 2] < 0 else 1
    for rows in tuner.folds == np.arange(FOLDS)[:, None]:
        goal = tuner.goal(rows)
        goals.append(replace(goal, linear=goal.background[:, None] * scores[rows, 2:3]))
        recipes.append(_recipe(tuner, goals[-1], scores[rows], side))
        values.append(recipes[-1].values(scores[rows]))
    return OptimalObservable(names, recipes), values, goals


def _search_observable(network: str, tuner: Tuner) -> tuple[SearchObservable, list[Floats], list[Goal]]:
    least = tuner.scenario.fewest_effective_events * tuner.study.luminosity_fb[0] * FB_PER_PB
    observable = SearchObservable(network + AT_POINT, f"{network}_{NUISANCE_LABELS[0]}", least)
    values = np.concatenate([observable.values(table.tuning, tuner.folds) for table in tuner.tables])
    folds = tuner.folds == np.arange(FOLDS)[:, None]
    return observable, [values[rows] for rows in folds], [tuner.goal(rows) for rows in folds]


def _joint_cells(network: str, tuner: Tuner) -> Cells:
    scenario = tuner.scenario
    found = [_observable(network, replace(tuner, targets=(name,))) for name in tuner.targets]
    cells = min(
        scenario.most_joint_bins,
        1 + int(len(tuner.folds) / EVENTS_PER_CELL / scenario.fewest_effective_events),
    )
    partitions = []
    for fold, goal in enumerate(found[0][2]):
        counts, effects = (
            np.abs(goal.background) / FOLDS,
            np.column_stack([values[fold] for _, values, _ in found]),
        )
        variances = counts * (1 + scenario.simulation_statistics * counts)
        partitions.append(partition(effects, variances, cells, tuner.study.order == "linear"))
    return Cells(tuple(observable for observable, _, _ in found), matched(partitions))


def learned_binning(network: str, tuner: Tuner) -> Binning:
    """Several targets get joint bins."""
    if len(tuner.targets) > 1:
        return Binning(cells=_joint_cells(network, tuner))
    bins = tuner.scenario.most_bins if tuner.scenario.learned == "bins" else None
    if tuner.study.networks[network].kind == "trees":
        variable = tuner.variable(
            network + (AT_POINT if tuner.study.search else f"_{tuner.targets[0]}"), bins
        )
    else:
        observable, values, goals = (_search_observable if tuner.study.search else _observable)(
            network, tuner
        )
        edges = aligned([tuned(own, goal, bins) for own, goal in zip(values, goals, strict=True)])
        variable = Variable("optimal observable", edges, learnt=observable)
    return Binning(histograms=(variable,)) if bins else Binning(cut=variable)
