"""The sections of the report that set this study beside arXiv:1807.02130."""

from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Section
from lhcreach.studies.ttbb.report import inclusive, kinematics, network, planes, published, theory


def sections(outcome: Outcome) -> list[Section]:
    return [part.section(outcome) for part in (published, inclusive, kinematics, network, planes, theory)]
