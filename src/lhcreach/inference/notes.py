"""The sentences that explain a limit."""

import numpy as np

from lhcreach.inference.edges import empty_bins
from lhcreach.inference.polynomials import combination_name
from lhcreach.inference.problem import Problem
from lhcreach.inference.regions import Region
from lhcreach.records.arrays import Floats


def flat_directions(problem: Problem) -> Floats:
    """The flat directions that lie among the free coefficients, (directions, K)."""
    flat = problem.resolved.flat
    return flat[~flat[:, ~problem.free].any(axis=1)]


def flat_note(problem: Problem, index: int) -> str:
    """Why a coefficient is unbounded whatever the data; empty if it is not."""
    names, resolved = problem.model.coefficients, problem.resolved
    flat = flat_directions(problem)
    flat = flat[flat[:, index] != 0]
    if not len(flat):
        return ""
    if (np.count_nonzero(flat, axis=1) > 1).all():
        listed = "; ".join(combination_name(direction, names) for direction in flat[:2])
        return f"Flat direction: the bins do not resolve {listed}{'; and others' if len(flat) > 2 else ''}."
    if resolved.noisy_linear[index] or resolved.noisy_square[index]:
        return f"The weights of {names[index]} are compatible with simulation noise."
    return f"{names[index]} changes no bin at this order."


def dropped_note(problem: Problem, index: int) -> str:
    """Which of a bounded coefficient's terms were left out as noise."""
    resolved = problem.resolved
    if not resolved.noisy_linear[index] and not resolved.noisy_square[index]:
        return ""
    part = "linear" if resolved.noisy_linear[index] else "quadratic"
    return f"Its {part} term is compatible with simulation noise and is left out."


def open_note(problem: Problem, region: Region) -> str:
    """Along which direction a walk reached the horizon."""
    ends = region.edges.points[:, : len(problem.free)] / problem.scale
    far = ends[np.abs(ends[:, region.walks.along[0]]).argmax()]
    direction = np.where(np.abs(far) > 1e-3 * np.abs(far).max(), far * problem.scale, 0)
    name = combination_name(direction, problem.model.coefficients)
    return f"Unbounded along {name}: the effect stays within the uncertainties."


def wall_note(problem: Problem, region: Region) -> str:
    """The bin whose expected count has run out at an edge."""
    model = problem.model
    empty = empty_bins(problem, region.edges)[region.crossed].any(axis=0)
    return (
        f"An edge lies where the yield in {model.bins[empty.argmax()]} turns negative." if empty.any() else ""
    )


def sentences(*notes: str) -> str:
    """The notes that say something, as one text."""
    return " ".join(filter(None, notes))
