"""Puts the numbers of Rivet's tables into a study, so that later stages need no files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lhcreach.cache import Cache
from lhcreach.config.published import Distribution, MeasuredBins, Published
from lhcreach.config.study import Study
from lhcreach.errors import UserError, located, suggestion
from lhcreach.events.yoda import Estimate, read_estimates
from lhcreach.simulation.rivet import find_measurement


def _correlation(name: str, estimates: Mapping[str, Estimate], size: int) -> list[list[float]]:
    parts = [table.values for key, table in estimates.items() if f"{key}-".startswith(f"{name}-")]
    values = np.array([value for part in parts for value in part if not np.isnan(value)])
    if len(values) != size**2:
        raise UserError(
            f"'{name}' holds {len(values)} numbers, and the covariance of {size} bins has {size**2}."
        )
    matrix = values.reshape(size, size)
    if not ((np.diag(matrix) > 0).all() and np.allclose(matrix, matrix.T, rtol=1e-3, atol=0)):
        raise UserError(f"'{name}' is no covariance matrix, which is symmetric and has a positive diagonal.")
    return list((matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))).tolist())


def _bins(distribution: Distribution, estimates: Mapping[str, Estimate]) -> MeasuredBins:
    for name in distribution.tables:
        if name not in estimates:
            raise UserError(f"The measurement has no binned table '{name}'. {suggestion(name, estimates)}")
    tables = [estimates[name] for name in distribution.tables]
    edges = tables[0].edges
    if any(not np.array_equal(table.edges, edges) or len(table.values) != len(edges) + 1 for table in tables):
        raise UserError("These tables must have one axis each, with the same edges.")
    values, errors = np.hstack([[table.values[1:-1], table.errors[1:-1]] for table in tables])
    if not ((values > 0) & (errors > 0)).all():
        raise UserError("A bin of this distribution has no positive value, or no error.")
    correlation = distribution.covariance and _correlation(distribution.covariance, estimates, len(values))
    return MeasuredBins.model_validate(
        {
            "edges": edges.tolist(),
            "relative_errors": (errors / values).tolist(),
            "correlation": correlation or None,
        }
    )


def _filled(published: Published, folder: Path, cache: Cache, *path: str) -> Published:
    with located(*path, "rivet"):
        estimates = (
            read_estimates(find_measurement(published.rivet, folder, cache)) if published.rivet else {}
        )
    distributions = {}
    for name, entry in published.distributions.items():
        with located(*path, "distributions", name):
            distributions[name] = entry.model_copy(update={"bins": entry.bins or _bins(entry, estimates)})
    return published.model_copy(update={"distributions": distributions})


def with_published_bins(study: Study, folder: Path, cache: Cache) -> Study:
    """Every published distribution then has its ``bins``."""
    filled = {
        name: method.model_copy(
            update={"published": _filled(method.published, folder, cache, "methods", name, "published")}
        )
        for name, method in study.methods.items()
        if method.published
    }
    return study.model_copy(update={"methods": study.methods | filled})
