"""The sections of the report that set this study beside arXiv:2505.07769."""

from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Section
from lhcreach.report.sections.grids import GridView
from lhcreach.studies.vlq.report import multijets, networks, reach, selection, theory
from lhcreach.studies.vlq.report.views import LABELS


def sections(outcome: Outcome) -> list[Section]:
    view = GridView(outcome, LABELS)
    return [part.section(view) for part in (reach, multijets, selection, networks, theory)]
