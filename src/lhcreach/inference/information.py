"""The Fisher information on the coefficients."""

import numpy as np

from lhcreach.inference.model import build_model
from lhcreach.inference.polynomials import combination_name
from lhcreach.inference.problem import Source, pose
from lhcreach.records.limits import Fisher
from lhcreach.records.yields import Yields


def fisher(yields: Yields) -> Fisher:
    """The information at zero, which only the linear terms carry, after nuisances and simulation noise."""
    count = len(yields.coefficients)
    problem = pose(build_model(yields), yields.coefficients, "linear", Source("expected", {}))
    slopes = problem.sketch[0].nominal[1:]
    vectors, sizes, _ = np.linalg.svd(slopes)
    rank = min(count - len(problem.resolved.flat), len(sizes))
    eigenvalues = np.concatenate([sizes[:rank] ** 2, np.zeros(count - rank)])
    directions = vectors.T * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])[:, None]
    return Fisher(
        coefficients=yields.coefficients,
        matrix=tuple(map(tuple, (slopes @ slopes.T).tolist())),
        eigenvalues=tuple(eigenvalues.tolist()),
        directions=tuple(map(tuple, directions.tolist())),
        flat=tuple(combination_name(direction, yields.coefficients) for direction in problem.resolved.flat),
    )
