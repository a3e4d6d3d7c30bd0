"""Gives the selected events their scores, in every variation that a method will ask for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.cache import Cache, code_digest, digest
from lhcreach.config.learned import AT_POINT
from lhcreach.config.study import Study
from lhcreach.errors import located
from lhcreach.events.table import Events, concatenate
from lhcreach.learning.folds import result_fold, tuning_fold
from lhcreach.learning.trained import TrainedNetwork, has_point_scores, score_names, with_score_fields
from lhcreach.methods.tables import Table
from lhcreach.pipeline.executor import Executor, built
from lhcreach.pipeline.packing import pack
from lhcreach.pipeline.selected import NOMINAL, SHIFTED, SelectedSample
from lhcreach.records.arrays import Floats, Ids, Ints


def _fields_of(trained: TrainedNetwork) -> tuple[str, ...]:
    """Those that it may give the events."""
    names = (score_names(trained.name, trained.network, in_search) for in_search in (False, True))
    return (*chain(*names), *trained.network.outputs, trained.name + AT_POINT)


def is_binned(trained: TrainedNetwork, study: Study) -> bool:
    """Whether any method uses the network."""
    return any(method.uses(name) for method in study.methods.values() for name in _fields_of(trained))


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


def _scored_sample(
    tables: Sequence[Table], trained: TrainedNetwork, everywhere: bool, tuned: bool
) -> list[Table]:
    nominal = _scores(trained, [table.events for table in tables], result_fold, *[tuning_fold] * tuned)
    varied = {
        key: _scores(trained, [table.shifted[key] for table in tables], result_fold)[0]
        for key in (tables[0].shifted if everywhere else ())
    }
    return [
        replace(
            table,
            events=_attached(table.events, nominal[0][n], table, trained),
            tuning=_attached(table.tuning, nominal[1][n], table, trained) if tuned else table.tuning,
            shifted={**table.shifted}
            | {key: _attached(table.shifted[key], found[n], table, trained) for key, found in varied.items()},
        )
        for n, table in enumerate(tables)
    ]


def scored(
    tables: Sequence[Table], trained: TrainedNetwork, study: Study, tuning: bool = True
) -> list[Table]:
    """A network that no method uses scores the nominal events alone."""
    samples, everywhere = groupby(tables, lambda table: table.name), is_binned(trained, study)
    with located("networks", trained.name):
        each = (_scored_sample(list(same), trained, everywhere, everywhere and tuning) for _, same in samples)
        return [table for own in each for table in own]


def _score_piece(
    piece: SelectedSample, networks: Sequence[TrainedNetwork], study: Study, entry: Path
) -> None:
    table, names = piece.table(), {name for trained in networks for name in _fields_of(trained)}
    for trained in networks:
        (table,) = scored([table], trained, study, tuning=False)

    def scores(events: Events) -> ak.Array:
        return events.objects[
            [name for name in events.objects.fields if name in names] or events.objects.fields[:1]
        ]

    pack(entry / NOMINAL, scores(table.events))
    pack(entry / SHIFTED, {key: scores(events) for key, events in table.shifted.items()})


def with_stored_scores(
    samples: Sequence[SelectedSample],
    networks: Sequence[TrainedNetwork],
    study: Study,
    cache: Cache,
    executor: Executor,
) -> list[SelectedSample]:
    """Samples that are too large to hold are scored piece by piece, into the cache."""
    networks = [replace(trained) for trained in networks]  # Without the members that they have loaded.
    uses = [(n.name, n.network.model_dump_json(), is_binned(n, study)) for n in networks]
    members = [file.parent.name for n in networks for files in n.files for file in files]
    shared = digest(uses, members, code_digest("learning/*.py", "pipeline/score.py"))
    fills = [
        {
            digest(p.entries[0].name, p.point, shared): partial(_score_piece, p, networks, study)
            for p in sample.pieces()
        }
        if sample.share < 1 and networks
        else {}
        for sample in samples
    ]
    built(
        executor, "Scoring events", cache, "scored", {key: fill for own in fills for key, fill in own.items()}
    )
    return [
        replace(sample, scores=tuple(cache.path("scored", key) for key in own))
        for sample, own in zip(samples, fills, strict=True)
    ]
