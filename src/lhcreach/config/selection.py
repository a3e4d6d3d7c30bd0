"""The ``selection`` section of a study: objects, cuts, observables and regions."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from lhcreach.config.base import Name, Section, Texts, shorthand

Fraction = Annotated[float, Field(ge=0, le=1)]


def _unescaped(label: str) -> str:
    if not all(maths.isprintable() for maths in label.split("$")[1::2]):
        raise ValueError(
            f"In double quotes a backslash is an escape, which gives {label!r}. Use single quotes."
        )
    return label


class Collection(Section):
    """Objects of one kind, sorted by falling transverse momentum."""

    sources: Texts[str] = Field(alias="from", min_length=1)
    """The collection to choose from, or several to merge. Electrons and muons have `flavor` 11 and 13."""
    fields: dict[Name, str] = Field(default_factory=dict)
    """Further fields, each in terms of the object's own: `tau21: tau2 / tau1`."""
    where: str | None = None
    """What an object must satisfy, in terms of its own fields: `pt > 20 and abs(eta) < 2.4`."""
    away_from: dict[str, PositiveFloat] = Field(default_factory=dict)
    """Overlap removal: drop an object that is nearer than this Delta R to any in the named collection."""


class Cut(Section):
    """One line of the cut flow."""

    require: str
    """What an event must satisfy: `count(jets) >= 4`."""
    name: str | None = None
    """The line's name in the cut flow; by default, the expression."""


class Observable(Section):
    """One number per event."""

    value: str
    """The expression: `(leptons[0] + leptons[1]).mass`."""
    label: Annotated[str, AfterValidator(_unescaped)] | None = None
    """The axis label, with LaTeX between dollar signs; by default, the observable's name."""
    unit: str | None = None
    """The unit shown beside the label."""


class Resolution(Section):
    """The relative resolution in transverse momentum: both terms, added in quadrature."""

    stochastic: float = Field(default=0.0, ge=0, le=10)
    """The term that is divided by the square root of the energy in GeV."""
    constant: Fraction = 0.0
    """The term that does not depend on the energy."""


class Smearing(Section):
    """A rough detector for parton- and particle-level events. Detector-level events are left alone."""

    jets: Resolution = Resolution(stochastic=1.0, constant=0.05)
    """The resolution of jets and fat jets."""
    electrons: Resolution = Resolution(stochastic=0.1, constant=0.01)
    """The resolution of electrons."""
    muons: Resolution = Resolution(constant=0.02)
    """The resolution of muons."""
    photons: Resolution = Resolution(stochastic=0.1, constant=0.01)
    """The resolution of photons."""
    met_gev: float = Field(default=10.0, ge=0)
    """Noise on each component of the missing momentum, which also follows the smeared objects."""
    electron_efficiency: Fraction = 0.9
    """The chance that an electron is found."""
    muon_efficiency: Fraction = 0.95
    """The chance that a muon is found."""
    photon_efficiency: Fraction = 0.9
    """The chance that a photon is found."""
    b_tag_efficiency: Fraction = 0.7
    """The chance that a b jet is tagged."""
    charm_mistag: Fraction = 0.15
    """The chance that a charm jet is b-tagged."""
    light_mistag: Fraction = 0.01
    """The chance that any other jet is b-tagged."""


Probability = Annotated[float, Field(gt=0, le=1)]


class Tagging(Section):
    """b-tagging by weight, from the jets' true flavours. It replaces the tags that they have."""

    b: Fraction | str
    """The efficiency for b jets: a number, or an expression in the jet's fields."""
    c: Fraction | str
    """The same for charm jets."""
    light: Fraction | str
    """The same for all others."""
    jets: Name = "jets"
    """The stored collection to tag."""
    where: str = "abs(eta) < 2.5"
    """The jets that can be tagged."""
    copies_from: tuple[Annotated[int, Field(ge=1, le=12)], ...] = Field(default=(1, 2, 3, 4), min_length=1)
    """An event gets one copy with fewer tags than the first of these, and one from each up to the next."""
    thin_below: Probability | tuple[Probability, ...] = 1e-4
    """A less probable copy is kept in proportion, and weighted up to this. One number, or one for each copy."""
    signal_copies: int | None = Field(default=None, ge=1)
    """In a search: thin the signal to this many copies of an event instead."""

    @model_validator(mode="after")
    def _one_for_each_copy(self) -> Self:
        if list(self.copies_from) != sorted(set(self.copies_from)):
            raise ValueError("Each number of 'copies_from' must be larger than the one before it.")
        if isinstance(self.thin_below, tuple) and len(self.thin_below) != len(self.copies_from) + 1:
            raise ValueError(
                f"'thin_below' needs {len(self.copies_from) + 1} numbers, one for each copy, or one."
            )
        return self


Cuts = tuple[Annotated[Cut, shorthand(Cut, "require")], ...]


class Selection(Section):
    """Which events are kept, and what is computed for each."""

    smearing: Smearing | None = None
    """A rough detector for parton- and particle-level events; `{}` takes the defaults."""
    tagging: Tagging | None = None
    """b-tagging by weight, for selections that ask for many tags."""
    objects: dict[Name, Collection] = Field(default_factory=dict)
    """Collections, built in order. One may replace the collection that it is made from."""
    cuts: Cuts = ()
    """Requirements on the event, in the order of the cut flow: expressions, or `{name, require}`."""
    reconstruct: str | None = None
    """A plug-in, `file.py:function`, that maps the objects of events passing `cuts` to new named arrays."""
    define: dict[Name, str] = Field(default_factory=dict)
    """Names for expressions, in order: `z: leptons[0] + leptons[1]`."""
    final_cuts: Cuts = ()
    """Further cuts, which may use what `reconstruct` returns."""
    observables: dict[Name, Annotated[Observable, shorthand(Observable, "value")]] = Field(
        default_factory=dict
    )
    """Numbers to plot, bin and learn from: expressions, or `{value, label, unit}`."""
    regions: dict[str, str] = Field(default_factory=dict)
    """Named conditions on the selected events: `high: m4b > 1100`."""
