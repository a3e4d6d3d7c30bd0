"""The deviance, -2 ln(L / L_saturated), and its derivatives, for many points or data sets at once.

Each bin has one standard normal nuisance of its own, which shifts its count by the per-bin and simulation
uncertainties added in quadrature. It is profiled in closed form, so no minimiser ever sees it.
"""

from typing import NamedTuple

import numpy as np

from lhcreach.inference.data import Data
from lhcreach.inference.model import Model, Prediction, predict, rounding_curvature
from lhcreach.inference.polynomials import term_derivatives
from lhcreach.records.arrays import Floats, Ints, Mask

WALL = 1e-12
"""The least variance of a Poisson bin's nuisance, in events squared. A negative expected count then costs
count^2 / WALL instead of infinity, which leads a minimiser back to where the model is physical."""


class Bins(NamedTuple):
    """The likelihood of the bins, with their own nuisances profiled."""

    deviance: Floats
    """(rows,)."""
    force: Floats
    """The derivative of half the deviance by a shift of each bin's count, (rows, bins)."""
    spread: Floats
    """The shift of the count per standard deviation of the bin's nuisance, (rows, bins)."""
    pulls: Floats
    """The bins' nuisances, (rows, bins)."""
    response: Floats
    """How the shifted count follows the predicted one, (rows, bins)."""
    weights: Floats
    """Curvature in the Poisson bins, (rows, Poisson bins)."""
    precision: Floats
    """Curvature in the Gaussian bins, (Gaussian bins, Gaussian bins) with or without leading rows."""


class Local(NamedTuple):
    """The deviance, with the gradient and an approximate Hessian of half of it."""

    deviance: Floats
    gradient: Floats
    hessian: Floats
    cornered: Mask
    """Rows where some bin's expected count has nearly run out."""

    def take(self, rows: Ints) -> "Local":
        return Local(self.deviance[rows], self.gradient[rows], self.hessian[rows], self.cornered[rows])


def compare(model: Model, data: Data, prediction: Prediction, softness: float = 0.0) -> Bins:
    """Profile the bins' own nuisances. ``softness`` adds that share of each count to its variance."""
    split = model.poisson_bins
    relative = model.uncorrelated**2 * np.maximum(prediction.counts, 0)
    relative[:, split:] = 0
    variance = relative * prediction.counts + prediction.variance + np.finfo(float).tiny
    variance[:, :split] += WALL + softness * np.maximum(data.counts[:, :split], 1)
    spread = np.sqrt(variance)
    mean = prediction.counts + spread * data.bin_centres
    total, force, weights = _poisson(data.counts[:, :split], mean[:, :split], variance[:, :split])
    precision = np.zeros((0, 0))
    if split < len(model.bins):
        residuals = (mean - data.counts)[:, split:]
        precision = _precision(data.whitening, prediction.variance[:, split:])
        weighted = (residuals[:, None] @ precision)[:, 0]
        total = total + (weighted * residuals).sum(axis=1)
        force = np.concatenate([force, weighted], axis=1)
    pulls = data.bin_centres - spread * force
    return Bins(total, force, spread, pulls, 1 + pulls * relative / spread, weights, precision)


def _poisson(counts: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """Deviance, force and curvature of counts whose rate is constrained to a mean by a Gaussian."""
    half = (mean - variance) / 2
    product = counts * variance
    larger = np.sqrt(half * half + product) + np.abs(half)
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = np.where(half >= 0, larger, product / larger)
        force = np.where(rate > 0, 1 - counts / rate, mean / variance)
        ratio = np.where(counts > 0, rate / counts, 1)
    per_bin = 2 * np.where(counts > 0, counts * (ratio - 1 - np.log(ratio)), rate) + variance * force * force
    # The curvature, counts / rate^2, is kept from vanishing so that steps stay finite in an empty bin.
    weights = 1 / (np.minimum(np.where(counts > 0, rate * ratio, rate / WALL), 4 * rate + 1) + variance)
    return per_bin.sum(axis=1), force, weights


def _precision(whitening: Floats, variance: Floats) -> Floats:
    if not variance.any():
        return whitening.T @ whitening
    covariance = np.eye(len(whitening)) + (whitening * variance[:, None]) @ whitening.T
    return np.asarray(whitening.T @ np.linalg.solve(covariance, whitening))


def deviance(model: Model, data: Data, points: Floats) -> Floats:
    """The deviance alone, (rows,)."""
    offsets = points[:, len(model.coefficients) :] - data.centres
    return np.asarray(compare(model, data, predict(model, points)).deviance + (offsets * offsets).sum(axis=1))


def expand(model: Model, data: Data, points: Floats, softness: float = 0.0) -> Local:
    """The deviance to second order around each row of points."""
    count, split = len(model.coefficients), model.poisson_bins
    prediction = predict(model, points)
    bins = compare(model, data, prediction, softness)
    slopes = prediction.slopes * bins.response[:, None]
    if prediction.variance_slopes is not None:
        slopes[:, :count] += prediction.variance_slopes * (bins.pulls / (2 * bins.spread))[:, None]
    weighted = slopes[:, :, :split] * bins.weights[:, None]
    if split < len(model.bins):
        weighted = np.concatenate([weighted, slopes[:, :, split:] @ bins.precision], axis=2)
    offsets = points[:, count:] - data.centres
    gradient = (slopes @ bins.force[:, :, None])[:, :, 0]
    gradient[:, count:] += offsets
    hessian = weighted @ slopes.mT
    _add_curvature(hessian, model, points, prediction, (bins.force * bins.response)[:, :, None])
    cornered = ((bins.force < -5) | (prediction.counts < 0))[:, :split].any(axis=1)
    return Local(bins.deviance + (offsets * offsets).sum(axis=1), gradient, hessian, np.asarray(cornered))


def _add_curvature(
    hessian: Floats, model: Model, points: Floats, prediction: Prediction, force: Floats
) -> None:
    """Add the constraints, and the bending of the prediction by quadratic terms and one-sided shapes."""
    count = len(model.coefficients)
    if model.terms > count + 1:
        second = term_derivatives(count, model.terms)[1:].reshape(count * count, -1)
        hessian[:, :count, :count] += ((prediction.by_term @ force)[:, :, 0] @ second.T).reshape(
            -1, count, count
        )
    diagonal = np.arange(count, model.size)
    even = ((prediction.by_layer @ force)[:, :, 0] * prediction.norms) @ model.even.T
    hessian[:, diagonal, diagonal] += np.maximum(1 + even * rounding_curvature(points[:, count:]), 0.3)
