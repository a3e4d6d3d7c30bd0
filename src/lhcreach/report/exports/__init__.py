"""Results and yields in the forms that papers and other tools take."""

from lhcreach.report.exports.polynomials import polynomials
from lhcreach.report.exports.tables import limits_csv, limits_latex, searches_csv, searches_latex
from lhcreach.report.exports.workspace import pyhf_workspace
from lhcreach.report.exports.writing import write_exports

__all__ = [
    "limits_csv",
    "limits_latex",
    "polynomials",
    "pyhf_workspace",
    "searches_csv",
    "searches_latex",
    "write_exports",
]
