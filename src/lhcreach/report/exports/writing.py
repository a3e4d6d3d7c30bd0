"""Every export that applies, as files in one folder."""

import json
from collections.abc import Sequence
from pathlib import Path

from lhcreach.records.limits import Limit, SearchResult
from lhcreach.records.yields import Yields
from lhcreach.report.exports.polynomials import polynomials
from lhcreach.report.exports.tables import limits_csv, limits_latex, searches_csv, searches_latex
from lhcreach.report.exports.workspace import pyhf_obstacle, pyhf_workspace
from lhcreach.report.files import write_files


def write_exports(
    folder: Path, yields: Yields, limits: Sequence[Limit] = (), searches: Sequence[SearchResult] = ()
) -> list[Path]:
    """Write the files, and return their paths."""
    texts = {"polynomials.json": json.dumps(polynomials(yields), allow_nan=False) + "\n"}
    if limits:
        texts |= {"limits.csv": limits_csv(limits), "limits.tex": limits_latex(limits)}
    if searches:
        texts |= {"search.csv": searches_csv(searches), "search.tex": searches_latex(searches)}
    if not pyhf_obstacle(yields):
        texts["workspace.json"] = json.dumps(pyhf_workspace(yields), allow_nan=False) + "\n"
    return write_files(folder, {name: text.encode() for name, text in texts.items()})
