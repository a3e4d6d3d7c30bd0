"""Puts the change of decay widths into polynomial weights, and takes it out again.

Each resonance brings a factor (Gamma / Gamma_0)^(-1/2) to the amplitude. Its linear term counts as the amplitude's
one insertion, and the rest of its quadratic term multiplies the SM weight. So a sum over all decays does not
depend on the coefficients, and one that only rescales a decay drops out of every term.
"""

from collections.abc import Mapping
from functools import partial

import awkward as ak
import numpy as np

from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import as_forms, as_terms

Widths = Mapping[int, Floats]
"""By PDG code: the width over its SM value, (terms,)."""
DECAYED = "decayed "
ROUNDING = 2e-6
"""Of stored weights: a term that cancels to this share of its parts is zero."""


def _term_map(width: Floats, resonances: int) -> Floats:
    """(terms, terms), to multiply weights from the right. Minus ``resonances`` gives the inverse."""
    basis, form = as_forms(np.eye(len(width))), as_forms(width)
    insertion = np.eye(len(form))
    insertion[0, 1:] = -resonances * form[0, 1:]
    remainder = resonances * (form - np.outer(form[0], form[0]))
    return as_terms(insertion.T @ basis @ insertion - basis[:, :1, :1] * remainder)


def _mapped(weights: Floats, width: Floats, resonances: Floats) -> Floats:
    mapped = np.empty_like(weights)
    for count in np.unique(resonances):
        matrix, rows = _term_map(width, int(count)), resonances == count
        sums, parts = weights[rows] @ matrix, np.abs(weights[rows]) @ np.abs(matrix)
        mapped[rows] = sums * (np.abs(sums) > ROUNDING * parts)
    return mapped


def _applied(events: Events, widths: Widths, sign: int) -> Events:
    for code, width in widths.items():
        resonances = sign * ak.to_numpy(events.objects[f"{DECAYED}{code}"])
        events = events.with_mapped_terms(partial(_mapped, width=width, resonances=resonances))
    return events


def with_changed_widths(events: Events, widths: Widths) -> Events:
    """From weights at fixed widths. The number of each event's resonances stays among its objects."""
    for code in widths:
        partons = events.objects["partons"]
        count = ak.sum((abs(partons["pdg"]) == code) & (partons["status"] == 2), axis=1)
        events = events.with_fields({f"{DECAYED}{code}": count})
    return _applied(events, widths, 1)


def with_fixed_widths(events: Events, widths: Widths) -> Events:
    """Undoes `with_changed_widths`."""
    return _applied(events, widths, -1)
