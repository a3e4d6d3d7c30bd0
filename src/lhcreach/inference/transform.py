"""New yields from old: another luminosity, other systematics, another basis, or several combined."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from lhcreach.errors import UserError
from lhcreach.inference.checks import check_names
from lhcreach.inference.polynomials import substitution, term_positions
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import CONSTANT, quadratic_terms
from lhcreach.records.yields import Channel, Process, Shape, Yields


def at_luminosity(yields: Yields, fb: float) -> Yields:
    """The projection to another luminosity, without observed counts.

    A channel's ``covariance`` scales as a counting error does, so its relative size falls.
    """
    if yields.luminosity_fb is None:
        raise UserError("These yields do not say which luminosity they are for. Add 'luminosity_fb'.")
    if not 0 < fb < np.inf:
        raise UserError(f"A luminosity of {fb:g} fb^-1 is not a positive number.")
    ratio = fb / yields.luminosity_fb
    scaled = map_processes(yields, lambda p: _map_terms(p, ratio * np.eye(len(p.terms)), p.terms))
    scaled = map_channels(
        scaled, lambda c: c if c.covariance is None else replace(c, covariance=ratio * c.covariance)
    )
    return replace(without_observed(scaled), luminosity_fb=fb)


def scale_systematics(yields: Yields, factor: float) -> Yields:
    """Multiply every normalisation, shape and per-bin uncertainty; the simulation's statistics stay."""
    if not 0 <= factor < np.inf:
        raise UserError(f"Systematics cannot be scaled by {factor:g}. Give a factor of zero or more.")

    def scale(process: Process) -> Process:
        rest = (1 - factor) * process.counts
        return replace(
            process,
            normalisations={name: factor * size for name, size in process.normalisations.items()},
            shapes={
                n: Shape(rest + factor * s.up, rest + factor * s.down) for n, s in process.shapes.items()
            },
        )

    return map_channels(
        map_processes(yields, scale), lambda c: replace(c, uncorrelated=factor * c.uncorrelated)
    )


def without_observed(yields: Yields) -> Yields:
    """Drop the observed counts, so that a fit takes the expected ones."""
    return map_channels(yields, lambda channel: replace(channel, observed=None))


def without_simulation_statistics(yields: Yields) -> Yields:
    """Leave the simulation's statistics out of the likelihood. Errors and the noise test still use them."""
    return map_channels(yields, lambda channel: replace(channel, simulation_statistics=False))


def combine(parts: Sequence[Yields]) -> Yields:
    """One likelihood of yields that share no events. Coefficients and nuisances of one name are shared."""
    strengths = {part.signal_strength for part in parts} - {None}
    if len(strengths) > 1:
        names = " and ".join(sorted(f"'{name}'" for name in strengths))
        raise UserError(f"The yields call their signal strength {names}. Give it one name in all of them.")
    names_in_use = [channel.name for part in parts for channel in part.channels]
    channels = (
        channel
        if names_in_use.count(channel.name) == 1
        else replace(channel, name=f"{channel.name}-{number}")
        for number, part in enumerate(parts, 1)
        for channel in part.channels
    )
    luminosities = {part.luminosity_fb for part in parts}
    return Yields(
        coefficients=tuple(dict.fromkeys(name for part in parts for name in part.coefficients)),
        channels=tuple(channels),
        signal_strength=strengths.pop() if strengths else None,
        method="+".join(dict.fromkeys(part.method for part in parts)),
        scenario="+".join(dict.fromkeys(part.scenario for part in parts)),
        luminosity_fb=luminosities.pop() if len(luminosities) == 1 else None,
    )


def rebase(yields: Yields, basis: Mapping[str, Mapping[str, float]]) -> Yields:
    """Yields in new coefficients, each of which switches on the old ones with the given factors.

    ``{"sum": {"a": 1, "b": 1}}`` sets a = b = sum, and ``{"a": {"a": 1}}`` keeps a alone.
    """
    check_names((old for parts in basis.values() for old in parts), yields.coefficients)
    for name, parts in basis.items():
        if name == CONSTANT or "*" in name or not np.isfinite(list(parts.values())).all():
            raise UserError(f"Cannot define '{name}'. Give it a name without '*', and finite factors.")
    old_from_new = np.array([[parts.get(old, 0) for parts in basis.values()] for old in yields.coefficients])
    matrix, terms = substitution(old_from_new), quadratic_terms(list(basis))

    def rewrite(process: Process) -> Process:
        columns = matrix[:, term_positions(process.terms, yields.coefficients)]
        used = np.union1d([0], np.flatnonzero(columns.any(axis=1)))
        return _map_terms(process, columns[used], tuple(terms[index] for index in used))

    strength = yields.signal_strength if yields.signal_strength in basis else None
    return replace(map_processes(yields, rewrite), coefficients=tuple(basis), signal_strength=strength)


def map_channels(yields: Yields, change: Callable[[Channel], Channel]) -> Yields:
    """Apply a change to every channel."""
    return replace(yields, channels=tuple(map(change, yields.channels)))


def map_processes(yields: Yields, change: Callable[[Process], Process]) -> Yields:
    """Apply a change to every process."""
    return map_channels(
        yields, lambda channel: replace(channel, processes=tuple(map(change, channel.processes)))
    )


def _map_terms(process: Process, matrix: Floats, terms: tuple[str, ...]) -> Process:
    """Apply a linear map, (new terms, old terms), to every event's weights."""
    covariance = process.simulation_covariance
    return replace(
        process,
        terms=terms,
        counts=matrix @ process.counts,
        simulation_covariance=None if covariance is None else matrix @ covariance @ matrix.T,
        shapes={name: Shape(matrix @ s.up, matrix @ s.down) for name, s in process.shapes.items()},
    )
