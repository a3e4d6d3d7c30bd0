"""Gives the selected events their scores, in every variation that a method will ask for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from lhcreach.config.learned import AT_POINT
from lhcreach.config.study import Study
from lhcreach.errors import located
from lhcreach.events.table import Events, concatenate
from lhcreach.learning.folds import result_fold, tuning_fold
from lhcreach.learning.trained import TrainedNetwork, has_point_scores, score_names, with_score_fields
from lhcreach.methods.tables import Table
from lhcreach.records.arrays import Floats, Ids, Ints


def is_binned(trained: TrainedNetwork, study: Study) -> bool:
    """Whether any method uses the network."""
    own = (*score_names(trained.name, trained.network), *trained.network.outputs, trained.name + AT_POINT)
    return any(method.uses(name) for method in study.methods.values() for name in own)


def _scores(
    trained: TrainedNetwork, parts: Sequence[Events], *foldings: Callable[[Ids], Ints]
) -> list[list[Floats]]:
    """For each folding, each part's scores. A sample's many small grid points are scored together."""
    ends = np.cumsum([len(part) for part in parts])[:-1]
    return [np.split(scores, ends) for scores in trained.scores(concatenate(parts), *foldings)]


def _attached(events: Events, scores: Floats, table: Table, trained: TrainedNetwork) -> Events:
    """A signal keeps the score of its own grid point alone."""
    if table.point and has_point_scores(trained.network, True):
        shared = scores.shape[1] - len(trained.points)
        scores = scores[:, [*range(shared), shared + trained.points.index(table.point)]]
    return with_score_fields(events, trained.name, trained.network, scores, bool(trained.points))


def _scored_sample(tables: Sequence[Table], trained: TrainedNetwork, everywhere: bool) -> list[Table]:
    nominal = _scores(trained, [table.events for table in tables], result_fold, *[tuning_fold] * everywhere)
    varied = {
        key: _scores(trained, [table.shifted[key] for table in tables], result_fold)[0]
        for key in (tables[0].shifted if everywhere else ())
    }
    return [
        replace(
            table,
            events=_attached(table.events, nominal[0][n], table, trained),
            tuning=_attached(table.tuning, nominal[1][n], table, trained) if everywhere else table.tuning,
            shifted={**table.shifted}
            | {key: _attached(table.shifted[key], found[n], table, trained) for key, found in varied.items()},
        )
        for n, table in enumerate(tables)
    ]


def scored(tables: Sequence[Table], trained: TrainedNetwork, study: Study) -> list[Table]:
    """A network that no method uses scores the nominal events alone."""
    samples, everywhere = groupby(tables, lambda table: table.name), is_binned(trained, study)
    with located("networks", trained.name):
        return [table for _, same in samples for table in _scored_sample(list(same), trained, everywhere)]
