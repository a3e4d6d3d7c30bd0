"""The benchmarks' command line and arithmetic. Nothing here depends on how long anything takes."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import __main__ as command
from benchmarks.chain import effective_events
from benchmarks.closure import POINTS, compare_rates, compare_shapes
from benchmarks.cpu import marginal_rate
from benchmarks.measure import Comparison
from benchmarks.reweight import basis_points
from benchmarks.stock import ALL_TEN
from lhcreach.pipeline.catalogue import load_study
from lhcreach.records.terms import monomials, quadratic_terms
from lhcreach.theory.four_heavy import COEFFICIENTS


@pytest.fixture
def calls(monkeypatch: pytest.MonkeyPatch) -> list[str]:
    """The modules that ran. Each is replaced by one that chatters and gives made-up rows."""
    ran: list[str] = []
    for module, names in {
        **command.MODULES,
        "chain": (*command.MODULES["chain"], *command.MODULES["weights"]),
    }.items():

        def run(module: str = module, names: tuple[str, ...] = names) -> list[Comparison]:
            print("chatter")
            ran.append(module)
            return [Comparison(name, "events/s", 12345.0, 5.0, "other") for name in names]

        monkeypatch.setitem(sys.modules, f"benchmarks.{module}", SimpleNamespace(run=run))
    return ran


def test_json_is_all_that_stdout_holds(calls: list[str], capsys: pytest.CaptureFixture[str]) -> None:
    command.main(["--json", "toys"])
    row = {"name": "toys", "unit": "events/s", "ours": 12345, "peer": 5, "peer_name": "other", "ratio": 2469}
    assert json.loads(capsys.readouterr().out) == [row]
    assert calls == ["statistics"]


def test_the_table_has_every_row_measured_once(calls: list[str], capsys: pytest.CaptureFixture[str]) -> None:
    command.main([])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [[name, "events/s", "12,300", "5", "2,470", "other"] for name in command.NAMES]
    assert "weights" not in calls


def test_weights_alone_do_not_run_the_chain(calls: list[str]) -> None:
    assert [row.name for row in command.collect(["weights"])] == calls == ["weights"]


def test_an_unknown_name_stops_before_any_work(calls: list[str], capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(SystemExit) as stop:
        command.main(["toys", "wieghts"])
    assert (stop.value.code, calls) == (2, [])
    assert "'wieghts' is not a benchmark" in capsys.readouterr().err


def test_start_up_cancels_in_a_marginal_rate() -> None:
    assert marginal_rate((10, 30 + 2.0), (210, 30 + 42.0)) == pytest.approx(5)
    with pytest.raises(ValueError, match="too alike"):
        marginal_rate((10, 31.0), (20, 30.5))


def test_uneven_weights_count_for_less() -> None:
    assert effective_events(np.full(7, 0.3)) == pytest.approx(7)
    assert effective_events(np.array([1.0, 1.0, 4.0])) == pytest.approx(2)


def test_the_peer_gets_just_enough_points_for_every_term() -> None:
    matrix = np.array([monomials(quadratic_terms(COEFFICIENTS), p) for p in basis_points(COEFFICIENTS)])
    assert len(matrix) == np.linalg.matrix_rank(matrix) == 66


def test_madgraph_can_merge_no_coefficients_of_the_stock_point() -> None:
    assert len({abs(ALL_TEN[name]) for name in COEFFICIENTS} - {0, 1}) == len(COEFFICIENTS)


def test_closure_is_checked_away_from_where_the_study_generates() -> None:
    source = load_study("ttbb", ())[0].samples["ttbb"].madgraph
    assert source is not None
    assert not any(component.at in POINTS.values() for component in source.mixture)


def test_a_rate_closes_within_both_errors() -> None:
    weights = np.full(100, 0.03)
    assert compare_rates(weights, 2.5, 0.4).pulls == pytest.approx([1.0])
    assert compare_rates(weights, 2.5, 0.4).passed
    assert not compare_rates(weights, 5.0, 0.4).passed


def test_right_weights_give_a_chi_square_and_wrong_ones_fail() -> None:
    random = np.random.default_rng(0)

    def check(slope: float) -> float:
        values = random.exponential(2.0, 4000)
        return compare_shapes("x", values, np.exp(-slope * values), random.exponential(1.0, 3000)).chi_square

    assert np.mean([check(0.5) for _ in range(200)]) == pytest.approx(9, abs=1)
    assert min(check(0.25) for _ in range(20)) > 40
