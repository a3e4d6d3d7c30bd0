"""A sample's selected events, in every variation that a scenario may ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import awkward as ak
import numpy as np

from lhcreach.analysis import evaluate
from lhcreach.config.learned import AT_POINT, NUISANCE_LABELS
from lhcreach.config.learning import Network
from lhcreach.config.statistics import Validity
from lhcreach.events.table import Events
from lhcreach.events.widths import Widths, with_fixed_widths
from lhcreach.records.arrays import Floats
from lhcreach.records.cutflow import Cutflow
from lhcreach.records.normalisation import Normalisation
from lhcreach.records.points import Point
from lhcreach.records.terms import chooser

SLICE = "generator_slice"
FB_PER_PB = 1000.0


@dataclass(frozen=True)
class Table:
    """Observables, regions and scores are fields of the events' ``objects``."""

    name: str
    point: Point
    """For a search's signal, its place on the grid."""
    events: Events
    tuning: Events
    """The same events, each scored by the network that it helps to tune."""
    shifted: Mapping[tuple[str, float], Events]
    """The events selected again after an object variation, by its name and signed size."""
    slice_weights: tuple[float, ...]
    """For each generator slice, the mean weight in pb of one generated event."""
    cutflow: Cutflow
    normalisation: Normalisation
    fiducial: Events | None = None
    widths: Widths = field(default_factory=dict)
    """The changes of widths that the weights hold."""
    share: float = 1.0
    """Of the selected events that are here. Their weights are divided by it."""

    def mapped(self, change: Callable[[Events], Events]) -> Self:
        """With the change made to the selected events in every variation."""
        shifted = {key: change(events) for key, events in self.shifted.items()}
        return replace(self, events=change(self.events), tuning=change(self.tuning), shifted=shifted)

    def nominal(self) -> Self:
        """Without the object variations."""
        return replace(self, shifted={})

    def with_only(self, keep: Callable[[str], bool]) -> Self:
        """With just these fields, the regions and the slices, which makes every later step cheaper."""

        def slim(events: Events) -> Events:
            names = [
                n for n in events.objects.fields if keep(n) or n == SLICE or n.startswith(region_field(""))
            ]
            return replace(events, objects=events.objects[names or events.objects.fields[:1]])

        return self.mapped(slim)

    def at_point(self, place: int) -> Self:
        """With the scores for one place on a search's grid."""

        def chosen(events: Events) -> Events:
            objects = events.objects
            listed = (name for name in objects.fields if name.endswith(AT_POINT) and objects[name].ndim > 1)
            columns = {name: np.ascontiguousarray(ak.to_numpy(objects[name][:, place])) for name in listed}
            return events.with_fields(columns) if columns else events

        return self.mapped(chosen)

    def at_widths(self, fixed: bool) -> Self:
        """If ``fixed``, without the change of widths."""
        if not (fixed and self.widths):
            return self
        fiducial = None if self.fiducial is None else with_fixed_widths(self.fiducial, self.widths)
        table = self.mapped(lambda events: with_fixed_widths(events, self.widths))
        return replace(table, fiducial=fiducial, widths={})


def valid(events: Events, validity: Validity | None) -> Events:
    """An event that lacks an object of some mass passes that limit."""
    if validity is None:
        return events
    return events.take(
        ~np.any([evaluate(text, events) >= validity.below_gev for text in validity.on], axis=0)
    )


def region_field(name: str) -> str:
    return f"region {name}"


def term_weights(events: Events, terms: Sequence[str]) -> Floats:
    """(events, terms), in the order asked for; a term that the events lack is zero."""
    return events.weights @ chooser(terms, events.terms).T


def sm_shift(events: Events, variation: str) -> Floats:
    """(events,): the relative change of the SM's weight, by half the way from down to up; zero without one."""
    if f"{variation}:up" not in events.variations:
        return np.zeros(len(events))
    return (
        np.asarray(events.variations[f"{variation}:up"][:, 0] - events.variations[f"{variation}:down"][:, 0])
        / 2
    )


def ratio_weights(events: Events, network: Network, share: float = 1.0) -> Floats:
    """(events, classes): the SM's, the terms', and the SM's times each quantity of the `NUISANCE_LABELS`."""
    weights = term_weights(events, [term for terms in network.classes.values() for term in terms])
    sm = weights[:, 0]
    return np.column_stack(
        [weights, sm * np.log(share * np.abs(sm) + 1e-300), sm * sm_shift(events, "renormalisation_scale")]
    )


def network_weights(table: Table, network: Network) -> Floats:
    """(events, classes): what the network learns from. A search's ratios also get the background's own weights."""
    if NUISANCE_LABELS[0] in network.classes:
        return ratio_weights(table.at_widths(network.fixed_widths).events, network, table.share)
    events = replace(table.events, variations={})
    events = with_fixed_widths(events, table.widths) if network.fixed_widths else events
    weights = class_weights(events, network.classes, equal=bool(table.point))
    if network.kind == "ratios":
        return np.column_stack([weights, table.share * weights[:, 0]])
    if network.loss == "plain":
        totals = np.abs(weights).sum(axis=1, keepdims=True)
        return np.asarray(np.divide(weights, totals, out=np.zeros_like(weights), where=totals > 0))
    return weights


def class_weights(events: Events, classes: Mapping[str, Sequence[str]], equal: bool = False) -> Floats:
    """(events, classes): the summed magnitudes of each class's terms, with the sign of the event's own weight.

    If ``equal`` they sum to one, so that every point of a search's grid counts the same.
    """
    sign = np.where(events.weights[:, :1] < 0, -1, 1)
    weights = sign * np.column_stack(
        [np.abs(term_weights(events, terms)).sum(axis=1) for terms in classes.values()]
    )
    return np.asarray(weights / (weights.sum() or 1) if equal else weights)
