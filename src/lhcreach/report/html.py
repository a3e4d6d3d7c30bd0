"""The report's page, and the files that it links."""

import base64
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lhcreach.records.document import Document, Figure, Table
from lhcreach.report.files import write_files
from lhcreach.report.plots import Drawing, draw
from lhcreach.report.tables import prose_columns, table_csv, table_latex


def write_report(document: Document, folder: Path, map_function: Callable[..., Iterable[Any]]) -> Path:
    blocks = [block for section in document.sections for block in section.blocks]
    figures = [block for block in blocks if isinstance(block, Figure)]
    tables = [block for block in blocks if isinstance(block, Table)]
    drawings: dict[str, Drawing] = dict(zip(_stems(figures), map_function(draw, figures), strict=True))
    table_stems = _stems(tables)
    files = {f"figures/{stem}.pdf": drawing.pdf for stem, drawing in drawings.items()}
    for stem, table in zip(table_stems, tables, strict=True):
        files[f"tables/{stem}.csv"] = table_csv(table).encode()
        files[f"tables/{stem}.tex"] = table_latex(table).encode()
    files["report.html"] = _page(document, drawings, table_stems).encode()
    write_files(folder, files)
    return folder / "report.html"


def _stems(blocks: Sequence[Figure | Table]) -> list[str]:
    """Harmless file names that differ also where the file system ignores case."""
    stems: dict[str, str] = {}
    for block in blocks:
        stem = base = re.sub(r"[^A-Za-z0-9_-]+", "-", block.name)[:100].strip("-") or block.kind
        copy = 1
        while stem.lower() in stems:
            copy += 1
            stem = f"{base}-{copy}"
        stems[stem.lower()] = stem
    return list(stems.values())


def _page(document: Document, drawings: dict[str, Drawing], table_stems: list[str]) -> str:
    environment = Environment(
        loader=PackageLoader("lhcreach.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode(), "prose": prose_columns}
    template = environment.get_template("report.html")
    return template.render(document=document, drawings=list(drawings.items()), table_stems=table_stems)
