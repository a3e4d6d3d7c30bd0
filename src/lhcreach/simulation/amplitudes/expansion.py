"""Follows one insertion of a coefficient through MadGraph's list of HELAS calls.

Every routine is linear in each wavefunction and in its coupling. So a wavefunction is a sum of `Term`s, each a
number times a `Node`, and nodes that differ only by their coupling are computed once.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from lhcreach.simulation.amplitudes.couplings import Couplings

_ARGUMENT = re.compile(r"[^,()]*\([^)]*\)|[^,()]+")
_NUMBER = re.compile(r"(\d+)\)")


class Node(NamedTuple):
    """One call of a routine. Its arguments stand in the order of these fields."""

    routine: str
    leg: int | None = None
    """For an external wavefunction: the particle, from 0."""
    inputs: tuple[int, ...] = ()
    couplings: tuple[complex, ...] = ()
    reals: tuple[float, ...] = ()
    flow: int = 0
    """For an external wavefunction: HELAS's sign for the direction."""

    @property
    def is_amplitude(self) -> bool:
        return self.routine.endswith("_0")


class Term(NamedTuple):
    node: int
    factor: complex
    coefficient: int
    power: int


@dataclass
class Expansion:
    """Distinct nodes in the order of their evaluation, and each of MadGraph's amplitudes as a sum of them."""

    nodes: dict[Node, int] = field(default_factory=dict)
    amplitudes: dict[int, list[Term]] = field(default_factory=dict)

    def number(self, node: Node) -> int:
        return self.nodes.setdefault(node, len(self.nodes))


def _parse(call: str) -> tuple[str, list[str]]:
    routine, _, arguments = call.upper().replace(" ", "").removeprefix("CALL").partition("(")
    return routine, _ARGUMENT.findall(arguments[:-1])


def _index(argument: str) -> int:
    return int(_NUMBER.findall(argument)[0])


def _external(routine: str, arguments: Sequence[str], couplings: Couplings) -> Node:
    """From ``P(0,n), [mass, NHEL(n),] +1*IC(n)``."""
    masses = tuple(map(couplings.real, arguments[1:-2]))
    return Node(
        routine, leg=_index(arguments[0]) - 1, reals=masses, flow=int(arguments[-1].partition("*")[0])
    )


def _vertex_terms(call: Mapping[str, Any], legs: int, couplings: Couplings) -> Iterator[tuple[Node, Term]]:
    """The vertex as nodes without inputs. Constant couplings stay in one call where MadGraph combines them."""
    routine, arguments = _parse(call["text"])
    reals = tuple(map(couplings.real, arguments[legs + len(call["singles"]) : -1]))
    singles = [(name, couplings.pieces(words[legs])) for name, words in map(_parse, call["singles"])]
    constants = [piece for _, pieces in singles for piece in pieces if not piece.coefficient]
    combined = len(constants) == len(singles) > 1 and len({piece.power for piece in constants}) == 1
    if combined:
        values = tuple(piece.value for piece in constants)
        yield Node(routine, couplings=values, reals=reals), Term(0, 1, 0, constants[0].power)
    for name, pieces in singles:
        for piece in pieces:
            if piece.coefficient or not combined:
                yield (
                    Node(name, couplings=(1,), reals=reals),
                    Term(0, piece.value, piece.coefficient, piece.power),
                )


def _one_insertion(sums: Sequence[Sequence[Term]], allowed: bool) -> Iterator[tuple[Term, ...]]:
    """A term from each sum, with no coefficient among them or, if allowed, with one."""
    plain = [[term for term in terms if not term.coefficient] for terms in sums]
    yield from product(*plain)
    for place, terms in enumerate(sums if allowed else ()):
        yield from product(*plain[:place], [term for term in terms if term.coefficient], *plain[place + 1 :])


def expand(calls: Sequence[Mapping[str, Any]], couplings: Couplings) -> Expansion:
    """Terms with two or more insertions are left out."""
    expansion = Expansion()
    waves: dict[int, list[Term]] = {}
    for call in calls:
        routine, (*arguments, result) = _parse(call["text"])
        if not call["singles"]:
            waves[_index(result)] = [
                Term(expansion.number(_external(routine, arguments, couplings)), 1, 0, 0)
            ]
            continue
        sums = [waves[_index(argument)] for argument in arguments if argument.startswith("W(")]
        terms = [
            Term(
                expansion.number(node._replace(inputs=tuple(term.node for term in chosen))),
                math.prod(term.factor for term in (vertex, *chosen)),
                sum(term.coefficient for term in (vertex, *chosen)),
                sum(term.power for term in (vertex, *chosen)),
            )
            for node, vertex in _vertex_terms(call, len(sums), couplings)
            for chosen in _one_insertion(sums, allowed=not vertex.coefficient)
        ]
        (waves if result.startswith("W(") else expansion.amplitudes)[_index(result)] = terms
    return expansion
