"""A place on a search's grid."""

from collections.abc import Mapping

Point = Mapping[str, float | str]
"""A number or a label for each scanned name."""


def spelt(value: float | str) -> str:
    """
    >>> spelt(1500.0), spelt(0.25), spelt("bb")
    ('1500', '0.25', 'bb')
    """
    return value if isinstance(value, str) else f"{value:.12g}"
