"""The built-in vlq study: its grid, its detector card and its decays."""

from dataclasses import replace

import awkward as ak
import numpy as np
import pytest

from lhcreach import UserError, load_events
from lhcreach.analysis import evaluate
from lhcreach.pipeline.catalogue import load_study
from lhcreach.pipeline.run import open_run
from tests.studies import InProcess


def test_the_grid_is_the_papers_87_points_for_each_decay():
    study = load_study("vlq")[0]
    points = study.search.points()
    assert len(points) == 2 * 87 and all(p["b_mass_gev"] > p["phi_mass_gev"] for p in points)
    assert [factor for _, factor in study.search.strengths] == pytest.approx([1, 0.49, 0.16])
    assert list(study.scenarios) == ["default", "paper"] and study.scenarios["paper"].without == ("multijet",)


@pytest.mark.toolchain
def test_the_signal_follows_the_papers_cut_flow_from_one_compiled_process():
    grid = ["search.quick={b_mass_gev: [1200], phi_mass_gev: [400]}", "samples.BB.events=200"]
    with open_run("vlq", "quick", grid, InProcess()) as whole:
        run = replace(whole, plans=[plan for plan in whole.plans if plan.name == "BB"])
        assert len({plan.parts[0].grid.key(run.workshop) for plan in run.plans}) == 1
        to_b, to_gluons = (load_events(stored.pieces[0].path) for stored in run.stored)
        table = run.select()[0]
    assert [np.median(evaluate("count(jets.flavor == 5)", e)) for e in (to_b, to_gluons)] == [6, 2]
    counts = [3e6 * step.weights[0] for step in table.cutflow.steps[1:]]
    assert counts == pytest.approx([4.90e4, 4.90e4, 4.76e4, 3.76e4, 3.22e4], rel=0.2)
    jets = ak.flatten(table.events.objects.jets)
    assert ak.all((jets.ptd > 0) & (jets.ptd <= 1)) and 0 < np.median(jets.mean_sq_delta_r) < 0.4**2
    # A narrow jet's mass is at least its pT times its girth, and near that if it has two equal prongs.
    heavy = table.events.objects.heavy
    assert 1 < np.median(ak.drop_none(heavy.mass / heavy.pt / heavy.girth)) < 1.4


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("samples.tt.shower={settings: {Enhancements:doEnhance: true}}", "enhanced splittings"),
        ("samples.BB.shower={}", "does not depend on the scan"),
    ],
)
def test_a_shower_that_would_give_wrong_yields_is_refused(change, message):
    changes = [change, "search.sets={}", "search.quick={b_mass_gev: [1200, 1400], phi_mass_gev: [400]}"]
    with pytest.raises(UserError, match=message), open_run("vlq", "quick", changes, InProcess()):
        pass
