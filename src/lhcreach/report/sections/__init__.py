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
from lhcreach.report.sections.advice import energies_gev


def _subtitle(outcome: Outcome) -> str:
    study, results = outcome.study, outcome.results
    used = {"lhcreach", *(name for sample in study.samples.values() for name in sample.programs)}
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items() if name in used)
    energies = " and ".join(f"{gev / 1000:g}" for gev in sorted({*energies_gev(results, study).values()}))
    return (
        f"√s = {energies} TeV · " * bool(energies)
        + f"scale {results.scale} · seed {results.seed} · {versions}"
    )


def compose(outcome: Outcome, further: Sequence[Section]) -> Document:
    """The answer comes first, then the study's own sections, then the evidence."""
    if not (isinstance(further, Sequence) and all(isinstance(section, Section) for section in further)):
        raise SettingError(
            ("report",), "The plug-in must return a list of lhcreach.records.document.Section."
        )
    study = outcome.study
    details = searches if study.search else coefficients
    sections = (
        answer.section(outcome),
        *further,
        *(
            module.section(outcome)
            for module in (details, headroom, bins, systematics, samples, observables, learning)
        ),
    )
    return Document(
        study.title or study.name, _subtitle(outcome), [section for section in sections if section.blocks]
    )
