"""The cross section of a Les Houches file, from its init block, its run card and its weights together."""

from typing import NamedTuple

import numpy as np

from lhcreach.events.cross_section import CANCELLATION, CrossSection, cancels, stated
from lhcreach.events.lhe_header import Init
from lhcreach.records.arrays import Floats

_HEADER = "the init block (XSECUP, summed over processes)"
_TOLERANCE = 0.02
_STANDARD_DEVIATIONS = 5


class Reading(NamedTuple):
    """One way to take the weights as a cross section."""

    norm: str
    words: str
    unit: float


def lhe_cross_section(init: Init, weights: Floats, trials: Floats) -> tuple[CrossSection, list[str]]:
    """The cross section, and warnings about it."""
    if init.strategy is None:
        return CrossSection(None, "the init block is a dummy"), []
    readings = _readings(init, len(weights), trials)
    if init.cross_section_pb is None or init.event_norm == "bias":
        return _from_weights(init, weights, readings[0]), []
    agreeing = [reading for reading in readings if _agrees(init, weights, reading)]
    if agreeing and not _are_signs(init, weights):
        return _confirmed(init, weights, agreeing[0])
    if _are_signs(init, weights) or (init.event_norm is None and init.strategy in (2, 3)):
        rule = f"{_HEADER}; the weights are only relative"
        return stated(init.cross_section_pb, init.error_pb, rule, weights), []
    return _conflict(init, weights), []


def _readings(init: Init, events: int, trials: Floats) -> list[Reading]:
    """The conventions in use, with the one that the file claims first."""
    readings = [Reading("average", "the mean weight", 1 / events), Reading("sum", "the sum of weights", 1.0)]
    if init.announced_events not in (None, events):
        words = f"the sum of weights, scaled to the {init.announced_events} events announced"
        readings.append(Reading("sum", words, (init.announced_events or 0) / events))
    claimed = init.event_norm or ("sum" if init.strategy == 3 else "average")
    readings.sort(key=lambda reading: reading.norm != claimed)
    if np.all(trials > 0):
        return [Reading("average", "the sum of weights over the sum of trials", 1 / trials.sum()), *readings]
    return readings


def _are_signs(init: Init, weights: Floats) -> bool:
    """Whether the weights are +1 or -1 by convention, not because that is their size in pb."""
    in_pb = init.event_norm in ("average", "sum") or (init.event_norm is None and init.strategy in (1, 4))
    return bool(np.all(np.abs(weights) == 1)) and not (in_pb and cancels(weights))


def _agrees(init: Init, weights: Floats, reading: Reading) -> bool:
    header = init.cross_section_pb or 0.0
    spread = float(np.linalg.norm(weights - weights.mean())) * reading.unit
    allowed = _TOLERANCE * abs(header) + _STANDARD_DEVIATIONS * np.hypot(spread, init.error_pb)
    return bool(abs(weights.sum() * reading.unit - header) <= allowed)


def _from_weights(init: Init, weights: Floats, reading: Reading) -> CrossSection:
    reason = "the sample is biased" if init.event_norm == "bias" else "the init block holds a placeholder"
    in_pb = (
        init.strategy in (1, 4) or init.event_norm in ("average", "sum", "bias") or "trials" in reading.words
    )
    if not in_pb or init.event_norm in ("unity", "unit") or (np.all(weights == 1) and not init.event_norm):
        return CrossSection(None, f"{reason}, and the weights are only relative")
    error = float(np.linalg.norm(weights - weights.mean())) * reading.unit
    rule = f"{reading.words}, because {reason}"
    return CrossSection(float(weights.sum() * reading.unit), rule, error, reading.unit)


def _confirmed(init: Init, weights: Floats, reading: Reading) -> tuple[CrossSection, list[str]]:
    header, total = init.cross_section_pb or 0.0, weights.sum() * reading.unit
    rule = f"{_HEADER}, checked against {reading.words}"
    warnings = []
    if init.event_norm in ("average", "sum") and init.event_norm != reading.norm:
        warnings.append(
            f"The run card says event_norm = {init.event_norm}, but it is {reading.words} that agrees with "
            "the init block. The card is overruled."
        )
    header_cancels = abs(header) <= CANCELLATION * np.abs(weights).sum() * reading.unit
    if cancels(weights) or total * header < 0 or (header_cancels and init.event_norm and weights.min() < 0):
        rule += "; the weights cancel, so they keep their own size"
        return CrossSection(header, rule, init.error_pb, reading.unit), warnings
    if abs(total / header - 1) > 0.1:
        warnings.append(
            f"{reading.words.capitalize()} is {total / header:.3g} times the init block's cross section. "
            "That is within the weights' statistical error: the file has too few events to trust."
        )
    return CrossSection(header, rule, init.error_pb), warnings


def _conflict(init: Init, weights: Floats) -> CrossSection:
    rule = (
        f"the init block states {init.cross_section_pb:.6g} pb, but the {len(weights)} weights average "
        f"{weights.mean():.6g} and sum to {weights.sum():.6g} (event_norm: {init.event_norm or 'not stated'})"
    )
    return CrossSection(None, rule, conflict=True)
