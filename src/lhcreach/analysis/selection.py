"""Applies a study's selection to events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.analysis.choosing import MAX_OBJECTS
from lhcreach.analysis.conversion import read_names, to_layout, with_values
from lhcreach.analysis.definitions import build_collections, define, first_cuts, mask, masks
from lhcreach.analysis.expressions import Scope, numbers_of, value_of
from lhcreach.analysis.reconstruction import PluginFailure, reconstruct
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.analysis.values import Numbers, Value, as_numbers, take_events
from lhcreach.config.selection import Cut, Selection
from lhcreach.errors import SettingError, UserError
from lhcreach.events.ids import generated_numbers
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ints, Mask
from lhcreach.records.cutflow import ALL_EVENTS, Cutflow, Step
from lhcreach.records.terms import CONSTANT

_STAND_IN_EVENTS = 5_000


@dataclass(frozen=True)
class Selected:
    """The events that pass every cut, and what the selection computes for them."""

    events: Events
    """Their ``objects`` include those of the selection's `objects`, `reconstruct` and `define`."""
    observables: dict[str, Floats]
    """Each (events,), with NaN where the event lacks an object."""
    regions: dict[str, Mask]
    cutflow: Cutflow

    @property
    def warnings(self) -> tuple[str, ...]:
        """Tags that are used and never set. For a whole sample, ask the sum of its chunks' cut flows."""
        return self.cutflow.warnings


@dataclass(frozen=True)
class _Progress:
    """The events that are left, what has been made of them, and the cut flow so far."""

    events: Events
    made: dict[str, Value]
    steps: list[Step]
    tags: dict[str, bool]


def select(events: Events, selection: Selection, folder: Path) -> Selected:
    """Builds objects, cuts, reconstructs and computes observables. Smearing is a step before this one."""
    _refuse_crowds(events.objects)
    state = _preselect(events, selection)
    if selection.reconstruct:
        state = replace(
            state, made=state.made | _reconstructed(selection.reconstruct, folder, state, selection)
        )
    return _finish(state, selection)


def _refuse_crowds(objects: ak.Array) -> None:
    for name in objects.fields:
        lists = objects.layout[name]
        if lists.is_list and (most := np.max(lists.stops.data - lists.starts.data, initial=0)) > MAX_OBJECTS:
            raise UserError(
                f"An event has {most:,} {name}, and the limit is {MAX_OBJECTS:,}. Check the file."
            )


def _preselect(events: Events, selection: Selection) -> _Progress:
    scope = Scope(len(events), read_names(events.objects))
    made = build_collections(selection, scope)
    rows, steps = _apply_cuts(events, first_cuts(selection, scope), selection.cuts)
    return _Progress(*_take(events, made, rows), steps, scope.tags)


def _reconstructed(plugin: str, folder: Path, state: _Progress, selection: Selection) -> dict[str, Value]:
    """Much awkward code fails on no events at all. Made-up ones then show which names the plug-in returns."""
    try:
        return reconstruct(plugin, folder, with_values(state.events.objects, state.made))
    except PluginFailure as failure:
        if len(state.events):
            raise
        try:
            trial = _preselect(synthetic_events(_STAND_IN_EVENTS), selection)
            values = reconstruct(plugin, folder, with_values(trial.events.objects, trial.made))
        except SettingError:
            raise failure from failure.__cause__
    return {name: take_events(value, np.arange(0)) for name, value in values.items()}


def _finish(state: _Progress, selection: Selection) -> Selected:
    scope = Scope(len(state.events), read_names(state.events.objects) | state.made, state.tags)
    defined = {name: define(("define", name), text, scope) for name, text in selection.define.items()}
    values = {
        name: define(("observables", name), o.value, scope) for name, o in selection.observables.items()
    }
    final_masks = masks("final_cuts", selection.final_cuts, scope)
    rows, steps = _apply_cuts(state.events, final_masks, selection.final_cuts)
    regions = {name: mask(("regions", name), text, scope)[rows] for name, text in selection.regions.items()}
    events, made = _take(state.events, state.made | defined, rows)
    return Selected(
        replace(events, objects=with_values(events.objects, made)),
        {name: as_numbers(value).data[rows] for name, value in values.items()},
        regions,
        Cutflow(events.terms, (*state.steps, *steps[1:]), scope.tags),
    )


def evaluate(expression: str, events: Selected | Events) -> Floats:
    """One number per event, (events,), from its objects and any observables. A condition is 1, 0 or NaN."""
    if isinstance(events, Events):
        stored = events.objects.layout[expression] if expression in events.objects.fields else None
        if stored is not None and stored.is_numpy and stored.purelist_depth == 1:
            return np.array(stored.data, float)
        needed = events.objects[[expression]] if expression in events.objects.fields else events.objects
        return numbers_of(expression, Scope(len(events), read_names(needed)))
    observables = {name: Numbers(values) for name, values in events.observables.items()}
    return numbers_of(expression, Scope(len(events.events), read_names(events.events.objects) | observables))


def derive(objects: ak.Array, expressions: Mapping[str, str]) -> dict[str, ak.Array]:
    """For plug-ins: expressions of any sort as awkward arrays. Each may use those before it."""
    scope, arrays = Scope(len(objects), read_names(objects)), {}
    for name, text in expressions.items():
        scope.bind(name, value := value_of(text, scope))
        arrays[name] = ak.Array(to_layout(value, scope.size))
    return arrays


def _apply_cuts(events: Events, passes: Sequence[Mask], cuts: Sequence[Cut]) -> tuple[Ints, list[Step]]:
    """The rows that pass, and the cut flow from all of these events on."""
    passing = np.ones(len(events), bool)
    steps = [step(ALL_EVENTS, events, passing)]
    for cut, passed in zip(cuts, passes, strict=True):
        passing &= passed
        steps.append(step(cut.name or cut.require, events, passing))
    return np.flatnonzero(passing), steps


def step(name: str, events: Events, passing: Mask) -> Step:
    """Copies of one generated event count as one."""
    chosen = passing.astype(np.float64)
    constant = events.weights[:, events.terms.index(CONSTANT)] if CONSTANT in events.terms else 0 * chosen
    whole = np.bincount(generated_numbers(events.ids[passing]), constant[passing])
    return Step(name, len(whole), chosen @ events.weights, float(whole @ whole))


def _take(events: Events, made: dict[str, Value], rows: Ints) -> tuple[Events, dict[str, Value]]:
    if len(rows) == len(events):
        return events, made
    return events.take(rows), {name: take_events(value, rows) for name, value in made.items()}
