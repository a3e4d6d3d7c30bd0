"""Yields as dense arrays, and the counts that they predict at many parameter points at once.

A point is a row of K coefficients followed by N named nuisances. The prediction is a sum of layers, each a
polynomial in the coefficients times a function of the nuisances. The first layers hold the nominal counts,
one per set of normalisations. Each shape adds two: the parts that are odd and even in its nuisance.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lhcreach.inference.checks import bin_names, check_yields, nuisance_names
from lhcreach.inference.polynomials import term_pairs, term_positions, term_values
from lhcreach.records.arrays import Floats, Mask
from lhcreach.records.yields import Channel, Process, Yields

NOMINAL, ODD, EVEN = range(3)


@dataclass(frozen=True)
class Model:
    """The bins of all channels side by side, Poisson ones first."""

    coefficients: tuple[str, ...]
    layers: Floats
    """(layers, terms, bins)."""
    log_factors: Floats
    """Logarithm of each normalisation's factor per standard deviation, (nuisances, layers)."""
    odd: Floats
    even: Floats
    """Both (nuisances, layers): 1 where a layer is that part of that nuisance's shape."""
    bins: tuple[str, ...]
    poisson_bins: int
    uncorrelated: Floats
    """(bins,)."""
    covariance: Floats
    """Stated covariance of the Gaussian bins."""
    counted: Mask
    """Bins with a counting error instead of a stated covariance, (bins,)."""
    simulated: Mask
    """Bins whose likelihood holds the simulation's statistics, (bins,)."""
    simulation: Floats | None = None
    """Covariance of the nominal layers' terms, (nominal layers, bins, terms, terms)."""
    observed: Floats | None = None
    signal_strength: str | None = None

    @property
    def size(self) -> int:
        """The number of parameters in a point."""
        return len(self.coefficients) + len(self.log_factors)

    @property
    def terms(self) -> int:
        return int(self.layers.shape[1])

    @cached_property
    def is_nominal(self) -> Mask:
        return np.asarray(~(self.odd + self.even).any(axis=0))

    @cached_property
    def nominal(self) -> Floats:
        """The sum of all processes, (terms, bins)."""
        return np.asarray(self.layers[self.is_nominal].sum(axis=0))

    @cached_property
    def floor(self) -> Floats:
        """The least value of each coefficient."""
        return np.array([0 if name == self.signal_strength else -np.inf for name in self.coefficients], float)

    @cached_property
    def fitted_simulation(self) -> Floats | None:
        """The covariance of terms that enters the likelihood, (terms, bins, terms)."""
        if self.simulation is None or not self.simulated.any():
            return None
        total = self.simulation.sum(axis=0) * self.simulated[:, None, None]
        return np.ascontiguousarray(total.transpose(1, 0, 2))


class Prediction(NamedTuple):
    """Counts and their derivatives at each row of points."""

    counts: Floats
    """(rows, bins)."""
    slopes: Floats
    """(rows, parameters, bins)."""
    variance: Floats
    """Of the simulation's statistics in the likelihood, (rows, bins)."""
    variance_slopes: Floats | None
    """(rows, coefficients, bins)."""
    by_term: Floats
    """The weight of each term at these nuisances, (rows, terms, bins)."""
    by_layer: Floats
    """(rows, layers, bins), before the nuisances act."""
    norms: Floats
    """(rows, layers)."""


def predict(model: Model, points: Floats) -> Prediction:
    """The expected counts at points (rows, parameters)."""
    rows, count = len(points), len(model.coefficients)
    layers, terms, bins = model.layers.shape
    values, value_slopes = term_values(points[:, :count], terms)
    norms, weights, weight_slopes = _layer_weights(model, points[:, count:])
    by_layer = (values @ model.layers).transpose(1, 0, 2)
    by_term = (weights @ model.layers.reshape(layers, -1)).reshape(rows, terms, bins)
    slopes = np.concatenate([value_slopes @ by_term, weight_slopes @ by_layer], axis=1)
    counts = np.einsum("rl,rlb->rb", weights, by_layer)
    if model.fitted_simulation is None:
        return Prediction(counts, slopes, np.zeros_like(counts), None, by_term, by_layer, norms)
    spread = (values @ model.fitted_simulation.reshape(terms, -1)).reshape(rows, bins, terms).mT
    variance = np.maximum((values[:, None] @ spread)[:, 0], 0)
    return Prediction(counts, slopes, variance, 2 * value_slopes @ spread, by_term, by_layer, norms)


def _layer_weights(model: Model, pulls: Floats) -> tuple[Floats, Floats, Floats]:
    """Each layer's normalisation and weight, (rows, layers), and the weight's slopes by the nuisances.

    The even part follows |x|, rounded inside (-1, 1) by the polynomial that joins it with two continuous
    derivatives. That is HistFactory's interpolation.
    """
    norms = np.exp(np.minimum(pulls @ model.log_factors, 50))
    if model.is_nominal.all():
        return norms, norms, norms[:, None] * model.log_factors
    inner = np.minimum(np.maximum(pulls, -1), 1)
    square = inner * inner
    rounded = square * (15 + square * (3 * square - 10)) / 8 + np.abs(pulls - inner)
    slope = inner * (15 + square * (9 * square - 20)) / 4
    weights = norms * (model.is_nominal + pulls @ model.odd + rounded @ model.even)
    slopes = weights[:, None] * model.log_factors + norms[:, None] * (
        model.odd + slope[:, :, None] * model.even
    )
    return norms, weights, slopes


def rounding_curvature(pulls: Floats) -> Floats:
    """The second derivative of the even part's weight."""
    square = np.minimum(pulls * pulls, 1)
    return np.asarray((15 + square * (45 * square - 60)) / 4)


def map_terms(model: Model, matrix: Floats, coefficients: tuple[str, ...] | None = None) -> Model:
    """The model after a linear map, (new terms, old terms), of every event's weights."""
    return replace(
        model,
        coefficients=model.coefficients if coefficients is None else coefficients,
        layers=matrix @ model.layers,
        simulation=None if model.simulation is None else matrix @ model.simulation @ matrix.T,
    )


def build_model(yields: Yields) -> Model:
    """Check the yields and lay them out, with every quadratic term."""
    check_yields(yields)
    channels = sorted(yields.channels, key=lambda channel: channel.likelihood != "poisson")
    widths = [channel.processes[0].counts.shape[1] for channel in channels]
    ends = np.cumsum(widths)
    spans = [slice(end - width, end) for end, width in zip(ends, widths, strict=True)]
    placed = [(p, span) for channel, span in zip(channels, spans, strict=True) for p in channel.processes]
    keys, layers = _layers(placed, yields.coefficients, ends[-1])
    names = nuisance_names(yields)
    poisson = sum(w for c, w in zip(channels, widths, strict=True) if c.likelihood == "poisson")

    def table(rows: list[list[float]]) -> Floats:
        return np.array(rows, float).reshape(len(names), len(keys))

    return Model(
        coefficients=yields.coefficients,
        layers=layers,
        log_factors=np.log1p(table([[dict(key.norms).get(name, 0) for key in keys] for name in names])),
        odd=table([[key[:2] == (ODD, name) for key in keys] for name in names]),
        even=table([[key[:2] == (EVEN, name) for key in keys] for name in names]),
        bins=tuple(name for channel in channels for name in bin_names(channel)),
        poisson_bins=poisson,
        uncorrelated=np.repeat([float(channel.uncorrelated) for channel in channels], widths),
        covariance=_stated_covariance(channels, spans)[poisson:, poisson:],
        counted=np.repeat([c.covariance is None or c.likelihood == "poisson" for c in channels], widths),
        simulated=np.repeat([channel.simulation_statistics for channel in channels], widths),
        simulation=_simulation(placed, keys, yields.coefficients, layers.shape),
        observed=_observed(channels),
        signal_strength=yields.signal_strength,
    )


class _Key(NamedTuple):
    part: int
    nuisance: str
    norms: tuple[tuple[str, float], ...]


def _key(process: Process, part: int = NOMINAL, nuisance: str = "") -> _Key:
    return _Key(part, nuisance, tuple(sorted(process.normalisations.items())))


def _layers(
    placed: list[tuple[Process, slice]], coefficients: tuple[str, ...], bins: int
) -> tuple[list[_Key], Floats]:
    shape = (len(term_pairs(len(coefficients))[0]), bins)
    layers: dict[_Key, Floats] = {}
    for process, span in placed:
        parts = {_key(process): process.counts}
        for name, varied in process.shapes.items():
            parts[_key(process, ODD, name)] = (varied.up - varied.down) / 2
            parts[_key(process, EVEN, name)] = (varied.up + varied.down) / 2 - process.counts
        positions = term_positions(process.terms, coefficients)
        for key, counts in parts.items():
            layers.setdefault(key, np.zeros(shape))[positions, span] += counts
    keys = sorted(layers)
    return keys, np.stack([layers[key] for key in keys])


def _simulation(
    placed: list[tuple[Process, slice]],
    keys: list[_Key],
    coefficients: tuple[str, ...],
    shape: tuple[int, ...],
) -> Floats | None:
    if all(process.simulation_covariance is None for process, _ in placed):
        return None
    _, terms, bins = shape
    total = np.zeros((sum(key.part == NOMINAL for key in keys), bins, terms, terms))
    for process, span in placed:
        if process.simulation_covariance is not None:
            positions = term_positions(process.terms, coefficients)
            total[keys.index(_key(process))][span, positions[:, None], positions] += (
                process.simulation_covariance
            )
    return total


def _stated_covariance(channels: list[Channel], spans: list[slice]) -> Floats:
    total = np.zeros((spans[-1].stop, spans[-1].stop))
    for channel, span in zip(channels, spans, strict=True):
        if channel.covariance is not None:
            total[span, span] = channel.covariance
    return total


def _observed(channels: list[Channel]) -> Floats | None:
    counts = [channel.observed for channel in channels if channel.observed is not None]
    return np.concatenate(counts).astype(float) if len(counts) == len(channels) else None
