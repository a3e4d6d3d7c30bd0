"""The sections of the report that set this study beside arXiv:2111.01838, in its own scenario."""

from dataclasses import replace

from lhcreach.methods.fits import in_scenario
from lhcreach.methods.outcome import Outcome
from lhcreach.records.document import Section
from lhcreach.studies.ttbar.report import baseline, improvement, network, pair


def sections(outcome: Outcome) -> list[Section]:
    """Each part gets the tables at a fixed top width."""
    paper = replace(outcome, tables=in_scenario(outcome.tables, outcome.study.scenarios[baseline.PAPER]))
    return [part.section(paper) for part in (baseline, network, pair, improvement)]
