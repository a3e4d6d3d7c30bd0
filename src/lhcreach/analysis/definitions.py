"""Evaluates the parts of a selection, and gives each mistake its place in the study file."""

from collections.abc import Sequence

import numpy as np

from lhcreach.analysis import choosing, logic
from lhcreach.analysis.changing import per_object, with_columns
from lhcreach.analysis.expressions import Scope, UnknownWord, blaming, mask_of, numbers_of, value_of
from lhcreach.analysis.kinematics import field_names
from lhcreach.analysis.syntax import words
from lhcreach.analysis.values import (
    ExpressionError,
    Numbers,
    Objects,
    Value,
    as_condition,
    as_numbers,
    as_objects,
)
from lhcreach.config.selection import Collection, Cut, Selection
from lhcreach.errors import KeyPath, SettingError, UserError, located
from lhcreach.records.arrays import Mask

_TOO_EARLY = "A cut that needs the result of 'reconstruct' belongs in 'final_cuts'."


def build_collections(selection: Selection, scope: Scope) -> dict[str, Value]:
    """The selection's `objects`, which are also added to the scope."""
    made: dict[str, Value] = {}
    for name, collection in selection.objects.items():
        with np.errstate(all="ignore"):
            made[name] = _collection(name, collection, scope)
        scope.bind(name, made[name])
    return made


def _collection(name: str, collection: Collection, scope: Scope) -> Objects:
    with located("selection", "objects", name, "from"), blaming(", ".join(collection.sources)):
        objects = choosing.merge([as_objects(value_of(source, scope)) for source in collection.sources])
    for field, text in collection.fields.items():
        with located("selection", "objects", name, "fields", field), blaming(text):
            if field in field_names(objects):
                raise ExpressionError(f"'{field}' is a field already. Choose another name.")
            values = per_object(as_numbers(value_of(text, scope.about(objects))), objects)
            objects = with_columns(objects, {field: values})
    if collection.where is not None:
        with located("selection", "objects", name, "where"), blaming(collection.where):
            objects = choosing.keep(objects, as_condition(value_of(collection.where, scope.about(objects))))
    for other, radius in collection.away_from.items():
        with located("selection", "objects", name, "away_from", other), blaming(other):
            distance = choosing.min_delta_r(objects, as_objects(value_of(other, scope)))
            objects = choosing.keep(
                objects, logic.compare(np.greater_equal, distance, Numbers(np.array(radius)))
            )
    with located("selection", "objects", name), blaming(name):
        return choosing.by_pt(objects)


def first_cuts(selection: Selection, scope: Scope) -> list[Mask]:
    """The masks of `cuts`, with those definitions and observables that they need worked out early."""
    definitions = [(("define", name), text) for name, text in selection.define.items()]
    definitions += [(("observables", name), entry.value) for name, entry in selection.observables.items()]
    needed: set[str] = set()
    for index, cut in enumerate(selection.cuts):
        with located("selection", "cuts", index):
            needed |= words(cut.require)
    for path, text in reversed(definitions):
        with located("selection", *path):
            needed |= words(text) if path[1] in needed else set()
    for path, text in definitions:
        if path[1] in needed:
            _define_early(path, text, scope, selection)
    try:
        return masks("cuts", selection.cuts, scope)
    except SettingError as error:
        if _may_be_reconstructed(error, selection):
            raise SettingError(error.path, f"{error.message} {_TOO_EARLY}") from error.__cause__
        raise


def _define_early(path: tuple[str, str], text: str, scope: Scope, selection: Selection) -> None:
    """A failure waits for a cut that does use the name: the word may be a field that is spelt alike."""
    try:
        define(path, text, scope)
    except SettingError as error:
        if not _may_be_reconstructed(error, selection):
            raise
        scope.names.setdefault(path[1], UserError(f"{error.message} {_TOO_EARLY}"))


def _may_be_reconstructed(error: SettingError, selection: Selection) -> bool:
    cause = error.__cause__
    return bool(selection.reconstruct) and isinstance(cause, UnknownWord) and not cause.is_field


def define(path: tuple[str, str], text: str, scope: Scope) -> Value:
    """An entry of `define` or `observables`, which is also added to the scope."""
    section, name = path
    with located("selection", *path):
        if isinstance(scope.names.get(name), Objects):
            raise ExpressionError(
                f"'{name}' already names objects. Choose another name, such as '{name}_pt'."
            )
        value = value_of(text, scope) if section == "define" else Numbers(numbers_of(text, scope))
    scope.bind(name, value)
    return value


def mask(path: KeyPath, text: str, scope: Scope) -> Mask:
    """Where the condition at a path in the selection holds."""
    with located("selection", *path):
        return mask_of(text, scope)


def masks(section: str, cuts: Sequence[Cut], scope: Scope) -> list[Mask]:
    """Each cut on its own."""
    return [mask((section, index), cut.require, scope) for index, cut in enumerate(cuts)]
