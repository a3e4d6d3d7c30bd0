"""A search as a HistFactory workspace in pyhf's JSON."""

from typing import Any

import numpy as np

from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import CONSTANT
from lhcreach.records.yields import Channel, Process, Yields
from lhcreach.report.exports.polynomials import term_row, term_total, term_variance

_Json = dict[str, Any]


def pyhf_obstacle(yields: Yields) -> str:
    """Why HistFactory cannot hold these yields; empty if it can."""
    strength = yields.signal_strength
    if strength is None:
        return "the yields have no 'signal_strength'"
    for channel in yields.channels:
        if channel.likelihood != "poisson":
            return f"channel '{channel.name}' is Gaussian"
        for process in channel.processes:
            if term_row(process, f"{strength}*{strength}", process.counts).any():
                return f"process '{process.name}' is not linear in '{strength}'"
    return ""


def pyhf_workspace(yields: Yields) -> _Json:
    """The workspace, with the expected background as data where nothing is observed.

    The per-bin uncertainty, and the simulation statistics of background and signal, are ``staterror``s.
    """
    if obstacle := pyhf_obstacle(yields):
        raise UserError(f"There is no pyhf workspace, since {obstacle}. Export the polynomials instead.")
    strength = str(yields.signal_strength)
    config = {
        "poi": strength,
        "parameters": [{"name": strength, "bounds": [[0, _upper_bound(yields, strength)]]}],
    }
    return {
        "version": "1.0.0",
        "channels": [
            {"name": channel.name, "samples": _samples(channel, strength)} for channel in yields.channels
        ],
        "observations": [
            {"name": c.name, "data": (term_total(c, CONSTANT) if c.observed is None else c.observed).tolist()}
            for c in yields.channels
        ],
        "measurements": [{"name": yields.method, "config": config}],
    }


def _upper_bound(yields: Yields, strength: str) -> float:
    """A strength far above any limit: the signal then exceeds the data in its best bin."""
    ratios = [
        term_total(c, strength)
        / (2 * np.maximum(term_total(c, CONSTANT), 0 if c.observed is None else c.observed) + 30)
        for c in yields.channels
    ]
    best = float(np.concatenate(ratios).max())
    return max(10.0, 1 / best) if best > 0 else 10.0


def _samples(channel: Channel, strength: str) -> list[_Json]:
    parts = [(p, term) for p in channel.processes for term in (CONSTANT, strength) if term in p.terms]
    names = [process.name if term == CONSTANT else f"{process.name}_{term}" for process, term in parts]
    # A staterror adds its samples' errors in quadrature, and acts only on those that carry it.
    total = term_total(channel, CONSTANT) + term_total(channel, strength)
    share = _staterror(f"uncorrelated_{channel.name}", channel.uncorrelated * total / np.sqrt(len(parts)))
    return [
        {
            "name": name if names.count(name) == 1 else f"{name}_{index}",
            "data": term_row(process, term, process.counts).tolist(),
            "modifiers": _modifiers(process, term) + share + _simulation(channel, process, term),
        }
        for index, (name, (process, term)) in enumerate(zip(names, parts, strict=True))
    ]


def _simulation(channel: Channel, process: Process, term: str) -> list[_Json]:
    name = f"simulation_{'background' if term == CONSTANT else 'signal'}_{channel.name}"
    return _staterror(name, channel.simulation_statistics * np.sqrt(term_variance(process, term)))


def _staterror(name: str, errors: Floats) -> list[_Json]:
    return [{"name": name, "type": "staterror", "data": errors.tolist()}] if errors.any() else []


def _modifiers(process: Process, term: str) -> list[_Json]:
    modifiers: list[_Json] = [] if term == CONSTANT else [{"name": term, "type": "normfactor", "data": None}]
    for name, size in process.normalisations.items():
        modifiers.append({"name": name, "type": "normsys", "data": {"hi": 1 + size, "lo": 1 / (1 + size)}})
    for name, shape in process.shapes.items():
        up, down = (term_row(process, term, counts).tolist() for counts in (shape.up, shape.down))
        modifiers.append({"name": name, "type": "histosys", "data": {"hi_data": up, "lo_data": down}})
    return modifiers
