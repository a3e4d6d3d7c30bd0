"""The event table: one schema at parton, particle and detector level."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import awkward as ak

from lhcreach.records.arrays import Floats, Ids, Ints, Mask
from lhcreach.records.terms import monomials

Level = Literal["parton", "particle", "detector"]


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

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Mask | Ints | slice) -> Self:
        """The chosen events, with their ids and weights unchanged."""
        return replace(
            self,
            ids=self.ids[rows],
            objects=self.objects[rows],
            weights=self.weights[rows],
            variations={name: factors[rows] for name, factors in self.variations.items()},
        )

    def weights_at(self, point: Mapping[str, float]) -> Floats:
        """Each event's weight in pb at one value of the coefficients."""
        return self.weights @ monomials(self.terms, point)
