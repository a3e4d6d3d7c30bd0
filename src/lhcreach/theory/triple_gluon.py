"""Feynman rules of f^abc G^a_mu^nu G^b_nu^rho G^c_rho^mu, for three to six gluons.

A field strength takes one gluon, as i p ^ e, or two, as g f e ^ e. A rule is a way to share the gluons among three.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from lhcreach.theory.model import Interaction

Groups = tuple[tuple[int, ...], ...]


class _Vector(NamedTuple):
    """A leg's momentum or its polarisation."""

    is_momentum: bool
    leg: int


def _groupings(legs: tuple[int, ...]) -> Iterator[Groups]:
    """Every partition into singles and pairs."""
    if not legs:
        yield ()
        return
    first, *rest = legs
    for group in ((first,), *((first, partner) for partner in rest)):
        for others in _groupings(tuple(leg for leg in rest if leg not in group)):
            yield (group, *others)


def _dot(one: _Vector, other: _Vector) -> str:
    low, high = sorted((one, other))
    if low.is_momentum:
        return f"P(-1,{low.leg})*P(-1,{high.leg})"
    return f"{'P' if high.is_momentum else 'Metric'}({low.leg},{high.leg})"


def _trace(groups: Groups) -> str:
    wedges = [(_Vector(len(group) == 1, group[0]), _Vector(False, group[-1])) for group in groups]
    terms = []
    for flips in product((0, 1), repeat=3):
        dots = (_dot(wedges[n - 1][1 - flips[n - 1]], wedges[n][flips[n]]) for n in range(3))
        terms.append(f"{'+-'[sum(flips) % 2]} {'*'.join(dots)}")
    return " ".join(terms).removeprefix("+ ")


def _color(groups: Groups) -> str:
    indices = [group[0] if len(group) == 1 else -place for place, group in enumerate(groups, start=1)]
    pairs = [(index, *group) for index, group in zip(indices, groups, strict=True) if len(group) == 2]
    return "*".join(f"f({a},{b},{c})" for a, b, c in (indices, *pairs))


def triple_gluon_rules(coupling: str) -> Iterator[Interaction]:
    for gluons in range(3, 7):
        factor = f"6*({coupling})" + "*complex(0,1)" * (6 - gluons) + "*G" * (gluons - 3)
        for groups in _groupings(tuple(range(1, gluons + 1))):
            if len(groups) == 3:
                orders = (("NP", 1), ("QCD", gluons - 2))
                yield Interaction(("g",) * gluons, _color(groups), _trace(groups), factor, orders)
