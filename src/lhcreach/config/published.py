"""A method's ``published`` section: differential measurements, as Rivet holds them."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from lhcreach.config.base import Increasing, Section, Texts


class Ranges(Section):
    """The second variable of a double-differential distribution."""

    on: str
    """An observable or expression."""
    edges: Increasing
    """One more than there are tables."""


class MeasuredBins(Section):
    """What a projection needs of a distribution. With `ranges`, the bins of the first range come first."""

    edges: Increasing
    """With the upper edge of the last bin."""
    relative_errors: tuple[PositiveFloat, ...]
    """Statistical and systematic together."""
    correlation: tuple[tuple[float, ...], ...] | None = None
    """Between the bins. Without it, a chi-square uses one bin at a time."""


class Distribution(Section):
    """One measured distribution, from exactly one of `tables` and `bins`."""

    on: str
    """The observable or expression that was measured."""
    ranges: Ranges | None = None
    """A second variable, with the same bins of `on` in each of its ranges."""
    normalised: bool = False
    """Whether it is divided by its sum."""
    tables: Texts[str] = ()
    """Its table in the Rivet analysis, `d42-x02-y01`, or one for each range."""
    covariance: str | None = None
    """The table of the covariance matrix or, where each column is a table, what their names start with: `d43`."""
    bins: MeasuredBins | None = None
    """The numbers themselves, for a measurement that Rivet lacks."""

    @property
    def range_count(self) -> int:
        return len(self.ranges.edges) - 1 if self.ranges else 1

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.tables) == bool(self.bins) or (self.bins and self.covariance):
            raise ValueError("Give either 'tables', with any 'covariance', or 'bins'.")
        if self.tables and len(self.tables) != self.range_count:
            raise ValueError(f"Give {self.range_count} in 'tables': one for each range.")
        if self.bins:
            size, matrix = self.range_count * (len(self.bins.edges) - 1), self.bins.correlation
            rows = (self.bins.relative_errors, *((matrix, *matrix) if matrix is not None else ()))
            if not size or any(len(row) != size for row in rows):
                raise ValueError(f"The edges make {size} bins. Give an error, a row and a column for each.")
        if self.normalised and not (self.covariance or (self.bins and self.bins.correlation)):
            raise ValueError("A normalised distribution needs the correlations between its bins.")
        return self


class Published(Section):
    """Measured distributions. Each coefficient uses the one that is most sensitive to it."""

    rivet: str | None = None
    """The name of a Rivet analysis, or the path of a YODA file."""
    luminosity_fb: PositiveFloat
    """Of the measurement."""
    distributions: dict[str, Distribution] = Field(min_length=1)
    """By name."""

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        if not self.rivet and any(entry.tables for entry in self.distributions.values()):
            raise ValueError("Name the analysis that holds the tables in 'rivet'.")
        return self
