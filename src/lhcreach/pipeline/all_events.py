"""Where samples are too large to hold: the same bins, filled with all events one piece at a time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from lhcreach.config.study import Study
from lhcreach.errors import located
from lhcreach.methods.binning import Binning
from lhcreach.methods.fits import Fit, backgrounds_of, channel_of, processes_of, settings
from lhcreach.methods.starvation import cell_sums, is_starved, merged_further, with_enough_above_cut
from lhcreach.methods.summing import Sums, sums_of
from lhcreach.methods.tables import Table
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.selected import SelectedSample
from lhcreach.records.points import Point

Orders = Mapping[int, tuple[str, Point, Binning]]
"""A scenario, a grid point and the bins, by the fit's place."""


def _piece_sums(piece: SelectedSample, orders: Orders, study: Study) -> dict[int, Sums]:
    each = zip(
        orders.items(),
        settings(study, [piece.table()], (order[:2] for order in orders.values())),
        strict=True,
    )
    return {
        place: sums_of(table, binning, study.scenarios[scenario], binning.bins(table.events))
        for (place, (scenario, _, binning)), tables in each
        for table in tables
    }


def _summed(
    orders: Orders, samples: Sequence[SelectedSample], study: Study, executor: Executor
) -> dict[int, dict[str, Sums]]:
    """By the fit's place and the sample's name."""
    pieces = [piece for sample in samples for piece in sample.pieces()]
    tasks = (
        partial(
            _piece_sums,
            piece,
            {n: order for n, order in orders.items() if piece.point in ({}, order[1])},
            study,
        )
        for piece in pieces
    )
    totals = {place: dict[str, Sums]() for place in orders}
    for piece, found in zip(pieces, executor.stream("Filling the bins", tasks, len(pieces)), strict=True):
        for place, sums in found.items():
            totals[place][piece.name] = (
                sums + totals[place][piece.name] if piece.name in totals[place] else sums
            )
    return totals


def with_all_events(
    fits: Sequence[Fit],
    samples: Sequence[SelectedSample],
    tables: Sequence[Table],
    study: Study,
    executor: Executor,
) -> list[Fit]:
    """Starved bins merge by the sums of all events, and are filled again.

    How far to lower a starved cut is judged on the held events, which must show twice as many at each further try.
    """
    large, done, lowerings = [sample for sample in samples if sample.share < 1], list(fits), Counter[int]()
    orders: Orders = {n: (fit.scenario, fit.point, fit.chosen.binning) for n, fit in enumerate(fits) if large}
    while orders:
        totals, again = _summed(orders, large, study, executor), {}
        for place, present in zip(
            orders, settings(study, tables, (o[:2] for o in orders.values())), strict=True
        ):
            fit, binning, scenario = fits[place], orders[place][2], study.scenarios[fits[place].scenario]
            backgrounds, fewest = backgrounds_of(present), scenario.fewest_effective_events
            if is_starved(sums := cell_sums(backgrounds, binning, totals[place]), fewest):
                with located("methods", fit.method):
                    lowered = with_enough_above_cut(
                        fit.chosen.binning, backgrounds, fewest * 2 ** lowerings[place]
                    )
                again[place], lowerings[place] = (fit.scenario, fit.point, lowered), lowerings[place] + 1
            elif (wider := merged_further(binning, sums, fewest)).size < binning.size:
                again[place] = (fit.scenario, fit.point, wider)
            else:
                processes = processes_of(binning, study, scenario, present, totals[place])
                channel = channel_of(fit.chosen, binning, processes, study, scenario, present)
                done[place] = replace(fit, binning=binning, binned=replace(fit.binned, channels=(channel,)))
        orders = again
    return done
