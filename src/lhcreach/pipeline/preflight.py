"""Tries every expression and plug-in of a study on made-up events, so that a typo costs no simulation."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lhcreach.analysis import check, evaluate
from lhcreach.analysis.slots import slot_features
from lhcreach.cache import Cache, code_digest, digest
from lhcreach.config.plugins import load_plugin, plugin_digest
from lhcreach.config.study import Study
from lhcreach.errors import KeyPath, SettingError, located
from lhcreach.learning.trained import score_names, with_score_fields
from lhcreach.methods.tuner import expression_for
from lhcreach.pipeline.select import as_fiducial, with_observables


def plugins(study: Study) -> Iterator[tuple[KeyPath, str]]:
    places: dict[KeyPath, str | None] = {
        ("report",): study.report,
        ("selection", "reconstruct"): study.selection.reconstruct,
    }
    places["fiducial", "reconstruct"] = study.fiducial.reconstruct if study.fiducial else None
    for name, network in study.networks.items():
        places |= {("networks", name, "graph"): network.graph, ("networks", name, "module"): network.module}
    return ((place, reference) for place, reference in places.items() if reference)


def plugin_digests(study: Study, folder: Path) -> list[str]:
    digests = []
    for place, reference in plugins(study):
        with located(*place):
            digests.append(plugin_digest(reference, folder))
    return digests


def _expressions_before_scores(study: Study) -> Iterator[tuple[KeyPath, str]]:
    for name, sample in study.samples.items():
        if isinstance(sample.k_factor, str):
            yield ("samples", name, "k_factor"), sample.k_factor
    for name, network in study.networks.items():
        yield from ((("networks", name, "inputs"), text) for text in network.inputs)
    for name, scenario in study.scenarios.items():
        yield from (
            (("scenarios", name, "validity"), text)
            for text in (scenario.validity.on if scenario.validity else ())
        )


def _expressions_after_scores(study: Study) -> Iterator[tuple[KeyPath, str]]:
    for name, method in study.methods.items():
        texts = {
            expression_for(axis, c) for axis in method.axes for c in method.coefficients or study.parameters
        }
        yield from ((("methods", name), text) for text in sorted(filter(None, texts)))
        for key, entry in (method.published.distributions if method.published else {}).items():
            place = ("methods", name, "published", "distributions", key)
            yield from ((place, axis.on) for axis in (entry, entry.ranges) if axis)


def preflight(study: Study, folder: Path) -> None:
    for place, reference in plugins(study):
        with located(*place):
            load_plugin(reference, folder)
    if study.fiducial:
        with as_fiducial():
            check(study.fiducial, folder)
    extras = {name for sample in study.samples.values() for name in sample.collections}
    extras |= {"neutrinos" for sample in study.samples.values() if sample.level == "particle" or sample.files}
    trial = check(study.selection, folder, extras)
    if trial is None:
        return
    events = with_observables(trial)
    for place, text in _expressions_before_scores(study):
        with located(*place):
            evaluate(text, events)
    for name in study.networks:
        network = study.network(name)
        if not (network.inputs or network.graph or network.objects):
            raise SettingError(
                ("networks", name), "This network has no inputs. Give it some, or list observables."
            )
        if isinstance(network.objects, dict) and network.objects:
            with located("networks", name, "objects"):
                slot_features(events.objects, network.objects)
        with located("networks", name, "outputs"):
            scores = np.ones((len(events), len(score_names(name, network, bool(study.search))) + 1))
            events = with_score_fields(events, name, network, scores, bool(study.search))
    for place, text in _expressions_after_scores(study):
        with located(*place):
            evaluate(text, events)


def preflight_once(study: Study, folder: Path, cache: Cache) -> None:
    """The trial takes seconds, so an empty entry records that this study, with these plug-ins, has passed it."""
    key = digest(study.model_dump_json(), plugin_digests(study, folder), code_digest("**/*.py"))
    cache.build("checks", key, lambda _: preflight(study, folder))
