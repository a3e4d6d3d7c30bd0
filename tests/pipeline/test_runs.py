"""Whole studies on event files, which need no toolchain."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import lhcreach
from lhcreach.cli.main import application
from lhcreach.inference import limits
from lhcreach.inference.reach import mass_reach
from lhcreach.pipeline.executor import LIGHT_BYTES, Executor, InProcess
from lhcreach.pipeline.run import open_run
from lhcreach.records.yields_file import read_yields
from lhcreach.report.sections.advice import precision_advice
from tests.events.writers import FULL_BASIS, lhe_text, reweighted, write
from tests.studies import PT, falling_spectrum, opened, peak, write_study

HOSTILE = "../<script>a b$%"
PLUGINS = """
import awkward as ak
import torch

import lhcreach
from lhcreach.records.document import Paragraph, Section


def graph(objects):
    return lhcreach.Graphs(objects.jets[["pt", "eta"]])


class Summed(torch.nn.Linear):
    def forward(self, nodes, adjacency, real):
        return super().forward((nodes * real[..., None]).sum(dim=1))


def sections(outcome):
    return [Section("Mine", [Paragraph(f"{len(outcome.tables[0].events)} of my events")])]
"""


def command(*words, folder):
    return subprocess.run(
        [sys.executable, "-m", "lhcreach", *words], cwd=folder, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def eft(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my study")
    (folder / "mine.py").write_text(PLUGINS)
    network = {
        "graph": "mine.py:graph",
        "module": "mine.py:Summed",
        "training": {"epochs": 8, "learning_rate": 0.05},
    }
    write_study(
        folder,
        coefficients=["a", "b"],
        luminosity_fb=[100, 400],
        samples={HOSTILE: {"files": falling_spectrum(folder / "toy.parquet")}},
        selection=PT,
        networks={"nn": network},
        methods={"rate": {}, "nn": {"histogram": {"on": "1 - nn_SM", "bins": 4}}},
        report="mine.py:sections",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LHCREACH_TOOLCHAIN", str(folder / "no toolchain"))
        finished = command("run", "study.yaml", "--out", "out", "--workers", "2", folder=folder)
        assert finished.returncode == 0, finished.stderr
        yield folder, finished.stdout


def test_a_run_writes_every_kind_of_limit_and_needs_no_toolchain(eft):
    folder, printed = eft
    results = json.loads((folder / "out" / "results.json").read_text())
    assert (results["format"], results["scale"]) == (1, "quick")
    assert len(results["limits"]) == 2**6
    assert "95% CL" in printed and not (folder / "no toolchain").exists()
    stored = lhcreach.read_results(folder / "out" / "results.json")
    assert stored.select()["b"].intervals[-1][1] < 0.5 * stored.select(method="rate")["b"].intervals[-1][1]


def test_the_yields_file_gives_the_runs_limits(eft):
    out = eft[0] / "out"
    again = limits(read_yields(out / "yields" / "nn_default.json"), kinds=["profiled"], orders=["quadratic"])
    stored = lhcreach.read_results(out / "results.json").select(kind="profiled")
    for limit in again:
        assert np.allclose(limit.intervals, stored[limit.coefficient].intervals, rtol=1e-4)


def test_the_report_is_self_contained_and_names_stay_text(eft):
    folder = eft[0]
    page = (folder / "out" / "report.html").read_text()
    assert "6000 of my events" in page and "&lt;script&gt;" in page
    assert "<script" not in page and 'src="http' not in page
    assert {path.name for path in folder.iterdir()} == {"study.yaml", "mine.py", "toy.parquet", "out"}
    assert (folder / "out" / "figures" / "limits.pdf").read_bytes().startswith(b"%PDF")


def test_a_saved_network_scores_files_as_the_run_did(eft):
    folder = eft[0]
    (selected,) = map(lhcreach.load_events, (folder / "out" / "events").iterdir())
    scored = lhcreach.score(folder / "out" / "networks" / "nn", folder / "toy.parquet")
    assert np.array_equal(scored.ids, selected.ids)
    assert np.allclose(scored.objects.nn_b, selected.objects.nn_b, atol=1e-6)


def test_scored_files_are_pooled_as_one_sample(eft, tmp_path):
    files = [str(tmp_path / falling_spectrum(tmp_path / f"{n}.parquet", n, seed=n)) for n in (300, 900)]
    application()(
        ["score", str(eft[0] / "out/networks/nn"), *files, "--out", str(tmp_path / "s")],
        standalone_mode=False,
    )
    assert np.allclose(
        lhcreach.load_events(tmp_path / "s").weights, lhcreach.read_events(files).weights, 1e-6, 0
    )


def test_one_worker_and_an_empty_cache_give_the_same_results(eft, tmp_path, monkeypatch):
    monkeypatch.setenv("LHCREACH_CACHE", str(tmp_path / "cache"))
    results = lhcreach.run(eft[0] / "study.yaml", out=tmp_path / "out", workers=1, progress=False)
    assert results == lhcreach.read_results(eft[0] / "out" / "results.json")


def test_a_second_run_replaces_its_own_files_and_no_others(eft, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "mine.pdf").write_text("mine")
    for _ in range(2):
        lhcreach.run(eft[0] / "study.yaml", out=tmp_path, progress=False)
    assert (tmp_path / "figures" / "mine.pdf").read_text() == "mine"
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "results.json").write_text("mine")
    with pytest.raises(lhcreach.UserError, match="was not written by lhcreach"):
        lhcreach.run(eft[0] / "study.yaml", out=tmp_path / "other", progress=False)


def test_a_run_replaces_neither_its_own_study_nor_half_of_a_finished_one(eft, tmp_path):
    lhcreach.run(eft[0] / "study.yaml", out=tmp_path, progress=False)
    shutil.copy(eft[0] / "toy.parquet", tmp_path / "inputs")
    with pytest.raises(lhcreach.UserError, match="which this run would replace"):
        lhcreach.run(tmp_path / "inputs" / "study.yaml", out=tmp_path, progress=False)
    with open_run(
        eft[0] / "study.yaml", "quick", ["selection.cuts=['jets[0].pt > 100']"], InProcess()
    ) as run:
        preview = run.publish_tables(run.select(), (), tmp_path)
    counts = [len(lhcreach.load_events(next(folder.glob("events/*")))) for folder in (tmp_path, preview)]
    assert counts[0] == 6000 > counts[1]

    weights = tmp_path / "networks" / "nn" / "fold-1-0.npz"
    weights.write_bytes(weights.read_bytes()[:99])
    with pytest.raises(lhcreach.UserError, match=r"fold-1-0\.npz is missing or damaged"):
        lhcreach.score(weights.parent, eft[0] / "toy.parquet")


def test_a_search_finds_its_reach_between_grid_points_and_never_beyond_them(tmp_path):
    for mass in (600, 900, 1200):
        peak(tmp_path / f"peak_{mass}.parquet", mass, pb=1)
    samples = {
        "peak": {"signal": True, "files": "peak_{mass}.parquet", "cross_section_pb": [3e-2, 1e-3, 2e-5]},
        "continuum": {"files": falling_spectrum(tmp_path / "toy.parquet")},
    }
    study = {
        "search": {"scan": {"mass": [600, 900, 1200]}},
        "luminosity_fb": [100, 1e-3],
        "networks": {"nn": {"hidden": [8]}},
    }
    with opened(
        tmp_path, **study, samples=samples, selection=PT, methods={"cut": {"cut": {"on": "pt"}}}
    ) as run:
        results = run.finish(tmp_path / "out")
    reach, hopeless = results.reach
    assert 600 < reach.discovery_gev < 900 < reach.exclusion_gev < 1200
    assert (hopeless.discovery_gev, hopeless.exclusion_gev) == (None, None) and "not reached" in hopeless.note
    assert [point.cross_section_pb for point in results.signal_points[::2]] == pytest.approx(
        [3e-2, 1e-3, 2e-5]
    )
    (beyond,) = mass_reach(results.signal_points[::2], "mass", [({}, 1e9)])
    assert beyond.cells() == ["> 1200"] * 2 and hopeless.cells() == ["none"] * 2
    assert any("Toys" in point.result.note for point in results.signal_points)
    assert len(list((tmp_path / "out" / "exports").glob("*/workspace.json"))) == 3

    def advice(*errors):
        pairs = zip(results.signal_points, errors, strict=True)
        points = [replace(p, result=replace(p.result, relative_mc_error=error)) for p, error in pairs]
        return precision_advice(replace(results, signal_points=points))

    assert "at 1 of 3 grid points" in advice(0.1, 0.4, 0.2, 0.4, None, 0.4)[0]
    assert not advice(0.1, 0.4, 0.1, 0.4, None, 0.4)


def test_the_report_gives_the_files_energy_and_doubts_a_huge_uncertainty(eft, tmp_path):
    write(tmp_path / "events.lhe", lhe_text(**reweighted(FULL_BASIS)[0], card="average = event_norm"))
    study = {
        "coefficients": ["cA"],
        "energy_gev": 14000,
        "samples": {"own": {"files": "events.lhe"}},
        "scenarios": {"default": {"normalisation": 5, "fewest_effective_events": 1}},
    }
    with opened(tmp_path, **study) as run:
        results = run.finish(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "√s = 13 TeV" in page and "own at 13000 GeV" in page and "For 5%, write 0.05" in page
    assert "√s" not in (eft[0] / "out/report.html").read_text()
    with pytest.raises(lhcreach.UserError, match="Did you mean 'luminosity_fb'"):
        results.select(luminosity=100)


def test_stating_the_default_energy_makes_the_report_anew(tmp_path):
    study = {
        "coefficients": ["a"],
        "samples": {"toy": {"files": falling_spectrum(tmp_path / "toy.parquet", 30)}},
    }
    keys = []
    for energy in (None, 13000):
        with opened(tmp_path, **study, energy_gev=energy) as run:
            keys.append((run.inputs_key, run.key))
    assert keys[0][0] == keys[1][0] and keys[0][1] != keys[1][1]


def test_only_light_work_is_kept_from_local_workers(tmp_path):
    (small := tmp_path / "small").write_bytes(b"event")
    with (large := tmp_path / "large").open("wb") as file:
        file.truncate(LIGHT_BYTES)
    local, remote = Executor(progress=False), Executor(cluster="tcp://127.0.0.1:1", progress=False)
    assert local.for_reading([small]).map("Asking", lambda _: os.getpid(), [0]) == [os.getpid()]
    assert local.for_reading([small, large]) is local and remote.for_reading([small]) is remote


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("selection.cuts=['jets[0].ptt > 5']", "Did you mean 'jets[0].pt'?"),
        ("methods.nn.histogram.on=nn_sm", "methods.nn: 'nn_sm'"),
        ("scenarios={default: {normalization: 0.1}}", "Did you mean 'normalisation'?"),
        ("headline=NN", "Did you mean 'nn'?"),
        ("coefficients=[a, c]", "no coefficient 'c'"),
    ],
)
def test_a_mistake_is_named_with_a_suggestion(eft, change, message):
    with pytest.raises(lhcreach.UserError) as mistake:
        lhcreach.run(eft[0] / "study.yaml", out=eft[0] / "out", overrides=[change], workers=1, progress=False)
    assert message in str(mistake.value)


def test_a_finished_run_is_copied_without_its_plugins_and_the_slowest_libraries(eft, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    finished = command("run", "study.yaml", "--out", "out", folder=eft[0])
    assert finished.stdout == eft[1] and "numpy" in (imported := set(finished.stderr.split()))
    assert not imported & {"distributed", "lightgbm", "matplotlib", "scipy.stats", "torch", "vector"}


def test_a_terminal_that_lacks_a_sign_still_gets_the_results(eft, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    finished = command("run", "study.yaml", "--out", "out", folder=eft[0])
    assert finished.returncode == 0 and "at 100 fb??" in finished.stdout


def test_a_mistake_exits_2_without_a_traceback(tmp_path):
    finished = command("run", "ttbbb", folder=tmp_path)
    assert finished.returncode == 2
    assert finished.stderr.strip().endswith("Did you mean 'ttbb'?") and "Traceback" not in finished.stderr


def test_plugins_of_one_name_are_all_recorded_and_a_rough_limit_gets_advice(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.py").write_text(
            f"def {name}(_):\n    return {'{}' if name == 'first' else '[]'}\n"
        )
    study = {
        "coefficients": ["a", "b"],
        "luminosity_fb": 3000,
        "samples": {"toy": {"files": falling_spectrum(tmp_path / "toy.parquet", 300)}},
        "selection": PT | {"reconstruct": "first/mine.py:first"},
        "methods": {"pt": {"histogram": {"on": "pt", "edges": [0, 150]}}},
        "report": f"{tmp_path}/second/mine.py:second",
    }
    with opened(tmp_path, **study) as run:
        results = run.finish(out := tmp_path / "out")
    (outside,) = (out / "inputs").glob("*-mine.py")
    assert "def first" in (out / "inputs/first/mine.py").read_text() and "def second" in outside.read_text()
    page = (out / "report.html").read_text()
    rough = [replace(x, relative_mc_error=0.4) if x.coefficient == "b" else x for x in results.limits]
    assert "15% for b. Give" in precision_advice(replace(results, limits=tuple(rough)))[0]
    assert not precision_advice(results) and "Give the samples more events" not in page
    assert "signal at a =" in page and "signal at b =" in page and "Each fold has its own edges" not in page
