"""The ``inspect`` verb: what event files hold."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lhcreach.errors import UserError, listing

if TYPE_CHECKING:
    from lhcreach.events.inspection import Inspection


def inspect(
    files: Annotated[list[str], typer.Argument(help="LHE, HepMC, Delphes, LHCO or Parquet files, or globs.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")] = False,
    collection: Annotated[
        list[str] | None, typer.Option(metavar="NAME=BRANCH", help="A Delphes branch, as in jets=JetPUPPI.")
    ] = None,
    weights_from: Annotated[
        list[str] | None, typer.Option(metavar="LHE", help="The file that the events were showered from.")
    ] = None,
) -> None:
    """Show what event files hold. Several files are pooled as one sample."""
    from lhcreach.events.inspection import inspect_files

    found = inspect_files(files, dict(map(_pair, collection or [])), weights_from or ())
    if as_json:
        fields = asdict(found)
        print(json.dumps(fields.pop("normalisation") | fields, indent=2))
    else:
        print(_text(found))


def _pair(text: str) -> tuple[str, str]:
    name, _, branch = text.partition("=")
    if not (name and branch):
        raise UserError(f"--collection {text}: write it as NAME=BRANCH, such as jets=JetPUPPI.")
    return name, branch


def _text(found: "Inspection") -> str:
    record = found.normalisation
    known, efficiency = record.cross_section_pb is not None, record.matching_efficiency
    rows = {
        "files": listing(record.files, most=4),
        "format": f"{record.format}, {found.level} level",
        "events": f"{record.events}, {record.negative_weights} with negative weight",
        "effective events": f"{record.effective_events:.1f}",
        "cross section": f"{record.cross_section_pb:.7g} pb" if known else "unknown",
        "taken from" if known else "because": record.cross_section_source,
        "sum of weights": f"{record.sum_of_weights:.7g}{' pb' if known else ''}",
        "sum of squares": f"{record.sum_of_squares:.4g}{' pb^2' if known else ''}",
        "matching efficiency": "" if efficiency is None else f"{efficiency:.4f}",
        "objects": ", ".join(f"{count} {name}" for name, count in found.objects.items() if count),
        "b-tagged jets": ", ".join(f"{count} with {bit}" for bit, count in found.b_tagged_jets.items()),
        "weights": listing(record.weight_names, most=6),
        "coefficients": ", ".join(found.coefficients) or "none",
        "closure test": f"passed at {found.spare_points} spare points" if found.spare_points else "",
        "variations": listing(found.variations, most=5),
    }
    lines = [f"{label:<21}{value}" for label, value in rows.items() if value]
    return "\n".join([*lines, *(f"warning: {warning}" for warning in record.warnings)])
