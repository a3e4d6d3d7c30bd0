"""A damped Newton minimiser that runs many fits side by side."""

from typing import NamedTuple

import numpy as np

from lhcreach.inference.data import Data
from lhcreach.inference.likelihood import Local, expand
from lhcreach.inference.model import Model
from lhcreach.records.arrays import Floats, Ints, Mask

TOLERANCE = 1e-8
MOST_STEPS = 200
LEAST_DAMPING = 1e-13
SOFTNESS = (1e-1, 1e-3, 1e-5, 1e-7, 1e-9, 0.0)
BATCH_ENTRIES = 1_000_000
"""Rows are fitted in batches whose largest array has about this many entries."""


class Fits(NamedTuple):
    """One local minimum per row."""

    points: Floats
    """(rows, parameters)."""
    deviance: Floats
    slopes: Floats
    """The derivative of the profiled deviance by each fixed coefficient, (rows, coefficients)."""

    def take(self, rows: Ints | Mask) -> "Fits":
        return Fits(self.points[rows], self.deviance[rows], self.slopes[rows])

    def put(self, rows: Ints, fits: "Fits") -> None:
        self.points[rows], self.deviance[rows], self.slopes[rows] = fits


def minimise(
    model: Model, data: Data, starts: Floats, free: Mask, scale: Floats, tolerance: float = TOLERANCE
) -> Fits:
    """Descend from starts (rows, parameters) over the nuisances and the free coefficients, (rows, K) or (K,).

    ``scale`` is a typical size of each coefficient, (K,).
    """
    free = np.broadcast_to(free, (len(starts), len(scale)))
    size = max(1, BATCH_ENTRIES // _row_entries(model))
    batches = (slice(first, first + size) for first in range(0, len(starts), size))
    with np.errstate(over="ignore", invalid="ignore"):
        parts = [_fit(model, data.take(b), starts[b].copy(), free[b] * scale, tolerance) for b in batches]
    return Fits(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def best_of(model: Model, data: Data, starts: Floats, free: Mask, scale: Floats) -> Fits:
    """The lowest minimum of each row, from starts (rows, tries, parameters)."""
    rows, tries, size = starts.shape
    owner = np.repeat(np.arange(rows), tries)
    free = np.broadcast_to(free, (rows, len(scale)))[owner]
    fits = minimise(model, data.take(owner), starts.reshape(-1, size), free, scale)
    return fits.take(tries * np.arange(rows) + fits.deviance.reshape(rows, tries).argmin(axis=1))


def _row_entries(model: Model) -> int:
    """A bound on the largest array that one row needs."""
    side = max(model.terms, model.size, len(model.layers))
    if model.fitted_simulation is not None:
        side = max(side, len(model.bins) - model.poisson_bins)
    return side * max(len(model.bins), model.size)


def _fit(model: Model, data: Data, points: Floats, units: Floats, tolerance: float) -> Fits:
    """``units`` is (rows, K): the scale of a free coefficient, and zero for a fixed one.

    Newton's method jams where a count runs out. Such rows start again with a soft wall, which hardens.
    """
    fits, cornered = _descend(model, data, points, units, tolerance, None)
    rows = np.flatnonzero(cornered)
    for softness in SOFTNESS if len(rows) else ():
        harder, _ = _descend(model, data.take(rows), fits.points[rows], units[rows], tolerance, softness)
        fits.put(rows, harder)
    return fits


def _descend(
    model: Model, data: Data, points: Floats, units: Floats, tolerance: float, softness: float | None
) -> tuple[Fits, Mask]:
    """Without a softness, rows that meet a wall with a coefficient free are given up, and marked."""
    count = len(model.coefficients)
    points[:, :count] = np.maximum(points[:, :count], model.floor)
    state = expand(model, data, points, softness or 0.0)
    may_give_up = np.asarray(units.any(axis=1) & (softness is None))
    given_up = state.cornered & may_give_up
    damping, refused = np.full(len(points), LEAST_DAMPING), np.zeros(len(points), bool)
    rows = np.arange(len(points))
    for _ in range(MOST_STEPS):
        here = state.take(rows)
        held = (points[rows, :count] <= model.floor) & (here.gradient[:, :count] > 0)
        step, gain, length = _step(here, units[rows] * ~held, damping[rows])
        small = gain < tolerance * (1 + 0.1 * here.deviance)
        # A small gain means convergence, unless it is only small because of damping left from far away.
        converged = small & (refused[rows] | (damping[rows] * length < gain / 2))
        going = (gain > 0) & ~converged & ~given_up[rows]
        if not going.any():
            break
        rows, gain, length = rows[going], gain[going], length[going]
        trial = points[rows] + step[going]
        trial[:, :count] = np.maximum(trial[:, :count], model.floor)
        there = expand(model, data.take(rows), trial, softness or 0.0)
        given_up[rows] = there.cornered & may_give_up[rows]
        quality = (state.deviance[rows] - there.deviance) / gain
        better = quality > 0
        for column, values in zip((points, *state), (trial, *there), strict=True):
            column[rows[better]] = values[better]
        refused[rows] = ~better
        stiffer = np.maximum(4 * damping[rows], gain / length)
        softer = np.maximum(damping[rows] / np.where(quality > 0.7, 8, 1.5), LEAST_DAMPING)
        damping[rows] = np.where(quality > 0.1, softer, stiffer)
    return Fits(points, state.deviance, 2 * state.gradient[:, :count]), given_up


def _step(local: Local, units: Floats, damping: Floats) -> tuple[Floats, Floats, Floats]:
    """The step, the decrease of the deviance that it promises, and its squared length in units.

    The nuisances' block is positive and is eliminated first. What remains for the coefficients may not be:
    its eigenvalues enter by their magnitude, so that a step leads away from a saddle.
    """
    count, nuisances = units.shape[1], local.gradient.shape[1] - units.shape[1]
    gradient, hessian = local.gradient, local.hessian
    block = hessian[:, count:, count:] * (1 + 1e-13 * np.eye(nuisances))
    block += damping[:, None, None] * np.eye(nuisances)
    moves = np.zeros_like(units)
    if units.any():
        mixed = hessian[:, count:, :count] * units[:, None]
        solved = np.linalg.solve(block, np.concatenate([gradient[:, count:, None], mixed], axis=2))
        taken = mixed.mT @ solved
        reduced = hessian[:, :count, :count] * units[:, None] * units[:, :, None] - taken[:, :, 1:]
        eigenvalues, vectors = np.linalg.eigh(reduced)
        along = ((gradient[:, :count] * units - taken[:, :, 0])[:, None] @ vectors)[:, 0]
        along /= (
            np.abs(eigenvalues) + damping[:, None] + 1e-14 * np.abs(eigenvalues).max(axis=1, keepdims=True)
        )
        moves = -(vectors @ along[:, :, None])[:, :, 0] * (units > 0)
        pulls = -solved[:, :, 0] - (solved[:, :, 1:] @ moves[:, :, None])[:, :, 0]
    else:
        pulls = -np.linalg.solve(block, gradient[:, count:, None])[:, :, 0]
    step = np.concatenate([moves * units, pulls], axis=1)
    return step, -(gradient * step).sum(axis=1), (moves * moves).sum(axis=1) + (pulls * pulls).sum(axis=1)
