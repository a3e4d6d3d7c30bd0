"""Recognise scale and PDF weights by their descriptions, and turn them into factors."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lhcreach.events.polynomials import complete_weights
from lhcreach.events.source import EventFile
from lhcreach.events.text import NUMBER, number
from lhcreach.records.arrays import Floats

_SCALES = {
    (2.0, 1.0): "renormalisation_scale:up",
    (0.5, 1.0): "renormalisation_scale:down",
    (1.0, 2.0): "factorisation_scale:up",
    (1.0, 0.5): "factorisation_scale:down",
}
_OTHER_CHOICE = re.compile(
    r"dyn_scale(?![\s=\"']*-1)|alpsfact(?![\s=\"']*1(?!\.0*[1-9]))|me_?only", re.IGNORECASE
)


class Choice(NamedTuple):
    """The scale factors and the LHAPDF id of one weight."""

    scales: tuple[float, float]
    pdf: int | None


class Ratio(NamedTuple):
    """A variation as one named weight over another, or over the nominal weight."""

    varied: str
    central: str | None


def variation_factors(file: EventFile) -> tuple[dict[str, Floats], list[str]]:
    """The factors, each (events, 1), and warnings."""
    carried = {name for name, weights in file.further.items() if np.isfinite(weights).any()}
    descriptions = {name: text for name, text in file.meanings.descriptions.items() if name in carried}
    factors = {}
    for variation, ratio in recognise_variations(descriptions).items():
        varied = complete_weights(file, ratio.varied)
        central = file.nominal if ratio.central is None else complete_weights(file, ratio.central)
        factors[variation] = np.divide(varied, central, out=np.ones_like(varied), where=central != 0)[:, None]
    if all(0.2 < np.median(values) < 5 for values in factors.values()):
        return factors, []
    return {}, ["The scale and PDF weights are left out: they are not in the unit of the nominal weight."]


def recognise_variations(descriptions: Mapping[str, str]) -> dict[str, Ratio]:
    """Which weights give which variation.

    >>> recognise_variations({"a": "muR=0.20E+01 muF=0.10E+01", "b": "muR=2 muF=2"})
    {'renormalisation_scale:up': Ratio(varied='a', central=None)}
    """
    weights: dict[Choice, str] = {}
    for name, text in descriptions.items():
        if choice := _choice(text):
            weights.setdefault(choice, name)
    pdf = next((choice.pdf for choice in weights if choice.scales != (1, 1)), None)
    central = weights.get(Choice((1, 1), pdf))
    scales = {
        variation: Ratio(weights[Choice(factors, pdf)], central)
        for factors, variation in _SCALES.items()
        if Choice(factors, pdf) in weights
    }
    members = {choice.pdf: name for choice, name in weights.items() if choice.pdf and choice.scales == (1, 1)}
    return scales | _pdf_members(members, pdf)


def _choice(text: str) -> Choice | None:
    mur, muf, pdf = (
        re.search(rf"(?<![a-z])(?:{key})[\s=\"']*({value})", text, re.IGNORECASE)
        for key, value in (
            ("mur|renscfact", NUMBER),
            ("muf|facscfact", NUMBER),
            ("(?:lha)?pdf(?:set)?", r"\d{4,}"),
        )
    )
    if _OTHER_CHOICE.search(text) or not (mur or muf or pdf):
        return None
    return Choice((number(mur[1]) if mur else 1, number(muf[1]) if muf else 1), int(pdf[1]) if pdf else None)


def _pdf_members(weights: Mapping[int, str], central: int | None) -> dict[str, Ratio]:
    """The members of one set, whose ids are consecutive: the central set, or else the largest."""
    sets: list[list[int]] = []
    for code in sorted(weights):
        if code - 1 not in weights:
            sets.append([])
        sets[-1].append(code)
    members = max(sets, key=lambda codes: (len(codes) > 1, central in codes, len(codes)), default=[])
    if len(members) < 2:
        return {}
    # The id of member 0 is a multiple of ten. Some generators leave that member out.
    if members[0] != central and members[0] % 10 == 1:
        return {f"pdf:{index}": Ratio(weights[code], None) for index, code in enumerate(members, 1)}
    return {
        f"pdf:{index}": Ratio(weights[code], weights[members[0]]) for index, code in enumerate(members[1:], 1)
    }
