import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from lhcreach.cli.main import application
from lhcreach.events import particle_level
from lhcreach.events.inspection import inspect_files
from tests.events.writers import FULL_BASIS, dijets, lhe_text, reweighted, write, write_delphes, write_hepmc


def inspect(*arguments):
    return CliRunner().invoke(application(), ["inspect", *map(str, arguments)], catch_exceptions=False).stdout


def test_json_of_pooled_files(tmp_path):
    runs = [reweighted(FULL_BASIS, seed=seed)[0] for seed in (1, 2)]
    found = json.loads(
        inspect(*(write(tmp_path / str(run["seed"]), lhe_text(**run)) for run in runs), "--json")
    )
    assert found["cross_section_pb"] == pytest.approx((runs[0]["xsec"] + runs[1]["xsec"]) / 2)
    assert (found["format"], found["events"], found["warnings"]) == ("lhe", 24, [])
    assert (found["weight_names"], found["coefficients"]) == (["p0", "p1", "p2", "p3", "p4"], ["ca", "cb"])
    assert "average of 2 files" in found["cross_section_source"]


def test_text_with_a_named_collection(tmp_path):
    text = inspect(write_delphes(tmp_path / "a", jets="JetPUPPI"), "--collection", "jets=JetPUPPI")
    assert "6 jets" in text
    assert "warning: The cross section is unknown" in text


def test_hepmc_is_not_clustered(tmp_path, monkeypatch):
    monkeypatch.delattr(particle_level, "_jets")
    assert inspect_files(write_hepmc(tmp_path / "a", dijets(3))).normalisation.events == 3


def test_mistake_exits_2_with_only_a_message(tmp_path):
    content = write_hepmc(tmp_path / "a", dijets(3)).read_text()
    path = write(tmp_path / "a", content[: content.index("\nE 2")])
    command = [sys.executable, "-m", "lhcreach", "inspect", str(path), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "damaged at event 2" in done.stderr
    assert "Traceback" not in done.stderr
