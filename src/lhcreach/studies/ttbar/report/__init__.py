"""The sections of the report that set this study beside arXiv:2111.01838, in its own scenario."""

from dataclasses import replace

from lhcreach.methods.fits import in_scenario
from lhcreach.methods.outcome import Outcome
from lhcreach.methods.tables import Table, term_weights
from lhcreach.records.document import Section
from lhcreach.records.terms import CONSTANT
from lhcreach.studies.ttbar.report import baseline, improvement, network, pair


def _linear(outcome: Outcome) -> Table:
    """The sample at a fixed top width, with only the terms that the paper's fits use, which makes scans cheap."""
    (whole,), terms = outcome.tables, (CONSTANT, *outcome.study.parameters)
    nominal = replace(whole, shifted={}).mapped(lambda events: replace(events, variations={}))
    (table,) = in_scenario([nominal], outcome.study.scenarios[baseline.PAPER])
    return table.mapped(lambda events: replace(events, terms=terms, weights=term_weights(events, terms)))


def sections(outcome: Outcome) -> list[Section]:
    paper = replace(outcome, tables=[_linear(outcome)])
    return [part.section(paper) for part in (baseline, network, pair, improvement)]
