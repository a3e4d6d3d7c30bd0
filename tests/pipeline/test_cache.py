"""What the cache keeps, what a change makes anew, and the verbs that list, prune and foretell."""

import json
import os
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lhcreach import UserError, read_results
from lhcreach.cache import Cache, digest
from lhcreach.cache.seal import SEAL
from lhcreach.cache.upkeep import DAY, delete, items, prunable
from lhcreach.cli.main import application
from lhcreach.pipeline.forecast import forecast
from lhcreach.pipeline.publishing import MANIFEST, publish
from tests.studies import PT, entries, falling_spectrum, opened

KEY = digest("an entry")
PLUGIN = "def extra(objects):\n    return {{'scaled': {} * objects.jets.pt[:, 0]}}\n"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LHCREACH_CACHE", str(tmp_path / "cache"))
    return Cache.default()


def fill(entry):
    (entry / "deep").mkdir()
    (entry / "deep" / "data").write_bytes(bytes(range(200)))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(["deep/data", SEAL]), st.integers(0, 199), st.sampled_from(["flip", "cut", "remove"]))
def test_a_damaged_entry_is_made_anew(tmp_path_factory, name, place, damage):
    cache = Cache(tmp_path_factory.mktemp("cache"))
    content = bytearray((path := cache.build("events", KEY, fill) / name).read_bytes())
    content[place := place % len(content)] ^= 1
    path.unlink() if damage == "remove" else path.write_bytes(
        content if damage == "flip" else content[:place]
    )
    assert name == SEAL or not cache.has("events", KEY)
    assert (cache.build("events", KEY, fill) / "deep" / "data").read_bytes() == bytes(range(200))


def test_pruning_spares_events_foreign_files_and_a_cache_in_use(cache):
    for stage in ("events", "selected"):
        cache.build(stage, KEY, fill)
    (cache.root / "selected" / "thesis.tex").write_text("mine")
    cache.path("events", digest("killed")).with_suffix(".partial").mkdir()
    with cache.ticket(), pytest.raises(UserError, match="A run is using"):
        delete(cache, prunable(cache))
    delete(cache, prunable(cache))
    assert [item.path for item in items(cache)] == [cache.path("events", KEY)]
    assert (cache.root / "selected" / "thesis.tex").exists()

    os.utime(cache.path("events", KEY) / SEAL, (0, time.time() - 3 * DAY))
    assert not prunable(cache, unused_days=4) and len(prunable(cache, unused_days=2)) == 1
    assert cache.has("events", KEY) and not prunable(cache, unused_days=2)
    with pytest.raises(UserError, match="Did you mean 'events'"):
        prunable(cache, ["event"])


def test_a_failed_copy_leaves_the_last_results_whole(tmp_path):
    (source := tmp_path / "source").write_text("old")
    publish({"results.json": source, "tables/old.csv": source}, out := tmp_path / "out")
    source.write_text("new")
    with pytest.raises(FileNotFoundError):
        publish({"results.json": source, "report.html": tmp_path / "absent"}, out)
    assert [path.read_text() for path in sorted(out.rglob("[!.]*.*"))] == ["old", "old"]


@pytest.mark.parametrize("text", ["", "5", "[null]", '{"mine.txt": 1}'])
def test_a_damaged_list_of_files_is_refused(tmp_path, text):
    (tmp_path / MANIFEST).write_text(text)
    with pytest.raises(UserError, match="is damaged"):
        publish({}, tmp_path)


def test_a_change_makes_anew_exactly_what_depends_on_it(tmp_path, cache):
    files = {name: [falling_spectrum(tmp_path / f"{name}{n}.parquet", 500) for n in (0, 1)] for name in "sb"}
    study = {
        "coefficients": ["a"],
        "samples": {"s": {"files": files["s"], "signal": True}, "b": {"files": files["b"]}},
        "selection": PT | {"reconstruct": "mine.py:extra"},
        "networks": {"nn": {"hidden": [4], "training": {"epochs": 1}}},
    }

    def made(**changes):
        before = entries(cache)
        with opened(tmp_path, **study | changes) as run:
            run.train()
        new = [stage for stage, _ in entries(cache).keys() - before.keys() if stage != "checks"]
        return {stage: new.count(stage) for stage in new}

    (tmp_path / "mine.py").write_text(PLUGIN.format(1))
    assert made() == {"files": 4 + 2, "selected": 4, "training": 1, "networks": 5}
    (tmp_path / "b0.parquet").touch()
    assert made(luminosity_fb=7, title="new") == {}
    falling_spectrum(tmp_path / "b0.parquet", 500, seed=1)
    assert made() == {"files": 1 + 1, "selected": 1, "training": 1, "networks": 5}
    (tmp_path / "mine.py").write_text(PLUGIN.format(2))
    assert made() == {"selected": 4}
    assert made(networks={"nn": {"hidden": [5], "training": {"epochs": 1}}}) == {"networks": 5}


def test_a_study_is_tried_again_only_if_it_or_its_plugin_has_changed(tmp_path, cache):
    samples = {"toy": {"files": falling_spectrum(tmp_path / "toy.parquet", 10)}}
    trials, plugin = tmp_path / "trials", tmp_path / "mine.py"

    def count(**changes):
        selection = {"reconstruct": "mine.py:extra"} | changes
        with opened(tmp_path, coefficients=["a"], samples=samples, selection=selection):
            return len(trials.read_text())

    plugin.write_text(
        f"def extra(objects):\n    with open({str(trials)!r}, 'a') as file:\n        file.write('x')\n    return {{}}\n"
    )
    assert count() == count() < count(cuts=["met.pt > 1"])
    plugin.write_text(PLUGIN.format("misspelt"))
    for _ in range(2):
        with pytest.raises(UserError, match="misspelt"):
            count()
    plugin.unlink()
    with pytest.raises(UserError, match=r"study.yaml:\d+: selection.reconstruct: There is no file"):
        count()


def test_a_dry_run_makes_nothing_and_a_result_records_its_making(tmp_path, cache, capsys):
    samples = {"toy": {"files": falling_spectrum(tmp_path / "toy.parquet", 1000)}}
    keys = {
        "coefficients": ["a"],
        "samples": samples,
        "methods": {"bdt": {"learned": "bdt"}},
        "cite": "1807.02130",
    }

    def verb(*words):
        application()([str(word) for word in words], standalone_mode=False)
        return capsys.readouterr().out

    with opened(tmp_path, **keys, selection=PT) as run:
        assert "train bdt" in verb("run", tmp_path, "--dry-run")
        assert [stage for stage, _ in entries(cache)] == ["checks"]
        run.train()
        rows = forecast(run.study, "quick", run)
        assert [(row.cached, row.missing) for row in rows] == [(1, 0), (1, 0), (5, 0), (0, 1)]
        results = run.finish(out := tmp_path / "out")
    assert "is in the cache" in verb("run", tmp_path, "--dry-run") and "finished runs" in verb(
        "cache", "list"
    )
    cited = verb("run", tmp_path, "--cite")
    assert cited == verb("report", out, "--cite") and "LightGBM" in cited and "1807.02130" in cited
    assert "PyTorch" not in cited and "CL_s" not in cited
    (recorded,) = json.loads((out / "inputs" / "samples.json").read_text())["samples"]
    assert recorded["files"][0]["name"] == "toy.parquet" and "numpy" in results.versions
    (tmp_path / "again.yaml").write_text((out / "inputs" / "study.yaml").read_text())
    verb("run", tmp_path / "again.yaml", "--out", tmp_path / "again")
    assert read_results(tmp_path / "again" / "results.json") == results


def test_a_dry_run_installs_no_toolchain(tmp_path, cache, capsys, monkeypatch):
    monkeypatch.setenv("LHCREACH_TOOLCHAIN", str(tmp_path / "toolchain"))
    application()(["run", "ttbb", "--set", "samples.ttbb.events=220000", "--dry-run"], standalone_mode=False)
    lines = capsys.readouterr().out.splitlines()
    assert ["simulate", "ttbb", "0", "44"] in [line.split()[:4] for line in lines]
    assert not (tmp_path / "toolchain").exists()
