"""What ``lhcreach fit`` computes and prints."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from lhcreach import inference
from lhcreach.cli.fit_tables import print_fisher, print_impacts, print_limits, print_search
from lhcreach.cli.terminal import MC_ERROR
from lhcreach.errors import UserError
from lhcreach.records.limits import Contour, Fisher, Impact, Limit, SearchResult
from lhcreach.records.yields import Yields
from lhcreach.records.yields_file import read_yields
from lhcreach.report.exports import write_exports


@dataclass(frozen=True)
class Request:
    """The options, as typed; the fits check them."""

    levels: Sequence[float]
    kinds: Sequence[Any]
    orders: Sequence[Any]
    coefficients: Sequence[str] | None
    injected: Mapping[str, float]
    toys: int
    seed: int
    planes: Sequence[tuple[str, str]]
    fisher: bool
    impacts: bool


@dataclass(frozen=True)
class Results:
    """The keys of the JSON. But for the limits, those that are empty are left out."""

    limits: list[Limit]
    searches: list[SearchResult]
    contours: list[Contour]
    fisher: Fisher | None
    impacts: dict[str, list[Impact]]


def prepare(
    files: Sequence[Path],
    basis: Mapping[str, Mapping[str, float]],
    luminosity: float | None,
    systematics: float,
    simulation_statistics: bool,
) -> Yields:
    """Read, combine and transform the yields."""
    if len({file.resolve() for file in files}) < len(files):
        raise UserError("A file is given twice, which would count its events twice. Give each file once.")
    parts = [read_yields(file) for file in files]
    if luminosity is not None:
        parts = [inference.at_luminosity(part, luminosity) for part in parts]
    yields = inference.combine(parts)
    if len({channel.observed is None for channel in yields.channels}) > 1:
        print(
            "Only some of the files have observed counts, so the results are expected ones.", file=sys.stderr
        )
    if basis:
        yields = inference.rebase(yields, basis)
    if systematics != 1:
        yields = inference.scale_systematics(yields, systematics)
    return yields if simulation_statistics else inference.without_simulation_statistics(yields)


def compute(yields: Yields, request: Request) -> Results:
    """Limits on the coefficients, a search for the signal strength, and what else was asked for."""
    observed = not request.injected and all(channel.observed is not None for channel in yields.channels)
    asked = request.coefficients or yields.coefficients
    limits = partial(
        inference.limits,
        yields,
        kinds=request.kinds,
        orders=request.orders,
        levels=request.levels,
        coefficients=[name for name in asked if name != yields.signal_strength or request.injected],
        injected=request.injected,
        toys=request.toys,
        seed=request.seed,
    )
    levels = request.levels if yields.signal_strength in asked else []
    contours = [
        inference.contour(yields, pair, kind=kind, order=order, injected=request.injected, observed=observed)
        for pair, kind, order in product(request.planes, request.kinds, request.orders)
    ]
    impacts = partial(inference.impacts, yields, order=request.orders[-1], cl=request.levels[-1])
    return Results(
        limits=limits() + (limits(observed=True) if observed else []),
        searches=[inference.search(yields, cl=cl, toys=request.toys, seed=request.seed) for cl in levels],
        contours=contours,
        fisher=inference.fisher(yields) if request.fisher else None,
        impacts={name: impacts(name) for name in asked if request.impacts},
    )


def show(results: Results, yields: Yields, as_json: bool, export: Path | None) -> None:
    """Write the exports, then print the results."""
    for path in write_exports(export, yields, results.limits, results.searches) if export else []:
        print(f"Wrote {path}", file=sys.stderr)
    if as_json:
        print(json.dumps({k: v for k, v in asdict(results).items() if v or k == "limits"}, allow_nan=False))
        return
    print_limits(results.limits)
    for search in results.searches:
        print_search(search)
    shown: list[Limit | SearchResult] = [*results.limits, *results.searches]
    if any(found.relative_mc_error is not None for found in shown):
        print(MC_ERROR)
    if results.fisher:
        print_fisher(results.fisher)
    if results.impacts:
        print_impacts(results.impacts)
