"""The fields of objects, stored or derived; sums of momenta; angles and transverse masses."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from lhcreach.analysis.values import ExpressionError, Numbers, Objects, Rows, Tag, Value, elementwise, gather
from lhcreach.records.arrays import Floats, Mask

TAGS = ("btag", "tautag")
POLAR = ("pt", "eta", "phi", "mass")
CARTESIAN = ("px", "py", "pz", "energy")


def _norm(*components: Floats) -> Floats:
    return np.sqrt(sum(component * component for component in components))


def _mass(energy: Floats, px: Floats, py: Floats, pz: Floats) -> Floats:
    return np.sqrt(np.maximum(energy * energy - px * px - py * py - pz * pz, 0.0))


_FORMULAS: dict[str, tuple[tuple[str, ...], Callable[..., Floats]]] = {
    "pt": (("px", "py"), _norm),
    "eta": (("pz", "pt"), lambda pz, pt: np.arcsinh(pz / pt)),
    "phi": (("py", "px"), np.arctan2),
    "mass": (("energy", "px", "py", "pz"), _mass),
    "px": (("pt", "phi"), lambda pt, phi: pt * np.cos(phi)),
    "py": (("pt", "phi"), lambda pt, phi: pt * np.sin(phi)),
    "pz": (("pt", "eta"), lambda pt, eta: pt * np.sinh(eta)),
    "energy": (("pt", "pz", "mass"), _norm),
    "p": (("pt", "pz"), _norm),
    "theta": (("pt", "pz"), np.arctan2),
    "rapidity": (("pz", "pt", "mass"), lambda pz, pt, mass: np.arcsinh(pz / _norm(pt, mass))),
}
"""Each derived field: what it is made of, and how."""


def field_names(objects: Objects) -> tuple[str, ...]:
    """The stored fields, and those that follow from them."""
    return _with_derived(tuple(objects.columns))


@lru_cache(maxsize=256)
def _with_derived(stored: tuple[str, ...]) -> tuple[str, ...]:
    names = list(stored)
    while more := [key for key, (parts, _) in _FORMULAS.items() if key not in names and {*parts} <= {*names}]:
        names += more
    return tuple(names)


def field(objects: Objects, name: str) -> Value:
    """One of `field_names`."""
    if name not in objects.known:
        objects.known[name] = _stored(objects, name) if name in objects.columns else _derived(objects, name)
    return objects.known[name]


def number(objects: Objects, name: str) -> Numbers:
    """A field that a function cannot do without."""
    value = field(objects, name) if name in field_names(objects) else None
    if not isinstance(value, Numbers):
        raise ExpressionError(f"it needs the field '{name}', which {objects.origin} does not have.")
    return value


def _stored(objects: Objects, name: str) -> Value:
    column = objects.columns[name]()
    if isinstance(column, Objects):
        return column.take(objects.index, objects.rows)
    data = gather(column, objects.index)
    if name in TAGS:
        tag = Tag(f"{objects.origin}.{name}", data, column)
        return Numbers(np.minimum(np.abs(data), 1.0), objects.rows, is_condition=True, tag=tag)
    return Numbers(data, objects.rows, is_condition=column.dtype == bool)


def _derived(objects: Objects, name: str) -> Numbers:
    parts, formula = _FORMULAS[name]
    return elementwise(formula, *(number(objects, part) for part in parts))


def additive_fields(parts: Sequence[Objects]) -> list[str]:
    """What a sum of these objects has. With missing momentum in it, that is the transverse part alone."""
    shared = set.intersection(*(set(field_names(part)) for part in parts))
    return ["px", "py", *(name for name in ("pz", "energy", "charge") if name in shared)]


def from_components(components: dict[str, Numbers], present: Mask, rows: Rows | None) -> Objects:
    """New objects, from fields that all have the same rows."""
    columns = {name: partial(np.asarray, value.data) for name, value in components.items()}
    origin = "a sum" if "pz" in components else "a sum with missing momentum"
    return Objects(origin, columns, np.where(present, np.arange(len(present)), -1), rows)


def add(first: Objects, second: Objects, operation: np.ufunc = np.add) -> Objects:
    """The sum, or difference, of two momenta."""
    names = additive_fields([first, second])
    sums = {name: elementwise(operation, number(first, name), number(second, name)) for name in names}
    return from_components(sums, ~np.isnan(sums["px"].data), sums["px"].rows)


def delta_phi(first: Objects, second: Objects) -> Numbers:
    """From 0 to pi."""
    turn = elementwise(np.subtract, number(first, "phi"), number(second, "phi"))
    return elementwise(lambda angle: np.abs(angle - 2 * np.pi * np.rint(angle / (2 * np.pi))), turn)


def delta_eta(first: Objects, second: Objects) -> Numbers:
    """Never negative."""
    return elementwise(lambda a, b: np.abs(a - b), number(first, "eta"), number(second, "eta"))


def delta_r(first: Objects, second: Objects) -> Numbers:
    """In pseudorapidity and azimuth."""
    return elementwise(_norm, delta_eta(first, second), delta_phi(first, second))


def transverse_mass(first: Objects, second: Objects) -> Numbers:
    """With each one's own mass in its transverse energy; missing momentum is massless."""
    energy = elementwise(np.add, _transverse_energy(first), _transverse_energy(second))
    total = add(first, second)
    return elementwise(_mass, energy, number(total, "px"), number(total, "py"), Numbers(np.zeros(())))


def _transverse_energy(objects: Objects) -> Numbers:
    names = ("pt", "mass") if "mass" in field_names(objects) else ("pt",)
    return elementwise(_norm, *(number(objects, name) for name in names))


def cos_theta_star(daughter: Objects, parent: Objects) -> Numbers:
    """The daughter's direction in the parent's rest frame, against the parent's line of flight."""
    return elementwise(
        _helicity_cosine, *(number(one, name) for one in (daughter, parent) for name in CARTESIAN)
    )


def _helicity_cosine(*components: Floats) -> Floats:
    px, py, pz, energy, qx, qy, qz, parent_energy = components
    q = _norm(qx, qy, qz)
    along = (px * qx + py * qy + pz * qz) / q
    across = np.sqrt(np.maximum(px * px + py * py + pz * pz - along * along, 0.0))
    boosted = (parent_energy * along - q * energy) / _mass(parent_energy, qx, qy, qz)
    return boosted / _norm(boosted, across)
