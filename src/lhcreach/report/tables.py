"""A table of plain text as CSV and as LaTeX."""

import csv
import io
import re
import unicodedata

from lhcreach.records.document import Table
from lhcreach.report.exports.tables import csv_cell, latex_text

_NUMERIC = re.compile(r"[-+\d.,e% ]*")
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "₀₁₂₃₄₅₆₇₈₉₊₋"
_PIECE = re.compile(f"[{_RAISED}]+|[{_LOWERED}]+|.[\u0304\u0305]?", re.DOTALL)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon"
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = "pm mp times cdot infty leq geq neq approx sim cup in to surd ell dagger partial langle rangle"
_NAMES = f"{_GREEK} phi varphi chi psi omega {_CAPITALS} {_SIGNS} mu".split()
_LETTERS = "αβγδεζηθικλμνξπρστυϕφχψωΓΔΘΛΞΠΣΥΦΨΩ±∓×·∞≤≥≠≈∼∪∈→√ℓ†∂⟨⟩µ"  # noqa: RUF001
_MATHS = {letter: f"\\{name}" for letter, name in zip(_LETTERS, _NAMES, strict=True)} | {
    "\N{MINUS SIGN}": "-",
    "\N{PRIME}": "'",
    "\N{THIN SPACE}": r"\,",
    "\N{NARROW NO-BREAK SPACE}": r"\,",
}


def table_csv(table: Table) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_csv_cell, row) for row in [table.header, *table.rows])
    return stream.getvalue()


def table_latex(table: Table) -> str:
    """A ``table`` with its caption, which needs no package."""
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [table.header, *table.rows])
    columns = "".join("p{5cm}" if prose else "l" for prose in prose_columns(table)) or "l"
    tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{_latex(table.caption)}}}"]
    return "\n".join([*opening, *tabular, r"\end{tabular}", r"\end{table}", ""])


def prose_columns(table: Table) -> list[bool]:
    """Which columns are long enough to wrap."""
    return [any(len(row[index]) > 40 for row in table.rows) for index in range(len(table.header))]


def _csv_cell(text: str) -> object:
    """Numbers stay numbers, and other text is kept from running as a formula."""
    plain = text.replace("\N{MINUS SIGN}", "-")
    return plain if _NUMERIC.fullmatch(plain) else csv_cell(plain)


def _latex(text: str) -> str:
    return "".join(map(_latex_piece, _PIECE.findall(text)))


def _latex_piece(piece: str) -> str:
    """pdfLaTeX stops at Greek letters, mathematical signs and most raised digits."""
    if piece[0] in _RAISED + _LOWERED:
        digits = unicodedata.normalize("NFKC", piece).replace("\N{MINUS SIGN}", "-")
        return f"${'^' if piece[0] in _RAISED else '_'}{{{digits}}}$"
    if len(piece) == 2:
        return rf"$\bar{{\mbox{{{_latex_piece(piece[0])}}}}}$"
    if piece in _MATHS:
        return f"${_MATHS[piece]}$"
    return " " if unicodedata.category(piece) == "Cc" else latex_text(piece)
