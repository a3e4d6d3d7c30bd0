"""The terms of a quadratic polynomial in the coefficients, spelt "1", "a" and "a*b"."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np

from lhcreach.records.arrays import Floats

CONSTANT = "1"


def quadratic_terms(coefficients: Sequence[str]) -> tuple[str, ...]:
    """Every term, in the order that the whole program uses.

    >>> quadratic_terms(["a", "b"])
    ('1', 'a', 'b', 'a*a', 'a*b', 'b*b')
    """
    pairs = combinations_with_replacement(coefficients, 2)
    return (CONSTANT, *coefficients, *(f"{a}*{b}" for a, b in pairs))


def factors(term: str) -> tuple[str, ...]:
    """The coefficients that a term multiplies.

    >>> factors("1"), factors("a*b")
    ((), ('a', 'b'))
    """
    return () if term == CONSTANT else tuple(term.split("*"))


def coefficients_in(terms: Iterable[str]) -> list[str]:
    """Each once, in order of appearance.

    >>> coefficients_in(["1", "b", "a*b"])
    ['b', 'a']
    """
    return list(dict.fromkeys(name for term in terms for name in factors(term)))


def monomials(terms: Sequence[str], point: Mapping[str, float]) -> Floats:
    """The value of each term at a point; a coefficient that the point omits is zero.

    >>> monomials(["1", "a", "a*a", "a*b"], {"a": 3}).tolist()
    [1.0, 3.0, 9.0, 0.0]
    """
    return np.array([math.prod(point.get(name, 0.0) for name in factors(term)) for term in terms], float)


def chooser(wanted: Sequence[str], terms: Sequence[str]) -> Floats:
    """(wanted, terms): takes values of the terms to the wanted ones. One that they lack is zero.

    >>> chooser(["b*a", "c"], ["1", "a*b"]).tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """
    own = [sorted(factors(term)) for term in terms]
    matches = [[sorted(factors(term)) == other for other in own] for term in wanted]
    return np.array(matches, float).reshape(len(wanted), len(terms))


def as_forms(weights: Floats) -> Floats:
    """All quadratic terms (..., terms) as symmetric matrices G, with x G x the polynomial for x = (1, c).

    >>> as_forms(np.array([1.0, 4, 9])).tolist()
    [[1.0, 2.0], [2.0, 9.0]]
    """
    size = math.isqrt(2 * weights.shape[-1])
    halves = np.zeros((*weights.shape[:-1], size, size))
    halves[..., *np.triu_indices(size)] = weights / 2
    return halves + halves.swapaxes(-1, -2)


def as_terms(forms: Floats) -> Floats:
    """The inverse of `as_forms`."""
    first, second = np.triu_indices(forms.shape[-1])
    return np.asarray(forms[..., first, second] * np.where(first == second, 1, 2))
