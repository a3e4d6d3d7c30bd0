"""The functions that an expression may call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from lhcreach.analysis import choosing, kinematics, logic, reductions
from lhcreach.analysis.values import (
    ExpressionError,
    Numbers,
    Objects,
    Tag,
    Value,
    as_condition,
    as_integer,
    as_numbers,
    as_objects,
    elementwise,
)

_ZERO = Numbers(np.zeros(()))


@dataclass(frozen=True)
class Function:
    """An implementation, and what its arguments must be."""

    apply: Callable[..., Value]
    arguments: tuple[Callable[[Value], Any], ...]
    """A check per argument, which returns it in the form that `apply` takes."""
    repeats: int = 0
    """How many more times the last argument may be given."""
    has_key: bool = False
    """Whether the second argument may name the fields of the first."""


def _anything(value: Value) -> Value:
    return value


def _sum(value: Value) -> Value:
    return reductions.total_momentum(value) if isinstance(value, Objects) else reductions.total(value)


def _extreme(operation: np.ufunc, *values: Numbers) -> Numbers:
    if len(values) == 1:
        return reductions.extreme(operation, values[0])
    return reduce(partial(elementwise, operation), values)


def _exists(value: Value) -> Numbers:
    if isinstance(value, Objects) and value.rows is not None:
        raise ExpressionError("it needs one object, such as jets[2]. For a collection, use count().")
    present = value.index >= 0 if isinstance(value, Objects) else ~np.isnan(value.data)
    return Numbers(np.asarray(present, np.float64), value.rows, is_condition=True)


def _default(value: Numbers, fallback: Numbers) -> Numbers:
    return logic.choose(_exists(value), value, fallback)


def _bit(value: Numbers, position: int) -> Numbers:
    if not 0 <= position < 32:
        raise ExpressionError("a bit is numbered from 0 to 31.")
    bits = np.asarray(np.floor((value.tag.masks if value.tag else value.data) / 2**position) % 2)
    if value.tag is None:
        return Numbers(bits, value.rows, is_condition=True)
    stored = np.nan_to_num(value.tag.stored).astype(np.int64) >> position & 1
    tag = Tag(f"bit {position} of {value.tag.name}", bits, stored)
    return Numbers(bits, value.rows, is_condition=True, tag=tag)


def _nearest(objects: Objects, target: Objects) -> Objects:
    return choosing.best(objects, choosing.min_delta_r(objects, target), np.minimum)


def _without(objects: Objects, *others: Objects) -> Objects:
    distance = choosing.min_delta_r(objects, choosing.merge(others))
    return choosing.keep(objects, logic.compare(np.greater, distance, _ZERO))


def _pairs(first: Objects, second: Objects | None = None) -> Objects:
    return choosing.combinations(first, 2) if second is None else choosing.cross(first, second)


_ONE_NUMBER = {
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
}
_TWO_OBJECTS = {
    "delta_r": kinematics.delta_r,
    "delta_phi": kinematics.delta_phi,
    "delta_eta": kinematics.delta_eta,
    "mt": kinematics.transverse_mass,
    "cos_theta_star": kinematics.cos_theta_star,
    "min_delta_r": choosing.min_delta_r,
}

FUNCTIONS: dict[str, Function] = {
    **{name: Function(partial(elementwise, apply), (as_numbers,)) for name, apply in _ONE_NUMBER.items()},
    **{name: Function(apply, (as_objects, as_objects)) for name, apply in _TWO_OBJECTS.items()},
    "atan2": Function(partial(elementwise, np.arctan2), (as_numbers, as_numbers)),
    "count": Function(reductions.count, (_anything,)),
    "sum": Function(_sum, (_anything,)),
    "mean": Function(reductions.mean, (as_numbers,)),
    "min": Function(partial(_extreme, np.minimum), (as_numbers,), repeats=49),
    "max": Function(partial(_extreme, np.maximum), (as_numbers,), repeats=49),
    "any": Function(partial(reductions.settled_by, 1.0), (as_condition,)),
    "all": Function(partial(reductions.settled_by, 0.0), (as_condition,)),
    "where": Function(logic.choose, (as_condition, as_numbers, as_numbers)),
    "default": Function(_default, (as_numbers, as_numbers)),
    "exists": Function(_exists, (_anything,)),
    "bit": Function(_bit, (as_numbers, as_integer)),
    "sort": Function(choosing.ordered, (as_objects, as_numbers), has_key=True),
    "smallest": Function(
        partial(choosing.best, operation=np.minimum), (as_objects, as_numbers), has_key=True
    ),
    "largest": Function(partial(choosing.best, operation=np.maximum), (as_objects, as_numbers), has_key=True),
    "nearest": Function(_nearest, (as_objects, as_objects)),
    "without": Function(_without, (as_objects, as_objects), repeats=9),
    "merge": Function(lambda *parts: choosing.by_pt(choosing.merge(parts)), (as_objects,), repeats=9),
    "pairs": Function(_pairs, (as_objects,), repeats=1),
    "triplets": Function(partial(choosing.combinations, size=3), (as_objects,)),
}
