"""The study file as a whole, with the checks that span its sections."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, ValidationInfo, field_validator, model_validator

from lhcreach.config.base import Name, Section, Texts, matching, shorthand
from lhcreach.config.learned import (
    BUILT_IN_NETWORKS,
    DEFAULT_METHODS,
    NUISANCE_LABELS,
    ratio_label,
    with_built_in,
)
from lhcreach.config.learning import Network
from lhcreach.config.search import Search
from lhcreach.config.selection import Selection
from lhcreach.config.simulation import Model, Sample, Scale
from lhcreach.config.statistics import Method, Scenario
from lhcreach.errors import SettingError, suggestion
from lhcreach.records.points import Point
from lhcreach.records.terms import CONSTANT, factors, quadratic_terms
from lhcreach.records.yields import MOST_BINS, MOST_COEFFICIENTS, MOST_COVARIANCE_ENTRIES

MOST_CHUNKS = 100_000
MOST_TEV = 100
"""An energy up to this number was meant in TeV."""
STRENGTH = "mu"
"""The coefficient of a search: the factor on the signal's cross section."""


def _as_directions(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return value
    if len(set(names)) < len(names):
        raise ValueError(f"'{max(names, key=names.count)}' is listed twice.")
    return {name: {name: 1.0} for name in names}


def _as_numbers(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Directions = dict[Name, dict[str, float]]


def _require(names: Iterable[str], known: Collection[str], kind: str, *path: str | int) -> None:
    for name in names:
        if name not in known:
            raise SettingError(path, f"'{name}' is not {kind}. {suggestion(name, known)}")


class Study(Section):
    """A study gives limits on `coefficients`, or the reach of a `search`."""

    format: Literal[1] = 1
    """The version of the study file's format."""
    name: str = ""
    """Names the results; by default, the file's name."""
    title: str = ""
    """The report's heading."""
    seed: int = Field(default=1, ge=0)
    """Every random number derives from it."""
    energy_gev: PositiveFloat = 13000.0
    """Of the proton collisions that are simulated. LHE files state their own."""
    luminosity_fb: Annotated[
        tuple[PositiveFloat, ...], BeforeValidator(_as_numbers, json_schema_input_type=float | list[float])
    ] = Field(min_length=1, max_length=10)
    """One value or several. Thresholds and bins are tuned for the first."""
    model: Annotated[Model, shorthand(Model, "name")] = Model(name="sm")
    """The theory, or just its name."""
    coefficients: Annotated[
        Directions, BeforeValidator(_as_directions, json_schema_input_type=list[str] | Directions)
    ] = Field(default_factory=dict, max_length=MOST_COEFFICIENTS)
    """A list of model parameters, or named combinations: `{cV: {cL: 1, cR: 1}}` sets cL = cR = cV."""
    order: Literal["quadratic", "linear"] = "quadratic"
    """The order in the coefficients for which bins are tuned and the headline is given. Both are fitted."""
    injection: dict[str, float] = Field(default_factory=dict)
    """Coefficients of a signal to inject, for further limits and contours."""
    search: Search | None = None
    """The signal grid."""
    samples: dict[str, Sample] = Field(min_length=1, max_length=200)
    """The processes, by name."""
    selection: Selection = Selection()
    """Objects, cuts and observables."""
    fiducial: Selection | None = None
    """A second selection, on the hard process's partons, for measurements and acceptances."""
    methods: dict[str, Method] = Field(
        default_factory=lambda: dict(DEFAULT_METHODS), min_length=1, max_length=100
    )
    """The ways to bin the events, by name. Each is scored in every scenario. By default `rate`, `bdt` and `optimal`."""
    networks: dict[Name, Network] = Field(default_factory=dict, validate_default=True, max_length=100)
    """By name. `optimal` and `bdt` are built in, and an entry of that name changes their settings."""
    headline: str | None = None
    """The method whose limits are checked with toys and examined in the report; by default, the last."""
    scenarios: dict[str, Scenario] = Field(default={"default": Scenario()}, min_length=1, max_length=20)
    """Sets of statistical assumptions, by name. The first is the headline."""
    cite: Texts[Annotated[str, matching(r"\d{4}\.\d{4,5}|[a-z-]+/\d{7}", "an arXiv number")]] = ()
    """arXiv numbers, in quotes, that `--cite` lists beside the programs' papers."""
    held_mb: PositiveFloat = 500.0
    """How much of the selected events is held in memory at a time. Yields count all events; bins are tuned, and plots
    drawn, on those held. A run takes about three times this, and a gigabyte for each worker."""
    report: str | None = None
    """A plug-in that takes the `lhcreach.Outcome` and returns further sections of the report."""

    @field_validator("networks")
    @classmethod
    def _with_built_in(cls, networks: dict[str, Network], info: ValidationInfo) -> dict[str, Network]:
        return with_built_in(networks, [method.learned for method in info.data.get("methods", {}).values()])

    @property
    def parameters(self) -> tuple[str, ...]:
        """What the yields are polynomials in."""
        return (STRENGTH,) if self.search else tuple(self.coefficients)

    @property
    def headline_method(self) -> str:
        return self.headline or list(self.methods)[-1]

    @property
    def headline_scenario(self) -> str:
        return next(iter(self.scenarios))

    @property
    def default_classes(self) -> dict[str, tuple[str, ...]]:
        if self.search:
            return {"background": (CONSTANT,), "signal": (STRENGTH,)}
        return {
            "SM": (CONSTANT,),
            **{c: (f"{c}*{c}" if self.order == "quadratic" else c,) for c in self.coefficients},
        }

    def network(self, name: str) -> Network:
        """With its inputs and classes spelt out."""
        stated = self.networks[name]
        inputs, classes = stated.inputs or tuple(self.selection.observables), self.default_classes
        if stated.kind == "ratios" and not self.search:
            terms = quadratic_terms(self.parameters)[1:] if self.order == "quadratic" else self.parameters
            classes = {"SM": (CONSTANT,), **{ratio_label(term): (term,) for term in terms}}
            classes |= dict.fromkeys(NUISANCE_LABELS, ())
        objects = stated.objects or ("all" if stated.kind == "trees" and not inputs else {})
        return stated.model_copy(
            update={"inputs": inputs, "classes": stated.classes or classes, "objects": objects}
        )

    def at_scale(self, scale: Scale) -> Self:
        """With the grid that this scale runs."""
        self._check_chunks(scale)
        if not (self.search and scale == "quick"):
            return self
        coarse, samples = self.search.coarse(), dict(self.samples)
        for name, sample in self.samples.items():
            if isinstance(given := sample.cross_section_pb, tuple) and self.is_signal(name):
                kept = tuple(given[place] for place in map(self.search.points().index, coarse.points()))
                samples[name] = sample.model_copy(update={"cross_section_pb": kept})
        return self.model_copy(update={"search": coarse, "samples": samples})

    def points_of(self, sample: str) -> list[Point]:
        """Where it is simulated."""
        return self.search.points() if self.search and self.is_signal(sample) else [{}]

    def _check_chunks(self, scale: Scale) -> None:
        for name, sample in self.samples.items():
            chunks = sample.chunking(scale, 1, 1)[0] * len(self.points_of(name))
            if chunks > MOST_CHUNKS and not sample.files:
                raise SettingError(
                    ("samples", name),
                    f"This makes {chunks:,} chunks, and the most is {MOST_CHUNKS:,}. Raise 'chunk_events'.",
                )

    def is_signal(self, sample: str) -> bool:
        return self.samples[sample].signal or len(self.samples) == 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.coefficients) == bool(self.search):
            raise ValueError("Give either 'coefficients', for limits on them, or a 'search', for a reach.")
        _require(self.injection, self.coefficients, "a coefficient", "injection")
        _require([self.headline_method], self.methods, "a method", "headline")
        if self.fiducial and self.fiducial.tagging:
            raise SettingError(
                ("fiducial", "tagging"), "A fiducial volume has true flavours, and no tagging."
            )
        self._check_samples()
        self._check_methods()
        self._check_scenarios()
        for name, network in self.networks.items():
            self._check_terms(network.classes.values(), "networks", name, "classes")
            if network.kind != "classifier" and network.classes:
                raise SettingError(("networks", name, "classes"), "Only a classifier has 'classes'.")
            if network.fine_tuning and not (self.search and network.graph and network.kind == "classifier"):
                raise SettingError(
                    ("networks", name, "fine_tuning"), "This needs a search and a graph classifier."
                )
            if network.kind == "trees" and (network.graph or network.module):
                raise SettingError(("networks", name), "Trees take 'inputs' and 'objects', and no plug-in.")
        return self

    def _check_terms(self, groups: Iterable[Iterable[str]], *path: str) -> None:
        for term in chain.from_iterable(groups):
            _require(names := factors(term), (*self.parameters, CONSTANT), "a coefficient", *path)
            if len(names) > 2 or CONSTANT in names:
                raise SettingError(path, f"'{term}' is not a term. Write '1', 'a', 'a*a' or 'a*b'.")

    def _check_samples(self) -> None:
        signals = [name for name in self.samples if self.is_signal(name)]
        if not signals:
            raise SettingError(
                ("samples",), "Mark the samples that hold the new physics with 'signal: true'."
            )
        if self.search and len(signals) == len(self.samples):
            raise SettingError(("samples",), "A search needs a background: a sample without 'signal: true'.")
        if self.energy_gev <= MOST_TEV and not all(sample.files for sample in self.samples.values()):
            raise SettingError(
                ("energy_gev",),
                f"This is in GeV: write {1000 * self.energy_gev:g} for {self.energy_gev:g} TeV.",
            )
        for name, sample in self.samples.items():
            points = len(self.points_of(name))
            given = sample.cross_section_pb
            if given is not None and (len(given) if isinstance(given, tuple) else 1) != points:
                raise SettingError(
                    ("samples", name, "cross_section_pb"), f"Give {points}: one for each signal point."
                )
            if self.coefficients and name in signals and sample.pythia:
                raise SettingError(("samples", name), "Pythia's processes do not depend on coefficients.")
            for place, part in enumerate(sample.madgraph.mixture if sample.madgraph else ()):
                path = ("samples", name, "madgraph", "mixture", place)
                if (place or part.at or part.process) and not (self.coefficients and name in signals):
                    raise SettingError(path, "Only a signal sample with coefficients can be a mixture.")
                _require(part.at, self.coefficients, "a coefficient", *path, "at")

    def _check_methods(self) -> None:
        learners = [name for name, network in self.networks.items() if network.kind != "classifier"]
        most = min(MOST_BINS, MOST_COVARIANCE_ENTRIES // len(quadratic_terms(self.parameters)) ** 2)
        for name, method in self.methods.items():
            if (bins := max(map(method.most_bins, self.scenarios.values()))) > most:
                raise SettingError(
                    ("methods", name),
                    f"This makes up to {bins:,} bins. With {len(self.parameters)} coefficients the most is {most:,}.",
                )
            if method.learned:
                known = {*learners, *BUILT_IN_NETWORKS.keys() - self.networks.keys()}
                _require([method.learned], known, "a network of ratios or trees", "methods", name, "learned")
            _require(method.regions, self.selection.regions, "a region", "methods", name, "regions")
            _require(method.coefficients, self.coefficients, "a coefficient", "methods", name, "coefficients")
            self._check_terms(method.templates.values(), "methods", name, "templates")
            for axis in method.axes:
                listed = [c for names in axis.on.values() for c in names] if isinstance(axis.on, dict) else []
                _require(listed, self.parameters, "a coefficient", "methods", name)
            if method.published and not self.coefficients:
                raise SettingError(("methods", name, "published"), "This needs 'coefficients'.")
            if method.measurement and not (self.fiducial and self.coefficients):
                raise SettingError(
                    ("methods", name, "measurement"), "This needs 'coefficients' and a 'fiducial' volume."
                )

    def _check_scenarios(self) -> None:
        for name, scenario in self.scenarios.items():
            is_left_out = scenario.learned == "none" and self.methods[self.headline_method].learned
            if is_left_out and name == self.headline_scenario:
                raise SettingError(("scenarios", name, "learned"), "This leaves out the headline method.")
            _require(scenario.without, self.samples, "a sample", "scenarios", name, "without")
            if isinstance(sizes := scenario.normalisation, dict):
                _require(sizes, self.samples, "a sample", "scenarios", name, "normalisation")
                if unstated := [
                    sample for sample in self.samples if sample not in (*sizes, *scenario.without)
                ]:
                    raise SettingError(
                        ("scenarios", name, "normalisation"), f"Give a size for '{unstated[0]}' too."
                    )
