"""A place on a search's grid."""

from collections.abc import Mapping, Sequence

import numpy as np

from lhcreach.records.arrays import Floats

Point = Mapping[str, float | str]
"""A number or a label for each scanned name."""


def spelt(value: float | str) -> str:
    """
    >>> spelt(1500.0), spelt(0.25), spelt("bb")
    ('1500', '0.25', 'bb')
    """
    return value if isinstance(value, str) else f"{value:.12g}"


def coordinates(points: Sequence[Point], grid: Sequence[Point]) -> Floats:
    """(points, coordinates): the grid's numbers span -1 to 1, and each of its labels has a column.

    >>> grid = [{"m": 1.0, "to": "bb"}, {"m": 3.0, "to": "gg"}]
    >>> coordinates([{"m": 2.5, "to": "gg"}], grid).tolist()
    [[0.5, 0.0, 1.0]]
    """
    columns = []
    for name, first in grid[0].items():
        known, wanted = (np.array([point[name] for point in group]) for group in (grid, points))
        if isinstance(first, str):
            columns += [wanted == label for label in np.unique(known)]
        else:
            columns.append((2 * wanted - known.min() - known.max()) / (np.ptp(known) or 1))
    return np.column_stack(columns).astype(float)
