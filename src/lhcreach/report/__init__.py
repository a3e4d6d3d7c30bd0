"""Plots, tables, HTML and exports, from records alone."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lhcreach.records.document import Document


def render(document: "Document", folder: Path, map_function: Callable[..., Iterable[Any]] = map) -> Path:
    """Write ``report.html``, ``figures/*.pdf`` and ``tables/*.{csv,tex}``, and return the page's path.

    ``map_function(function, figures)`` gives the function's results in order, and may run it elsewhere.
    """
    from lhcreach.report.html import write_report  # matplotlib is slow to import, and exports do not need it

    return write_report(document, folder, map_function)
