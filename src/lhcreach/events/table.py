"""The event table: one schema at parton, particle and detector level."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal, Self

import awkward as ak
import numpy as np

from lhcreach.errors import UserError, suggestion
from lhcreach.records.arrays import Floats, Ids, Ints, Mask
from lhcreach.records.terms import coefficients_in, monomials

Level = Literal["parton", "particle", "detector"]
Layout = dict[str, list[str]]
"""What events must have in common to be one sample."""


@dataclass(frozen=True)
class Events:
    """Events with their weights as polynomials in the coefficients."""

    level: Level
    ids: Ids
    """The stable id of each generated event."""
    objects: ak.Array
    """One record per event. Momenta are in GeV, as ``pt``, ``eta``, ``phi``, ``mass``.

    - ``jets``: momentum, ``btag`` and ``tautag`` (bit masks), ``flavor`` (0 where unknown)
    - ``electrons``, ``muons``: momentum, ``charge``
    - ``photons``: momentum
    - ``met``: one record of ``pt``, ``phi``
    - ``partons``, where the hard process is known: ``px``, ``py``, ``pz``, ``energy``, ``pdg``, ``status``
      (-1 incoming, 1 outgoing, 2 decayed) and ``mother`` (the index of the first mother, or -1),
      with the numbers ``scale`` and ``alpha_s`` beside it
    - any further collection that the study names
    """
    terms: tuple[str, ...]
    weights: Floats
    """(events, terms) in pb: each column sums to that term's cross section."""
    variations: Mapping[str, Floats] = field(default_factory=dict)
    """Factors on the weights, by name: (events, terms), or (events, 1) where all terms share one."""
    normalised: bool = True
    """False where the files state no cross section: the weights then sum to 1 and are not in pb."""

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        names = coefficients_in(self.terms)
        weights = f"weights in {', '.join(names)}" if names else "constant weights"
        return f"<Events: {len(self):,} at {self.level} level; {weights}; objects {', '.join(self.objects.fields)}>"

    def take(self, rows: Mask | Ints | slice) -> Self:
        """The chosen events, with their ids and weights unchanged."""
        return replace(
            self,
            ids=self.ids[rows],
            objects=self.objects[rows],
            weights=self.weights[rows],
            variations={name: factors[rows] for name, factors in self.variations.items()},
        )

    def with_fields(self, fields: Mapping[str, object]) -> Self:
        """The same events, with further numbers (events,) beside their objects."""
        contents = {name: self.objects.layout[name] for name in self.objects.fields}
        contents |= {name: ak.to_layout(values) for name, values in fields.items()}
        records = ak.contents.RecordArray(list(contents.values()), list(contents), length=len(self))
        return replace(self, objects=ak.Array(records))

    @property
    def b_tags(self) -> Ints | None:
        """The bit mask of each of the ``jets``, (jets,), if they have that field."""
        if "jets" not in self.objects.fields or "btag" not in self.objects["jets"].fields:
            return None
        return np.asarray(ak.flatten(self.objects["jets", "btag"], axis=None), np.int64)

    def without_variations(self, names: Collection[str]) -> Self:
        return replace(self, variations={k: v for k, v in self.variations.items() if k not in names})

    def weights_at(self, point: Mapping[str, float]) -> Floats:
        """Each event's weight in pb at one value of the coefficients. Those left out are zero."""
        known = coefficients_in(self.terms)
        if unknown := [name for name, value in point.items() if value and name not in known]:
            hint = (
                suggestion(unknown[0], known)
                if known
                else "They are constant, and weights_at({}) gives them."
            )
            raise UserError(f"These events' weights have no coefficient '{unknown[0]}'. {hint}")
        return self.weights @ monomials(self.terms, point)

    def with_mapped_terms(self, linear: Callable[[Floats], Floats]) -> Self:
        """The weights and each of their variations, after a linear map of (events, terms)."""
        weights, variations = linear(self.weights), dict(self.variations)
        for name, factors in self.variations.items():
            if factors.shape[1] > 1:
                varied = linear(self.weights * factors)
                variations[name] = np.divide(varied, weights, out=np.ones_like(varied), where=weights != 0)
        return replace(self, weights=weights, variations=variations)

    def scaled(self, factor: float | Floats) -> Self:
        """The same events with every term multiplied by one factor, or by one per event."""
        return replace(self, weights=self.weights * np.asarray(factor).reshape(-1, 1))


def batches_of(events: Events, size: int) -> Iterator[Events]:
    return (events.take(slice(start, start + size)) for start in range(0, len(events), size))


def concatenate(parts: Sequence[Events]) -> Events:
    """All events of the parts, in order, with their ids and weights unchanged."""
    first = parts[0]
    if len(parts) == 1:
        return first
    require_same_layout([layout(part) for part in parts])
    return Events(
        level=first.level,
        ids=np.concatenate([part.ids for part in parts]),
        objects=ak.concatenate([part.objects for part in parts]),
        terms=first.terms,
        weights=np.concatenate([part.weights for part in parts]),
        variations={name: _joined([part.variations[name] for part in parts]) for name in first.variations},
        normalised=all(part.normalised for part in parts),
    )


def layout(events: Events) -> Layout:
    return {
        "level": [events.level],
        "terms": [" + ".join(events.terms)],
        "variations": list(events.variations),
        "objects": events.objects.layout.form.columns(),
    }


def require_same_layout(layouts: Sequence[Layout]) -> None:
    for other, aspect in product(layouts[1:], layouts[0]):
        if unshared := sorted({*layouts[0][aspect]} ^ {*other[aspect]}):
            raise UserError(
                f"These events cannot be one sample: only some have the {aspect} "
                f"{', '.join(unshared[:6])}. List them as separate samples."
            )


def _joined(factors: Sequence[Floats]) -> Floats:
    width = max(part.shape[1] for part in factors)
    return np.concatenate([np.broadcast_to(part, (len(part), width)) for part in factors])
