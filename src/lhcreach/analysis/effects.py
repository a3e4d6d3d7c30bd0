"""What a selection does to stored events before its objects are built."""

from lhcreach.analysis.smearing import smear
from lhcreach.analysis.tagging import tag_by_weight
from lhcreach.config.selection import Selection
from lhcreach.events.table import Events


def with_effects(events: Events, selection: Selection, seed: int, copies: int | None = None) -> Events:
    """Smeared and tagged by weight, where the selection asks for it. ``copies`` is that of `tag_by_weight`."""
    events = smear(events, selection.smearing, seed) if selection.smearing else events
    return tag_by_weight(events, selection.tagging, seed, copies) if selection.tagging else events
