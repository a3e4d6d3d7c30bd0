"""Edges between objects that are near each other."""

import awkward as ak
import numba
import numpy as np

from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats, Ints


def nearest_neighbours(objects: ak.Array, k: int) -> ak.Array:
    """Edges (events, edges) to each of the objects (events, objects) from its k nearest in eta and phi.

    >>> jets = ak.Array([[{"eta": 0, "phi": 3}, {"eta": 0, "phi": 2}, {"eta": 0, "phi": -3}]])
    >>> nearest_neighbours(jets, 1).source.tolist()
    [[2, 0, 0]]
    """
    if not isinstance(k, int) or k < 0:
        raise UserError(f"The number of neighbours must be a whole number from 0 up, and is {k!r}.")
    counts = ak.to_numpy(ak.num(objects))
    eta, phi = (ak.to_numpy(ak.flatten(objects[field])).astype(np.float64) for field in ("eta", "phi"))
    edges = counts * np.minimum(k, np.maximum(counts - 1, 0))
    sources, targets = np.empty((2, edges.sum()), np.int64)
    _find(eta, phi % (2 * np.pi), counts, k, sources, targets)
    return ak.unflatten(ak.Array({"source": sources, "target": targets}), edges)


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _find(eta: Floats, phi: Floats, counts: Ints, k: int, sources: Ints, targets: Ints) -> None:
    """Of equally near objects the first is taken, and one without a direction is farthest."""
    squares, first, edge = np.empty(len(eta)), 0, 0
    for count in counts:
        for target in range(count):
            for source in range(count):
                turn = abs(phi[first + source] - phi[first + target])
                square = (eta[first + source] - eta[first + target]) ** 2 + min(turn, 2 * np.pi - turn) ** 2
                squares[source] = square if square < 1e300 else 1e300
            squares[target] = np.inf
            for _ in range(min(k, count - 1)):
                nearest, least = 0, np.inf
                for source in range(count):
                    nearest, least = (
                        source if squares[source] < least else nearest,
                        min(squares[source], least),
                    )
                sources[edge], targets[edge], squares[nearest] = nearest, target, np.inf
                edge += 1
        first += count
