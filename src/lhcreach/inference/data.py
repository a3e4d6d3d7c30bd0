"""The data that a likelihood is evaluated on: Asimov, observed or toy."""

from typing import NamedTuple

import numpy as np

from lhcreach.errors import UserError
from lhcreach.inference.model import Model, predict
from lhcreach.records.arrays import Floats, Ints

SINGULAR = 1e-10
"""An eigenvalue of a correlation matrix below this counts as zero."""


class Data(NamedTuple):
    """One data set, or one per row."""

    counts: Floats
    """(rows, bins)."""
    centres: Floats
    """The auxiliary measurement of each named nuisance, (rows, nuisances)."""
    bin_centres: Floats
    """That of each bin's own nuisance, (rows, bins)."""
    whitening: Floats
    """Turns residuals of the Gaussian bins into independent unit normals, (rank, Gaussian bins)."""

    def take(self, rows: Ints | slice) -> "Data":
        if len(self.counts) == 1:
            return self
        return Data(self.counts[rows], self.centres[rows], self.bin_centres[rows], self.whitening)


def asimov(model: Model, coefficients: Floats) -> Data:
    """The expected counts at these coefficients, with every nuisance at zero."""
    point = np.zeros((1, model.size))
    point[0, : len(coefficients)] = coefficients
    return _data(model, predict(model, point).counts[0], "expected")


def observed(model: Model) -> Data:
    """The counts that the channels state."""
    if model.observed is None:
        raise UserError("A fit to observed counts needs 'observed' in every channel.")
    unreachable = ~model.layers.any(axis=(0, 1)) & (model.observed > 0) & model.counted
    if model.fitted_simulation is not None:
        unreachable &= ~model.fitted_simulation.any(axis=(0, 2))
    if unreachable.any():
        name = model.bins[unreachable.argmax()]
        raise UserError(f"Events are observed in {name}, where no process has any. Merge it.")
    return _data(model, model.observed, "observed")


def _data(model: Model, counts: Floats, kind: str) -> Data:
    if (negative := (counts < 0) & model.counted).any():
        index = negative.argmax()
        raise UserError(
            f"The {kind} yield in {model.bins[index]} is {counts[index]:g}; a count cannot be negative. "
            "Merge the bin with a neighbour, simulate more events, or inject less."
        )
    nuisances = np.zeros((1, len(model.log_factors)))
    return Data(counts[None], nuisances, np.zeros((1, len(counts))), _whitening(model, counts))


def _whitening(model: Model, counts: Floats) -> Floats:
    """A direction without variance is dropped, provided that nothing in the model moves along it."""
    gaussian = slice(model.poisson_bins, None)
    if model.poisson_bins == len(counts):
        return np.zeros((0, 0))
    variances = model.counted * counts + (model.uncorrelated * counts) ** 2
    covariance = model.covariance + np.diag(variances[gaussian])
    errors = np.sqrt(np.abs(np.diag(covariance)))
    errors[errors == 0] = 1
    eigenvalues, vectors = np.linalg.eigh(covariance / np.outer(errors, errors))
    if eigenvalues[0] < -SINGULAR:
        raise UserError(
            f"The covariance gives a negative variance to {_involved(model, vectors[:, 0])}. "
            "Check its entries, or give them with more digits."
        )
    effects = model.layers[:, 1:, gaussian].reshape(-1, len(errors)) / errors
    for vector in vectors.T[eigenvalues <= SINGULAR]:
        if (np.abs(effects @ vector) > 1e-6 * np.linalg.norm(effects, axis=1)).any():
            raise UserError(
                f"The covariance is singular: it gives no uncertainty to {_involved(model, vector)}, "
                "which the coefficients change. Drop or merge a bin, or add an uncertainty."
            )
    kept = eigenvalues > SINGULAR
    return np.asarray((vectors[:, kept] / np.sqrt(eigenvalues[kept])).T / errors)


def _involved(model: Model, vector: Floats) -> str:
    large = np.flatnonzero(np.abs(vector) > 0.3 * np.abs(vector).max())
    names = [model.bins[model.poisson_bins + index] for index in large]
    if len(names) == 1:
        return names[0]
    return f"a combination of {', '.join(names[:4])}{' and others' if len(names) > 4 else ''}"
