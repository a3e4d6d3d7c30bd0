"""The error that the simulation's finite size puts on an edge, by linear propagation."""

import numpy as np

from lhcreach.inference.edges import positions
from lhcreach.inference.likelihood import compare
from lhcreach.inference.minimise import Fits
from lhcreach.inference.model import predict
from lhcreach.inference.polynomials import term_values
from lhcreach.inference.problem import Problem
from lhcreach.records.arrays import Floats, Ints


def edge_errors(problem: Problem, edges: Fits, along: Ints, best: Floats) -> Floats | None:
    """The standard deviation of each edge, (rows,), given the best-fit point. None without variances.

    At a minimum, the profiled parameters do not move the deviance to first order. So its error follows from
    its derivatives by the terms alone, and moves the edge by that over the profile's slope.
    """
    if problem.model.simulation is None:
        return None
    derivatives = _by_terms(problem, np.concatenate([best[None], edges.points]))
    change = (derivatives[1:] - derivatives[:1]).transpose(1, 2, 0, 3)
    variance = ((change @ problem.model.simulation) * change).sum(axis=(0, 1, 3))
    slopes = np.abs(positions(edges._replace(points=edges.slopes), along))
    return np.asarray(np.sqrt(np.maximum(variance, 0)) / np.where(slopes > 0, slopes, np.inf))


def _by_terms(problem: Problem, points: Floats) -> Floats:
    """The derivatives of the deviance, (rows, nominal layers, bins, terms)."""
    model, counts = problem.model, problem.data.counts
    prediction = predict(model, points)
    bins = compare(model, problem.data, prediction)
    values = term_values(points[:, : len(problem.free)], model.terms)[0]
    norms = prediction.norms[:, model.is_nominal]
    derivatives = np.einsum("rl,rb,rt->rlbt", norms, 2 * bins.force * bins.response, values)
    if problem.truth is None:
        return np.asarray(derivatives)
    # Asimov data are made of the same simulated events, and so is a Gaussian bin's variance.
    by_count = -2 * bins.force - bins.force**2 * (model.counted + 2 * model.uncorrelated**2 * counts)
    force = bins.force[:, : model.poisson_bins]
    by_count[:, : model.poisson_bins] = 2 * np.log1p(-np.where(force < 1, force, 0))
    return np.asarray(
        derivatives + by_count[:, None, :, None] * term_values(problem.truth[None], model.terms)[0]
    )
