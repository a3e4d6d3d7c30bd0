"""Likelihoods, intervals and toys. Everything here starts from yields, and knows no events."""

from lhcreach.inference.closed_forms import z_discovery, z_exclusion
from lhcreach.inference.information import fisher
from lhcreach.inference.intervals import limits
from lhcreach.inference.ranking import impacts
from lhcreach.inference.scans import contour, scan
from lhcreach.inference.searches import search
from lhcreach.inference.transform import (
    at_luminosity,
    combine,
    rebase,
    scale_systematics,
    without_simulation_statistics,
)

__all__ = [
    "at_luminosity",
    "combine",
    "contour",
    "fisher",
    "impacts",
    "limits",
    "rebase",
    "scale_systematics",
    "scan",
    "search",
    "without_simulation_statistics",
    "z_discovery",
    "z_exclusion",
]
