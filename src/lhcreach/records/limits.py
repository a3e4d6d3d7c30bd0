"""What a fit returns, as plain data: ``dataclasses.asdict`` of any of these is valid JSON."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["individual", "profiled"]
Order = Literal["linear", "quadratic"]
DataKind = Literal["expected", "observed", "injected"]
Interval = tuple[float | None, float | None]
"""The lower and upper edge; an unbounded edge is None."""


@dataclass(frozen=True)
class Limit:
    """The values of one coefficient that the data allow."""

    method: str
    scenario: str
    luminosity_fb: float | None
    data: DataKind
    cl: float
    coefficient: str
    kind: Kind
    order: Order
    intervals: tuple[Interval, ...]
    relative_mc_error: float | None
    """The simulation's error on the outer edges, over the half-width. None without variances or edges."""
    note: str = ""


@dataclass(frozen=True)
class SearchResult:
    """Significances, and CLs upper limits on the signal strength; a limit that does not exist is None."""

    method: str
    scenario: str
    luminosity_fb: float | None
    cl: float
    expected_significance: float
    """The median discovery significance of a signal of strength 1."""
    observed_significance: float | None
    expected_limit: float | None
    expected_band: tuple[float | None, ...]
    """The expected limit at -2, -1, 0, +1 and +2 standard deviations."""
    observed_limit: float | None
    relative_mc_error: float | None
    """Of the expected limit."""
    note: str = ""


@dataclass(frozen=True)
class Contour:
    """The test statistic on a grid of two coefficients."""

    coefficients: tuple[str, str]
    kind: Kind
    order: Order
    data: DataKind
    x: tuple[float, ...]
    y: tuple[float, ...]
    statistic: tuple[tuple[float, ...], ...]
    """(y, x), as matplotlib's ``contour`` takes it."""
    levels: tuple[float, ...]
    thresholds: tuple[float, ...]
    """The value of the statistic that bounds the region of each confidence level."""
    note: str = ""


@dataclass(frozen=True)
class Fisher:
    """The information on the coefficients at zero, with the nuisances profiled."""

    coefficients: tuple[str, ...]
    matrix: tuple[tuple[float, ...], ...]
    eigenvalues: tuple[float, ...]
    """Largest first. One over the square root is the standard deviation along the direction."""
    directions: tuple[tuple[float, ...], ...]
    """One unit vector per eigenvalue, (directions, coefficients)."""
    flat: tuple[str, ...]
    """The combinations that the bins do not resolve, such as ``a - 0.5 b``."""


@dataclass(frozen=True)
class Impact:
    """What one nuisance, or one group of them, costs an expected limit."""

    nuisance: str
    width_without: float | None
    """The total length of the intervals, or a search's upper limit, with this nuisance fixed."""
    fraction: float
    """The share of the width that goes away with it."""
