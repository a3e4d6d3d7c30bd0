"""Median significances of one counting experiment without systematics (arXiv:1007.1727)."""

import math

from lhcreach.errors import UserError


def z_discovery(signal: float, background: float) -> float:
    """Z_D, with which a signal rejects the background alone.

    >>> round(z_discovery(10, 100), 4)
    0.984
    """
    ratio = _ratio(signal, background)
    if ratio < 1e-5:
        return signal / math.sqrt(background) * (1 - ratio / 6)
    return math.sqrt(2 * background * ((1 + ratio) * math.log1p(ratio) - ratio))


def z_exclusion(signal: float, background: float) -> float:
    """Z_E, with which the background alone rejects a signal.

    >>> round(z_exclusion(10, 100), 4)
    0.9685
    """
    ratio = _ratio(signal, background)
    if ratio < 1e-5:
        return signal / math.sqrt(background) * (1 - ratio / 3)
    return math.sqrt(2 * background * (ratio - math.log1p(ratio)))


def _ratio(signal: float, background: float) -> float:
    if not (0 <= signal < math.inf and 0 < background < math.inf):
        raise UserError(
            f"A significance needs a signal of zero or more and a positive background, not {signal:g} and "
            f"{background:g}. Loosen the selection, or simulate more background."
        )
    return signal / background
