"""Applies a study's selection to events."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.analysis import choosing, logic
from lhcreach.analysis.conversion import read_names, to_layout, with_values
from lhcreach.analysis.expressions import Scope, blaming, mask_of, numbers_of, value_of
from lhcreach.analysis.reconstruction import reconstruct
from lhcreach.analysis.syntax import words
from lhcreach.analysis.values import (
    ExpressionError,
    Numbers,
    Objects,
    Value,
    as_condition,
    as_numbers,
    as_objects,
    take_events,
)
from lhcreach.config.selection import Collection, Cut, Selection
from lhcreach.errors import SettingError, UserError
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ints, Mask
from lhcreach.records.cutflow import ALL_EVENTS, Cutflow, Step
from lhcreach.records.terms import CONSTANT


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


def select(events: Events, selection: Selection, folder: Path) -> Selected:
    """Builds objects, cuts, reconstructs and computes observables. Smearing is a step before this one."""
    scope = Scope(len(events), read_names(events.objects))
    made = build_collections(selection, scope)
    rows, steps = _apply_cuts(events, first_cuts(selection, scope), selection.cuts)
    events, made = _take(events, made, rows)
    scope = Scope(len(events), read_names(events.objects) | made, scope.tags)
    if selection.reconstruct:
        returned = reconstruct(selection.reconstruct, folder, with_values(events.objects, made))
        scope.names.update(returned)
        made = made | returned
    return _finish(events, selection, scope, made, steps)


def _finish(
    events: Events, selection: Selection, scope: Scope, made: dict[str, Value], steps: list[Step]
) -> Selected:
    """Everything that follows the reconstruction."""
    made = made | {name: _define(("define", name), text, scope) for name, text in selection.define.items()}
    values = {
        name: _define(("observables", name), o.value, scope) for name, o in selection.observables.items()
    }
    rows, final_steps = _apply_cuts(
        events, _masks("final_cuts", selection.final_cuts, scope), selection.final_cuts
    )
    regions = {name: _mask(("regions", name), text, scope)[rows] for name, text in selection.regions.items()}
    events, made = _take(events, made, rows)
    return Selected(
        replace(events, objects=with_values(events.objects, made)),
        {name: as_numbers(value).data[rows] for name, value in values.items()},
        regions,
        Cutflow(events.terms, (*steps, *final_steps[1:]), scope.tags),
    )


def evaluate(expression: str, events: Selected | Events) -> Floats:
    """One number per event, (events,), from its objects and any observables. A condition is 1, 0 or NaN."""
    if isinstance(events, Events):
        return numbers_of(expression, Scope(len(events), read_names(events.objects)))
    observables = {name: Numbers(values) for name, values in events.observables.items()}
    return numbers_of(expression, Scope(len(events.events), read_names(events.events.objects) | observables))


def derive(objects: ak.Array, expressions: Mapping[str, str]) -> dict[str, ak.Array]:
    """For plug-ins: expressions of any sort as awkward arrays. Each may use those before it."""
    scope, arrays = Scope(len(objects), read_names(objects)), {}
    for name, text in expressions.items():
        scope.bind(name, value := value_of(text, scope))
        arrays[name] = ak.Array(to_layout(value, scope.size))
    return arrays


@contextmanager
def located(*path: str | int) -> Iterator[None]:
    """Gives an expression's error its place in the selection."""
    try:
        yield
    except ExpressionError as error:
        raise SettingError(("selection", *path), str(error)) from error


def build_collections(selection: Selection, scope: Scope) -> dict[str, Value]:
    """The selection's `objects`, which are also added to the scope."""
    made: dict[str, Value] = {}
    for name, collection in selection.objects.items():
        with np.errstate(all="ignore"):
            made[name] = _collection(name, collection, scope)
        scope.bind(name, made[name])
    return made


def _collection(name: str, collection: Collection, scope: Scope) -> Objects:
    with located("objects", name, "from"), blaming(", ".join(collection.sources)):
        objects = choosing.merge([as_objects(value_of(source, scope)) for source in collection.sources])
    if collection.where is not None:
        with located("objects", name, "where"), blaming(collection.where):
            objects = choosing.keep(objects, as_condition(value_of(collection.where, scope.about(objects))))
    for other, radius in collection.away_from.items():
        with located("objects", name, "away_from", other), blaming(other):
            distance = choosing.min_delta_r(objects, as_objects(value_of(other, scope)))
            objects = choosing.keep(
                objects, logic.compare(np.greater_equal, distance, Numbers(np.array(radius)))
            )
    with located("objects", name), blaming(name):
        return choosing.by_pt(objects)


def first_cuts(selection: Selection, scope: Scope) -> list[Mask]:
    """The masks of `cuts`, with those definitions and observables that they need worked out early."""
    definitions = [(("define", name), text) for name, text in selection.define.items()]
    definitions += [(("observables", name), entry.value) for name, entry in selection.observables.items()]
    needed: set[str] = set()
    for index, cut in enumerate(selection.cuts):
        with located("cuts", index):
            needed |= words(cut.require)
    for path, text in reversed(definitions):
        with located(*path):
            needed |= words(text) if path[1] in needed else set()
    for path, text in definitions:
        if path[1] in needed:
            _define_early(path, text, scope, selection)
    return _masks("cuts", selection.cuts, scope)


def _define_early(path: tuple[str, str], text: str, scope: Scope, selection: Selection) -> None:
    try:
        _define(path, text, scope)
    except SettingError as error:
        if selection.reconstruct is None:
            raise
        hint = "A cut that needs the result of 'reconstruct' belongs in 'final_cuts'."
        scope.names.setdefault(path[1], UserError(f"{error.message} {hint}"))


def _define(path: tuple[str, str], text: str, scope: Scope) -> Value:
    section, name = path
    with located(*path):
        if isinstance(scope.names.get(name), Objects):
            raise ExpressionError(
                f"'{name}' already names objects. Choose another name, such as '{name}_pt'."
            )
        value = value_of(text, scope) if section == "define" else Numbers(numbers_of(text, scope))
    scope.bind(name, value)
    return value


def _mask(path: tuple[str | int, ...], text: str, scope: Scope) -> Mask:
    with located(*path):
        return mask_of(text, scope)


def _masks(section: str, cuts: Sequence[Cut], scope: Scope) -> list[Mask]:
    return [_mask((section, index), cut.require, scope) for index, cut in enumerate(cuts)]


def _apply_cuts(events: Events, masks: Sequence[Mask], cuts: Sequence[Cut]) -> tuple[Ints, list[Step]]:
    """The rows that pass, and the cut flow from all of these events on."""
    passing = np.ones(len(events), bool)
    steps = [_step(ALL_EVENTS, events, passing)]
    for cut, mask in zip(cuts, masks, strict=True):
        passing &= mask
        steps.append(_step(cut.name or cut.require, events, passing))
    return np.flatnonzero(passing), steps


def _step(name: str, events: Events, passing: Mask) -> Step:
    chosen = passing.astype(np.float64)
    constant = events.weights[:, events.terms.index(CONSTANT)] if CONSTANT in events.terms else 0 * chosen
    return Step(name, int(np.count_nonzero(passing)), chosen @ events.weights, float(chosen @ constant**2))


def _take(events: Events, made: dict[str, Value], rows: Ints) -> tuple[Events, dict[str, Value]]:
    if len(rows) == len(events):
        return events, made
    return events.take(rows), {name: take_events(value, rows) for name, value in made.items()}
