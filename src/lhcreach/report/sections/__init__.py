"""The sections that every study's report has."""

from collections.abc import Sequence

from lhcreach.errors import SettingError
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Document, Section
from lhcreach.report.sections import (
    answer,
    bins,
    coefficients,
    headroom,
    learning,
    observables,
    samples,
    searches,
    systematics,
)

SHOWN_VERSIONS = ("lhcreach", "madgraph", "pythia8", "delphes")


def compose(outcome: Outcome, further: Sequence[Section]) -> Document:
    """The answer comes first, then the study's own sections, then the evidence."""
    if not (isinstance(further, Sequence) and all(isinstance(section, Section) for section in further)):
        raise SettingError(
            ("report",), "The plug-in must return a list of lhcreach.records.document.Section."
        )
    study, results = outcome.study, outcome.results
    details = searches if study.search else coefficients
    sections = (
        answer.section(outcome),
        *further,
        *(
            module.section(outcome)
            for module in (details, headroom, bins, systematics, samples, observables, learning)
        ),
    )
    versions = ", ".join(
        f"{name} {version}" for name, version in results.versions.items() if name in SHOWN_VERSIONS
    )
    subtitle = (
        f"pp at {study.energy_gev / 1000:g} TeV · scale {results.scale} · seed {results.seed} · {versions}"
    )
    return Document(study.title or study.name, subtitle, [section for section in sections if section.blocks])
