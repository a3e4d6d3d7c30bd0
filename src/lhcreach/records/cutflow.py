"""How many events are left after each cut."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lhcreach.records.arrays import Floats

ALL_EVENTS = "all events"


@dataclass(frozen=True)
class Step:
    """The events that pass one cut and all those before it."""

    name: str
    count: int
    weights: Floats
    """The sum of weights in pb, (terms,)."""
    squared_weights: float
    """The sum of the squares of the constant term's weights, in pb^2."""

    def __add__(self, other: "Step") -> "Step":
        squares = self.squared_weights + other.squared_weights
        return Step(self.name, self.count + other.count, self.weights + other.weights, squares)


@dataclass(frozen=True)
class Cutflow:
    """One sample's steps, from `ALL_EVENTS` on. Those of a sample's chunks add up."""

    terms: tuple[str, ...]
    steps: tuple[Step, ...]
    tags: Mapping[str, bool] = field(default_factory=dict)
    """For each tag that the selection uses, whether any object has it set."""

    def __add__(self, other: "Cutflow") -> "Cutflow":
        if self.terms != other.terms or [s.name for s in self.steps] != [s.name for s in other.steps]:
            raise ValueError("Only cut flows with the same terms and steps can be added.")
        tags = {
            **self.tags,
            **{tag: is_set or self.tags.get(tag, False) for tag, is_set in other.tags.items()},
        }
        steps = tuple(ours + theirs for ours, theirs in zip(self.steps, other.steps, strict=True))
        return Cutflow(self.terms, steps, tags)

    def scaled(self, factor: float) -> "Cutflow":
        """With every event's weight multiplied."""
        steps = (Step(s.name, s.count, s.weights * factor, s.squared_weights * factor**2) for s in self.steps)
        return Cutflow(self.terms, tuple(steps), self.tags)

    @property
    def warnings(self) -> tuple[str, ...]:
        """A sentence for each tag that the selection uses and no object has."""
        total = self.steps[0].count
        outcome = "" if self.steps[-1].count else ", and no event passes"
        return tuple(
            f"The selection uses {tag}, which is never set in these {total:,} events{outcome}. "
            "Check which tags and bits the detector card fills."
            for tag, is_set in self.tags.items()
            if total and not is_set
        )
