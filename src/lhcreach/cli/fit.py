"""``lhcreach fit``: limits from binned yields, without events."""

from pathlib import Path
from typing import Annotated

import typer

from lhcreach.errors import UserError


def fit(
    files: Annotated[
        list[Path], typer.Argument(help="Yields files. Several are combined in one likelihood.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print only JSON.")] = False,
    cl: Annotated[
        list[float] | None, typer.Option(help="Confidence level; repeatable.", show_default="0.95")
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(help="individual or profiled.", show_default="both")
    ] = None,
    order: Annotated[list[str] | None, typer.Option(help="linear or quadratic.", show_default="both")] = None,
    coefficient: Annotated[
        list[str] | None, typer.Option(help="Give limits on this one only; repeatable.")
    ] = None,
    inject: Annotated[
        list[str] | None, typer.Option(help="Fit data made with NAME=VALUE; repeatable.")
    ] = None,
    define: Annotated[
        list[str] | None,
        typer.Option(help="Fit NEW=OLD:FACTOR,OLD:FACTOR in place of the file's; repeatable."),
    ] = None,
    luminosity: Annotated[float | None, typer.Option(help="Project to this luminosity, in 1/fb.")] = None,
    systematics: Annotated[float, typer.Option(help="Multiply every systematic uncertainty by this.")] = 1.0,
    simulation_statistics: Annotated[bool, typer.Option(help="Keep them in the likelihood.")] = True,
    toys: Annotated[int, typer.Option(help="Check the coverage with this many toys per edge.")] = 0,
    seed: Annotated[int, typer.Option(help="Of the toys.")] = 0,
    contour: Annotated[
        list[str] | None, typer.Option(help="Add the plane of A,B to the JSON; repeatable.")
    ] = None,
    fisher: Annotated[
        bool, typer.Option("--fisher", help="Add the Fisher matrix's eigendirections.")
    ] = False,
    impacts: Annotated[bool, typer.Option("--impacts", help="Rank the nuisances.")] = False,
    export: Annotated[
        Path | None, typer.Option(help="Write tables, polynomials and a pyhf workspace here.")
    ] = None,
) -> None:
    """Limits from binned yields, without events."""
    from lhcreach.cli.fit_results import Request, compute, prepare, show

    if contour and not as_json:
        raise UserError("A contour is a grid of numbers, and is only printed as JSON. Add --json.")
    basis = {
        name: _numbers(parts.split(","), ":", "--define") for name, parts in _split(define, "=", "--define")
    }
    yields = prepare(files, basis, luminosity, systematics, simulation_statistics)
    request = Request(
        levels=tuple(dict.fromkeys(cl or [0.95])),
        kinds=tuple(dict.fromkeys(kind or ["individual", "profiled"])),
        orders=tuple(dict.fromkeys(order or ["linear", "quadratic"])),
        coefficients=coefficient,
        injected=_numbers(inject, "=", "--inject"),
        toys=toys,
        seed=seed,
        planes=_split(contour, ",", "--contour"),
        fisher=fisher,
        impacts=impacts,
    )
    show(compute(yields, request), yields, as_json, export)


def _split(texts: list[str] | None, separator: str, option: str) -> list[tuple[str, str]]:
    pairs = []
    for text in texts or []:
        left, _, right = (part.strip() for part in text.partition(separator))
        if not left or not right:
            raise UserError(f"{option}: '{text}' needs something on both sides of '{separator}'. See --help.")
        pairs.append((left, right))
    return pairs


def _numbers(texts: list[str] | None, separator: str, option: str) -> dict[str, float]:
    numbers = {}
    for name, value in _split(texts, separator, option):
        try:
            numbers[name] = float(value)
        except ValueError:
            raise UserError(
                f"{option}: '{value}' is not a number. Write it as in {name}{separator}0.5."
            ) from None
    return numbers
