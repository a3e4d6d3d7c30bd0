"""The ``model`` and ``samples`` sections of a study."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from lhcreach.config.base import Increasing, Name, Section, Texts, matching, shorthand

Scale = Literal["quick", "standard", "full"]
Count = Annotated[int, Field(gt=0, le=10**10)]

ProcessLine = Annotated[
    str,
    matching(
        r"[\w~+\-<>=^,()$/|@{}. ]*>[\w~+\-<>=^,()$/|@{}. ]+", "a leading-order process, as in 'p p > t t~'"
    ),
]
Label = Annotated[str, matching(r"[A-Za-z][\w~+\-]*", "a particle label")]
Labels = Annotated[str, matching(r"[\w~+\- ]+", "a list of particles, as in 'e+ mu+'")]
CardKey = Annotated[str, matching(r"\w+([:.]\w+)?", "the name of a setting")]
PythiaKey = Annotated[str, matching(r"\w+:[\w:()\[\]+\-]+", "a Pythia setting, as in 'HardQCD:all'")]
CardText = Annotated[str, matching(r"[\w+\-.,:{} /]*", "a plain value for a card")]
PythiaText = Annotated[str, matching(r"[\w+\-.,:{} /=]*", "a plain value for a card")]
CardValue = bool | int | float | CardText
SET_BY_THE_STUDY = {
    **dict.fromkeys(("ebeam1", "ebeam2", "ebeam", "beams:ecm"), "energy_gev"),
    **dict.fromkeys(("nevents", "main:numberofevents"), "events"),
    **dict.fromkeys(("iseed", "random:seed"), "seed"),
}


def _not_overruled(key: str) -> str:
    if ours := SET_BY_THE_STUDY.get(key.lower()):
        raise ValueError(f"'{key}' would have no effect. Use the study's '{ours}'.")
    return key


NotOverruled = AfterValidator(_not_overruled)


class Model(Section):
    """The theory that MadGraph samples and matrix-element weights use."""

    name: str
    """A built-in model (`four-heavy`, `top`, `vlq`), one that MadGraph ships (`sm`), or a UFO folder or archive."""
    restriction: str | None = None
    """`X` for the model's `restrict_X.dat`, or the path of a parameter card; by default `restrict_default.dat`."""
    parameters: dict[str, float | Literal["auto"]] = Field(default_factory=dict)
    """Values by the model's own names. MadGraph computes a width that is `auto`."""
    decays: Texts[ProcessLine] | None = None
    """Every decay of the particles whose widths the coefficients change: `[t > b j j, t > b l+ vl, t > b ta+ vt]`.
    Matrix-element weights then follow those widths. A built-in model lists its own."""


class Slices(Section):
    """Disjoint ranges of one generator cut, each simulated with as many events."""

    between: tuple[CardKey, CardKey]
    """The settings for the lower and upper end: `[mmll, mmllmax]`, `[PhaseSpace:pTHatMin, PhaseSpace:pTHatMax]`."""
    edges_gev: Increasing
    """The lower end of each slice. The last slice has no upper end."""

    def settings(self) -> list[dict[str, float]]:
        return [dict(zip(self.between, ends, strict=True)) for ends in pairwise((*self.edges_gev, -1.0))]


class Component(Section):
    """One part of a mixture: it decides where events fall, and not what they sum to."""

    at: dict[str, float] = Field(default_factory=dict)
    """The coefficients at which it is generated; the rest are zero."""
    process: Texts[ProcessLine] | None = None
    """The sample's process with other coupling orders, such as the new diagrams alone."""
    share: PositiveFloat = 1.0
    """Its share of the events, relative to the other components."""


class Survey(Section):
    """How long MadEvent adapts each channel's grid. A light survey makes weights less equal, and biases nothing."""

    points: int = Field(default=1000, ge=100, le=100_000)
    """In the first of three to five iterations; each further one has twice as many."""
    accuracy: float = Field(default=0.03, gt=0, le=1)
    """The relative error of a channel at which to stop."""


class MadGraph(Section):
    """A hard process at leading order."""

    process: Texts[ProcessLine] = Field(min_length=1)
    """What would follow `generate`; further entries are added processes."""
    define: dict[Label, Labels] = Field(default_factory=dict)
    """Multiparticle labels: `l+: e+ mu+ ta+`."""
    card: str | None = None
    """The path of a run card. The beams, the seed and the number of events come from the study."""
    settings: dict[Annotated[CardKey, NotOverruled], CardValue] = Field(default_factory=dict)
    """Run card entries, applied after `card`: `ptl: 20`."""
    slices: Slices | None = None
    """Generator slices, for tails."""
    bias_power: float = Field(default=0.0, ge=0, le=10)
    """Sample more often by this power of the outgoing particles' summed pT, and weight back."""
    survey: Survey = Survey()
    """The effort spent on the integration grids."""
    mixture: tuple[Component, ...] = Field(default=(Component(),), min_length=1, max_length=20)
    """Where to generate a sample with coefficients; by default, at zero."""


class Pythia(Section):
    """Pythia 8's settings. As the source of a sample they name the hard process too."""

    card: str | None = None
    """The path of a Pythia card. The beams, the seed and the number of events come from the study."""
    settings: dict[Annotated[PythiaKey, NotOverruled], bool | int | float | PythiaText] = Field(
        default_factory=dict
    )
    """Applied after `card`: `HardQCD:all: true`."""


class PythiaProcess(Pythia):
    """A hard process from Pythia alone."""

    slices: Slices | None = None
    """Generator slices, for tails."""


class Matching(Section):
    """MLM matching of a process with several jet multiplicities."""

    max_jets: int = Field(ge=0, le=8)
    """The most extra jets in the matrix element."""
    xqcut_gev: PositiveFloat = 30.0
    """MadGraph's cut on the kT distance; event files bring their own."""
    qcut_gev: PositiveFloat = 45.0
    """Pythia's matching scale, above `xqcut_gev`."""


class Detector(Section):
    """The Delphes card. Only the modules and branches that the collections need are run."""

    card: str = "CMS"
    """A card that Delphes ships (`CMS`, `ATLAS`, `HLLHC`), or a path."""
    settings: dict[CardKey, CardValue] = Field(default_factory=dict)
    """Changes to values that the card sets, as `Module.Parameter`: `FastJetFinder.ParameterR: 0.4`."""


class Truth(Section):
    """Particle level, as Rivet and unfolded measurements define it: prompt `electrons` and `muons` dressed with
    photons, prompt `photons` and `neutrinos`, and anti-kT `jets`, with `btag` set where they hold a b hadron."""

    jet_radius: float = Field(default=0.4, gt=0, le=2)
    """Jets are kept from 10 GeV."""
    lepton_pt_gev: PositiveFloat = 5.0
    """A softer lepton is not listed; if it is an electron, it goes into the jets."""
    lepton_eta: PositiveFloat = 6.0
    """The same for a lepton at larger `abs(eta)`."""


class EventCounts(Section):
    """Generated events at each scale. A larger scale reuses a smaller one's chunks."""

    quick: Count
    """For `--scale quick`."""
    standard: Count | None = None
    """For `--scale standard`; by default ten times `quick`."""
    full: Count | None = None
    """For `--scale full`; by default ten times `standard`."""

    def at(self, scale: Scale) -> int:
        standard = self.standard or 10 * self.quick
        return {"quick": self.quick, "standard": standard, "full": self.full or 10 * standard}[scale]


class Sample(Section):
    """One physical process, from exactly one of `madgraph`, `pythia` and `files`."""

    signal: bool = False
    """Whether it depends on the coefficients or, in a search, is the new process. A lone sample always is."""
    madgraph: MadGraph | None = None
    """Generate it with MadGraph."""
    pythia: PythiaProcess | None = None
    """Generate it with Pythia alone."""
    files: Texts[str] = ()
    """Event files, as paths or globs, pooled as one sample. In a search `{name}` stands for a scanned value."""
    reweight: Texts[ProcessLine] = ()
    """For LHE files without reweight points: their process, whose matrix elements give the polynomial weights."""
    weights_from: Texts[str] = ()
    """For files that have lost their weights' meaning: the LHE files whose banner defines the reweight points."""
    nominal_weight: str | None = None
    """For HepMC and Delphes files that leave it in doubt: the nominal weight's name. Delphes counts from "0"."""
    level: Literal["parton", "particle", "detector"] | None = None
    """How far to simulate: by default `detector` for a generated sample, and no further for files."""
    events: Annotated[EventCounts, shorthand(EventCounts, "quick", int)] = EventCounts(quick=10_000)
    """About how many events to generate: a number for `quick`, or one for each scale.
    Files are read whole; where this is stated, they must hold at least the `quick` number."""
    chunk_events: int = Field(default=5000, gt=0, le=50_000)
    """Events per task and per cache entry."""
    matching: Matching | None = None
    """MLM matching."""
    shower: Pythia = Pythia()
    """The shower of a MadGraph or LHE sample."""
    detector: Detector = Detector()
    """The detector."""
    truth: Truth = Truth()
    """The objects of `level: particle`, and of HepMC files that stay at that level."""
    collections: dict[Name, str] = Field(default_factory=dict)
    """Delphes branches beyond or instead of the usual ones: `fatjets: FatJet`, `jets: JetPUPPI`."""
    keep_files: bool = False
    """Keep each chunk's LHE, HepMC and ROOT file in the output folder. This is slower and takes much disk."""
    cross_section_pb: NonNegativeFloat | tuple[NonNegativeFloat, ...] | None = None
    """Replaces the sample's own cross section at zero coefficients. A scanned signal has one per grid point."""
    k_factor: PositiveFloat | str = 1.0
    """A factor on every weight: a number, or an expression in the selection's objects and observables."""

    @property
    def programs(self) -> list[str]:
        """Those that make its events or their weights."""
        level = self.level or ("parton" if self.files else "detector")
        uses = {
            "madgraph": self.madgraph or self.reweight,
            "pythia8": level != "parton",
            "delphes": level == "detector",
        }
        return [name for name, is_used in uses.items() if is_used]

    def chunking(self, scale: Scale, share: float, slices: int) -> tuple[int, int]:
        """How many chunks hold a share of one slice, and the events in each."""
        wanted = math.ceil(self.events.at(scale) * share / slices)
        return math.ceil(wanted / (count := min(wanted, self.chunk_events))), count

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(bool, (self.madgraph, self.pythia, self.files))) != 1:
            raise ValueError("Give exactly one of 'madgraph', 'pythia' and 'files'.")
        if self.pythia and self.level == "parton":
            raise ValueError("A Pythia sample is at 'particle' or 'detector' level.")
        if self.matching and (self.pythia or self.level == "parton" or (self.files and not self.level)):
            raise ValueError("Matching needs LHE events and 'level: particle' or 'detector'.")
        if self.files and not self.level and {"shower", "detector"} & self.model_fields_set:
            raise ValueError("Files are read as they are. For 'shower' or 'detector' to act, add a 'level'.")
        if self.truth != Truth() and self.level != "particle" and (self.level or not self.files):
            raise ValueError("'truth' needs 'level: particle'.")
        if self.level == "particle" and (self.collections or self.detector != Detector()):
            raise ValueError("Delphes does not run at particle level. Remove 'detector' and 'collections'.")
        if (self.reweight or self.weights_from) and not self.files:
            raise ValueError("'reweight' and 'weights_from' belong to a sample with 'files'.")
        return self
