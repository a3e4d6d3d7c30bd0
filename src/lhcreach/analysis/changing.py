"""Changes to stored collections, which smearing and systematic variations share."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lhcreach.analysis.conversion import read_names
from lhcreach.analysis.kinematics import CARTESIAN, number
from lhcreach.analysis.reductions import total
from lhcreach.analysis.values import Numbers, Objects, rows_of, shared_rows, spread
from lhcreach.events.ids import uniform
from lhcreach.events.table import Events
from lhcreach.records.arrays import Floats, Ids, Ints

_ID_STRIDE = np.uint64(0xD1B54A32D192ED03)


def stored_objects(events: Events) -> dict[str, Objects]:
    """The events' collections and single objects."""
    return {name: value for name, value in read_names(events.objects).items() if isinstance(value, Objects)}


def jet_collections(objects: Mapping[str, Objects]) -> dict[str, Objects]:
    """Collections with a b tag or with "jet" in their name, unless that starts with "gen" or "truth"."""
    return {
        name: jets
        for name, jets in objects.items()
        if jets.rows is not None
        and ("btag" in jets.columns or "jet" in name.lower())
        and not name.lower().startswith(("gen", "truth"))
    }


def draw(ids: Ids, objects: Objects, purpose: str) -> Floats:
    """A number in [0, 1) per object, (items,), fixed by its event's id and its place in that event."""
    rows = rows_of(objects)
    return uniform(
        ids[rows.event] + rows.place.astype(np.uint64) * _ID_STRIDE, f"{purpose} of {objects.origin}"
    )


def stored(objects: Objects, name: str) -> NDArray[Any]:
    """A stored field in its own type, (items,)."""
    return np.asarray(objects.columns[name]())[objects.index]


def with_columns(objects: Objects, changes: Mapping[str, NDArray[Any]]) -> Objects:
    """The objects with new values, each (items,), for some fields."""
    columns = {name: _chosen(read(), objects.index) for name, read in objects.columns.items()}
    columns |= {name: partial(np.asarray, values) for name, values in changes.items()}
    return Objects(objects.origin, columns, np.arange(len(objects.index)), objects.rows)


def _chosen(column: NDArray[Any] | Objects, index: Ints) -> Callable[[], NDArray[Any] | Objects]:
    """Some rows of a column of numbers, or of members such as the ``first`` of a pair."""
    return (
        partial(column.take, index, None)
        if isinstance(column, Objects)
        else partial(np.asarray, column[index])
    )


def per_object(value: Numbers, objects: Objects) -> Floats:
    """(items,), from a constant, a number per event or one per object."""
    return np.broadcast_to(spread(value, shared_rows(objects, value)), len(objects.index))


def scaled(objects: Objects, factors: Floats | float) -> Objects:
    """Each four-momentum times a factor, with any groomed mass."""
    names = [name for name in objects.columns if name in ("pt", *CARTESIAN) or name.endswith("mass")]
    return with_columns(objects, {name: number(objects, name).data * factors for name in names})


def following(
    met: Objects, changes: Iterable[tuple[Objects, Floats | float]], noise: Floats | float = 0.0
) -> Objects:
    """Missing momentum that balances collections scaled by factors, plus noise in x and y, (2, events)."""
    components = np.array([number(met, name).data for name in ("px", "py")]) + noise
    for objects, factors in changes:
        for component, name in zip(components, ("px", "py"), strict=True):
            component -= total(Numbers(number(objects, name).data * (factors - 1), objects.rows)).data
    return with_columns(met, {"pt": np.hypot(*components), "phi": np.arctan2(components[1], components[0])})
