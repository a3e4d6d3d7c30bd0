"""Refuse yields that no likelihood can be built from, naming the bin or parameter."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lhcreach.errors import UserError, suggestion
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import coefficients_in
from lhcreach.records.yields import (
    MOST_BINS,
    MOST_COEFFICIENTS,
    MOST_COVARIANCE_ENTRIES,
    MOST_NUISANCES,
    Channel,
    Process,
    Yields,
)

LARGEST_NUMBER = 1e60


def bin_names(channel: Channel) -> list[str]:
    """How messages refer to each bin."""
    labels = [f"'{label}'" for label in channel.bins] or range(channel.processes[0].counts.shape[1])
    return [f"bin {label} of channel '{channel.name}'" for label in labels]


def nuisance_names(yields: Yields) -> tuple[str, ...]:
    """The named nuisances, in order of appearance."""
    processes = (process for channel in yields.channels for process in channel.processes)
    return tuple(dict.fromkeys(name for p in processes for name in (*p.normalisations, *p.shapes)))


def check_names(names: Iterable[str], coefficients: Sequence[str]) -> None:
    """Every name is one of the coefficients."""
    for name in names:
        if name not in coefficients:
            raise UserError(f"'{name}' is not a coefficient. {suggestion(name, coefficients)}")


def check_level(level: float) -> None:
    """A confidence level is a fraction."""
    if not 0.5 <= level <= 0.9999999:
        raise UserError(
            f"A confidence level of {level:g} is not between 0.5 and 0.9999999. Write 95% as 0.95."
        )


def check_yields(yields: Yields) -> None:
    """The yields are finite, and of a size that can be fitted."""
    _check_size(yields)
    for channel in yields.channels:
        names = bin_names(channel)
        for process in channel.processes:
            check_names(coefficients_in(process.terms), yields.coefficients)
            _check_normalisations(process)
        for what, values in _arrays(channel):
            if not (sound := np.abs(values) < LARGEST_NUMBER).all():
                first = tuple(np.argwhere(~sound)[0])
                raise UserError(
                    f"In {names[first[-1]]}, {what} holds {values[first]}. "
                    f"Give a finite number below {LARGEST_NUMBER:g}."
                )


def _arrays(channel: Channel) -> Iterator[tuple[str, Floats]]:
    """Every array of a channel, with the bins last."""
    for process in channel.processes:
        yield f"process '{process.name}'", process.counts
        if process.simulation_covariance is not None:
            yield f"the simulation variance of '{process.name}'", process.simulation_covariance.T
        for name, shape in process.shapes.items():
            yield f"shape '{name}' of '{process.name}'", np.stack([shape.up, shape.down])
    if channel.observed is not None:
        yield "the observed count", channel.observed
    if channel.covariance is not None:
        yield "the covariance", channel.covariance


def _check_normalisations(process: Process) -> None:
    for name, size in process.normalisations.items():
        if not -1 < size <= 100:
            raise UserError(
                f"Normalisation '{name}' of process '{process.name}' is {size:g}. "
                "Give a relative size above -1 and at most 100, such as 0.1 for 10%."
            )


def _check_size(yields: Yields) -> None:
    if not yields.channels or not all(channel.processes for channel in yields.channels):
        raise UserError("A fit needs at least one channel, and a process in each.")
    count = len(yields.coefficients)
    bins = sum(channel.processes[0].counts.shape[1] for channel in yields.channels)
    simulated = any(p.simulation_covariance is not None for c in yields.channels for p in c.processes)
    entries = simulated * bins * ((count + 1) * (count + 2) // 2) ** 2
    for what, size, most in (
        ("coefficients", count, MOST_COEFFICIENTS),
        ("bins", bins, MOST_BINS),
        ("named nuisances", len(nuisance_names(yields)), MOST_NUISANCES),
        ("entries of the simulation's covariance (bins x terms x terms)", entries, MOST_COVARIANCE_ENTRIES),
    ):
        if size > most:
            raise UserError(f"The yields have {size:,} {what}; a fit takes at most {most:,}. Use fewer.")
