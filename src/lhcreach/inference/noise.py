"""Simulation noise is not sensitivity: remove from a model what its simulation does not establish.

A coefficient whose effect, or whose difference from a combination of the others, is compatible with the
simulation's errors is replaced by exactly that combination. The direction then is flat in the likelihood,
however many events are expected. Without simulation variances the same test finds exact degeneracies.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from lhcreach.inference.model import Model, map_terms
from lhcreach.inference.polynomials import substitution, term_derivatives, term_table, term_values
from lhcreach.records.arrays import Floats, Mask

FALSE_ALARM = 5e-4
"""The chance that pure noise passes one test."""
NEEDED = 9.0
"""A coefficient is part of a flat direction if leaving it out costs this much chi-square."""
ROUNDING = 1e-7
"""The relative size below which a difference is rounding."""


class Resolved(NamedTuple):
    """A model without its noise."""

    model: Model
    flat: Floats
    """Directions along which it does not change, (directions, coefficients)."""
    noisy_linear: Mask
    noisy_square: Mask
    """Both (coefficients,): terms that were stated, and dropped as noise."""


class _Sums(NamedTuple):
    """Terms in natural units of the coefficients, and of each bin's error."""

    counts: Floats
    """(terms, bins)."""
    covariance: Floats | None
    """(bins, terms, terms)."""


class _Verdict(NamedTuple):
    direction: Floats
    chi_square: float
    is_noise: bool


def natural_scale(whitened: Floats, count: int) -> Floats:
    """The size at which each coefficient moves the bins by one error, from terms (terms, bins) in errors."""
    sizes = np.zeros(len(term_table(count)) ** 2)
    sizes[: len(whitened)] = np.linalg.norm(whitened, axis=1)
    strength = sizes[1 : count + 1] ** 2 + sizes[np.diag(term_table(count))[1:]]
    return np.asarray(np.where(strength > 0, strength, 1) ** -0.5)


def resolve(model: Model, jointly: bool = True) -> Resolved:
    """Remove the noise. Unless ``jointly``, each linear term is treated as its individual limit treats it."""
    count = len(model.coefficients)
    sums, scale, units = _natural_sums(model)
    slopes = term_derivatives(count, model.terms).transpose(1, 0, 2)
    linear, squares = slice(1, count + 1), np.diag(term_table(count))[1:]
    quadratic = model.terms > count + 1
    matrix = np.eye(model.terms)
    noisy_square = np.zeros(count, bool)
    acts_as = np.eye(count)
    if quadratic:
        acts_as = _dependences(sums, slopes) if count > 1 else acts_as
        for index in np.flatnonzero(np.diag(acts_as) * sums.counts[squares].any(axis=1)):
            noisy_square[index] = _test(sums, matrix[None, None, squares[index]], 0, []).is_noise
        matrix[term_table(count)[1:, 1:][noisy_square]] = 0
    kept = np.flatnonzero(np.diag(acts_as))
    linear_as = np.zeros((count, count))
    matrix[linear, linear] = 0
    for group in [kept] if jointly else kept[:, None]:
        block = np.zeros((count, count))
        block[np.ix_(group, group)] = _dependences(sums, slopes[group, :1])
        matrix[linear, linear] += block.T @ _shrinkage(sums, np.diag(block) > 0)
        linear_as += block
    noisy_linear = np.asarray(~(linear_as @ acts_as).any(axis=0) & sums.counts[linear].any(axis=1))
    if quadratic:
        matrix = substitution(acts_as) @ matrix
        acts_as = acts_as * (slopes @ matrix @ sums.counts).any(axis=(1, 2))
    else:
        acts_as = linear_as
    flat = (np.eye(count) - acts_as).T[np.diag(acts_as) == 0] * scale
    return Resolved(map_terms(model, matrix * units / units[:, None]), flat, noisy_linear, noisy_square)


def _natural_sums(model: Model) -> tuple[_Sums, Floats, Floats]:
    """The sums, the unit of each coefficient, and that of each term."""
    constant = np.abs(model.nominal[0])
    variance = model.counted * constant + (model.uncorrelated * constant) ** 2
    variance[model.poisson_bins :] += np.abs(np.diag(model.covariance))
    variance[variance == 0] = 1
    whitened = model.nominal / np.sqrt(variance)
    scale = natural_scale(whitened, len(model.coefficients))
    units = term_values(scale[None], model.terms)[0][0]
    covariance = None
    if model.simulation is not None:
        # A signal strength is exempt: its events have positive weights.
        others = np.array([[name != model.signal_strength for name in model.coefficients]], float)
        tested = units * term_values(others, model.terms)[0][0]
        covariance = model.simulation.sum(axis=0) * np.outer(tested, tested) / variance[:, None, None]
    return _Sums(whitened * units[:, None], covariance), scale, units


def _dependences(sums: _Sums, effects: Floats) -> Floats:
    """Column j holds the resolved coefficients that coefficient j acts as.

    ``effects`` is (coefficients, parts, terms): the combinations of terms that make up each one's effect.
    """
    count = len(effects)
    alone = [_test(sums, effects, index, []) for index in range(count)]
    acts_as = np.zeros((count, count))
    resolved: list[int] = []
    for index in sorted(range(count), key=lambda index: -alone[index].chi_square):
        if alone[index].is_noise:
            continue
        verdict = _test(sums, effects, index, resolved) if resolved else alone[index]
        if verdict.is_noise:
            acts_as[:, index] = np.eye(count)[index] - _simplest(sums, effects, index, verdict)
        else:
            acts_as[index, index] = 1
            resolved.append(index)
    return acts_as


def _simplest(sums: _Sums, effects: Floats, index: int, verdict: _Verdict) -> Floats:
    """A flat direction without the coefficients that only absorb its noise."""
    others = [other for other in np.flatnonzero(verdict.direction).tolist() if other != index]
    for other in sorted(others, key=lambda other: abs(verdict.direction[other])):
        fewer = [kept for kept in others if kept != other]
        attempt = _test(sums, effects, index, fewer)
        if attempt.is_noise and attempt.chi_square < verdict.chi_square + NEEDED * effects.shape[1]:
            others, verdict = fewer, attempt
    return verdict.direction


def _test(sums: _Sums, effects: Floats, index: int, others: list[int]) -> _Verdict:
    """Is what the others cannot imitate of one coefficient's effect noise, both bin by bin and in total?"""
    columns = effects @ sums.counts
    direction = np.eye(len(effects))[index]
    if not columns[index].any():
        return _Verdict(direction, 0.0, True)
    variance = np.ones_like(columns[index])
    for _ in range(3 if others else 1):
        if others:
            weighted = (columns / np.sqrt(variance)).reshape(len(effects), -1)
            direction[others] = -np.linalg.lstsq(weighted[others].T, weighted[index])[0]
        terms = np.einsum("k,kpt->pt", direction, effects)
        noise = np.zeros_like(variance)
        if sums.covariance is not None:
            noise = np.maximum(((terms @ sums.covariance) * terms).sum(axis=2).T, 0)
        variance = noise + ROUNDING**2 * np.square(np.abs(terms) @ np.abs(sums.counts)).sum()
    residuals = terms @ sums.counts
    by_bin = (residuals**2 / variance).sum(axis=1)
    in_total = residuals.sum(axis=1) ** 2 / variance.sum(axis=1)
    freedom = np.maximum(np.count_nonzero(noise, axis=1) - len(others) // len(terms), 1)
    chance = FALSE_ALARM / len(terms)
    is_noise = (by_bin < chdtri(freedom, chance)).all() and (in_total < chdtri(1, chance)).all()
    return _Verdict(direction, float(by_bin.sum()), bool(is_noise))


def _shrinkage(sums: _Sums, resolved: Mask) -> Floats:
    """The map of linear terms, (K, K), that takes the noise's average share out of their information."""
    matrix = np.eye(len(resolved))
    terms = 1 + np.flatnonzero(resolved)
    bins = np.count_nonzero(sums.counts[terms].any(axis=0))
    if sums.covariance is None or bins <= len(terms):
        return matrix
    noise = sums.covariance.sum(axis=0)[np.ix_(terms, terms)] * (1 - len(terms) / bins)
    vectors, sizes, _ = np.linalg.svd(sums.counts[terms], full_matrices=False)
    shares, rotation = np.linalg.eigh((vectors / sizes).T @ noise @ (vectors / sizes))
    kept = (rotation * np.sqrt(np.clip(1 - shares, 0.1, 1))) @ rotation.T
    matrix[np.ix_(resolved, resolved)] = (vectors * sizes) @ kept @ (vectors / sizes).T
    return matrix
