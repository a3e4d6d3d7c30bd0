"""Quadratic polynomials as arrays, with the terms in the order of ``records.terms.quadratic_terms``.

A term is a product of two entries of (1, c_1, ..., c_K). The first K + 1 terms are those of linear order.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lhcreach.records.arrays import Floats, Ints
from lhcreach.records.terms import factors


@cache
def term_pairs(coefficients: int) -> tuple[Ints, Ints]:
    """The two entries that each term multiplies, each (terms,)."""
    first, second = np.triu_indices(coefficients + 1)
    return first, second


@cache
def term_table(coefficients: int) -> Ints:
    """The term that multiplies two entries, (K + 1, K + 1)."""
    first, second = term_pairs(coefficients)
    table = np.zeros((coefficients + 1, coefficients + 1), np.int64)
    table[first, second] = table[second, first] = np.arange(len(first))
    return table


def term_positions(terms: Sequence[str], coefficients: Sequence[str]) -> Ints:
    """Where each named term stands among all terms.

    >>> term_positions(["1", "b*a", "b"], ["a", "b"]).tolist()
    [0, 4, 2]
    """
    entry = {name: index + 1 for index, name in enumerate(coefficients)}
    pairs = np.array([[*(entry[name] for name in factors(term)), 0, 0][:2] for term in terms], np.int64)
    return term_table(len(coefficients))[pairs[:, 0], pairs[:, 1]]


@cache
def term_derivatives(coefficients: int, terms: int) -> Floats:
    """D, (K + 1, K, terms), such that the derivative of term t by c_k is sum_i (1, c)_i D[i, k, t]."""
    first, second = (entries[:terms] for entries in term_pairs(coefficients))
    derivatives = np.zeros((coefficients + 1, coefficients + 1, terms))
    derivatives[first, second, np.arange(terms)] += 1
    derivatives[second, first, np.arange(terms)] += 1
    return np.ascontiguousarray(derivatives[:, 1:])


def term_values(points: Floats, terms: int) -> tuple[Floats, Floats]:
    """At points (rows, K): the terms, (rows, terms), and their derivatives, (rows, K, terms)."""
    rows, count = points.shape
    entries = np.concatenate([np.ones((rows, 1)), points], axis=1)
    first, second = term_pairs(count)
    slopes = entries @ term_derivatives(count, terms).reshape(count + 1, -1)
    return entries[:, first[:terms]] * entries[:, second[:terms]], slopes.reshape(rows, count, terms)


def substitution(old_from_new: Floats) -> Floats:
    """The map of weights, (new terms, old terms), under old coefficients = matrix (old, new) @ new ones."""
    old, new = old_from_new.shape
    entries = np.zeros((old + 1, new + 1))
    entries[0, 0], entries[1:, 1:] = 1, old_from_new
    (a, b), (i, j) = term_pairs(old), term_pairs(new)
    left, right = entries[a], entries[b]
    return np.asarray((left[:, i] * right[:, j] + (i != j) * left[:, j] * right[:, i]).T)


def combination_name(direction: Floats, coefficients: Sequence[str]) -> str:
    """A direction in words, scaled so that its largest component is 1.

    >>> combination_name(np.array([1.0, 0.0, -2.0]), ["a", "b", "c"])
    'c - 0.5 a'
    """
    order = np.argsort(-np.abs(direction).round(12), kind="stable")[: np.count_nonzero(direction)]
    words = [coefficients[order[0]]]
    for index in order[1:]:
        factor = direction[index] / direction[order[0]]
        size = f"{abs(factor):.3g} "
        words.append(f"{'-' if factor < 0 else '+'} {'' if size == '1 ' else size}{coefficients[index]}")
    return " ".join(words)
