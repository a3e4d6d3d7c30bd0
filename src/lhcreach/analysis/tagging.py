"""b-tagging by weight: copies of each event, one for each range of tag counts, weighted by its probability."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lhcreach.analysis.changing import draw, per_object, stored, stored_objects, with_columns
from lhcreach.analysis.conversion import read_names, with_values
from lhcreach.analysis.expressions import Scope, blaming, value_of
from lhcreach.analysis.values import (
    ExpressionError,
    Objects,
    Rows,
    as_condition,
    as_numbers,
    as_objects,
    rows_of,
)
from lhcreach.config.selection import Tagging
from lhcreach.errors import located
from lhcreach.events.ids import uniform
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ids, Mask

EFFICIENCY = "btag_efficiency"
"""The field that tagging by weight gives to the jets."""


def tag_by_weight(events: Events, tagging: Tagging, seed: int, copies: int | None = None) -> Events:
    """Copies of an event keep its id and stay together. Every expected sum of weights is that of direct tagging.

    With ``copies``, an event gives at most that many, whose weights sum to its own; 1 is direct tagging.
    Events that were tagged in this way before stay as they are.
    """
    scope = Scope(len(events), read_names(events.objects))
    with located("selection", "tagging", "jets"), blaming(tagging.jets):
        if EFFICIENCY in (jets := as_objects(value_of(tagging.jets, scope))).columns:
            return events
        rows, flavor = rows_of(jets), as_numbers(value_of("abs(flavor)", scope.about(jets))).data
    efficiency = _efficiency(jets, flavor, tagging, scope.about(jets))
    padded = _padded(efficiency, rows)
    ahead = _chances_ahead(padded, tagging.copies_from)
    chance = ahead[0, :, :, 0]
    least = _least_chance(chance, copies) if copies else np.array(tagging.thin_below)
    keeping = chance / np.maximum(chance, least)
    event, copy = np.nonzero(_survivors(keeping, events.ids, seed))
    draws = [_padded(draw(events.ids, jets, f"b tag {n} {seed}"), rows) for n in range(chance.shape[1])]
    tags = _drawn(padded[:, event], ahead[:, event, copy], np.stack(draws, axis=2)[:, event, copy])
    copied = events.take(event).scaled(chance[event, copy] / keeping[event, copy])
    present = np.arange(len(padded)) < rows.counts[event, None]
    columns = {"btag": tags.T[present].astype(np.int32), EFFICIENCY: padded.T[event][present].astype("f4")}
    tagged = with_columns(stored_objects(copied)[tagging.jets], columns)
    return replace(copied, objects=with_values(copied.objects, {tagging.jets: tagged}))


def _efficiency(jets: Objects, flavor: Floats, tagging: Tagging, scope: Scope) -> Floats:
    """Of each jet, (items,)."""
    with located("selection", "tagging", "where"), blaming(tagging.where):
        taggable = per_object(as_condition(value_of(tagging.where, scope)), jets) == 1
    efficiency = np.zeros(len(flavor))
    for key, applies in {"b": flavor == 5, "c": flavor == 4, "light": ~np.isin(flavor, (4, 5))}.items():
        with located("selection", "tagging", key), blaming(text := str(getattr(tagging, key))):
            values = per_object(as_numbers(value_of(text, scope)), jets)[applies & taggable]
            if len(strays := values[~((values >= 0) & (values <= 1))]):
                raise ExpressionError(
                    f"it gives {strays[0]:.3g} for a jet. An efficiency lies between 0 and 1."
                )
        efficiency[applies & taggable] = values
    return efficiency


def _padded(values: Floats, rows: Rows) -> Floats:
    """(most jets, events), with zero beyond an event's jets."""
    padded = np.zeros((rows.counts.max(initial=0), len(rows.counts)))
    padded[rows.place, rows.event] = values
    return padded


def _chances_ahead(efficiency: Floats, edges: Sequence[int]) -> Floats:
    """(jets + 1, events, ranges, counts): the chance to end in a range, from a count of tags before a jet.

    The last count stands for all higher ones too.
    """
    counts = np.arange(edges[-1] + 1)
    ahead = np.empty((len(efficiency) + 1, efficiency.shape[1], len(edges) + 1, len(counts)))
    ahead[-1] = np.searchsorted(edges, counts, side="right") == np.arange(len(edges) + 1)[:, None]
    for jet in reversed(range(len(efficiency))):
        tagged, later = efficiency[jet, :, None, None], ahead[jet + 1]
        ahead[jet] = tagged * later[..., np.minimum(counts + 1, edges[-1])] + (1 - tagged) * later
    return ahead


def _least_chance(chance: Floats, copies: int) -> Floats:
    """(events, 1): thinning below it leaves just so many copies."""
    rest = np.cumsum(np.sort(chance, axis=1), axis=1)[:, ::-1][:, :copies]
    least = (rest / (copies - np.arange(rest.shape[1]))).min(axis=1, keepdims=True)
    return np.asarray(np.maximum(least, np.finfo(float).tiny))


def _survivors(keeping: Floats, ids: Ids, seed: int) -> Mask:
    """Each copy with its probability, (events, ranges). One draw serves an event, so that a copy always stays."""
    passed = np.floor(np.cumsum(keeping, axis=1) + uniform(ids, f"thinning {seed}")[:, None])
    return np.asarray(np.diff(passed, axis=1, prepend=0) > 0)


def _drawn(efficiency: Floats, ahead: Floats, draws: Floats) -> Mask:
    """Tags, (jets, copies), given that each copy ends in its range."""
    tags, copies = np.zeros(efficiency.shape, bool), np.arange(efficiency.shape[1])
    count = np.zeros(len(copies), int)
    for jet in range(len(efficiency)):
        raised = np.minimum(count + 1, ahead.shape[2] - 1)
        tags[jet] = draws[jet] * ahead[jet, copies, count] < efficiency[jet] * ahead[jet + 1, copies, raised]
        count = np.where(tags[jet], raised, count)
    return tags


def efficiency_factors(jets: Objects, shift: float) -> Floats:
    """(events,): what makes the same copies stand for a b efficiency that is ``1 + shift`` times as large."""
    efficiency, rows = stored(jets, EFFICIENCY).astype(float), rows_of(jets)
    varies = (np.abs(stored(jets, "flavor")) == 5) & (efficiency > 0) & (efficiency < 1)
    before, tagged = efficiency[varies], stored(jets, "btag")[varies] > 0
    after, factors = np.minimum(before * (1 + shift), 1.0), np.ones(len(rows.counts))
    np.multiply.at(factors, rows.event[varies], np.where(tagged, after / before, (1 - after) / (1 - before)))
    return factors
