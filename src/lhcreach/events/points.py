"""Where a file's MadGraph reweight points lie in the space of the model's parameters."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lhcreach.errors import listing
from lhcreach.events.banner import Address, ParamCard, parse_param_card
from lhcreach.events.source import Meanings
from lhcreach.events.text import NUMBER, number
from lhcreach.records.arrays import Floats

GENERATED = "(as generated)"
_SET = re.compile(
    rf"set\s+(?:param_card\s+)?(\w[\w\s]*?)[\s=]+({NUMBER})\s*(?:#(?:\s*orig:\s*({NUMBER}))?.*)?"
)
_REFERENCE = re.compile(r"(rwgt_)?(sm|nominal|default|central|reference)(_\w*)?", re.IGNORECASE)
_NEGLIGIBLE = 1e-30
"""Cards hold values such as 1e-99 to keep a parameter that is meant to be zero."""


@dataclass(frozen=True)
class Points:
    """The points of one file. The nominal weight is among them as `GENERATED`, if it has the same process."""

    names: tuple[str, ...]
    parameters: tuple[str, ...]
    """Those that differ between the points, in lower case: by name, or else as in ``smeft_7``."""
    values: Floats
    """(points, parameters)"""
    fixed: Mapping[str, float]
    """The card's other parameters."""
    blocks: Mapping[str, str]
    """The block of each parameter, varied or fixed."""
    idle: tuple[str, ...]
    """Points that change no parameter."""
    unreadable: tuple[str, ...]
    """Points whose commands are not understood, or that have another process than the first. Left out."""


def parse_points(meanings: Meanings) -> Points:
    """Apply each point's commands to the card of the run."""
    card = parse_param_card(meanings.param_card)
    settings = {name: _settings(text, card) for name, text in meanings.points.items()}
    changes = {name: re.findall(r"^\s*change\s+(.*\S)", text, re.M) for name, text in meanings.points.items()}
    process = next(iter(changes.values()), [])
    readable = {
        name: found for name, found in settings.items() if found is not None and changes[name] == process
    }
    located = readable if process else {GENERATED: {}, **readable}
    addresses = list(dict.fromkeys([*card.values, *(key for found in located.values() for key in found)]))
    addresses = [address for address in addresses if address not in card.derived]
    table = np.array(
        [[found.get(key, card.values.get(key, np.nan)) for key in addresses] for found in located.values()]
    ).reshape(len(located), len(addresses))
    table[np.abs(table) < _NEGLIGIBLE] = 0.0
    varied = np.any(table != table[:1], axis=0)
    names = np.array(_names(addresses, card), dtype=object)
    return Points(
        names=tuple(located),
        parameters=tuple(names[varied]),
        values=table[:, varied],
        fixed=dict(zip(names[~varied], table[:1, ~varied].ravel().tolist(), strict=False)),
        blocks={name: address[0] for name, address in zip(names, addresses, strict=True)},
        idle=tuple(name for name, found in readable.items() if found.items() <= card.values.items()),
        unreadable=tuple(name for name in settings if name not in readable),
    )


def idle_warnings(points: Points) -> list[str]:
    """What is wrong with the points, whichever coefficients are asked for."""
    warnings = []
    if idle := [name for name in points.idle if not _REFERENCE.fullmatch(name)]:
        warnings.append(
            f"{len(idle)} reweight points changed no parameter: {listing(idle)}. MadGraph skips a 'set' with "
            "a misspelt name, so these say nothing about the coefficients that they were meant for."
        )
    if points.unreadable:
        warnings.append(
            f"{len(points.unreadable)} reweight points are left out, because the header does not give their "
            f"parameter values or they have another process: {listing(points.unreadable)}."
        )
    return warnings


def _settings(text: str, card: ParamCard) -> dict[Address, float] | None:
    """What a point sets, or None if that cannot be told. The card learns the original values it states."""
    if re.search(r"^\s*block\s", text, re.MULTILINE | re.IGNORECASE):
        whole = parse_param_card(text)
        card.names.update(whole.names)
        return whole.values
    settings = {}
    for line in filter(None, map(str.strip, text.lower().splitlines())):
        if line.startswith(("#", "change ", "launch")):
            continue
        if not (command := _SET.fullmatch(line)) or (address := _address(command[1], card)) is None:
            return None
        if command[3]:
            card.values[address] = number(command[3])
        if address not in card.values:
            return None
        settings[address] = number(command[2])
    return settings


def _address(target: str, card: ParamCard) -> Address | None:
    words = target.split()
    if len(words) > 1 and words[-1].lstrip("-").isdigit():
        return ("decay" if words[0] == "width" else words[0], *words[1:])
    return next((address for address, name in card.names.items() if name == words[-1]), None)


def _names(addresses: list[Address], card: ParamCard) -> list[str]:
    named = [card.names.get(address) for address in addresses]
    uses = Counter(named)
    return [
        name if name and uses[name] == 1 else "_".join(address)
        for name, address in zip(named, addresses, strict=True)
    ]
