"""The ``methods`` and ``scenarios`` sections of a study."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from lhcreach.config.base import Increasing, Name, Section, Texts
from lhcreach.config.published import Published

PER_COEFFICIENT = "{coefficient}"


def _fraction(limit: float) -> AfterValidator:
    def check(size: float) -> float:
        if size >= limit:
            raise ValueError(f"An uncertainty is a fraction: write {size / 100:g} for {size:g}%.")
        return size

    return AfterValidator(check)


Uncertainty = Annotated[float, Field(ge=0), _fraction(10)]
Shift = Annotated[float, Field(ge=0), _fraction(1)]


class Axis(Section):
    on: str | dict[str, Texts[str]]
    """An observable or expression. `{coefficient}` in it stands for each coefficient in turn. Or several
    expressions, each with the coefficients whose limits use it."""

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.on,) if isinstance(self.on, str) else tuple(self.on)


class Threshold(Axis):
    """Keeps the events above a threshold."""

    above: float | None = None
    """The threshold; by default it is tuned."""


class Histogram(Axis):
    """Bins of one variable."""

    bins: int = Field(default=8, ge=2, le=64)
    """The most bins. Their edges are tuned."""
    edges: Increasing | None = None
    """Fixed lower edges instead. The last bin has no upper edge; events below the first are left out."""


class Measurement(Section):
    """A measured cross section in the study's `fiducial` volume."""

    cross_section_fb: float
    """The central value."""
    errors_fb: tuple[PositiveFloat, ...] = Field(min_length=1)
    """Its uncertainties, which are added in quadrature."""
    luminosity_fb: PositiveFloat
    """Of the measurement."""


class Method(Section):
    """A map from an event to a bin. With no keys, all selected events are counted in one."""

    learned: str | None = None
    """`optimal`, `bdt`, or another network of `ratios` or `trees`. Its scores are binned for the tightest limit."""
    cut: Threshold | None = None
    """Applied first."""
    regions: Texts[str] = ()
    """Regions of the selection, one bin each. An event goes into the first that holds it."""
    histogram: Histogram | None = None
    """Bins of one variable."""
    second_histogram: Histogram | None = None
    """Each of those bins, split in a second variable."""
    published: Published | None = None
    """The bins of measured distributions instead and, in a chi-square scenario, their covariances."""
    templates: dict[Name, Texts[str]] = Field(default_factory=dict)
    """In a chi-square scenario: fit the SM's shape and these, each given by weight terms, and use their yields."""
    coefficients: Texts[str] = ()
    """Those that may vary; by default, all. With exactly two, the report shows their plane."""
    measurement: Measurement | None = None
    """Gives observed limits beside the expected ones."""

    @model_validator(mode="after")
    def _first_histogram_first(self) -> Self:
        if self.second_histogram and not self.histogram:
            raise ValueError("'second_histogram' needs a 'histogram'.")
        if self.learned and (others := self.model_fields_set - {"learned", "coefficients"}):
            raise ValueError(f"A 'learned' method chooses its own bins. Remove '{min(others)}'.")
        if self.published and (self.histogram or self.regions or self.templates):
            raise ValueError(
                "'published' brings its own bins. Remove 'histogram', 'regions' and 'templates'."
            )
        return self

    def uses(self, field: str) -> bool:
        """Whether an observable, object or score of this name may be needed. It errs towards yes."""
        if self.learned:
            return field.startswith(f"{self.learned}_")
        texts = [text for axis in self.axes for text in axis.texts]
        for entry in self.published.distributions.values() if self.published else ():
            texts += [axis.on for axis in (entry, entry.ranges) if axis]
        words = (
            word for text in texts for word in re.findall(r"\w+", text.replace(PER_COEFFICIENT, "_ANY_"))
        )
        return any(re.fullmatch(word.replace("_ANY_", r"\w+"), field) for word in words)

    def most_bins(self, scenario: "Scenario") -> int:
        stated = (len(self.regions) or 1) * math.prod(
            len(axis.edges) for axis in self.histograms if axis.edges
        )
        is_tuned = self.learned or self.published or any(not axis.edges for axis in self.histograms)
        return max(stated, scenario.most_bins, scenario.most_joint_bins) if is_tuned else stated

    @property
    def histograms(self) -> tuple[Histogram, ...]:
        return tuple(axis for axis in (self.histogram, self.second_histogram) if axis)

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (self.cut, *self.histograms) if self.cut else self.histograms


class Validity(Section):
    """Leaves out events at energies where the effective theory may fail."""

    on: Texts[str] = Field(min_length=1)
    """The masses and summed momenta to limit."""
    below_gev: PositiveFloat = 2000.0
    """The limit on each."""


class Scenario(Section):
    """A choice of samples, uncertainties and likelihood. Uncertainties are relative, and 0 removes one."""

    likelihood: Literal["poisson", "chi-square"] = "poisson"
    """Nuisances are profiled in both."""
    without: Texts[str] = ()
    """Samples to leave out."""
    normalisation: Uncertainty | dict[str, Uncertainty] = 0.1
    """Log-normal, independent between samples: one size for all, or one for each sample."""
    uncorrelated: Uncertainty = 0.05
    """On each bin's total."""
    jet_energy_scale: Shift = 0.02
    """Passes through the selection and the networks again."""
    b_tagging: Shift = 0.03
    """On the efficiency; passes through the selection and the networks again."""
    scale_and_pdf: bool = True
    """The shapes from a sample's scale and PDF weights."""
    pdf_members: Literal["replicas", "hessian"] | None = None
    """What the PDF weights are; by default replicas where there are 100 or more."""
    simulation_statistics: bool = True
    """The simulation's own statistical error in each bin."""
    validity: Validity | None = None
    """A cut for the validity of the effective theory."""
    fixed_widths: bool = False
    """Ignore how the coefficients change the widths in `model.decays`."""
    thresholds: Literal["stated", "tuned"] = "stated"
    """`tuned` ignores the thresholds that methods state."""
    learned: Literal["bins", "cut", "none"] = "bins"
    """How `learned` methods use their scores: tuned bins, one tuned cut, or not at all."""
    exclusion_cl: float = Field(default=0.95, gt=0.5, lt=0.9999)
    """Of a search's CLs limits. An exclusion at 2 sigma is 0.9545."""
    most_bins: int = Field(default=12, gt=0, le=256)
    """For a tuned histogram of one variable."""
    most_joint_bins: int = Field(default=64, gt=0, le=256)
    """For tuned histograms of two."""
    fewest_effective_events: PositiveFloat = 25.0
    """Of the background in a bin. Bins with fewer are merged."""
