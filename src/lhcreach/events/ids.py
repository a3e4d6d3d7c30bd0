"""Stable event ids, and random numbers that depend on nothing but an id."""

import hashlib

import numpy as np

from lhcreach.records.arrays import Floats, Ids, Ints


def _digest(text: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()))


def event_ids(source: str, count: int) -> Ids:
    """Consecutive ids for the events of one file or chunk, from a text that identifies it."""
    return _digest(source) + np.arange(count, dtype=np.uint64)


def generated_numbers(ids: Ids) -> Ints:
    """Counts the generated events from 0. Copies of one, which follow each other, get the same number."""
    return np.cumsum(np.diff(ids, prepend=ids[:1]) != 0)


def uniform(ids: Ids, purpose: str) -> Floats:
    """A number in [0, 1) per id (the SplitMix64 mix), independent between purposes."""
    bits = ids * np.uint64(0x9E3779B97F4A7C15) + _digest(purpose)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53, dtype=np.float64)
