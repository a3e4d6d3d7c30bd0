"""``python -m benchmarks.closure``: the study's weighted sample against MadGraph's direct generation.

The direct samples come from MadGraph's own integration and unweighting, so they test ours as well.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import awkward as ak
import numpy as np
from scipy import stats

from benchmarks.stock import ALL_TEN, StockProcess
from benchmarks.ttbb import open_ttbb
from lhcreach.analysis import select
from lhcreach.config.selection import Selection
from lhcreach.config.simulation import Scale
from lhcreach.events import read_events
from lhcreach.events.lhe import read_lhe
from lhcreach.events.particles import hard_process
from lhcreach.events.store import load_events
from lhcreach.events.table import Events, concatenate
from lhcreach.pipeline.run import Run
from lhcreach.records.arrays import Floats

POINTS = {"all ten": ALL_TEN, "octets": {"cQQ8": -9.0, "cQt8": 5.0, "cQb8": -12.0, "ctb8": -10.0}}
BINS = 10
SMALLEST_P = 1e-3
"""For each of the ten checks, so correct weights fail once in a hundred seeds."""
PARTONS = Selection.model_validate(
    {
        "objects": {"leptons": {"from": ["electrons", "muons"]}},
        "observables": {
            "m4b": "(jets[0] + jets[1] + jets[2] + jets[3]).mass",
            "ht": "sum(jets.pt) + sum(leptons.pt)",
            "pt_l1": "leptons[0].pt",
            "dphi_ll": "abs(delta_phi(leptons[0], leptons[1]))",
        },
    }
)


@dataclass(frozen=True)
class Check:
    name: str
    pulls: Floats
    """Weighted minus direct, over their combined error."""
    chi_square: float
    degrees: int

    @property
    def p_value(self) -> float:
        return float(stats.chi2.sf(self.chi_square, self.degrees))

    @property
    def passed(self) -> bool:
        return self.p_value >= SMALLEST_P

    def __str__(self) -> str:
        pulls = " ".join(f"{pull:+.1f}" for pull in self.pulls)
        fit = f"chi2 {self.chi_square:5.1f} / {self.degrees}  p {self.p_value:.3f}"
        return f"  {self.name:<14}{'ok    ' if self.passed else 'FAILED'}  {fit}  pulls {pulls}"


def compare_rates(weights: Floats, direct_pb: float, error_pb: float) -> Check:
    pull = (weights.sum() - direct_pb) / np.sqrt((weights**2).sum() + error_pb**2)
    return Check("cross section", np.array([pull]), float(pull**2), 1)


def compare_shapes(name: str, values: Floats, weights: Floats, direct: Floats) -> Check:
    """In bins that hold equal shares of the weighted sample. The direct events have equal weights."""
    cuts = np.quantile(values, np.arange(1, BINS) / BINS, weights=weights, method="inverted_cdf")
    bins, counts = np.searchsorted(cuts, values), weights * len(direct) / weights.sum()
    expected, variance = (np.bincount(bins, counts**power, BINS) for power in (1, 2))
    pulls = (expected - np.bincount(np.searchsorted(cuts, direct), minlength=BINS)) / np.sqrt(
        expected + variance
    )
    return Check(name, pulls, float(pulls @ pulls), BINS - 1)


def _observables(events: Events) -> Mapping[str, Floats]:
    partons = replace(events, level="parton", objects=ak.Array(hard_process(events.objects["partons"])))
    return select(partons, PARTONS, Path()).observables


def _weighted_sample(study: Run) -> Events:
    """At its own leading-order cross section."""
    (sample,) = study.stored
    return concatenate([replace(load_events(p.path), variations={}).scaled(p.share) for p in sample.pieces])


def _checks(title: str, weights: Floats, observables: Mapping[str, Floats], lhe: Path) -> list[Check]:
    stated, direct = read_lhe(lhe).cross_section, read_events(lhe)
    assert stated.pb is not None
    checks = [compare_rates(weights, stated.pb, stated.error_pb)]
    checks += [
        compare_shapes(n, observables[n], weights, values) for n, values in _observables(direct).items()
    ]
    print(
        f"{title}: weighted {1e3 * weights.sum():.2f} +- {1e3 * np.linalg.norm(weights):.2f} fb "
        f"({len(weights)} events), direct {1e3 * stated.pb:.2f} +- {1e3 * stated.error_pb:.2f} fb "
        f"({len(direct)} events)",
        *checks,
        sep="\n",
    )
    return checks


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.closure", description="Exits 1 if closure fails.")
    parser.add_argument("--scale", choices=get_args(Scale), default="quick", help="of the weighted sample")
    checks = []
    with open_ttbb(parser.parse_args(arguments).scale) as study:
        observables = _observables(sample := _weighted_sample(study))
        for title, point in POINTS.items():
            lhe = StockProcess.at(study, point).cached_events()
            checks += _checks(title, sample.weights_at(point), observables, lhe)
    return 0 if all(check.passed for check in checks) else 1


if __name__ == "__main__":
    raise SystemExit(main())
