import json
from pathlib import Path

import pytest

from lhcreach import UserError
from lhcreach.config.reference import reference
from lhcreach.pipeline.catalogue import SCHEMA_FILE, built_in, copy_study, load_study
from lhcreach.pipeline.preflight import preflight
from lhcreach.records.results import read_results

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", built_in())
def test_a_copy_is_the_same_study_and_overwrites_nothing(tmp_path, name):
    study, source = load_study(copy_study(name, tmp_path / name))
    preflight(study, source.folder)
    assert study == load_study(name)[0]
    assert "samples" in json.loads((tmp_path / name / SCHEMA_FILE).read_text())["required"]
    with pytest.raises(UserError, match="exists already"):
        copy_study(name, tmp_path / name)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*/*.yaml")), ids=lambda path: path.parent.name)
def test_every_example_is_a_valid_study(path):
    study, source = load_study(path)
    preflight(study, source.folder)
    assert study.headline_method in study.methods


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*.json")), ids=lambda path: path.stem)
def test_stored_results_open(path):
    results = read_results(path)
    assert (results.study, results.scale) == (path.stem, "standard")
    assert results.select() or results.reach


def test_the_manual_lists_every_key_as_the_schema_has_it():
    assert (ROOT / "docs" / "study-file.md").read_text() == reference(), "python -m lhcreach.config.reference"
