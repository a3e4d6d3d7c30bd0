"""Sizes and durations in words."""


def size_text(size: float) -> str:
    """
    >>> size_text(0), size_text(2.5e4), size_text(3.21e9)
    ('0 MB', '< 1 MB', '3.2 GB')
    """
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else "< 1 MB" if 0 < size < 1e6 else f"{size / 1e6:.0f} MB"


def duration_text(seconds: float) -> str:
    """
    >>> duration_text(42), duration_text(600), duration_text(9000)
    ('42 s', '10 min', '2.5 h')
    """
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
