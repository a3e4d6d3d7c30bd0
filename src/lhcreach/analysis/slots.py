"""An event's objects as one row of numbers: the leading ones of each collection, and invariants of their pairs."""

from collections.abc import Collection, Mapping, Sequence

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.analysis.conversion import read_names
from lhcreach.analysis.kinematics import POLAR, field_names, number
from lhcreach.analysis.values import Objects, Rows
from lhcreach.config.learning import Slots
from lhcreach.errors import UserError, suggestion

Single = NDArray[np.float32]
MEASURED = ("btag", "tautag", "charge", "ptd", "mean_sq_delta_r", "girth", "tau1", "tau2", "tau3", "tau4")
"""The fields beyond the momentum that a detector gives. Any other, such as a jet's flavour, may be truth."""
MOST_SLOTS = 24
FILLED = 0.1
"""The share of events that must have an object for it to get a slot."""
SOFT_GEV = 20.0


def _collection(objects: ak.Array, name: str) -> Objects | None:
    value = read_names(objects[[name]])[name] if name in objects.fields else None
    return value if isinstance(value, Objects) and {"pt", "phi"} <= {*field_names(value)} else None


def _rows(value: Objects) -> Rows:
    """A single object counts as a list of one, even where it is missing."""
    return value.rows or Rows.of(np.ones(len(value.index), np.int64))


def choose_slots(samples: Sequence[ak.Array], hidden: Collection[str]) -> dict[str, Slots]:
    """What to take of each collection that all samples have, and that repeats no other. The longest give way first."""
    slots, fields, seen = {}, {}, set()
    for name in (name for name in samples[0].fields if name not in hidden):
        values = [value for objects in samples if (value := _collection(objects, name))]
        if len(values) < len(samples) or not len(counts := np.concatenate([_rows(v).counts for v in values])):
            continue
        if (content := hash(b"".join(number(value, "pt").data.tobytes() for value in values))) not in seen:
            seen.add(content)
            slots[name] = int(np.quantile(counts, 1 - FILLED, method="higher"))
            fields[name] = tuple(key for key in MEASURED if all(key in value.columns for value in values))
    while sum(slots.values()) > MOST_SLOTS:
        slots[max(reversed(slots), key=slots.__getitem__)] -= 1
    return {name: Slots(count=count, fields=fields[name]) for name, count in slots.items() if count}


def _table(value: Objects, count: int, field: str) -> Single:
    """(events, count); zero where the object or the field is missing."""
    rows = _rows(value)
    table, leading = np.zeros((len(rows.counts), count), np.float32), rows.place < count
    if field in field_names(value):
        table[rows.event[leading], rows.place[leading]] = number(value, field).data[leading]
    return np.nan_to_num(table, nan=0, posinf=0, neginf=0)


def _totals(value: Objects) -> Single:
    """(events, 2): the number of objects and their summed pT, those without a slot included."""
    rows = _rows(value)
    summed = np.bincount(rows.event, np.nan_to_num(number(value, "pt").data), len(rows.counts))
    return np.column_stack([rows.counts, np.log1p(summed / SOFT_GEV)]).astype(np.float32)


def _turned(pt: Single, eta: Single, phi: Single) -> tuple[Single, Single]:
    """Rotated, so that the first object lies at phi = 0 and the event leans towards positive eta."""
    side = np.where((pt * eta).sum(axis=1, keepdims=True) < 0, -1, 1).astype(np.float32)
    return side * eta, side * (phi - phi[np.arange(len(pt)), (pt > 0).argmax(axis=1), None])


def _pairs(pt: Single, eta: Single, phi: Single, mass: Single) -> list[Single]:
    """Each (events, pairs): logarithms of the invariant mass and of the distance."""
    pz = pt * np.sinh(eta)
    momenta = np.stack([np.sqrt(pt**2 + pz**2 + mass**2), pt * np.cos(phi), pt * np.sin(phi), pz], axis=2)
    one, other = np.triu_indices(pt.shape[1], 1)
    both = (pt[:, one] > 0) & (pt[:, other] > 0)
    products = (momenta * np.array([1, -1, -1, -1], np.float32)) @ momenta.mT
    squared = mass[:, one] ** 2 + mass[:, other] ** 2 + 2 * products[:, one, other]
    distance = np.cosh(eta[:, one] - eta[:, other]) - np.cos(phi[:, one] - phi[:, other])
    return [both * np.log1p(np.abs(squared) / SOFT_GEV**2), both * np.log1p(2 * distance)]


def slot_features(objects: ak.Array, slots: Mapping[str, Slots]) -> Single:
    """(events, features), the same after any rotation that keeps the beam axis. What is missing is zero."""
    values = {}
    for name in slots:
        if (value := _collection(objects, name)) is None:
            raise UserError(f"'{name}' holds no objects with a momentum. {suggestion(name, objects.fields)}")
        if missing := set(slots[name].fields) - set(field_names(value)):
            raise UserError(
                f"'{name}' has no field '{min(missing)}'. {suggestion(min(missing), value.columns)}"
            )
        values[name] = value
    pt, eta, phi, mass = (
        np.hstack([_table(values[n], s.count, key) for n, s in slots.items()]) for key in POLAR
    )
    eta, phi = _turned(pt, np.clip(eta, -10, 10), phi)
    present = (pt > 0).astype(np.float32)
    own = [present, np.log1p(pt / SOFT_GEV), np.log1p(np.abs(mass) / SOFT_GEV), eta, np.abs(eta)]
    own += [present * np.cos(phi), present * np.sin(phi)]
    own += [_table(values[n], s.count, key) for n, s in slots.items() for key in s.fields]
    totals = [_totals(value) for value in values.values() if value.rows]
    return np.hstack([*own, *totals, *_pairs(pt, eta, phi, mass)])
