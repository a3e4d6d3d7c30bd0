"""Expressions, objects, selections and observables."""

from lhcreach.analysis.checking import check
from lhcreach.analysis.effects import with_effects
from lhcreach.analysis.selection import Selected, derive, evaluate, select
from lhcreach.analysis.smearing import smear
from lhcreach.analysis.values import ExpressionError
from lhcreach.analysis.variations import vary_b_tagging, vary_jet_energy

__all__ = [
    "ExpressionError",
    "Selected",
    "check",
    "derive",
    "evaluate",
    "select",
    "smear",
    "vary_b_tagging",
    "vary_jet_energy",
    "with_effects",
]
