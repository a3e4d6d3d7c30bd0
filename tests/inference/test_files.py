"""The yields file, the exports and the ``fit`` command."""

import csv
import json
import re
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from lhcreach.cli.main import main
from lhcreach.errors import UserError
from lhcreach.inference import fisher, limits
from lhcreach.records.yields_file import read_yields, write_yields
from lhcreach.report.exports import limits_csv, limits_latex, polynomials, pyhf_workspace

TERMS = {"1": [900, 100], "a": [9, 20], "b": [3, 1], "a*a": [1, 5], "b*b": [1, 2], "a*b": [0, 1]}


def document(process=None, **keys):
    processes = [{"name": "signal", "terms": TERMS} | (process or {})]
    return {"format": 1, "coefficients": ["a", "b"], "processes": processes} | keys


@pytest.fixture
def saved(tmp_path):
    def save(content, name="yields.json", encoding="utf-8"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return tmp_path / name

    return save


@pytest.fixture
def fit(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lhcreach", "fit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_round_trip(gram, tmp_path):
    yields = gram(3, 4, events=500)
    channel = replace(yields.channels[0], bins=tuple("wxyz"), observed=np.arange(4.0))
    yields = replace(yields, channels=(channel,), luminosity_fb=300.0, method="optimal")
    write_yields(yields, tmp_path / "yields.json")
    np.testing.assert_equal(asdict(read_yields(tmp_path / "yields.json")), asdict(yields))


def test_spelling_order_and_encoding_do_not_matter(saved):
    respelt = {{"a*b": "b * a"}.get(term, term): row for term, row in reversed(TERMS.items())}
    other = saved(json.dumps(document({"terms": respelt})), "other.json", "utf-8-sig")
    assert limits(read_yields(other)) == limits(read_yields(saved(document())))


def test_variances_are_the_diagonal_and_shapes_default_to_nominal(saved):
    entries = {"simulation_variances": {"a": [1, 2]}, "shapes": {"jes": {"up": {"1": [950, 90]}, "down": {}}}}
    (process,) = read_yields(saved(document(entries))).channels[0].processes
    assert process.simulation_covariance.sum(axis=(1, 2)).tolist() == [1, 2]
    assert process.simulation_covariance[:, 1, 1].tolist() == [1, 2]
    assert (process.shapes["jes"].up - process.counts).sum(axis=0).tolist() == [50, -10]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1,\n}', "yields.json:2:1: not valid JSON"),
        ("[]", "yields.json: holds []. Input should be an object"),
        ('{"format": 1, "format": 1}', "'format' is given twice"),
        (document(format=2), "format: holds 2"),
        (document(observd=[1, 2]), "observd: is not a key here. Did you mean 'observed'?"),
        (document(observed=[1]), "observed: has 1 values"),
        (document(coefficients=["a", "b", "a"]), "'a' is given twice"),
        (document(signal_strength="mu"), "'mu' is not a coefficient"),
        (document(covariance=[[1, 0.5], [0, 1]]), "covariance[0][1]: is 0.5"),
        (document(channels=[{"processes": []}]), "processes: cannot stand beside 'channels'"),
        (document({"terms": {"1": [1, float("nan")]}}), "processes[0].terms.1[1]: bin 1 holds NaN"),
        (document({"terms": {"1": [1, "2"]}}), "bin 1 holds"),
        (document({"terms": TERMS | {"b*a": [0, 1]}}), "'a*b' is given twice"),
        (document({"terms": {"a^2": [1]}}), "Write a square as 'a*a'"),
        (document({"terms": {"a*a*b": [1]}}), "'a*a*b' is not a term"),
        (document({"simulation_variances": {"a": [1, -1]}}), "'a' a negative variance in bin 1"),
        (document({"simulation_covariance": {"a": {"b": [1, 1]}}}), "negative variance in bin 0"),
    ],
)
def test_mistakes_are_located(saved, fit, content, message):
    code, out, err = fit(saved(content), "--json")
    assert (code, out) == (2, "")
    assert message in err


def test_default_json(saved, fit):
    code, out, _ = fit(saved(document()), "--json")
    found = json.loads(out)
    assert (code, list(found), len(found["limits"])) == (0, ["limits"], 8)
    assert {(row["kind"], row["order"], row["data"]) for row in found["limits"]} == {
        (kind, order, "expected") for kind in ("individual", "profiled") for order in ("linear", "quadratic")
    }


def test_every_extra(saved, fit, tmp_path):
    first = saved(document({"normalisations": {"lumi": 0.02}}, observed=[910, 95]))
    second = saved(document(observed=[880, 104]), "second.json")
    options = ["--cl", 0.68, "--kind", "individual", "--order", "quadratic", "--fisher", "--impacts"]
    _, out, _ = fit(first, second, *options, "--json", "--contour", "a,b", "--export", tmp_path / "out")
    found = json.loads(out)
    assert [row["data"] for row in found["limits"]] == 2 * ["expected"] + 2 * ["observed"]
    assert found["contours"][0]["data"] == "observed"
    assert found["impacts"]["a"][0]["nuisance"] == "lumi"
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "limits.csv",
        "limits.tex",
        "polynomials.json",
    }
    _, out, _ = fit(first, *options, "--define", "[red]=a:1,b:-1", "--inject", "[red]=2")
    assert "injected, 68% CL" in out and out.count("[red]") == 3


def test_the_monte_carlo_error_is_explained_where_it_is_shown(saved, fit):
    _, out, _ = fit(saved(document({"simulation_variances": {"a": [0.1, 0.1]}})))
    assert re.search(r"\] ±[\d.]+%", out) and "± is the Monte Carlo error" in out
    assert "±" not in fit(saved(document()))[1]


@pytest.mark.parametrize(
    "option", [["--inject", "a"], ["--inject", "a=x"], ["--luminosity", "10"], ["--cl", "95"]]
)
def test_mistaken_options_exit_with_two(saved, fit, option):
    assert fit(saved(document()), *option)[:2] == (2, "")


def test_the_manual_s_examples_run(saved, fit, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/yields-file.md").read_text("utf-8")
    examples = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    outputs = [fit(saved(example), "--export", tmp_path / "out") for example in examples]
    assert [code for code, _, _ in outputs] == [0, 0, 0]
    assert "observed upper limit" in outputs[1][1]
    assert {"workspace.json", "search.tex", "search.csv"} < {
        path.name for path in (tmp_path / "out").iterdir()
    }


def test_polynomials_reproduce_the_information(gram):
    yields = gram(1, 1)
    exported = polynomials(yields)
    slope = np.array(exported["terms"]["c0"])
    assert slope @ np.linalg.solve(exported["covariance"], slope) == pytest.approx(
        fisher(yields).matrix[0][0]
    )


def test_tables_keep_text_as_text(simple):
    found = limits(simple({"1": [100], "=c_{t}&%": [1e6], "b": [0]}), kinds=["individual"], orders=["linear"])
    first, second = csv.DictReader(limits_csv(found).splitlines())
    assert (first["coefficient"], float(first["high"])) == ("'=c_{t}&%", found[0].intervals[0][1])
    assert second["low"] == second["high"] == ""
    assert r"=c\_\{t\}\&\% & individual & linear & $[-1.83\times 10^{-5}, " in limits_latex(found)


def test_no_workspace_for_a_quadratic_signal(simple):
    with pytest.raises(UserError, match="not linear in 'mu'"):
        pyhf_workspace(simple({"1": [5], "mu*mu": [1]}, signal_strength="mu"))
