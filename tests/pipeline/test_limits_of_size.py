"""What is past a stated limit is refused before any work, and odd names stay text."""

import csv
import json
import re

import awkward as ak
import numpy as np
import pytest

from lhcreach import UserError
from lhcreach.cli.terminal import print_table
from lhcreach.events.ids import event_ids
from lhcreach.events.store import write_events
from lhcreach.events.table import Events
from tests.studies import STATISTICS_ONLY, falling_spectrum, opened

GENERATED = {"samples": {"dy": {"madgraph": {"process": "p p > e+ e-"}}}, "coefficients": ["a"]}
EDGES = {"on": "met.pt", "edges": list(range(40))}
ODD = [
    'it\'s "so"',
    "a b",
    "<script>alert(1)</script>",
    "$HOME $x_{",
    "two\nlines",
    "../../up",
    "=1+1",
    "é" * 150,
]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"title": "x" * 1_000_001}, "at most 1,000,000 bytes"),
        ({"title": json.loads("[" * 40 + "]" * 40)}, "more than 32 levels"),
        ({"selection": {"cuts": ["-" * 60 + "met.pt > 0"]}}, "at most 50 levels"),
        ({"coefficients": [f"c{n}" for n in range(31)]}, "30"),
        ({"methods": {"fine": {"histogram": EDGES, "second_histogram": EDGES}}}, "1,600 bins"),
        ({"coefficients": None, "search": {"scan": dict.fromkeys("abc", EDGES["edges"])}}, "64000 points"),
        ({"samples": {"dy": {**GENERATED["samples"]["dy"], "events": 10**10}}}, "2,000,000 chunks"),
    ],
)
def test_a_study_past_a_limit_is_refused_before_the_toolchain_is_needed(
    tmp_path, monkeypatch, changes, message
):
    monkeypatch.setenv("LHCREACH_TOOLCHAIN", str(tmp_path / "no toolchain"))
    with pytest.raises(UserError, match=message), opened(tmp_path, **GENERATED | changes):
        pass


def test_an_event_with_too_many_objects_is_refused(tmp_path):
    jets = ak.unflatten(
        ak.Array(dict.fromkeys(("pt", "eta", "phi", "mass", "btag"), np.ones(10_001, int))), [10_001]
    )
    events = Events("parton", event_ids("crowd", 1), ak.Array({"jets": jets}), ("1", "a"), np.ones((1, 2)))
    write_events(events, tmp_path / "crowd.parquet")
    study = {"coefficients": ["a"], "samples": {"crowd": {"files": "crowd.parquet"}}}
    with pytest.raises(UserError, match="10,001 jets"), opened(tmp_path, **study) as run:
        run.select()


def test_brackets_are_no_markup_in_the_terminal(capsys):
    print_table("[/title]", ["[/column]", "[red]"], [["[/cell]", "[bold]"]])
    assert capsys.readouterr().out.split() == ["[/title]", "[/column]", "[red]", "[/cell]", "[bold]"]


def test_odd_names_stay_text_in_the_report_its_tables_and_its_paths(tmp_path):
    (folder := tmp_path / "my $work" / "it's here").mkdir(parents=True)
    file, whole = falling_spectrum(folder / "a b.parquet", 1500), " ".join(ODD[:-1])
    study = {
        "name": whole,
        "title": whole,
        "coefficients": ["a"],
        "samples": {name: {"files": file, "signal": True} for name in ODD},
        "selection": {
            "cuts": [{"name": whole, "require": "jets[0].pt > 1"}],
            "observables": {"pt": {"value": "jets[0].pt", "label": whole, "unit": whole}},
        },
        "methods": {whole: {"histogram": {"on": "pt", "bins": 3}}},
        "scenarios": {whole: STATISTICS_ONLY},
    }
    with opened(folder, **study) as run:
        results = run.finish(out := folder / run.out_folder(None))
    assert [sample.name for sample in results.samples] == ODD and results.headline.method == whole
    assert {path for path in tmp_path.rglob("*") if path.is_file() and out not in path.parents} == {
        folder / "a b.parquet",
        folder / "study.yaml",
    }
    assert len(list((out / "events").iterdir())) == len(ODD)
    assert "<script" not in (out / "report.html").read_text()
    for table in out.rglob("*.tex"):
        assert not re.search(r"(?<!\\)\$HOME|<script", table.read_text())
    cells = {
        cell for table in out.rglob("*.csv") for row in csv.reader(table.open(newline="")) for cell in row
    }
    assert {'it\'s "so"', "two\nlines"} <= cells and "=1+1" not in cells
