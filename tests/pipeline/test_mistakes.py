"""What people get wrong in a study, and what they are told."""

import shutil

import pytest

from lhcreach import UserError
from lhcreach.config.simulation import Pythia
from lhcreach.pipeline.fit import make_fits
from lhcreach.simulation.pythia_card import user_card
from lhcreach.simulation.ufo_model import load_ufo
from tests.studies import PT, falling_spectrum, opened

TOY = {"files": "toy.parquet"}
ZPRIME = {"signal": True, "pythia": {"settings": {"32:m0": "{mass}"}}}


def refusal(folder, **keys):
    falling_spectrum(folder / "toy.parquet", count=300)
    study = {"coefficients": ["a"], "samples": {"toy": TOY}, "selection": PT} | keys
    with pytest.raises(UserError) as mistake, opened(folder, **study) as run:
        make_fits(run.study, run.train()[0])
    return str(mistake.value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"samples": {"toy": TOY | {"matching": {"max_jets": 1}}}},
            "yaml:7: samples.toy: Matching needs LHE",
        ),
        ({"samples": {"toy": TOY | {"detector": {"card": "ATLAS"}}}}, "add a 'level'"),
        (
            {"samples": {"z": {"madgraph": {"process": "p p > z", "settings": {"ebeam1": 7000}}}}},
            "'ebeam1' would have no effect. Use the study's 'energy_gev'.",
        ),
        ({"samples": {"toy": TOY | {"shower": {"settings": {"Random:seed": 5}}}}}, "the study's 'seed'"),
        (
            {"samples": {"z": {"madgraph": {"process": "p p > z"}}}, "energy_gev": 13.6},
            "write 13600 for 13.6 TeV",
        ),
        ({"samples": {"z": {"pythia": {"settings": {"32:m0": {"mass": None}}}}}}, 'write "{mass}" in quotes'),
        ({"scenarios": {"default": {"uncorrelated": 10}}}, "write 0.1 for 10%"),
        ({"scenarios": {"default": {"jet_energy_scale": 2}}}, "write 0.02 for 2%"),
        ({"methods": {"rate": None}}, "Write {} for none."),
        ({"methods": {"high": {"histogram": {"on": "pt", "edges": [1e4]}}}}, "No selected event falls into"),
        (
            {"selection": {"cuts": ["jets[0].pt > 1e4", "jets[0].pt > 0"]}},
            "selection.cuts[0]: No event of 'toy' passes the cut 'jets[0].pt > 1e4'",
        ),
        (
            {"selection": {"final_cuts": ["jets[0].pt > 1e4"]}, "methods": None},
            "selection.final_cuts[0]: No event",
        ),
        (
            {"scenarios": {"default": {"validity": {"on": "pt", "below_gev": 1e-9}}}},
            "scenarios.default.validity: No selected event",
        ),
        ({"selection": {"objects": {"j": {"from": "jets", "where": "m > 5"}}}}, "Did you mean 'mass'?"),
        ({"selection": {"observables": {"x": {"value": "1", "label": "$\tau$"}}}}, "Use single quotes."),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(tmp_path, keys, message):
    assert message in refusal(tmp_path, **keys)


@pytest.mark.parametrize("key", ["HiggsSM:ff2Hff(t:ZZ)", "Charmonium:gg2ccbar(3S1)[3S1(1)]g", "23:0:onMode"])
def test_every_kind_of_pythia_setting_can_be_given(tmp_path, key):
    assert user_card(Pythia(settings={key: True}), tmp_path) == f"{key} = on\n"


def test_a_run_does_not_delete_the_files_that_it_reads(tmp_path):
    samples = {"toy": {"files": falling_spectrum(tmp_path / "toy.parquet", count=300)}}
    with opened(tmp_path, coefficients=["a"], samples=samples) as run:
        run.publish_tables(run.select(), (), tmp_path / "out")
    with (
        pytest.raises(UserError, match="which this run would replace"),
        opened(tmp_path, coefficients=["a"], samples={"again": {"files": "out/events/toy.parquet"}}) as run,
    ):
        run.publish({}, tmp_path / "out", replacing=True)
    assert (tmp_path / "out" / "events" / "toy.parquet").exists()


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("detector", "message"),
    [
        ({"settings": {"FastJetFinder.ParamR": 0.4}}, "Did you mean 'ParameterR'?"),
        ({"card": "delphes_card_ATLAS.tcl"}, "Did you mean 'ATLAS'?"),
    ],
)
def test_a_mistake_in_the_detector_is_refused(tmp_path, detector, message):
    samples = {"zprime": ZPRIME | {"detector": detector}, "toy": TOY}
    assert message in refusal(tmp_path, coefficients=[], search={"scan": {"mass": [500]}}, samples=samples)


@pytest.mark.toolchain
def test_the_time_that_a_generator_may_hang_is_read_where_the_run_starts(tmp_path, monkeypatch):
    study = {"search": {"scan": {"mass": [500]}}, "samples": {"zprime": ZPRIME, "toy": TOY}}
    monkeypatch.setenv("LHCREACH_HANG_SECONDS", "soon")
    assert "must be a number of at least 1" in refusal(tmp_path, coefficients=[], **study)
    monkeypatch.setenv("LHCREACH_HANG_SECONDS", "7")
    with opened(tmp_path, **study) as run:
        monkeypatch.delenv("LHCREACH_HANG_SECONDS")
        with run.workshop.job("events", "key", "On another machine") as job:
            assert job.idle_seconds == 7


@pytest.mark.toolchain
def test_a_misspelt_or_half_copied_model_is_refused(tmp_path, workshop):
    shutil.copytree(workshop.toolchain.madgraph / "models" / "sm", tmp_path / "Mine_UFO")
    with pytest.raises(UserError, match="Did you mean 'Mine_UFO'"):
        load_ufo("Mine_UFO-massless", tmp_path, workshop)
    archive = tmp_path / shutil.make_archive(tmp_path / "mine", "gztar", tmp_path / "Mine_UFO")
    archive.write_bytes(archive.read_bytes()[:5000])
    with pytest.raises(UserError, match="whole zip or tar archive"):
        load_ufo(archive.name, tmp_path, workshop)
