"""The sections of the report that set this study beside arXiv:2505.07769."""

from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Section
from lhcreach.studies.vlq.report import multijets, networks, reach, selection, theory
from lhcreach.studies.vlq.report.views import view_of


def sections(outcome: Outcome) -> list[Section]:
    view = view_of(outcome)
    return [part.section(view) for part in (reach, multijets, selection, networks, theory)]
