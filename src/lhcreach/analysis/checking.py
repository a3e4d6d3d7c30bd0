"""Finds a selection's mistakes before anything is simulated or read, by running it on made-up events."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import awkward as ak

from lhcreach.analysis.expressions import UnknownWord
from lhcreach.analysis.reconstruction import PluginFailure
from lhcreach.analysis.selection import Selected, select
from lhcreach.analysis.syntax import parse
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.analysis.tagging import tag_by_weight
from lhcreach.analysis.values import ExpressionError
from lhcreach.config.selection import Selection
from lhcreach.errors import KeyPath, SettingError, located
from lhcreach.events.delphes import CONSTITUENTS
from lhcreach.events.table import Events

_TRIAL_EVENTS = 500
_MISTAKES_IN_CODE = (NameError, ImportError)
_MISTAKES_IN_FIELDS = (AttributeError, ExpressionError, ak.errors.FieldNotFoundError)


def check(selection: Selection, folder: Path, extra_collections: Collection[str] = ()) -> Selected | None:
    """Raises a `SettingError` for the first mistake, and returns the trial, for `evaluate` to try more on.

    Extra collections are taken to have whichever fields the selection asks of them. If the plug-in cannot
    work on made-up events, what follows it is checked for syntax alone, and there is no trial to return.
    """
    for path, text in _expressions(selection):
        with located("selection", *path):
            parse(text)
    events = synthetic_events(_TRIAL_EVENTS)
    if "jets" in extra_collections:
        events = _with_jet_shapes(events)
    extras = sorted(set(extra_collections) - set(events.objects.fields))
    try:
        return _trial(_with_extras(events, extras), extras, selection, folder)
    except PluginFailure as failure:
        if isinstance(failure.__cause__, _MISTAKES_IN_CODE + (() if extras else _MISTAKES_IN_FIELDS)):
            raise
        return None


def _trial(events: Events, extras: list[str], selection: Selection, folder: Path) -> Selected:
    """Gives an extra collection each field that it lacks, as a boolean, which also passes for a number."""
    try:
        tagged = tag_by_weight(events, selection.tagging, 0, copies=1) if selection.tagging else events
        return select(tagged, selection, folder)
    except SettingError as error:
        unknown = error.__cause__
        if not isinstance(unknown, UnknownWord):
            raise
        owners = [name for name in extras if name in unknown.owner.split("+")]
        if not (lacking := [name for name in owners if unknown.word not in events.objects[name].fields]):
            raise
    objects = ak.with_field(events.objects, events.objects[lacking[0], "pt"] > 0, (lacking[0], unknown.word))
    return _trial(replace(events, objects=objects), extras, selection, folder)


def _expressions(selection: Selection) -> Iterator[tuple[KeyPath, str]]:
    for name, collection in selection.objects.items():
        yield from ((("objects", name, "fields", field), text) for field, text in collection.fields.items())
        if collection.where is not None:
            yield ("objects", name, "where"), collection.where
    yield from ((("cuts", index), cut.require) for index, cut in enumerate(selection.cuts))
    yield from ((("define", name), text) for name, text in selection.define.items())
    yield from ((("observables", name), entry.value) for name, entry in selection.observables.items())
    yield from ((("final_cuts", index), cut.require) for index, cut in enumerate(selection.final_cuts))
    yield from ((("regions", name), text) for name, text in selection.regions.items())


def _with_jet_shapes(events: Events) -> Events:
    objects = events.objects
    for field in CONSTITUENTS:
        objects = ak.with_field(objects, 1 / objects["jets", "pt"], ("jets", field))
    return replace(events, objects=objects)


def _with_extras(events: Events, names: list[str]) -> Events:
    """Each is a copy of the jets, or of the missing momentum where its name says so."""
    objects = events.objects
    for name in names:
        is_single = name.lower().endswith("met") or "missing" in name.lower()
        objects = ak.with_field(objects, objects["met" if is_single else "jets"], name)
    return replace(events, objects=objects)
