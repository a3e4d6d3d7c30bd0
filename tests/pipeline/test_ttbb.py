"""The built-in study on the real chain, with few events."""

import numpy as np
import pytest
from scipy.stats import f_oneway

import lhcreach
from lhcreach.pipeline.catalogue import load_study
from lhcreach.studies.ttbb.report.kinematics import anova_f
from lhcreach.studies.ttbb.report.published import PUBLISHED


def test_the_weighted_f_value_is_scipys_for_unweighted_classes():
    groups = np.random.default_rng(0).normal([[0], [0.3], [0.5]], 1, (3, 5000))
    weights = np.repeat(np.eye(3), 5000, axis=0)
    assert anova_f(groups.ravel(), weights, 5000) == pytest.approx(f_oneway(*groups).statistic, rel=1e-3)


@pytest.mark.toolchain
def test_a_tiny_run_finds_the_papers_rate_limits_and_draws_all_its_figures(tmp_path, cache):
    """Gluons and one pair of lepton flavours stand for all, which spares most of the compilation."""
    production, decays = "g g > t t~ b b~", "t > b e+ ve, t~ > b~ mu- vm~"
    contact = load_study("ttbb")[0].samples["ttbb"].madgraph.mixture[1].at
    overrides = {
        "samples.ttbb.events": 1600,
        "samples.ttbb.madgraph.process": f"{production}, {decays}",
        "samples.ttbb.madgraph.mixture": [
            {},
            {"process": f"{production} QCD<=2 QED=0, {decays}", "at": contact},
        ],
        "samples.ttbb.madgraph.survey": {"points": 300, "accuracy": 0.3},
        "headline": "optimal",
        "networks.nn.training.epochs": 30,
        "networks.optimal": {"ensemble": 1, "training": {"epochs": 4}},
    }
    results = lhcreach.run("ttbb", out=tmp_path, overrides=overrides, progress=False)
    for item in (item for item in PUBLISHED if item.method == "rate"):
        ((low, high),) = item.ours(results).intervals
        assert (high - low) / (item.high - item.low) == pytest.approx(1, abs=0.25)
    assert results.select()["cQb1"].intervals[-1][1] < results.select(method="rate")["cQb1"].intervals[-1][1]
    assert len(list((tmp_path / "figures").glob("paper-*.pdf"))) == 14
    acceptance = (tmp_path / "tables" / "acceptance.csv").read_text().splitlines()[1].split(",")[3].split()[0]
    assert float(acceptance) == pytest.approx(results.samples[0].selected_pb / 0.078, abs=0.001)
    stores = [
        path
        for path in cache.root.glob("events/*/events.parquet")
        if len(lhcreach.load_events(path).terms) == 66
    ]
    assert stores and all(path.stat().st_size < 2000 * len(lhcreach.load_events(path)) for path in stores)
