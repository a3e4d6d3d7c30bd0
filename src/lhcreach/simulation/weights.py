"""Gives parton-level events their weights as polynomials in the coefficients."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import awkward as ak
import numpy as np

from lhcreach.cache import digest
from lhcreach.errors import UserError
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ints
from lhcreach.simulation.amplitudes.matrix_element import Flavours, MatrixElement, Subprocess

SCALE_VARIATIONS = {"renormalisation_scale:up": 2.0, "renormalisation_scale:down": 0.5}
BETA_0 = 23 / (12 * np.pi)
"""For five flavours."""


@dataclass(frozen=True)
class Weighting:
    """The matrix element with all terms, and those by which the sample's components were generated."""

    target: MatrixElement
    generators: tuple[MatrixElement, ...]
    """One that equals ``target`` stands for its constant term."""
    strengths: tuple[float, ...] = (1.0,)
    """Events per pb of each component, in any common unit."""
    own: int = 0
    """The component that these events come from."""

    @property
    def key(self) -> str:
        return digest([element.key for element in (self.target, *self.generators)], self.strengths, self.own)


def running_alpha_s(alpha_s: Floats, scale_factor: float) -> Floats:
    """At one loop, which is the order of the matrix elements."""
    return np.asarray(alpha_s / (1 + BETA_0 * alpha_s * np.log(scale_factor**2)))


def _lineage(row: int, pdg: Sequence[int], status: Sequence[int], mother: Sequence[int]) -> Iterator[int]:
    for _ in pdg:
        if (row := mother[row]) < 0 or status[row] != 2:
            return
        yield pdg[row]


def _leg_order(flavours: Flavours, record: Sequence[Sequence[int]], by_lineage: bool) -> list[int] | None:
    """The row of the event record for each leg, if the particles are those of this subprocess."""
    pdg, status, _ = record
    incoming = [row for row, state in enumerate(status) if state == -1]
    incoming = incoming if tuple(pdg[row] for row in incoming) == flavours.incoming else incoming[::-1]
    if tuple(pdg[row] for row in incoming) != flavours.incoming:
        return None
    decayed = {ancestor for _, line in flavours.outgoing for ancestor in line} if by_lineage else set()
    wanted = [(code, line if by_lineage else ()) for code, line in flavours.outgoing]
    found = {
        row: (pdg[row], tuple(ancestor for ancestor in _lineage(row, *record) if ancestor in decayed))
        for row, state in enumerate(status)
        if state == 1
    }
    if Counter(found.values()) != Counter(wanted):
        return None
    rows = {key: [row for row in found if found[row] == key] for key in wanted}
    return incoming + [rows[key].pop(0) for key in wanted]


def _find(element: MatrixElement, record: Sequence[Sequence[int]]) -> tuple[int, list[int]] | None:
    """Equal particles are told apart by their mothers or, failing that, by MadGraph's order."""
    for by_lineage in (True, False):
        for number, sub in enumerate(element.subprocesses):
            for flavours in sub.flavours:
                if order := _leg_order(flavours, record, by_lineage):
                    return number, order
    return None


def _groups(element: MatrixElement, partons: ak.Array) -> Iterator[tuple[Subprocess, Ints, Floats]]:
    """Each subprocess with its events' rows and their momenta (events, legs, 4)."""
    padded = ak.pad_none(partons, int(ak.max(ak.num(partons))), clip=True)

    def table(*fields: str) -> Floats:
        return np.stack([ak.to_numpy(ak.fill_none(padded[field], 0)) for field in fields], axis=-1)

    records, kind = np.unique(table("pdg", "status", "mother"), axis=0, return_inverse=True)
    found = [_find(element, record.T.tolist()) for record in records]
    momenta = table("energy", "px", "py", "pz").astype(float)
    for number, sub in enumerate(element.subprocesses):
        orders = {n: match[1] for n, match in enumerate(found) if match and match[0] == number}
        if len(rows := np.flatnonzero(np.isin(kind, list(orders)))):
            yield sub, rows, momenta[rows[:, None], [orders[n] for n in kind[rows]]]


def squared_amplitudes(element: MatrixElement, partons: ak.Array, alpha_s: Floats) -> Floats:
    """(choices, events, terms) for alpha_s (choices, events); NaN for an event of another process."""
    terms = np.full((*alpha_s.shape, len(element.terms)), np.nan)
    for sub, rows, momenta in _groups(element, partons):
        terms[:, rows] = element.evaluate(sub, momenta, alpha_s[:, rows])
    return terms


def with_polynomial_weights(events: Events, weighting: Weighting) -> Events:
    """Each term over the density of the whole mixture, so that every component estimates its share of it."""
    partons, alpha_s = events.objects["partons"], ak.to_numpy(events.objects["alpha_s"]).astype(float)
    alpha_s = np.where(alpha_s > 0, alpha_s, weighting.target.alpha_s)
    choices = np.stack([running_alpha_s(alpha_s, factor) for factor in (1, *SCALE_VARIATIONS.values())])
    terms = squared_amplitudes(weighting.target, partons, choices)
    densities = [
        terms if element.key == weighting.target.key else squared_amplitudes(element, partons, choices[:1])
        for element in weighting.generators
    ]
    mixture = np.array(weighting.strengths) @ np.nan_to_num([density[0, :, 0] for density in densities])
    if len(foreign := np.flatnonzero(np.isnan(terms[0, :, 0]) | ~(mixture > 0))):
        codes = partons["pdg"][foreign[0]][partons["status"][foreign[0]] != 2].tolist()
        raise UserError(f"An event with the particles {codes} has no matrix element in the stated process.")
    share = events.weights[:, 0] * weighting.strengths[weighting.own] / mixture
    factors = np.divide(terms[1:], terms[0], out=np.ones_like(terms[1:]), where=terms[0] != 0)
    return replace(
        events,
        terms=weighting.target.terms,
        weights=terms[0] * share[:, None],
        variations={**events.variations, **dict(zip(SCALE_VARIATIONS, factors, strict=True))},
    )


def with_scale_variations(events: Events, qcd_powers: Sequence[int]) -> Events:
    """For events without coefficients, from the power of alpha_s in each weight."""
    alpha_s = ak.to_numpy(events.objects["alpha_s"])
    return replace(
        events,
        variations={
            name: ((running_alpha_s(alpha_s, factor) / alpha_s) ** np.array(qcd_powers))[:, None]
            for name, factor in SCALE_VARIATIONS.items()
        },
    )


def uncovered_flavours(weighting: Weighting) -> list[Flavours]:
    """Subprocesses that only the coefficients open, and that no component would ever generate."""

    def particles(flavours: Flavours) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return tuple(sorted(flavours.incoming)), tuple(sorted(code for code, _ in flavours.outgoing))

    covered = {
        particles(flavours)
        for element in weighting.generators
        for sub in element.subprocesses
        if any(coefficient == 0 for coefficient, _ in sub.components)
        for flavours in sub.flavours
    }
    opened = (
        flavours for sub in weighting.target.subprocesses if sub.components for flavours in sub.flavours
    )
    return [flavours for flavours in opened if particles(flavours) not in covered]
