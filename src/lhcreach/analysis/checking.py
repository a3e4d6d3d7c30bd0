"""Finds a selection's mistakes before anything is simulated or read, by running it on made-up events."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.analysis.kinematics import CARTESIAN
from lhcreach.analysis.reconstruction import PluginFailure
from lhcreach.analysis.selection import Selected, located, select
from lhcreach.analysis.syntax import words
from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.config.selection import Selection
from lhcreach.events.table import Events

_TRIAL_EVENTS = 200
_MISTAKES_WHATEVER_THE_EVENTS = (NameError, ImportError)


def check(selection: Selection, folder: Path, extra_collections: Iterable[str] = ()) -> Selected | None:
    """Raises a `SettingError` for the first mistake, and returns the trial, for `evaluate` to try more on.

    Extra collections are taken to have whichever fields the selection asks of them. If the plug-in cannot
    work on made-up events, what follows it is checked for syntax alone, and there is no trial to return.
    """
    mentioned: set[str] = set()
    for path, text in _expressions(selection):
        with located(*path):
            mentioned |= words(text)
    events = synthetic_events(_TRIAL_EVENTS)
    defined = {*events.objects.fields, *selection.objects, *selection.define, "pi"}
    extras = set(extra_collections) - set(events.objects.fields)
    try:
        return select(_with_extras(events, extras, mentioned - defined - extras), selection, folder)
    except PluginFailure as failure:
        if isinstance(failure.__cause__, _MISTAKES_WHATEVER_THE_EVENTS):
            raise
        return None


def _expressions(selection: Selection) -> Iterator[tuple[tuple[str | int, ...], str]]:
    for name, collection in selection.objects.items():
        if collection.where is not None:
            yield ("objects", name, "where"), collection.where
    yield from ((("cuts", index), cut.require) for index, cut in enumerate(selection.cuts))
    yield from ((("define", name), text) for name, text in selection.define.items())
    yield from ((("observables", name), entry.value) for name, entry in selection.observables.items())
    yield from ((("final_cuts", index), cut.require) for index, cut in enumerate(selection.final_cuts))
    yield from ((("regions", name), text) for name, text in selection.regions.items())


def _with_extras(events: Events, names: Collection[str], fields: set[str]) -> Events:
    """Each unknown field is boolean, which passes for a number and for a condition."""
    if not names:
        return events
    jets = events.objects["jets"]
    columns = {name: ak.to_numpy(ak.flatten(jets[name])) for name in jets.fields}
    unknown = fields - {*columns, *CARTESIAN, "first", "second", "third"}
    columns |= {name: np.ones(len(columns["pt"]), bool) for name in sorted(unknown)}
    objects = ak.Array(events.objects)
    for name in names:
        objects[name] = ak.unflatten(ak.Array(columns), ak.num(jets))
    return replace(events, objects=objects)
