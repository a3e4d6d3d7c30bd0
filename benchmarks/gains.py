"""The gains of `optimal` in a built-in study: for several training seeds, and on fresh events.

    python -m benchmarks.gains ttbb|ttbar|vlq [--seeds 3] [--fresh 0.3]

Limits are asymptotic on both sides. The fresh events have another seed, and meet frozen networks and frozen bins.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lhcreach.config.study import Study
from lhcreach.inference import limits, search
from lhcreach.inference.reach import mass_reach
from lhcreach.inference.searches import discovery_strength
from lhcreach.learning.trained import TrainedNetwork
from lhcreach.methods.fits import (
    Fit,
    backgrounds_of,
    channel_of,
    fit_method,
    processes_of,
    settings,
    target_groups,
)
from lhcreach.methods.starvation import without_starved_bins
from lhcreach.methods.tables import Table
from lhcreach.pipeline.executor import InProcess
from lhcreach.pipeline.run import Run, open_run
from lhcreach.pipeline.score import is_binned, scored
from lhcreach.pipeline.train import prepare_lesson
from lhcreach.records.results import SignalPoint
from lhcreach.report.sections.shared import width_of
from lhcreach.report.sections.sizes import geometric_mean
from lhcreach.studies.ttbb.report.published import PUBLISHED

RIVALS = {"ttbb": ("nn-template", "bdt"), "ttbar": ("gnn-cut", "bdt"), "vlq": ("gnn-cut", "bdt")}
PHI_GEV = 400
FRESH_SEED = 2


def with_methods(study: Study, names: Sequence[str], seed: int | None = None) -> Study:
    changes = {} if seed in (None, study.seed) else {"seed": seed}
    networks = {name: network.model_copy(update=changes) for name, network in study.networks.items()}
    return study.model_copy(update={"methods": {n: study.methods[n] for n in names}, "networks": networks})


def with_scores(
    tables: Sequence[Table], networks: Sequence[TrainedNetwork], study: Study, tuning: bool
) -> Sequence[Table]:
    for trained in networks:
        tables = scored(tables, trained, study, tuning)
    return tables


def learnt(run: Run, study: Study, tables: Sequence[Table]) -> tuple[list[TrainedNetwork], list[Fit]]:
    """The networks that the study's methods use, and their fits."""
    used = (
        n for n in study.networks if is_binned(TrainedNetwork(n, study.network(n), [], run.folder), study)
    )
    lessons = (
        prepare_lesson(n, study, tables, run.selected, run.folder, run.cache, run.executor) for n in used
    )
    networks = [lesson.trained(run.executor) for lesson in lessons]
    points = (
        [point for point in study.search.points() if point["phi_mass_gev"] == PHI_GEV]
        if study.search
        else [{}]
    )
    places = [
        (name, point) for name in (study.scenarios if study.search else ["default"]) for point in points
    ]
    tables = with_scores([table for table in tables if table.point in ({}, *points)], networks, study, True)
    return networks, [
        fit_method(study, (name, scenario), method, study.scenarios[scenario], present, targets)
        for (scenario, _), present in zip(places, settings(study, tables, places), strict=True)
        for name, method in study.methods.items()
        for targets in target_groups(method, study, study.scenarios[scenario])
    ]


def refilled(
    fits: Sequence[Fit], networks: Sequence[TrainedNetwork], study: Study, fresh: Sequence[Table]
) -> Iterator[Fit]:
    """Only bins that the fresh events starve are changed."""
    tables = with_scores(fresh, networks, study, False)
    for fit, present in zip(
        fits, settings(study, tables, ((f.scenario, f.point) for f in fits)), strict=True
    ):
        scenario = study.scenarios[fit.scenario]
        binning = replace(fit.chosen.binning, held_out=0.0)
        binning = without_starved_bins(binning, backgrounds_of(present), scenario.fewest_effective_events)
        channel = channel_of(
            fit.chosen, binning, processes_of(binning, study, scenario, present), study, scenario, present
        )
        yield replace(fit, binning=binning, binned=replace(fit.binned, channels=(channel,)))


def sizes(fits: Sequence[Fit], study: Study) -> dict[tuple[str, str], dict[object, float]]:
    """By method and case: each coefficient's width, each mass's upper limit, or the two reaches."""
    found: dict[tuple[str, str], dict[object, float]] = {}
    points = []
    for fit in fits:
        yields, cl = fit.yields(), study.scenarios[fit.scenario].exclusion_cl
        if not study.search:
            kinds = [kind for kind in fit.kinds if kind == "individual" or study.order == "linear"]
            for limit in (
                limits(yields, coefficients=fit.targets, kinds=kinds, orders=[study.order]) if kinds else ()
            ):
                found.setdefault((fit.method, limit.kind), {})[limit.coefficient] = width_of(limit)
        elif fit.scenario == "default":
            case = (fit.method, f"default, {fit.point['phi_decay']}")
            found.setdefault(case, {})[fit.point["b_mass_gev"]] = search(yields).expected_limit or np.nan
        elif fit.point["phi_decay"] == "bb":
            points.append(SignalPoint(fit.point, 0, search(yields, cl=cl), discovery_strength(yields)))
    for reach in mass_reach(points, "b_mass_gev", [({}, 1.0)]) if points else ():
        found[reach.method, "reach"] = {
            "discovery": reach.discovery_gev or np.nan,
            "exclusion": reach.exclusion_gev or np.nan,
        }
    return found


def figures(found: dict[tuple[str, str], dict[object, float]]) -> dict[str, float]:
    rows = {}
    for (method, case), theirs in found.items():
        if case == "reach":
            rows |= {f"{method}, paper, bb: {kind} in GeV": mass for kind, mass in theirs.items()}
        elif method != "optimal":
            pairs = np.array([(size, found["optimal", case][key]) for key, size in theirs.items()])
            rows[f"{method}, {case}: ratio"] = geometric_mean(pairs[:, 0] / pairs[:, 1])
            alone = (np.isfinite(pairs) & np.isnan(pairs[:, ::-1])).sum(axis=0)
            rows |= {
                f"{method}, {case}: {who} bounds more": n
                for who, n in zip(("it", "optimal"), alone, strict=True)
            }
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=RIVALS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--fresh", type=float, default=0.3, help="the fresh events, as a share of the standard ones"
    )
    options = parser.parse_args()
    with open_run(options.study, "standard", (), InProcess()) as run:
        tables = run.select()
        studies = [with_methods(run.study, RIVALS[options.study])]
        studies += [with_methods(run.study, ["optimal"], seed) for seed in range(1, options.seeds + 1)]
        frozen = [learnt(run, study, tables) for study in studies]
    del tables

    def report(title: str, fits: Sequence[Sequence[Fit]]) -> None:
        rivals, *own = (sizes(each, study) for each, study in zip(fits, studies, strict=True))
        if options.study == "ttbb":
            rivals["published", "individual"] = {
                p.coefficient: p.high - p.low for p in PUBLISHED if p.method == "nn-cut"
            }
        rows = [figures(rivals | one) for one in own]
        print(f"{title}: the mean, the standard deviation and each seed's value")
        for name in rows[0]:
            values = np.array([row[name] for row in rows])
            print(
                f"  {name:<48}{values.mean():9.4g}{values.std(ddof=1):9.2g}  ",
                *(f"{v:.4g}" for v in values),
                flush=True,
            )

    report("The study's events", [fits for _, fits in frozen])
    changes = [f"seed={FRESH_SEED}"] + [f"search.scan.phi_mass_gev=[{PHI_GEV}]", "search.without=[]"] * bool(
        run.study.search
    )
    for name, sample in run.study.samples.items():
        share = 1 if sample.signal and run.study.search else options.fresh
        count = max(sample.chunk_events, round(share * sample.events.at("standard")))
        changes.append(f"samples.{name}.events={{quick: 1, standard: {count}}}")
    with open_run(options.study, "standard", changes, InProcess()) as again:
        fresh = again.select()
    pairs = zip(frozen, studies, strict=True)
    report(
        "Fresh events", [list(refilled(fits, networks, study, fresh)) for (networks, fits), study in pairs]
    )


if __name__ == "__main__":
    main()
