"""How a sample of events was normalised, so that a reader can audit it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Normalisation:
    """One sample, at the parameter values where it was generated. Sums are of the normalised weights."""

    format: str
    events: int
    cross_section_pb: float | None
    """None where the files cannot tell. The weights then sum to 1."""
    cross_section_source: str
    """The rule that gave the cross section, in words."""
    sum_of_weights: float
    """The cross section, unless positive and negative weights cancel: those are never rescaled."""
    sum_of_squares: float
    negative_weights: int
    matching_efficiency: float | None
    """The share of the cross section that passed the matching veto, where the files tell."""
    effective_events: float
    """The square of the sum of weights over the sum of squares."""
    weight_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    before_matching: bool = False
    """Whether these are LHE events of which a shower must still veto some."""
    energy_gev: float | None = None
    """Of the collisions, where LHE files state it."""
